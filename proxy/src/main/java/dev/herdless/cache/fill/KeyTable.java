package dev.herdless.cache.fill;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.herdless.policy.key.Key;
import java.util.Map;
import java.util.function.ToIntFunction;

/** Makes the small tables in which a node records what it knows of keys that have no entry. */
final class KeyTable {
    private static final long MAX_BYTES = 4L * 1024 * 1024;
    private static final int OVERHEAD_BYTES = 300;

    private KeyTable() {}

    /** Thread-safe. When it is full it keeps the keys that are used most often. */
    static <V> Map<Key, V> bounded() {
        return bounded(note -> 0);
    }

    /** For notes whose size varies. */
    static <V> Map<Key, V> bounded(ToIntFunction<V> noteBytes) {
        return Caffeine.newBuilder()
                .executor(Runnable::run)
                .maximumWeight(MAX_BYTES)
                .<Key, V>weigher((key, note) -> OVERHEAD_BYTES + key.weight() + noteBytes.applyAsInt(note))
                .build()
                .asMap();
    }
}
