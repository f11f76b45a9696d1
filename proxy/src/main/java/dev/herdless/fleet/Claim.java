package dev.herdless.fleet;

import dev.herdless.http.Reason;
import dev.herdless.http.Vary;
import dev.herdless.store.Envelope;

/** What came of asking the fleet for a key. {@code waited} says that another node's fetch was waited for. */
public sealed interface Claim {
    /** It may be stale, or void under a purge that the caller knows of. */
    record Found(Envelope envelope, boolean waited) implements Claim {}

    /** The caller fetches, and must end the lease. */
    record Granted(Lease lease) implements Claim {}

    /** The answer varies by other fields than the key does, so the caller must ask again with another key. */
    record Varies(Vary vary, boolean waited) implements Claim {}

    /**
     * The fetch that was waited for gave an answer that is for its own requester alone.
     *
     * @param replacesEntry whether it makes the key's copies obsolete
     */
    record Unshareable(Reason reason, boolean replacesEntry) implements Claim {}

    /** Some node's last fetch of the key could not be shared, so nobody should wait for the next. */
    record RecentlyUnshareable(Reason reason) implements Claim {}

    /** The fetch that was waited for failed. */
    record Failed(int status, long retryAfterSeconds) implements Claim {}
}
