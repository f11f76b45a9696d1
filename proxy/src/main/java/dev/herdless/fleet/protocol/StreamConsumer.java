package dev.herdless.fleet.protocol;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.fleet.protocol.FleetStore.BroadHead;
import dev.herdless.fleet.protocol.FleetStore.Joined;
import dev.herdless.fleet.protocol.FleetStore.StreamEntry;
import dev.herdless.fleet.protocol.FleetStore.StreamPage;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Reads the two streams, and hands their entries to the {@link NoticeApplier} in order.
 *
 * <p>Envelopes in the store are checked against the broad stream, so an envelope that is older than that stream's first
 * entry cannot be used. Purges by URL go into the narrow stream so that a flood of writes does not push broad purges
 * out.
 *
 * <p>The consumer reads when the store says that a stream has grown, and also on every heartbeat, so a lost message only
 * delays it. It polls rather than blocks, because a blocking {@code XREAD} would not notice a flush. Each read returns
 * the epoch and the streams' heads, and entries are numbered without holes, so any loss shows. That is called a
 * <i>gap</i>: the consumer joins again to learn where the streams now start, and tells the cache to distrust the entries
 * that it has.
 */
final class StreamConsumer {
    private static final long NO_EPOCH = 0;

    /** Without a limit, a store that evicts the streams as fast as they are made would keep the nodes spinning. */
    private static final int JOINS_PER_HEARTBEAT = 4;

    /** How this node's cursors relate to the streams. */
    private enum Progress {
        /** Has not joined in this session, so the store may have restarted or failed over. Joins next. */
        NEW_SESSION,
        /** Has seen another epoch, or a hole in a stream. Joins next. */
        OUT_OF_SYNC,
        /** The cursors are valid, but there may be entries after them. */
        CATCHING_UP,
        /** Has read both streams to their end. Only now may the node use envelopes from the store. */
        CAUGHT_UP
    }

    /** At most one read is under way at a time. */
    private enum Activity {
        IDLE,
        READING,
        /** The read under way may not return everything, so another follows it. */
        READING_WITH_MORE_DUE,
        /** The node is leaving, and a join would register it again. */
        STOPPED
    }

    private record Waiter(long number, CompletableFuture<Boolean> reached) {}

    private static final class Cursor {
        /** The number of the last entry applied. */
        long number;
    }

    private final long nodeId;
    private final String nodeName;
    private final StoreClient client;
    private final NoticeApplier applier;
    private final FleetLog log;
    private final Runnable onCaughtUp;
    private final Cursor broad = new Cursor();
    private final Cursor narrow = new Cursor();
    private final List<Waiter> waiters = new ArrayList<>();
    private volatile Progress progress = Progress.NEW_SESSION;
    private Activity activity = Activity.IDLE;
    private volatile boolean newEpochRequested;
    private volatile boolean sawFormat1;
    private long epoch = NO_EPOCH;
    private int joinsLeft;

    StreamConsumer(
            long nodeId,
            String nodeName,
            StoreClient client,
            NoticeApplier applier,
            FleetLog log,
            Runnable onCaughtUp) {
        this.nodeId = nodeId;
        this.nodeName = nodeName;
        this.client = client;
        this.applier = applier;
        this.log = log;
        this.onCaughtUp = onCaughtUp;
    }

    /** From any thread. */
    boolean isCaughtUp() {
        return progress == Progress.CAUGHT_UP && !newEpochRequested;
    }

    /** Whether a node that writes format 1 has appended a notice, as it does for each pin. From any thread. */
    boolean hasSeenFormat1() {
        return sawFormat1;
    }

    long epoch() {
        return epoch;
    }

    Positions positions() {
        return applier.positions();
    }

    /**
     * A record's nonce as the cache sees it. The epoch is mixed in so that a deleted record that comes back with a
     * snapshot does not validate old entries. It is never {@link Envelope#NO_NONCE}.
     */
    long nonce(long recordNonce) {
        return (recordNonce ^ epoch) | 1;
    }

    void disconnected() {
        progress = Progress.NEW_SESSION;
        failWaiters();
    }

    void stop() {
        activity = Activity.STOPPED;
    }

    /** Makes the next read begin a new epoch, and so a gap on every node. For when purges are known to be lost. */
    void requestNewEpoch() {
        newEpochRequested = true;
    }

    void heartbeat() {
        joinsLeft = JOINS_PER_HEARTBEAT;
        read();
    }

    void read() {
        if (activity == Activity.READING || activity == Activity.READING_WITH_MORE_DUE) {
            readAgainAfterwards();
            return;
        }
        boolean mustJoin = newEpochRequested || progress == Progress.NEW_SESSION || progress == Progress.OUT_OF_SYNC;
        if (activity == Activity.STOPPED || !client.isConnected() || (mustJoin && joinsLeft <= 0)) {
            failWaiters();
            return;
        }
        activity = Activity.READING;
        (mustJoin ? join() : follow()).whenComplete((done, failure) -> readEnded(failure));
    }

    /** True once the broad stream is applied up to this head; false if a gap or a failure comes first. */
    CompletableFuture<Boolean> catchUpTo(BroadHead head) {
        if (head.epoch() != epoch || progress == Progress.NEW_SESSION) {
            read();
            return completedFuture(false);
        }
        if (broad.number >= head.number()) {
            return completedFuture(true);
        }
        Waiter waiter = new Waiter(head.number(), new CompletableFuture<>());
        waiters.add(waiter);
        read();
        return waiter.reached();
    }

    /**
     * Applies a notice that this node has just appended, without waiting to read it back. If unread entries precede it,
     * it is applied now and again in its turn, which does no harm.
     */
    void applyOwn(long appendedEpoch, long number, Notice notice) {
        if (appendedEpoch != epoch) {
            loseSync();
        }
        Cursor cursor = notice.isBroad() ? broad : narrow;
        if (isCaughtUp() && number == cursor.number + 1) {
            apply(cursor, new StreamEntry(number, 0, nodeId, FleetStore.NO_RECEIPT, false, notice));
        } else if (!isCaughtUp() || number > cursor.number) {
            applier.applyEarly(number, notice);
            read();
        }
    }

    private void readAgainAfterwards() {
        if (activity == Activity.READING) {
            activity = Activity.READING_WITH_MORE_DUE;
        }
    }

    private void readEnded(@Nullable Throwable failure) {
        boolean moreDue = activity != Activity.READING;
        if (activity != Activity.STOPPED) {
            activity = Activity.IDLE;
        }
        if (failure != null) {
            client.logIfBug(failure);
            if (progress == Progress.CAUGHT_UP) {
                progress = Progress.CATCHING_UP;
            }
            failWaiters();
        } else if (moreDue) {
            read();
        }
    }

    /** {@link Progress#NEW_SESSION} stays, since its join checks more. */
    private void loseSync() {
        if (progress != Progress.NEW_SESSION) {
            progress = Progress.OUT_OF_SYNC;
        }
    }

    private CompletableFuture<Void> join() {
        joinsLeft--;
        boolean justConnected = progress == Progress.NEW_SESSION;
        // Without replication ids, nothing shows whether the server was restored or replaced between two sessions.
        boolean newEpoch = newEpochRequested || (justConnected && epoch != NO_EPOCH && !client.hasReplicationIds());
        loseSync();
        newEpochRequested = false;
        return client.send(store -> store.join(nodeName, justConnected, newEpoch))
                .thenAccept(this::moveCursors)
                .whenComplete((joined, failure) -> {
                    if (failure == null) {
                        progress = Progress.CATCHING_UP;
                        readAgainAfterwards();
                    } else if (newEpoch) {
                        requestNewEpoch();
                    }
                });
    }

    /** Leaves each cursor that is still valid where it is, and reports a gap if either is not. */
    private void moveCursors(Joined joined) {
        sawFormat1 = joined.format1();
        boolean starting = epoch == NO_EPOCH;
        boolean sameEpoch = joined.epoch() == epoch;
        boolean broadGap = !sameEpoch || !joined.broad().canResumeAfter(broad.number);
        boolean narrowGap = !sameEpoch || !joined.narrow().canResumeAfter(narrow.number);
        if (!broadGap && !narrowGap) {
            return;
        }
        if (sameEpoch
                && (broad.number > joined.broad().head()
                        || narrow.number > joined.narrow().head())) {
            // The store has gone back to an earlier state, in which purged envelopes are valid again.
            requestNewEpoch();
        }
        if (!starting) {
            log.purgesMissed();
        }
        epoch = joined.epoch();
        applier.reportGap();
        if (broadGap) {
            broad.number = joined.broad().start();
            applier.skipTo(broad.number);
        }
        if (narrowGap) {
            // A node that is starting has no entries for earlier purges by URL to remove.
            narrow.number = starting ? joined.narrow().head() : joined.narrow().start();
        }
        joined.overrides().forEach(applier::applyOverride);
    }

    private CompletableFuture<Void> follow() {
        long afterBroad = broad.number;
        long afterNarrow = narrow.number;
        return client.send(store -> store.follow(afterBroad, afterNarrow)).thenAccept(pages -> {
            if (pages.epoch() != epoch
                    || !applyPage(broad, afterBroad, pages.broad())
                    || !applyPage(narrow, afterNarrow, pages.narrow())) {
                progress = Progress.OUT_OF_SYNC;
                readAgainAfterwards();
                failWaiters();
                return;
            }
            if (broad.number < pages.broad().head()
                    || narrow.number < pages.narrow().head()) {
                readAgainAfterwards();
            } else if (progress == Progress.CATCHING_UP) {
                progress = Progress.CAUGHT_UP;
                onCaughtUp.run();
            }
            complete(
                    waiters.stream()
                            .filter(waiter -> waiter.number() <= broad.number)
                            .toList(),
                    true);
        });
    }

    /** False if entries are missing. */
    private boolean applyPage(Cursor cursor, long after, StreamPage page) {
        long expected = after + 1;
        for (StreamEntry entry : page.entries()) {
            if (entry.number() != expected++) {
                return false;
            }
            // While the page was on its way, applyOwn may have moved the cursor.
            if (entry.number() > cursor.number) {
                apply(cursor, entry);
            }
        }
        return !page.entries().isEmpty() || page.head() == after;
    }

    private void apply(Cursor cursor, StreamEntry entry) {
        cursor.number = entry.number();
        if (entry.format1()) {
            sawFormat1 = true;
        }
        applier.apply(entry, cursor.equals(broad));
    }

    private void failWaiters() {
        complete(List.copyOf(waiters), false);
    }

    private void complete(List<Waiter> finished, boolean reached) {
        waiters.removeAll(Set.copyOf(finished));
        finished.forEach(waiter -> waiter.reached().complete(reached));
    }
}
