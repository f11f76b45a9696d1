package dev.herdless.http;

import org.jspecify.annotations.Nullable;

/**
 * This cache's member of {@code Cache-Status} (RFC 9211).
 *
 * @param forwardStatus the origin's status if the client gets a different one, or else 0
 * @param ttlSeconds negative once stale; {@link #NO_TTL} to leave it out
 */
public record CacheStatus(
        Disposition disposition,
        int forwardStatus,
        long ttlSeconds,
        boolean stored,
        boolean collapsed,
        @Nullable Reason reason) {
    public static final long NO_TTL = Long.MIN_VALUE;

    /** Which tier served the response or, if the request went to the origin, why. */
    public enum Disposition {
        MEMORY("herdless; hit", "; detail=memory"),
        REDIS("herdless; hit", "; detail=redis"),
        BYPASS("herdless; fwd=bypass", ""),
        URI_MISS("herdless; fwd=uri-miss", ""),
        VARY_MISS("herdless; fwd=vary-miss", ""),
        STALE("herdless; fwd=stale", ""),
        /** The request's own directives ruled out a fresh entry. */
        REQUEST("herdless; fwd=request", "");

        private final String prefix;
        private final String suffix;

        Disposition(String prefix, String suffix) {
            this.prefix = prefix;
            this.suffix = suffix;
        }

        public boolean isHit() {
            return this == MEMORY || this == REDIS;
        }
    }

    public static CacheStatus hit(Disposition tier, long ttlSeconds) {
        return new CacheStatus(tier, 0, ttlSeconds, false, false, null);
    }

    public static CacheStatus stored(Disposition disposition) {
        return new CacheStatus(disposition, 0, NO_TTL, true, false, null);
    }

    public static CacheStatus collapsed(Disposition disposition) {
        return new CacheStatus(disposition, 0, NO_TTL, false, true, null);
    }

    public static CacheStatus staleOnError(int forwardStatus, long ttlSeconds) {
        return new CacheStatus(Disposition.STALE, forwardStatus, ttlSeconds, false, false, null);
    }

    public static CacheStatus notCached(Disposition disposition, Reason reason) {
        return new CacheStatus(disposition, 0, NO_TTL, false, false, reason);
    }

    public boolean isStale() {
        return ttlSeconds < 0 && ttlSeconds != NO_TTL;
    }

    HeadBuffer writeTo(HeadBuffer out) {
        out.text(disposition.prefix);
        if (forwardStatus != 0) {
            out.text("; fwd-status=").number(forwardStatus);
        }
        if (ttlSeconds != NO_TTL) {
            out.text("; ttl=").number(ttlSeconds);
        }
        if (stored) {
            out.text("; stored");
        }
        if (collapsed) {
            out.text("; collapsed");
        }
        return reason == null
                ? out.text(disposition.suffix)
                : out.text("; detail=").text(reason.token());
    }

    @Override
    public String toString() {
        return writeTo(new HeadBuffer()).toString();
    }
}
