package dev.herdless.cache.fill;

import dev.herdless.policy.Route;

/** Is told of each call to an origin. It is called on event loops, so it must not block. */
public interface FetchListener {
    /** Reported as the status when the client left before there was one. */
    int CLIENT_LEFT = 499;

    /** Once for each call to an origin, when it has ended. */
    void fetched(Fetched fetched);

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
}
