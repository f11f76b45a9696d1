package dev.herdless.cache;

import dev.herdless.http.CacheStatus;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.policy.Admission;
import dev.herdless.policy.Key;
import dev.herdless.policy.Route;
import dev.herdless.store.Envelope;
import dev.herdless.store.Purge;
import org.jspecify.annotations.Nullable;

/** Hears what the cache did. It is called on event loops, so it never blocks, and {@link #answered} must be cheap. */
public interface CacheListener {
    /** In the place of a status, where the client left before there was one. */
    int CLIENT_LEFT = 499;

    /** Once for each request, when its answer has been handed to the connection or its client has gone. */
    void answered(Outcome outcome);

    /** Once for each call to an origin, when it has ended. */
    void fetched(Fetched fetched);

    /** Once for each whole answer on a shadow route, besides {@link #answered}. */
    void shadowed(Shadowed shadowed);

    /** Once for each warming that has stored a response, or has found one in the fleet. */
    void warmed(Route route, Request request, Key key);

    /** Once for each purge that this node applies, those by writes too. */
    void purged(Purge purge);

    /**
     * @param key null if the request could not be cached
     * @param envelope the one that answered, if any
     * @param failed whether Herdless made an error answer, or the transfer broke at the origin
     * @param startNanos on the cache's clock, as is {@code endNanos}
     */
    record Outcome(
            Request request,
            Route route,
            @Nullable Key key,
            @Nullable Envelope envelope,
            CacheStatus cacheStatus,
            int status,
            long bodyBytes,
            boolean failed,
            long startNanos,
            long endNanos) {}

    /** What a call to an origin was for. */
    enum Trigger {
        /** Clients wait for it. */
        MISS,
        /** In the background, while the copy is still fresh. */
        EARLY,
        /** In the background, while the copy is served stale. */
        STALE,
        WARM,
        /** A request that goes by itself and is not cached. */
        BYPASS
    }

    /** How a fetched answer compares with the copy before it. */
    enum Change {
        NOT_COMPARED,
        SAME,
        DIFFERENT
    }

    /**
     * @param status 0 if the origin gave no whole answer
     * @param heldLifetimeMillis of the copy that it was compared with, if that was no error
     */
    record Fetched(
            Route route, Trigger trigger, int status, long elapsedNanos, Change change, long heldLifetimeMillis) {}

    /**
     * @param admission what the route would have made of the request with {@code mode: cache}
     * @param checksum of the body
     */
    record Shadowed(
            Request request,
            Route route,
            Admission admission,
            ResponseHead head,
            long bodyBytes,
            long checksum,
            long elapsedMillis) {}
}
