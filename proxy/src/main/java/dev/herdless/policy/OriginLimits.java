package dev.herdless.policy;

import dev.herdless.http.ResponseHead;
import dev.herdless.policy.route.Route;

/**
 * The limits that an origin's response puts on a route's settings.
 *
 * @param lifetimeMillis the longest lifetime that any {@code ttl} can give the response
 * @param allowsStale whether the route can lengthen the response's stale windows
 */
public record OriginLimits(long lifetimeMillis, boolean allowsStale) {
    public static OriginLimits of(Route route, ResponseHead head) {
        return Expiry.of(route, head, new Arrival(0, 0, 0)).originLimits();
    }
}
