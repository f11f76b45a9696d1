package dev.herdless.policy;

import dev.herdless.http.CacheStatus;
import java.time.Duration;

/**
 * An answer's times, on this node's monotonic clock.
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
    /** The lifetime of a pinned answer: a thousand years, which is safe to add to. */
    private static final long FOREVER_MILLIS = Duration.ofDays(365_000).toMillis();

    public long lifetimeMillis() {
        return freshUntilMillis - arrivedMillis;
    }

    /** Its physical expiry: when its last window closes. */
    public long usableUntilMillis() {
        return freshUntilMillis + Math.max(staleWhileRevalidateMillis, staleIfErrorMillis);
    }

    public boolean isPinned() {
        return lifetimeMillis() == FOREVER_MILLIS;
    }

    public long ageSeconds(long nowMillis) {
        return Math.max(0, nowMillis - bornMillis) / 1000;
    }

    /** For {@code Cache-Status}: below zero from the moment that it is stale. */
    public long ttlSeconds(long nowMillis) {
        long left = freshUntilMillis - nowMillis;
        return isPinned() ? CacheStatus.NO_TTL : left > 0 ? left / 1000 : Math.min(-1, left / 1000);
    }

    public Freshness pinned() {
        return freshUntil(arrivedMillis + FOREVER_MILLIS);
    }

    /** Stale from this moment at the latest, with its windows counted from then. */
    public Freshness staleFrom(long atMillis) {
        return atMillis < freshUntilMillis ? freshUntil(atMillis) : this;
    }

    /** Of no use after this moment, not even within its stale windows. */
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

    /** To be refreshed on its next hit, and never served stale. */
    public Freshness asPossiblyPurged() {
        return new Freshness(bornMillis, arrivedMillis, freshUntilMillis, 0, 0, deltaMillis, true);
    }

    /** The same times on a clock that reads this much more. */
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
