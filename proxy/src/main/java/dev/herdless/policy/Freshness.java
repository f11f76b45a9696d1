package dev.herdless.policy;

import dev.herdless.http.CacheStatus;
import java.time.Duration;

/**
 * How long a response may be used. All times are on this node's monotonic clock.
 *
 * <p>It is fresh until {@code freshUntilMillis}. Both stale windows start at that moment.
 *
 * @param bornMillis when its {@code Age} was zero
 * @param freshUntilMillis its logical expiry
 * @param deltaMillis how long its fetch took
 * @param possiblyPurged whether this node may have missed a purge of it
 */
public record Freshness(
        long bornMillis,
        long arrivedMillis,
        long freshUntilMillis,
        long staleWhileRevalidateMillis,
        long staleIfErrorMillis,
        long deltaMillis,
        boolean possiblyPurged) {
    /** The lifetime of a pinned response: a thousand years, which can be added to without overflow. */
    private static final long FOREVER_MILLIS = Duration.ofDays(365_000).toMillis();

    public long lifetimeMillis() {
        return freshUntilMillis - arrivedMillis;
    }

    /** Its physical expiry: the end of the longer stale window. */
    public long usableUntilMillis() {
        return freshUntilMillis + Math.max(staleWhileRevalidateMillis, staleIfErrorMillis);
    }

    public boolean isPinned() {
        return lifetimeMillis() == FOREVER_MILLIS;
    }

    public long ageSeconds(long nowMillis) {
        return Math.max(0, nowMillis - bornMillis) / 1000;
    }

    /** The {@code ttl} of {@code Cache-Status}, which is negative as soon as the response is stale. */
    public long ttlSeconds(long nowMillis) {
        long left = freshUntilMillis - nowMillis;
        return isPinned() ? CacheStatus.NO_TTL : left > 0 ? left / 1000 : Math.min(-1, left / 1000);
    }

    public Freshness pinned() {
        return freshUntil(arrivedMillis + FOREVER_MILLIS);
    }

    /** Makes it stale at this moment at the latest. Its stale windows then start there. */
    public Freshness staleFrom(long atMillis) {
        return atMillis < freshUntilMillis ? freshUntil(atMillis) : this;
    }

    /** Makes it unusable after this moment, even within its stale windows. */
    public Freshness endingBy(long endMillis) {
        long freshUntil = Math.min(freshUntilMillis, endMillis);
        return new Freshness(
                bornMillis,
                arrivedMillis,
                freshUntil,
                Math.min(staleWhileRevalidateMillis, endMillis - freshUntil),
                Math.min(staleIfErrorMillis, endMillis - freshUntil),
                deltaMillis,
                possiblyPurged);
    }

    /** Marks it to be refreshed on its next hit, and never served stale. */
    public Freshness asPossiblyPurged() {
        return new Freshness(bornMillis, arrivedMillis, freshUntilMillis, 0, 0, deltaMillis, true);
    }

    /** The same times, on a clock that is ahead by this much. */
    public Freshness shifted(long millis) {
        return new Freshness(
                bornMillis + millis,
                arrivedMillis + millis,
                freshUntilMillis + millis,
                staleWhileRevalidateMillis,
                staleIfErrorMillis,
                deltaMillis,
                possiblyPurged);
    }

    private Freshness freshUntil(long millis) {
        return new Freshness(
                bornMillis,
                arrivedMillis,
                millis,
                staleWhileRevalidateMillis,
                staleIfErrorMillis,
                deltaMillis,
                possiblyPurged);
    }
}
