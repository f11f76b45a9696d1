package dev.herdless.fleet;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.http.Reason;
import dev.herdless.store.Envelope;
import dev.herdless.store.GrowingBody;
import java.util.concurrent.CompletionStage;

/**
 * The right to fetch one key for the whole fleet. It renews itself until the cache ends it, exactly once, with {@link #store},
 * {@link #unshareable}, {@link #failed}, {@link #overtaken} or {@link #release}.
 */
public interface Lease {
    long NO_TOKEN = 0;

    /** The resource's nonce when the lease was granted; {@code Envelope.NO_NONCE} if the fleet was unreachable. */
    long nonce();

    /** A random number, which the nodes that wait for the lease also know. */
    default long token() {
        return NO_TOKEN;
    }

    /** Whether another node has waited for the lease so far. It costs a call to the fleet, and is false if that fails. */
    default CompletionStage<Boolean> isAwaited() {
        return completedFuture(false);
    }

    /**
     * The body is slow. Nodes that wait for this lease, now or until it ends, get {@link Claim.Streaming}. Those that
     * have begun get the body to its end, even if the lease ends first.
     *
     * <p>If the envelope is stored, {@link #store} has completed before the body is completed.
     *
     * @param head an envelope with the head as the origin sent it, and no body
     */
    void stream(Envelope head, GrowingBody body);

    /** More of the body has come, so the time for which the lease is renewed starts again. As cheap as setting a field. */
    void progressed();

    /**
     * Shares the envelope and wakes the waiting nodes. Its key differs from the lease's if the response's {@code Vary}
     * does, and the fleet then remembers the new names.
     *
     * @return false if the lease was lost or the resource purged, so that the envelope must not be kept at all. True
     *     also when the fleet is full or unreachable
     */
    CompletionStage<Boolean> store(Envelope envelope);

    /**
     * @param replacesEntry whether the response also makes the key's shared envelope obsolete
     * @param lasting whether nodes that ask in the next minutes get {@link Claim.RecentlyUnshareable}
     */
    void unshareable(Reason reason, boolean replacesEntry, boolean lasting);

    void failed(int status, long retryAfterSeconds);

    /**
     * A purge has made the response useless. One waiting node takes over, and those that were already waiting when the
     * purge came fetch in parallel with it.
     *
     * @param position of the latest such purge
     */
    void overtaken(long position);

    /** Ends it with no outcome, so that a waiting node takes over. */
    void release();

    /** For a fetch that no other node knows of. */
    record Local(long nonce) implements Lease {
        @Override
        public void stream(Envelope head, GrowingBody body) {}

        @Override
        public void progressed() {}

        @Override
        public CompletionStage<Boolean> store(Envelope envelope) {
            return completedFuture(true);
        }

        @Override
        public void unshareable(Reason reason, boolean replacesEntry, boolean lasting) {}

        @Override
        public void failed(int status, long retryAfterSeconds) {}

        @Override
        public void overtaken(long position) {}

        @Override
        public void release() {}
    }
}
