package dev.herdless.policy;

import dev.herdless.http.ResponseHead;

/**
 * How far an origin's answer lets a route's settings go.
 *
 * @param lifetimeMillis the most that any {@code ttl} can give it
 * @param allowsStale whether the route can lengthen its stale windows
 */
public record OriginLimits(long lifetimeMillis, boolean allowsStale) {
    public static OriginLimits of(Route route, ResponseHead head) {
        return Expiry.of(route, head, new Arrival(0, 0, 0)).leeway();
    }
}
