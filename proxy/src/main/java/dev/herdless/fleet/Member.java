package dev.herdless.fleet;

import dev.herdless.http.Digest;
import dev.herdless.policy.RouteOverride;
import dev.herdless.store.Purge;

/** The node that a fleet speaks to. Any thread may call it, and each call is quick. */
public interface Member {
    /** How far this node's purge log has come. Envelopes cross the {@link Fleet} interface with positions in it. */
    long position();

    /**
     * Applies a purge that was made this long ago.
     *
     * @return its position
     */
    long purged(Purge purge, long agoMillis);

    /**
     * Purges may have been missed, so all copies from before are in doubt.
     *
     * @return the position from which copies can be trusted again
     */
    long missedPurges();

    /** Copies of the key with this digest are outdated, unless they are of this envelope. */
    void superseded(Digest resource, Digest key, long envelopeId);

    void overridden(RouteOverride override);
}
