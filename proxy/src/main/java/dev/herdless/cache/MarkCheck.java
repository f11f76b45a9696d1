package dev.herdless.cache;

import dev.herdless.cache.fill.UncacheableKeys;
import dev.herdless.fleet.Fleet;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.policy.Arrival;
import dev.herdless.policy.Storability;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.route.Route;
import dev.herdless.runtime.Clock;

/**
 * For a request that is passed through because its key is marked as uncacheable. It gives the reason why this response
 * is not stored, and corrects the mark if that no longer fits.
 *
 * @param marked why the key's earlier responses were not stored
 */
record MarkCheck(UncacheableKeys keys, Fleet fleet, Route route, Key key, Request request, Reason marked, Clock clock) {
    Reason responded(ResponseHead head) {
        Arrival arrival = new Arrival(clock.millis(), clock.wallMillis(), 0);
        Reason reason = StoragePolicy.decide(route, key, request, head, arrival, false)
                        instanceof Storability.Unstorable unstorable
                ? unstorable.reason()
                : null;
        if (head.isOriginError() && reason != Reason.CALLER_REFUSED) {
            return failed();
        }
        // These do not show what a flight would have got.
        if (request.isHead() || head.status() == 206 || head.status() == 304) {
            return marked;
        }
        if (reason == null) {
            if (StoragePolicy.dependsOnlyOnHead(marked) && keys.collapseAgain(key)) {
                fleet.collapseAgain(key);
            }
            return marked;
        }
        if (reason != marked || !StoragePolicy.isLasting(marked, head.status())) {
            keys.stopPassing(key);
        }
        return reason;
    }

    Reason failed() {
        keys.stopPassing(key);
        return Reason.ORIGIN_ERROR;
    }
}
