package dev.herdless.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.herdless.budget.BufferBudget;
import dev.herdless.budget.ResidentWatch;
import dev.herdless.http.Body;
import dev.herdless.http.EncodedHead;
import dev.herdless.http.Fields;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Vary;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.Preferences;
import dev.herdless.policy.route.Provenance;
import dev.herdless.testing.Given;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class EvictionTest {
    private static final Provenance PROVENANCE = Given.route(null).provenance();
    private static final int FITTING = 1000;
    private static final long MIB = 1 << 20;
    private static final Body BODY = Body.of(Documents.incompressible(1, 250_000));

    static {
        // All entries share it, so it must outlive each.
        BODY.retain();
    }

    private static final long HEADROOM_BYTES = 16 << 20;
    private static final long MAX_BYTES = FITTING * (BODY.size() + 1_500L) + HEADROOM_BYTES;
    private static final EncodedHead HEAD = EncodedHead.of(new ResponseHead(200, new Fields()));
    private static final Freshness A_MINUTE = new Freshness(0, 0, 60_000, 0, 0, 0, false);

    @AutoClose
    private final StoreRig rig = new StoreRig(MAX_BYTES);

    private final MemoryStore memory = rig.memory;

    private long lastId;

    static Stream<Named<IntUnaryOperator>> traffic() {
        Random random = new Random(1);
        IntUnaryOperator zipf = i -> (int) Math.pow(12 * FITTING, random.nextDouble());
        return Stream.of(
                Named.of("Zipf", zipf),
                Named.of("Zipf whose favourites change", i -> i / 12_000 * 100_000 + zipf.applyAsInt(i)),
                Named.of("Zipf beside a crawler", i -> random.nextBoolean() ? zipf.applyAsInt(i) : -i),
                Named.of("news that fade", i -> i / 10 - (int) (random.nextExponential() * FITTING / 4)),
                Named.of("short bursts", i -> i / 3 - random.nextInt(FITTING / 10)),
                Named.of("a loop that does not fit", i -> i % (FITTING * 3 / 2)));
    }

    @ParameterizedTest
    @MethodSource("traffic")
    void hitsAboutAsOftenAsCaffeineOrMore(IntUnaryOperator traffic) {
        Cache<Integer, Integer> caffeine = Caffeine.newBuilder()
                .executor(Runnable::run)
                .maximumSize(FITTING)
                .build();
        int[] requests = IntStream.range(0, 100_000).map(traffic).toArray();

        long hits = IntStream.of(requests).filter(this::ask).count();
        long caffeinesHits = IntStream.of(requests)
                .filter(number -> caffeine.asMap().putIfAbsent(number, number) != null)
                .count();

        assertThat(hits).isGreaterThan(caffeinesHits - requests.length * 3L / 100);
        assertThat(memory.usage().bytes()).isBetween(MAX_BYTES * 99 / 100 - HEADROOM_BYTES, MAX_BYTES);
    }

    @Test
    void aCrawlerEvictsNoExistingEntry() {
        IntStream.range(0, FITTING * 9 / 10).forEach(this::ask);

        IntStream.range(FITTING, 20 * FITTING).forEach(this::ask);

        assertThat(IntStream.range(0, FITTING * 9 / 10)).allMatch(this::ask);
    }

    @Test
    void aFullStoreKeepsItsNewestEntryHoweverLargeAndKeysThatReturn() {
        IntStream.range(0, 2 * FITTING).forEach(this::ask);

        put(key(-1), Body.of(Documents.incompressible(2, 10_000_000)));
        assertThat(memory.peek(key(-1))).isNotNull();

        IntStream.range(2 * FITTING, 2 * FITTING + 50).forEach(this::ask);
        assertThat(ask(-1)).isFalse();
        IntStream.range(3 * FITTING, 6 * FITTING).forEach(this::ask);
        assertThat(ask(-1)).isTrue();
    }

    @Test
    void aLargeEntryDoesNotEvictItsOwnVaryIndex() {
        IntStream.range(0, 2 * FITTING).forEach(this::ask);
        Key variant = key(-1).varying(Vary.of(List.of("accept")), new Fields(), "");

        put(variant, Body.of(Documents.incompressible(2, 10_000_000)));

        assertThat(memory.peek(key(-1))).isInstanceOf(VaryIndex.class);
        assertThat(memory.peek(variant)).isInstanceOf(CacheEntry.class);
    }

    @Test
    void anEntryWarmedIntoAFullStoreStaysForItsFirstClient() {
        IntStream.range(0, 2 * FITTING).forEach(this::ask);

        IntStream.range(-100, 0).forEach(number -> {
            put(key(number), BODY);
            memory.touch(key(number));
        });

        assertThat(IntStream.range(-100, 0)).allMatch(this::ask);
    }

    @Test
    void aRefreshedEntryStaysInItsQueue() {
        IntStream.range(0, 2 * FITTING).forEach(this::ask);
        long entries = memory.usage().entries();

        put(key(7), BODY);
        IntStream.range(2 * FITTING, 4 * FITTING).forEach(this::ask);

        assertThat(ask(7)).isTrue();
        assertThat(memory.usage().entries()).isBetween(entries - FITTING / 100, (long) FITTING);
    }

    @Test
    void aFullStoreKeepsRoomForAsManyLargeBodiesAsWereLatelyInFlight() {
        IntStream.range(0, 2 * FITTING).forEach(this::ask);
        long fullBytes = memory.usage().bytes();
        BufferBudget.Reservation arriving = rig.budget.newReservation();

        arriving.setTo(10 * MIB);
        ask(-1);
        arriving.release();
        IntStream.range(2 * FITTING, 3 * FITTING).forEach(this::ask);
        assertThat(fullBytes - memory.usage().bytes()).isCloseTo(10 * MIB, within(MIB));

        IntStream.range(0, 5).forEach(each -> memory.sweep(0, true));
        IntStream.range(3 * FITTING, 4 * FITTING).forEach(this::ask);
        assertThat(memory.usage().bytes()).isCloseTo(fullBytes, within(MIB));
    }

    @Test
    void theStoreGivesUpWhatTheProcessLacksButAtMostAQuarterAndThenGrowsBack(@TempDir Path directory)
            throws IOException {
        IntStream.range(0, 2 * FITTING).forEach(this::ask);
        long fullBytes = memory.usage().bytes();
        Path status = directory.resolve("status");
        ResidentWatch watch = new ResidentWatch(status, 500 * MIB, memory::fitInto);

        assertThat(bytesAfter(watch, status, 480)).isCloseTo(fullBytes, within(MIB));
        assertThat(bytesAfter(watch, status, 520)).isBetween(fullBytes - 30 * MIB, fullBytes - 20 * MIB);
        assertThat(bytesAfter(watch, status, 900)).isCloseTo(fullBytes - MAX_BYTES / 4, within(MIB));

        bytesAfter(watch, status, 400);
        IntStream.range(2 * FITTING, 3 * FITTING).forEach(this::ask);
        assertThat(memory.usage().bytes()).isCloseTo(fullBytes, within(MIB));
    }

    @Test
    void aFullStoreWithManyHotEntriesGivesUpNothingWhileTheProcessHasRoom() {
        for (int number = -1200; number < 0; number++) {
            put(key(number), Body.of(new byte[10_000]));
            memory.touch(key(number));
            memory.touch(key(number));
        }
        IntStream.range(0, 2 * FITTING).forEach(this::ask);

        assertThat(memory.fitInto(8 * MIB)).isZero();
    }

    @Test
    void bodiesCannotBorrowWhatTheStoreHasGivenUpButKeepWhatTheyHave() {
        BufferBudget budget = new BufferBudget(32 * MIB, MAX_BYTES);
        budget.borrowFrom(memory);
        BufferBudget.Reservation first = budget.newReservation();
        BufferBudget.Reservation second = budget.newReservation();
        assertThat(first.growTo(100 * MIB) && second.growTo(100 * MIB)).isTrue();

        memory.fitInto(-MAX_BYTES);
        assertThat(budget.usedBytes()).isEqualTo(8 * MIB);
        second.release();
        assertThat(second.growTo(100 * MIB)).isFalse();

        memory.fitInto(MAX_BYTES);
        assertThat(second.growTo(100 * MIB)).isTrue();
    }

    private long bytesAfter(ResidentWatch watch, Path status, int residentMebibytes) throws IOException {
        Files.writeString(status, "VmHWM:\t 9999999 kB\nVmRSS:\t  " + residentMebibytes * 1024 + " kB\n");
        watch.check();
        rig.runBackgroundWork();
        return memory.usage().bytes();
    }

    /** Whether it was a hit. A miss is stored. */
    private boolean ask(int number) {
        boolean hit = memory.get(key(number)) != null;
        if (!hit) {
            put(key(number), BODY);
        }
        return hit;
    }

    private void put(Key key, Body body) {
        PurgeWatch watch = memory.watch(key);
        Envelope envelope =
                new Envelope(++lastId, key, HEAD, body, null, List.of(), A_MINUTE, PROVENANCE, 1, watch.position());
        memory.put(new CacheEntry(envelope, watch.resourceDigest()), watch, StoreRig.ROUTE);
        memory.unwatch(watch);
        rig.runBackgroundWork();
    }

    private static Key key(int number) {
        return new Key("/" + number, 1, false, "shop.test", Key.Audience.EVERYONE, "", Preferences.NONE);
    }
}
