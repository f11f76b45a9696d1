package dev.herdless.cache.fill;

import dev.herdless.cache.fill.FetchListener.Trigger;
import dev.herdless.http.Body;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.origin.Call;
import dev.herdless.origin.Origin;
import dev.herdless.origin.OriginRequest;
import dev.herdless.origin.Receiver;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.ServingPolicy;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.route.Route;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.Envelope;
import dev.herdless.store.StoreItem;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.util.concurrent.EventExecutor;
import org.jspecify.annotations.Nullable;

/**
 * What a flight is to get.
 *
 * @param request has the target and the fields to send to the origin
 * @param body the request's body, if it is a query
 * @param seen what the requester's lookup found in memory under the key
 * @param nonce on a strict route, the resource's nonce as the requester read it
 * @param notBeforeMillis an envelope that arrived before this time is too old to be the result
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
        /** Requests on any node. The flight takes the fleet's lease for the key. */
        FLEET,
        /** Requests on this node. */
        NODE,
        /** Nobody but its requester. */
        REQUESTER
    }

    /** The entry that the flight is to replace, if it is still valid enough to be revalidated or fallen back on. */
    @Nullable
    CacheEntry previous() {
        return seen instanceof CacheEntry entry
                        && (!route.isStrict() || entry.envelope().hasNonce(nonce))
                ? entry
                : null;
    }

    /** Whether the entry is fresh enough to be served without a fetch. */
    boolean wouldServe(CacheEntry entry, long nowMillis) {
        return ServingPolicy.wouldServe(route, entry.status(), entry.freshness(), nowMillis);
    }

    boolean isExpiredOnArrival(Envelope response) {
        Freshness freshness = response.freshness();
        return !ServingPolicy.wouldServe(route, response.head().status(), freshness, freshness.arrivedMillis());
    }

    /** The longest that a fill may go without progress: the origin's timeout, once each for the queue, the head and a pause in the body. */
    long fillMillis() {
        return 3 * route.origin().timeout().toMillis();
    }

    /** Calls the origin. A HEAD is sent as a GET, since other waiters may want the body. */
    Call send(Fields fields, long nowMillis, EventExecutor loop, Receiver receiver) {
        HttpMethod method = request.isHead() ? HttpMethod.GET : request.method();
        return origin.send(
                new OriginRequest(method, request.target(), fields, body, 0, true),
                priority(nowMillis),
                loop,
                receiver);
    }

    private Origin.Priority priority(long nowMillis) {
        return switch (trigger) {
            case MISS, BYPASS ->
                route.origin().hasRateLimit() && hasFallback(nowMillis)
                        ? Origin.Priority.CLIENT_WITH_FALLBACK
                        : Origin.Priority.CLIENT;
            case EARLY, STALE -> Origin.Priority.REFRESH;
            case WARM -> Origin.Priority.WARMING;
            case AUDIT -> Origin.Priority.AUDIT;
        };
    }

    private boolean hasFallback(long nowMillis) {
        CacheEntry entry = previous();
        return entry != null && ServingPolicy.mayServeOnError(route, entry.status(), entry.freshness(), nowMillis);
    }
}
