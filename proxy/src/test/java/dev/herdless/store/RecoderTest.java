package dev.herdless.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.budget.BufferBudget;
import dev.herdless.budget.Refusal;
import dev.herdless.http.Body;
import dev.herdless.http.Coding;
import dev.herdless.http.EncodedHead;
import dev.herdless.http.Fields;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Transcoding;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.Preferences;
import dev.herdless.testing.Given;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RecoderTest {
    private static final int MIB = 1024 * 1024;

    private final Queue<Runnable> jobs = new ArrayDeque<>();
    private final BufferBudget budget = new BufferBudget(64 * MIB, 100 * MIB);
    private final Recoder recoder =
            new Recoder(new MemoryStore(100 * MIB, budget, packing -> {}, training -> {}), budget, jobs::add);

    @Test
    void workersThatAreFarBehindGetNoMoreUntilTheyCatchUp() {
        CacheEntry late = entryOf(MIB);
        recoder.recode(entryOf(16 * MIB), Coding.ZSTD, 16 * MIB);

        assertThat(recoder.recode(late, Coding.GZIP, MIB)).isCompletedWithValue(Optional.empty());

        jobs.remove().run();
        var retried = recoder.recode(late, Coding.GZIP, MIB);
        jobs.remove().run();
        assertThat(retried.join()).isPresent();
    }

    @Test
    void smallBodiesAreRecodedWhileLargeOnesFillTheBacklogAndTheBudget() {
        recoder.recode(entryOf(16 * MIB), Coding.ZSTD, 16 * MIB);
        budget.newReservation().setTo(1000 * MIB);

        var small = recoder.recode(entryOf(100_000), Coding.BROTLI, MIB);
        jobs.forEach(Runnable::run);

        assertThat(small.join()).isPresent();
    }

    @Test
    void aQueuedBodyThatIsNotStoredCountsAgainstTheBudget() {
        recoder.recode(entryOf(MIB), Coding.GZIP, MIB);
        assertThat(budget.usedBytes()).isEqualTo(MIB);

        jobs.remove().run();
        assertThat(budget.usedBytes()).isZero();
    }

    @Test
    void aConversionStopsWhenItsEncoderDoesNotFit() {
        BufferBudget small = new BufferBudget(12 * MIB, 100 * MIB);
        Recoder tight =
                new Recoder(new MemoryStore(100 * MIB, small, packing -> {}, training -> {}), small, Runnable::run);

        assertThat(tight.recode(entryOf(2 * MIB), Coding.BROTLI, 2 * MIB).join())
                .isEmpty();
        assertThat(tight.recode(entryOf(2 * MIB), Coding.GZIP, 2 * MIB).join()).isPresent();
        assertThat(small.usage().refusals()).containsEntry(Refusal.RECODING, 1L);
        assertThat(small.usedBytes()).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"GZIP", "ZSTD", "BROTLI"})
    void aLargeBodyIsCompressedOnlyOnceThePressureIsOver(Coding coding) throws IOException {
        CacheEntry entry = entryOf(MIB);
        var refused = recoder.recode(entry, coding, MIB);
        BufferBudget.Reservation others = budget.newBufferReservation();
        others.setTo(32 * MIB);
        jobs.remove().run();
        assertThat(refused).isCompletedWithValue(Optional.empty());

        others.release();
        var retried = recoder.recode(entry, coding, MIB);
        jobs.remove().run();

        try (InputStream plain = Transcoding.decode(retried.join().orElseThrow().body(), coding, MIB)) {
            assertThat(plain.readAllBytes()).isEqualTo(new byte[MIB]);
        }
    }

    @Test
    void aJobThatTheWorkersRefuseIsNotRemembered() {
        CacheEntry entry = entryOf(2000);
        Recoder overloaded = new Recoder(new MemoryStore(MIB, budget, packing -> {}, training -> {}), budget, job -> {
            throw new RejectedExecutionException();
        });

        assertThat(overloaded.recode(entry, Coding.GZIP, MIB)).isCompletedWithValue(Optional.empty());
        assertThat(entry.recodedBodies()).isEmpty();
    }

    private static CacheEntry entryOf(int bodyBytes) {
        Key key = new Key("/a", 0, false, "shop.test", Key.Audience.EVERYONE, "", Preferences.NONE);
        EncodedHead head = EncodedHead.of(new ResponseHead(200, new Fields()));
        Freshness freshness = new Freshness(0, 0, 1, 0, 0, 0, false);
        return new CacheEntry(
                new Envelope(
                        1,
                        key,
                        head,
                        Body.of(new byte[bodyBytes]),
                        Coding.IDENTITY,
                        List.of(),
                        freshness,
                        Given.route(null).provenance(),
                        1,
                        0),
                key.resourceDigest());
    }
}
