package dev.herdless.cache.fill;

import dev.herdless.http.Problem;
import dev.herdless.http.Reason;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Vary;
import dev.herdless.store.CacheEntry;
import org.jspecify.annotations.Nullable;

/** How a flight ended. */
public sealed interface FillResult {
    /** Where an answer came from. */
    enum Source {
        /** This flight's own fetch. */
        ORIGIN,
        /** The fleet had it already. */
        FLEET,
        /** Another node's fetch, which this flight waited for. */
        OTHER_NODE
    }

    /**
     * Waiters may have it, if it passes their own checks.
     *
     * @param notStored why it was not stored; null if it was. {@code PURGED} keeps it from those who came after the purge
     * @param ownHead for the flight's requester, if the copy leaves out some of its fields
     */
    record Filled(
            CacheEntry entry,
            Source source,
            @Nullable Reason notStored,
            @Nullable ResponseHead ownHead) implements FillResult {}

    /** The fleet had a general entry that serves the requester. It is in memory now, where waiters look again. */
    record FoundGeneral() implements FillResult {}

    /** The key was wrong: waiters regroup by these fields. */
    record Varies(Vary vary) implements FillResult {}

    /**
     * Waiters go to the origin themselves.
     *
     * @param own the whole answer, if the flight's requester has yet to be given it
     */
    record Unshareable(Reason reason, @Nullable CacheEntry own) implements FillResult {}

    /** Waiters get a stale copy, or an error of the same status. They never fan out. */
    record Failed(Problem problem) implements FillResult {
        /** False if the request never reached it. That is not the key's fault, and has a back-off of its own. */
        boolean isOfOrigin() {
            return problem.mayHaveReachedOrigin() || problem.cause() == Problem.Cause.PROXY_INTERNAL_RESPONSE;
        }

        /** For an origin's own error answer, which may be meant for its requester alone. */
        static Failed withStatus(int status, long retryAfterSeconds) {
            return new Failed(new Problem(
                    Problem.Cause.PROXY_INTERNAL_RESPONSE,
                    status,
                    "The origin failed the fetch that this request shared.",
                    retryAfterSeconds));
        }
    }

    /** What the flight set out from has changed: waiters start again. */
    record Outdated() implements FillResult {}
}
