package dev.herdless.fleet.protocol;

import dev.herdless.fleet.protocol.FleetStore.Ticket;
import dev.herdless.http.Digest;
import dev.herdless.http.Vary;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The part of the {@link FleetStore} that passes a body from the node that fetches it to other nodes, while it arrives.
 *
 * <p>A <i>relay</i> holds the response's head, the bytes of the body so far, and the positions of its <i>followers</i>.
 * It is named by the token of the lease, and is one value in the store, so it is only ever lost as a whole.
 *
 * <ol>
 *   <li>The holder {@linkplain #offer offers} the relay, without bytes.
 *   <li>{@link FleetStore#acquire} notes each waiter as a follower that has not begun, and tells the holder.
 *   <li>The holder's first {@link #write} opens the relay and wakes the waiters. They ask again and begin to follow.
 * </ol>
 *
 * <p>So nobody begins before the holder is sure to have the body's first byte. Beginning needs the lease to hold, but
 * nothing after that does. Until the body has ended, the relay expires unless its holder keeps writing, and a follower is
 * forgotten unless it keeps reading. Both may do so with no bytes.
 */
public interface RelayStore {
    /** The id of a caller of {@link FleetStore#acquire} that is not to follow any relay. */
    long NO_FOLLOWER = 0;

    enum State {
        OPEN,
        COMPLETE,
        BROKEN_OFF,
        /** Broken off because the origin paused for too long. */
        TIMED_OUT,
        /** The relay no longer exists, or no longer has the follower's next byte. */
        GONE
    }

    /** An envelope without its body. */
    record Head(long id, StoredEnvelope envelope) {}

    /** @param variant the digest of the key that the response belongs to */
    record Offer(Head head, Vary vary, Digest variant) {}

    /**
     * Some bytes of the body, perhaps none, and what comes after them.
     *
     * @param stored the envelope that the holder has stored, if any, once the state is {@code COMPLETE}
     */
    @SuppressWarnings("ArrayRecordComponent") // Handed over once, and never compared.
    record Batch(byte[] bytes, State state, @Nullable Head stored) {}

    /** @param ageMillis of the stored envelope, since it was written to the relay */
    record Read(Batch batch, long ageMillis) {}

    /** @param token of the lease */
    record Follower(Digest resource, long token, long id) {}

    /**
     * Creates the relay and wakes the lease's waiters, or else extends its life. A full store fails it.
     *
     * @return whether any node wants to follow. False, with no other effect, if the lease was lost
     */
    CompletableFuture<Boolean> offer(Ticket ticket, long nonce, long leaseMillis, Offer offer);

    /**
     * Appends to the relay and tells its followers. A full store fails it.
     *
     * @param position of the batch's first byte in the body
     * @param keepFrom the bytes before this position may be trimmed
     * @return the position of the fastest follower. Empty, and the relay is deleted, if it has no followers or does not
     *     end at {@code position}
     */
    CompletableFuture<OptionalLong> write(
            Ticket ticket, long nonce, long leaseMillis, long position, Batch batch, long keepFrom);

    /** Deletes the relay and tells its followers. */
    CompletableFuture<?> delete(Ticket ticket);

    /** Also tells the holder, if the follower has moved and more bytes are waiting for it. */
    CompletableFuture<Read> read(Follower follower, long leaseMillis, long position, int maxBytes);

    /** Forgets a follower. After the last one, the holder is told or, if the body has ended, the relay is deleted. */
    CompletableFuture<?> leave(Follower follower);
}
