package dev.herdless.store;

import static dev.herdless.store.StoreRig.A_MINUTE;
import static dev.herdless.store.StoreRig.MIB;
import static dev.herdless.store.StoreRig.purge;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.policy.Freshness;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.Preferences;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.function.BiPredicate;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random operations on the store and on a plain map. The store may lack what it has evicted, and differ in nothing else. */
class StoreModelTest {
    private static final int OPERATIONS = 30_000;
    private static final int HOSTS = 3;
    private static final int TAGS = 400;
    private static final int[] RARE_SIZES = {0, 200, 20_000, 60_000, 300_000};

    private record Expected(long id, long seed, int size, boolean compressible, String tag, Freshness freshness) {
        Expected with(Freshness other) {
            return new Expected(id, seed, size, compressible, tag, other);
        }
    }

    @AutoClose
    private final StoreRig rig = new StoreRig(8 * MIB);

    private final Documents documents = new Documents(1);
    private final Map<Key, Expected> model = new HashMap<>();

    @ParameterizedTest
    @CsvSource({"1, 100, false", "2, 1000, false", "3, 5000, true", "4, 20000, true"})
    void theStoreAgreesWithAPlainMap(long seed, int resources, boolean outgrowsMemory) {
        Random random = new Random(seed);
        for (int now = 0; now < OPERATIONS; now++) {
            // The square makes some resources popular, so that entries move between the tiers in both directions.
            String target = "/p/" + (int) (resources * Math.pow(random.nextDouble(), 2));
            Key key =
                    new Key(target, 1, false, "h" + random.nextInt(HOSTS), Key.Audience.EVERYONE, "", Preferences.NONE);
            operate(random, key, now);
        }
        rig.runBackgroundWork();

        MemoryStore.Usage usage = rig.memory.usage();
        assertThat(usage.evictions() > 0).isEqualTo(outgrowsMemory);
        assertThat(usage.packedEntries()).isPositive();
        assertThat(usage.bytes()).isLessThanOrEqualTo(usage.maxBytes());

        // Looking up a large entry makes it hot, so background work after this would evict others.
        rig.memory.sweep(0, true);
        Map.copyOf(model).keySet().forEach(key -> check(key, rig.memory.peek(key)));
        assertThat(rig.memory.usage().damagedEntries()).isZero();
        assertThat(rig.memory.usage().entries()).isEqualTo(model.size());

        rig.memory.purge(purge("all", "", false), 0);
        rig.memory.sweep(0, true);
        assertThat(rig.memory.usage().unpackedBytes() + rig.memory.usage().entries())
                .isZero();
    }

    private void operate(Random random, Key key, long now) {
        int draw = random.nextInt(1000);
        boolean soft = random.nextBoolean();
        String tag = "t" + random.nextInt(TAGS);
        if (draw < 450) {
            put(random, key, tag);
        } else if (draw < 900) {
            check(key, rig.memory.get(key));
        } else if (draw < 930) {
            StoreItem item = rig.memory.peek(key);
            if (item != null) {
                rig.memory.remove(item);
                model.remove(key);
            }
        } else if (draw < 980) {
            apply(
                    purge("url", key.target(), soft),
                    now,
                    (other, entry) -> other.target().equals(key.target()));
        } else if (draw < 995) {
            apply(purge("tag", tag, soft), now, (other, entry) -> entry.tag.equals(tag));
        } else if (draw < 997) {
            String prefix = key.target() + "0";
            apply(
                    purge("prefix", prefix, soft),
                    now,
                    (other, entry) -> other.target().startsWith(prefix));
        } else if (draw < 999) {
            rig.memory.sweep(0, true);
        } else if (random.nextInt(10) == 0) {
            rig.memory.recordGap();
            model.replaceAll((other, entry) -> entry.with(entry.freshness.asPossiblyPurged()));
        }
        if (random.nextInt(10) == 0) {
            rig.runBackgroundWork();
        }
    }

    private void put(Random random, Key key, String tag) {
        int size = random.nextInt(60) == 0 ? RARE_SIZES[random.nextInt(RARE_SIZES.length)] : 3_000;
        Expected entry = new Expected(0, random.nextLong(), size, random.nextInt(20) > 0, tag, A_MINUTE);
        long id = rig.put(key, A_MINUTE, tag, body(entry)).id();
        model.put(key, new Expected(id, entry.seed, size, entry.compressible, tag, A_MINUTE));
    }

    private void apply(Purge purge, long now, BiPredicate<Key, Expected> matches) {
        rig.memory.purge(purge, now);
        if (purge.soft()) {
            model.replaceAll(
                    (key, entry) -> matches.test(key, entry) ? entry.with(entry.freshness.staleFrom(now)) : entry);
        } else {
            model.entrySet().removeIf(entry -> matches.test(entry.getKey(), entry.getValue()));
        }
    }

    private void check(Key key, StoreItem found) {
        Expected expected = model.get(key);
        if (found instanceof CacheEntry entry) {
            assertThat(expected).as("%s is gone", key).isNotNull();
            assertThat(entry.id()).isEqualTo(expected.id);
            assertThat(entry.key()).isEqualTo(key);
            assertThat(entry.freshness()).isEqualTo(expected.freshness);
            assertThat(entry.envelope().freshness()).isEqualTo(A_MINUTE);
            assertThat(entry.envelope().tags()).containsExactly(expected.tag);
            assertThat(entry.envelope().head().decoded().contentLength()).isEqualTo(expected.size);
            assertThat(StoreRig.bytesOf(entry)).isEqualTo(body(expected));
        } else if (model.remove(key) != null) {
            assertThat(rig.memory.usage().evictions()).as("%s is missing", key).isPositive();
        }
    }

    private byte[] body(Expected entry) {
        return entry.compressible
                ? documents.document(entry.seed, entry.size)
                : Documents.incompressible(entry.seed, entry.size);
    }
}
