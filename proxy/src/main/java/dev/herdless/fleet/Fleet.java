package dev.herdless.fleet;

import dev.herdless.http.Digest;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.route.RouteOverride;
import dev.herdless.store.Envelope;
import dev.herdless.store.Purge;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/**
 * This node's view of all nodes.
 *
 * <p>Every method may be called from an event loop, and none blocks but {@link #close}. Every stage completes normally,
 * on any thread. When the fleet cannot be reached, it gives the result
 * that lets the node go on alone.
 */
public interface Fleet extends SharedLimits, AutoCloseable {
    /** What another node has given to {@link #shareFigures}. */
    @SuppressWarnings("ArrayRecordComponent")
    record Figures(long ageMillis, byte[] bytes) {}

    /** Starts taking part. Called once, before anything else. */
    void join(Member member);

    /**
     * Finds an envelope for the key, or wins the right to fetch it. While another node holds the lease, this waits until
     * that fetch ends or has a slow body to follow, or its lease expires. If a purge invalidates that fetch during the wait,
     * it does not wait for the next one, because on a key that is written often it could wait forever.
     *
     * @param knownId of the envelope that the caller has or has rejected. That one is never returned
     * @param fillMillis how long a granted lease is renewed while its fetch makes no progress
     */
    CompletionStage<Claim> acquire(Key key, long knownId, long fillMillis);

    /** As {@link #acquire}, and also skips the body in progress whose head has this id. */
    default CompletionStage<Claim> acquireAfter(long headId, Key key, long knownId, long fillMillis) {
        return acquire(key, knownId, fillMillis);
    }

    /**
     * Looks the key up, without taking a lease or waiting for one.
     *
     * @param resource the digest that the key is stored under
     * @return {@link Claim.Found} or {@link Claim.Varies}; empty if the fleet has nothing
     */
    CompletionStage<Optional<Claim>> find(Digest resource, Key key);

    /** Ends {@link Claim.RecentlyUnshareable} for the key. */
    void collapseAgain(Key key);

    /** Whether a node that writes the older format 1 may have left a pinned envelope. As cheap as reading a field. */
    boolean mayHoldFormat1();

    /** False only if it is known that no node has purged the resource since format 1 was in use. It may be slow. */
    CompletionStage<Boolean> mayBePurgedSinceFormat1(Digest resource);

    /** Deletes the key's shared envelope without telling the other nodes. False if the fleet did not confirm it. */
    CompletionStage<Boolean> drop(Digest resource, Key key);

    /**
     * For strict routes: the current nonce of the key's resource, read after this call began, or
     * {@code Envelope.NO_NONCE}. Completes only once the member has every broad purge made before the call.
     */
    CompletionStage<Long> currentNonce(Key key);

    /**
     * Invalidates what a write has changed. Completes once the shared envelopes are invalid and this node's member has
     * the purge, without waiting for the other nodes. False if the fleet did not confirm it.
     */
    CompletionStage<Boolean> invalidate(Purge purge);

    /** Like {@link #invalidate}, but waits up to two seconds for every node's member to have it. */
    CompletionStage<Receipt> purge(Purge purge);

    /** Hands the override to every node's member, and to those of nodes that start while it lasts. */
    CompletionStage<Receipt> override(RouteOverride override);

    /** Tells the other nodes that this stored envelope replaces their entries for its key, however fresh. */
    void supersede(Envelope envelope);

    /** True on one node only, until {@code hold} has passed; true on each that cannot reach the others. */
    CompletionStage<Boolean> takeTurn(String job, Duration hold);

    /** Offers other nodes the outline of a persisted GraphQL document, for a few days. */
    void shareOutline(Digest hash, byte[] outline);

    /** What a node has given to {@link #shareOutline}; empty if none has. */
    CompletionStage<byte[]> findOutline(Digest hash);

    /** Offers this node's statistics to the others, for a minute. */
    default void shareFigures(byte[] figures) {}

    /** Those of the other live nodes; none if the fleet cannot be reached. */
    default CompletionStage<List<Figures>> figures() {
        return CompletableFuture.completedFuture(List.of());
    }

    /** Removes the lost nodes of this name from every node's list. False if there is none, or the fleet cannot be reached. */
    default CompletionStage<Boolean> forget(String name) {
        return CompletableFuture.completedFuture(false);
    }

    FleetStatus status();

    /** Releases the leases that are still held, and leaves the fleet. */
    @Override
    void close();
}
