package dev.herdless.insight;

import dev.herdless.policy.Route;

/**
 * An answer of the origin that was not stored.
 *
 * @param sameKey whether it is known to be to the request that is asked about, and not just on its route
 */
record Refused(Route route, Remedy remedy, int status, long atMillis, boolean sameKey) {
    Refused ofRoute() {
        return new Refused(route, remedy, status, atMillis, false);
    }

    Explanation.Refusal shown(long nowMillis) {
        return new Explanation.Refusal(
                sameKey ? "url" : "route",
                remedy.reason().token(),
                status,
                (nowMillis - atMillis) / 1000,
                remedy.why(),
                remedy.fix());
    }
}
