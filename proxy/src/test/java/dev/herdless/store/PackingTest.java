package dev.herdless.store;

import static dev.herdless.store.StoreRig.A_MINUTE;
import static dev.herdless.store.StoreRig.MIB;
import static dev.herdless.store.StoreRig.key;
import static dev.herdless.store.StoreRig.purge;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Fields;
import dev.herdless.http.Vary;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.Preferences;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PackingTest {
    private static final int SIZE = 3_000;

    @AutoClose
    private final StoreRig rig = new StoreRig(16 * MIB);

    private final MemoryStore memory = rig.memory;
    private final Documents documents = new Documents(1);

    @Test
    void nothingIsCompressedWhileThereIsRoom() {
        fill(3_000, number -> documents.document(number, SIZE));

        assertThat(memory.usage().packedEntries()).isGreaterThan(2_500);
        assertThat(memory.usage().bytes()).isGreaterThan(3_000L * SIZE);
    }

    @Test
    void aFullStoreHoldsSeveralTimesItsSize() {
        fill(30_000, number -> documents.document(number, SIZE));

        assertThat(memory.usage().entries() * SIZE).isGreaterThan(3 * memory.maxBytes());
        assertThat(memory.usage().bytes()).isLessThanOrEqualTo(memory.maxBytes());
    }

    @Test
    void theRatioRecoversWhenTheResponsesChange() {
        fill(20_000, number -> documents.document(number, SIZE));
        long bytesPerEntry = memory.usage().bytes() / memory.usage().entries();

        Documents changed = new Documents(2);
        fill(20_000, number -> changed.document(number, SIZE));
        fill(20_000, number -> changed.document(number, SIZE));

        assertThat(memory.usage().bytes() / memory.usage().entries()).isLessThan(bytesPerEntry * 11 / 10);
    }

    @Test
    void aPackedEntryBecomesHotOnlyOnceItIsInDemand() {
        rig.put(key("/a"), A_MINUTE, "shop", new byte[SIZE]);
        rig.packArrivals();

        assertThat(IntStream.range(0, 4).mapToObj(hit -> memory.get(key("/a")).isPacked()))
                .containsExactly(true, true, false, false);
        assertThat(memory.usage().entries()).isOne();
        assertThat(memory.usage().packedEntries()).isZero();
    }

    @Test
    void anEntryThatWasPurgedSinceItWasUnpackedCannotBecomeHot() {
        rig.put(key("/a"), A_MINUTE, "shop", new byte[SIZE]);
        rig.packArrivals();
        CacheEntry softly = (CacheEntry) memory.peek(key("/a"));
        StoreItem twin = memory.peek(key("/a"));

        memory.purge(purge("url", "/a", true), 7);
        assertThat(memory.makeHot(softly)).isTrue();
        assertThat(softly.freshness().freshUntilMillis()).isEqualTo(7);

        memory.purge(purge("url", "/a", false), 8);
        assertThat(memory.makeHot(twin)).isFalse();
        assertThat(memory.peek(key("/a"))).isNull();
    }

    @Test
    void keysWithOneHashCodeAreKeptApart() {
        List<Key> keys = List.of(
                new Key("/a", 1, false, "shop.test", Key.Audience.ONE_CALLER, "Aa", Preferences.NONE),
                new Key("/a", 1, false, "shop.test", Key.Audience.ONE_CALLER, "BB", Preferences.NONE),
                new Key("/a", 1, true, "shop.test", Key.Audience.ONE_CALLER, "BB", Preferences.NONE),
                new Key("/a", 1, true, "shop.test", Key.Audience.EVERYONE, "BB", Preferences.NONE));
        for (Key key : keys) {
            rig.put(key, A_MINUTE, "shop", new byte[SIZE]);
            rig.packArrivals();
        }

        assertThat(keys).map(Key::hashCode).containsOnly(keys.get(0).hashCode());
        assertThat(keys).allSatisfy(key -> assertThat(memory.peek(key).key()).isEqualTo(key));
    }

    @Test
    void aPackedEntryKeepsItsFailedRefresh() {
        CacheEntry.RefreshFailure failure = new CacheEntry.RefreshFailure(3, 700, 503);
        rig.put(key("/a"), A_MINUTE, "shop", new byte[SIZE]).recordRefreshFailure(failure);

        rig.packArrivals();

        assertThat(((CacheEntry) memory.peek(key("/a"))).refreshFailure()).isEqualTo(failure);
    }

    @Test
    void aPinThatIsWarmedAgainNearTheLimitStaysPinned() {
        byte[] body = Documents.incompressible(1, 5 * MIB);
        rig.put(key("/a"), A_MINUTE.pinned(), "shop", body);

        assertThat(rig.put(key("/a"), A_MINUTE.pinned(), "shop", body).pinned).isTrue();
    }

    @Test
    void aPackedVaryIndexLeadsToItsVariantAndGoesWithIt() {
        Vary vary = Vary.of(List.of("x-version"));
        Key variant = key("/a").varying(vary, new Fields().add("X-Version", "2"), "");
        rig.put(variant, A_MINUTE, "shop", new byte[SIZE]);
        rig.packArrivals();

        assertThat(memory.peek(key("/a")))
                .matches(StoreItem::isPacked)
                .isInstanceOfSatisfying(
                        VaryIndex.class, index -> assertThat(index.vary()).isEqualTo(vary));
        assertThat(memory.peek(variant)).isInstanceOf(CacheEntry.class);

        memory.purge(purge("tag", "shop", false), 0);
        memory.sweep(0, false);
        memory.sweep(0, false);
        assertThat(memory.usage().unpackedBytes()).isZero();
    }

    @Test
    void newEntriesAreEvictedRatherThanPiledUpWhilePackingIsStalled() {
        IntStream.range(0, 20_000).forEach(number -> rig.put(key("/" + number), A_MINUTE, "shop", new byte[SIZE]));

        assertThat(memory.usage().bytes()).isLessThanOrEqualTo(memory.maxBytes() * 3 / 2);
        assertThat(memory.usage().evictions()).isPositive();
    }

    @Test
    void aBurstThatFitsLosesNothingWhilePackingIsStalled() {
        IntStream.range(0, 4_000).forEach(number -> rig.put(key("/" + number), A_MINUTE, "shop", new byte[SIZE]));

        assertThat(memory.usage().entries()).isEqualTo(4_000);
        assertThat(memory.usage().packedEntries()).isGreaterThan(3_000);
    }

    private void fill(int entries, IntFunction<byte[]> bodies) {
        for (int number = 0; number < entries; number++) {
            rig.put(key("/" + number), A_MINUTE, "shop", bodies.apply(number));
            rig.runBackgroundWork();
        }
    }
}
