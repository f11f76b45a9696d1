package dev.herdless.insight;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.herdless.http.Digest;
import dev.herdless.insight.shadow.ShadowCache;

/**
 * Everything that the analyses remember about individual keys. All routes share one instance, so memory use does not
 * grow with the number of routes.
 *
 * @param unstored by the digest of the key without its {@code Vary} headers
 */
record PerKeyState(HotKeys hotKeys, Cache<Digest, UnstoredResponse> unstored, ShadowCache shadowCache) {
    PerKeyState() {
        this(new HotKeys(), bounded(4096), new ShadowCache());
    }

    /** A map of limited size, which keeps the most frequently used keys. */
    static <V> Cache<Digest, V> bounded(int keys) {
        return Caffeine.newBuilder().maximumSize(keys).executor(Runnable::run).build();
    }
}
