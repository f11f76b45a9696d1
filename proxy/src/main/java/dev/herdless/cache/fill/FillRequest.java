package dev.herdless.cache.fill;

import dev.herdless.cache.fill.FetchListener.Trigger;
import dev.herdless.http.Body;
import dev.herdless.http.Request;
import dev.herdless.origin.Origin;
import dev.herdless.policy.Key;
import dev.herdless.policy.Route;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.StoreItem;
import org.jspecify.annotations.Nullable;

/**
 * What a flight is sent to fetch.
 *
 * @param request with the target and the fields to send
 * @param body of a query
 * @param seen what the memory tier held under the key when the flight was called for
 * @param nonce on a strict route, the one that the requester checked
 * @param notBeforeMillis an envelope that arrived earlier is out of date
 */
public record FillRequest(
        Route route,
        Origin origin,
        Request request,
        Body body,
        Key key,
        @Nullable StoreItem seen,
        long nonce,
        long notBeforeMillis,
        Trigger trigger,
        Reach reach,
        boolean pin) {

    public static final long ANY_TIME = Long.MIN_VALUE;

    /** Who may wait for the flight. */
    public enum Reach {
        /** Any request on any node: it takes the lease. */
        FLEET,
        /** Requests on this node. */
        NODE,
        /** Nobody but its requester. */
        REQUESTER
    }

    /** The copy that the flight is to replace, if it is one that may be built on. */
    @Nullable
    CacheEntry held() {
        return seen instanceof CacheEntry entry
                        && (!route.isStrict() || entry.envelope().hasNonce(nonce))
                ? entry
                : null;
    }

    /** The longest that the whole of a fill may take: the queue, the head and the body each get the origin's timeout. */
    long fillMillis() {
        return 3 * route.origin().timeout().toMillis();
    }

    Origin.Priority priority() {
        return switch (trigger) {
            case MISS, BYPASS -> Origin.Priority.CLIENT;
            case EARLY, STALE -> Origin.Priority.REFRESH;
            case WARM -> Origin.Priority.WARMING;
        };
    }
}
