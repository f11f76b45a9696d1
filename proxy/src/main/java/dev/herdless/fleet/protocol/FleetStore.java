package dev.herdless.fleet.protocol;

import dev.herdless.fleet.Fleet;
import dev.herdless.fleet.SharedLimits;
import dev.herdless.http.Digest;
import dev.herdless.http.Vary;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.route.RouteOverride;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The commands that the protocol sends to the shared store, over one {@link Session}. Redis implements each as one
 * command or Lua script, so each is atomic. The simulation has a model of them, and one contract test runs against both.
 *
 * <p><b>Resources.</b> Each resource (roughly, a URL) has a <i>record</i> that holds a random <i>nonce</i>. Envelopes
 * and leases are tagged with the nonce under which they were made, and count only while the record still has it.
 * Deleting the record therefore invalidates every variant of the URL, and every fetch of it that is under way.
 *
 * <p><b>Streams.</b> Nodes tell each other things by appending a {@link Notice} to one of two streams. The <i>broad</i>
 * stream has the purges by tag, prefix or all. The <i>narrow</i> stream has everything else. Entries are numbered from
 * 1 without holes. Both streams belong to an <i>epoch</i>, a random number that is replaced, and the streams emptied,
 * whenever the store may have lost purges.
 *
 * <p>Methods are called on the fleet's loop, and their futures complete there. An expected failure is a {@link
 * StoreException}. A command is {@link Urgency#BACKGROUND} unless it says otherwise.
 */
public interface FleetStore {
    /** The broad stream decides how old an envelope a node that starts can use. */
    Retention BROAD_RETENTION = new Retention(10_000, Duration.ofHours(1), 64 << 20);

    /** The narrow stream only has to outlast a node's pause. */
    Retention NARROW_RETENTION = new Retention(10_000, Duration.ofMinutes(2), 16 << 20);

    /** The {@code keepMillis} of an envelope that never expires. */
    long PINNED = -1;

    /** The receipt id of a notice that nobody needs to confirm. */
    long NO_RECEIPT = 0;

    /** A stream keeps its latest {@code entries}, and all that are younger than {@code age}, up to about {@code maxBytes}. */
    record Retention(int entries, Duration age, int maxBytes) {}

    /** Receives the store's messages. Any of them may be lost, so each only saves the node from waiting for a timer. */
    interface Subscriber {
        void streamGrew(long senderId);

        void membersOrEpochChanged();

        /** The lease has ended, or its relay has been offered or opened. */
        void leaseChanged(Digest variant);

        /** For the holder and the followers of the relay of the lease with this token. */
        void relayChanged(long token);

        void confirmed(Confirmation confirmation);
    }

    /**
     * Identifies a lease.
     *
     * @param variant the digest of the cache key
     * @param token random, and proves who holds the lease
     */
    record Ticket(Digest resource, Digest variant, long token) {}

    /**
     * What an earlier {@link #acquire} of the same key was told to wait for.
     *
     * @param token of the lease whose outcome the caller wants; else 0
     * @param nonce the record's nonce when the caller began to wait; 0 if it has not waited
     * @param overtaken whether a broad purge came during the wait and invalidated the awaited fetch
     */
    record Awaited(long token, long nonce, boolean overtaken) {
        public static final Awaited NOTHING = new Awaited(0, 0, false);
    }

    /** What the store has for a key. Each {@code nonce} is the record's. */
    sealed interface Lookup {
        /**
         * @param token of the lease that stored it, which names the segments of its body
         * @param envelope null if it cannot be decoded
         */
        record Found(
                long nonce,
                long id,
                long ageMillis,
                long token,
                @Nullable StoredEnvelope envelope) implements Lookup {}

        /** The resource's responses vary by other headers than the key does. */
        record Varies(Vary vary) implements Lookup {}

        record Granted(long nonce) implements Lookup {}

        /**
         * Another fetch holds the lease, and the caller has begun to follow its relay.
         *
         * @param ageMillis since the offer was written
         * @param offer null if it cannot be decoded
         */
        record Streaming(long nonce, long token, long ageMillis, RelayStore.@Nullable Offer offer) implements Lookup {}

        /**
         * Another fetch holds the lease. The caller's node is sent {@link Subscriber#leaseChanged} when it ends.
         *
         * @param leftMillis after which to ask again even without that message
         */
        record Held(long token, long nonce, long leftMillis) implements Lookup {}

        /** The caller is not to wait, or not any longer, for the reason given. */
        record Ended(long nonce, LeaseOutcome outcome) implements Lookup {}

        record Absent() implements Lookup {}
    }

    /** A stream retains the entries after {@code start}, up to and including {@code head}. */
    record StreamRange(long start, long head) {
        boolean canResumeAfter(long number) {
            return start <= number && number <= head;
        }
    }

    /** @param format1 whether a node that writes format 1 has appended to the narrow stream in this epoch */
    record Joined(long epoch, StreamRange broad, StreamRange narrow, boolean format1, List<RouteOverride> overrides) {}

    /**
     * @param format1 whether the sender writes format 1
     * @param notice null if it cannot be decoded
     */
    record StreamEntry(
            long number,
            long agoMillis,
            long senderId,
            long receiptId,
            boolean format1,
            @Nullable Notice notice) {}

    /** @param head the number of the stream's last entry, which may lie beyond this page */
    record StreamPage(long head, List<StreamEntry> entries) {}

    record StreamPages(long epoch, StreamPage broad, StreamPage narrow) {}

    /** @param epoch 0 if the store has none */
    record BroadHead(long epoch, long number) {}

    /** @param members empty unless a receipt was asked for */
    record Appended(long epoch, long number, List<Heartbeat> members) {}

    /** @param name empty if the node has left */
    record Heartbeat(long nodeId, String name, long agoMillis) {}

    /** @param format1 whether the notice's sender or the confirming node writes format 1 */
    record Confirmation(long receiptId, long nodeId, boolean format1) {}

    /**
     * Finds an envelope for the key, or else grants the lease, or else says who holds it. Never {@link Lookup.Absent}.
     * Urgent.
     *
     * @param knownId of an envelope or a relay that the caller already knows, and which is ignored
     * @param rejectedId of an envelope that the caller cannot use, and which is ignored
     * @param followerId under which the caller would follow a relay, or {@link RelayStore#NO_FOLLOWER}
     */
    CompletableFuture<Lookup> acquire(
            Ticket ticket, Key key, long leaseMillis, long knownId, long rejectedId, long followerId, Awaited awaited);

    /** {@link Lookup.Found}, {@link Lookup.Varies} or {@link Lookup.Absent}. It changes nothing. Urgent. */
    CompletableFuture<Lookup> find(Digest resource, Key key);

    /** Extends a lease. False if it was lost. */
    CompletableFuture<Boolean> renew(Ticket ticket, long nonce, long leaseMillis);

    /** Whether the lease is held, and another node has waited for it. */
    CompletableFuture<Boolean> isAwaited(Ticket ticket, long nonce);

    /**
     * Stores an envelope and ends the lease. False, with nothing stored, if the lease was lost. A full store fails it.
     *
     * @param key of the envelope, which differs from the ticket's variant if the response has another {@code Vary}
     */
    CompletableFuture<Boolean> complete(
            Ticket ticket, long nonce, Key key, long id, StoredEnvelope envelope, long keepMillis);

    /**
     * Ends a lease without an envelope. False, with no other effect, if it was lost.
     *
     * @param outcome for the nodes that waited for this lease
     * @param dropsEnvelope whether the key's present envelope is deleted
     * @param lasting for every node that asks for the key in the next minutes
     */
    CompletableFuture<Boolean> abandon(
            Ticket ticket, long nonce, LeaseOutcome outcome, boolean dropsEnvelope, LeaseOutcome lasting);

    /** Removes the lasting outcome of {@link #abandon}. */
    CompletableFuture<?> clearLastingOutcome(Digest resource, Digest variant);

    /** Stores a part of a large body. It expires soon unless {@link #complete} follows. Urgent. */
    CompletableFuture<?> putSegment(Digest resource, long token, int index, byte[] bytes);

    /** Empty if the segment is gone. Urgent. */
    CompletableFuture<byte[]> getSegment(Digest resource, long token, int index);

    RelayStore relays();

    /** Deletes one envelope. Urgent. */
    CompletableFuture<?> drop(Digest resource, Digest variant);

    /** The record's nonce. If there is no record, one is made with the nonce given. Urgent. */
    CompletableFuture<Long> nonce(Digest resource, long freshNonce);

    CompletableFuture<?> deleteRecord(Digest resource, Urgency urgency);

    /**
     * Registers this node, and says where the streams stand.
     *
     * @param justConnected if so, a new epoch begins if the store has restarted or failed over since the epoch began
     * @param newEpoch whether a new epoch begins in any case
     */
    CompletableFuture<Joined> join(String name, boolean justConnected, boolean newEpoch);

    /** Notes that a node is alive or, if the name is empty, that it has left. Returns all members. */
    CompletableFuture<List<Heartbeat>> heartbeat(long nodeId, String name);

    /** Adds those of these members that the store does not list, each with the time of its last heartbeat. */
    CompletableFuture<?> relist(List<Heartbeat> members);

    /** Appends to the stream that the notice belongs in, and sends all nodes {@link Subscriber#streamGrew}. */
    CompletableFuture<Appended> append(Notice notice, long receiptId, Urgency urgency);

    /** Reads a page of each stream, after the entry with the number given. */
    CompletableFuture<StreamPages> follow(long afterBroad, long afterNarrow);

    /** Urgent. */
    CompletableFuture<BroadHead> broadHead();

    /** Tells the entry's sender that this node has applied it. */
    CompletableFuture<?> confirm(StreamEntry entry);

    /** False only if the narrow stream reaches back to a node of format 1, and no later node purged the resource. */
    CompletableFuture<Boolean> mayBePurgedSinceFormat1(Digest resource);

    /** True for the first node that asks, and then for none until the time has passed. */
    CompletableFuture<Boolean> takeTurn(String job, String nodeName, long holdMillis);

    /** Stores the outline of a GraphQL document under the document's hash. Urgent. */
    CompletableFuture<?> putOutline(Digest hash, byte[] outline, long keepMillis);

    /** Empty if there is none. Urgent. */
    CompletableFuture<byte[]> getOutline(Digest hash);

    /** Keeps this node's figures for a minute. */
    CompletableFuture<?> putFigures(byte[] figures);

    /** The figures of all nodes, by their ids. */
    CompletableFuture<Map<Long, Fleet.Figures>> getFigures();

    /** See {@link SharedLimits#takeSlots}. Urgent. */
    CompletableFuture<Long> takeSlots(String origin, SharedLimits.SlotRequest request);

    /** Urgent. */
    CompletableFuture<?> pause(String origin, long millis);

    CompletableFuture<StoreUsage> usage();

    /** Whether {@link #join} can tell a restart or a failover. Some hosted services hide them. */
    boolean hasReplicationIds();

    /** Ends the session if the servers that it is connected to are no longer the masters. */
    void checkTopology();
}
