package dev.herdless.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.budget.BufferBudget;
import dev.herdless.http.Body;
import dev.herdless.http.Coding;
import dev.herdless.http.EncodedHead;
import dev.herdless.http.Fields;
import dev.herdless.http.ResponseHead;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.Preferences;
import dev.herdless.testing.Given;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import org.junit.jupiter.api.Test;

class RecoderTest {
    private static final int MIB = 1024 * 1024;

    private final Queue<Runnable> jobs = new ArrayDeque<>();
    private final Recoder recoder = new Recoder(
            new MemoryStore(100 * MIB, new BufferBudget(1 << 30, 100 * MIB)),
            new BufferBudget(100 * MIB, 1000 * MIB),
            jobs::add);

    @Test
    void workersThatAreFarBehindGetNoMoreUntilTheyCatchUp() {
        CacheEntry late = entryOf(2000);
        recoder.recode(entryOf(16 * MIB), Coding.ZSTD, 16 * MIB);

        assertThat(recoder.recode(late, Coding.GZIP, MIB)).isCompletedWithValue(Optional.empty());

        jobs.remove().run();
        var retried = recoder.recode(late, Coding.GZIP, MIB);
        jobs.remove().run();
        assertThat(retried.join()).isPresent();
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
