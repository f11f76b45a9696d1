package dev.herdless.fleet;

import dev.herdless.budget.BufferBudget;
import dev.herdless.http.Digest;
import dev.herdless.policy.route.RouteOverride;
import dev.herdless.store.Purge;

/** This node's cache, as the fleet sees it. Any thread may call it, and each call is quick. */
public interface Member {
    /** The end of this node's purge log. Envelopes that cross the {@link Fleet} interface have positions in this log. */
    long position();

    /**
     * Applies a purge that was made this long ago.
     *
     * @return its position
     */
    long purged(Purge purge, long agoMillis);

    /**
     * Purges may have been missed, so no entry from before can be trusted.
     *
     * @return the position from which entries can be trusted again
     */
    long missedPurges();

    /** Entries for the key with this digest are outdated, unless they hold this envelope. */
    void superseded(Digest resource, Digest key, long envelopeId);

    void overridden(RouteOverride override);

    /** Bodies count against it while they are downloaded. */
    BufferBudget budget();
}
