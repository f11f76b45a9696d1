package dev.herdless.insight;

import dev.herdless.insight.text.ReasonText;
import dev.herdless.policy.Route;

/**
 * An answer of the origin that was not stored.
 *
 * @param sameKey whether it is known to be to the request that is asked about, and not just on its route
 */
record UnstoredResponse(Route route, ReasonText remedy, int status, long atMillis, boolean sameKey) {
    UnstoredResponse ofRoute() {
        return new UnstoredResponse(route, remedy, status, atMillis, false);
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
