package dev.herdless.insight;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.herdless.http.Digest;
import dev.herdless.insight.shadow.ShadowCache;

/**
 * What is remembered of single keys. All routes share it, so its size does not grow with their number.
 *
 * @param refusals by the digest of a key before {@code Vary}
 */
record PerKeyState(HotKeys hotKeys, Cache<Digest, UnstoredResponse> refusals, ShadowCache simulation) {
    PerKeyState() {
        this(new HotKeys(), bounded(4096), new ShadowCache());
    }

    /** Keeps the keys that are met most often. */
    static <V> Cache<Digest, V> bounded(int keys) {
        return Caffeine.newBuilder().maximumSize(keys).executor(Runnable::run).build();
    }
}
