package dev.herdless.fleet.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.fleet.redis.NoticeApplier.Entry;
import dev.herdless.runtime.LogThrottle;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the two streams, and has their entries delivered in order. The broad one holds the purges that envelopes are
 * held against. The narrow one holds all else, so that a flood of writes cannot push those out.
 *
 * <p>It reads when the bell rings and with every heartbeat, so a lost message only delays it. A blocked {@code XREAD}
 * would sleep through a flush. Each read shows the epoch and the streams' heads, and entries are numbered without
 * holes, so whatever is lost shows as a gap.
 */
final class StreamConsumer {
    /** About how many entries each stream retains. */
    static final int STREAM_LENGTH = 10_000;

    private static final Logger LOG = LoggerFactory.getLogger(StreamConsumer.class);
    private static final long NO_EPOCH = 0;

    /** A Redis that evicts the streams as fast as they are made must not set the nodes spinning. */
    private static final int JOINS_PER_HEARTBEAT = 4;

    private enum Standing {
        /** Must compare the masters' replication ids. */
        JUST_CONNECTED,
        /** Must find out where the streams now start. */
        LOST,
        BEHIND,
        CAUGHT_UP
    }

    private record Waiter(long number, CompletableFuture<Boolean> reached) {}

    private final Self self;
    private final NoticeApplier courier;
    private final Runnable onCaughtUp;
    private final LogThrottle gapWarning = new LogThrottle();
    private final Cursor broad = new Cursor();
    private final Cursor narrow = new Cursor();
    private final List<Waiter> waiters = new ArrayList<>();

    private volatile Standing standing = Standing.JUST_CONNECTED;
    private volatile boolean lostPurges;
    private volatile boolean metFormat1;
    private long epoch = NO_EPOCH;
    private boolean reading;
    private boolean readAgain;
    private boolean stopped;
    private int joinsLeft;

    StreamConsumer(Self self, Runnable onCaughtUp) {
        this.self = self;
        this.courier = new NoticeApplier(self);
        this.onCaughtUp = onCaughtUp;
    }

    boolean isCaughtUp() {
        return standing == Standing.CAUGHT_UP && !lostPurges;
    }

    /** Whether a node that writes format 1 has added to the narrow stream in this epoch, as it does for each pin. */
    boolean hasMetFormat1() {
        return metFormat1;
    }

    long epoch() {
        return epoch;
    }

    Positions positions() {
        return courier.positions();
    }

    /** A record's nonce as the cache sees it. With the epoch mixed in, one that a snapshot brings back is new. */
    long nonce(long recordNonce) {
        return (recordNonce ^ epoch) | 1;
    }

    void disconnected() {
        standing = Standing.JUST_CONNECTED;
        giveUpWaiters();
    }

    /** Another read might register this node again. */
    void stop() {
        stopped = true;
    }

    /** This node has made purges that it cannot send, so the whole fleet must begin a new epoch. */
    void declareGap() {
        lostPurges = true;
    }

    void heartbeat() {
        joinsLeft = JOINS_PER_HEARTBEAT;
        read();
    }

    void read() {
        if (reading) {
            readAgain = true;
            return;
        }
        boolean placed = !lostPurges && (standing == Standing.BEHIND || standing == Standing.CAUGHT_UP);
        if (stopped || !self.link().isConnected() || (!placed && joinsLeft <= 0)) {
            giveUpWaiters();
            return;
        }
        reading = true;
        readAgain = false;
        (placed ? follow() : join()).whenComplete((done, failure) -> {
            reading = false;
            if (failure != null) {
                self.link().excuse(failure);
                standing = standing == Standing.CAUGHT_UP ? Standing.BEHIND : standing;
                giveUpWaiters();
            } else if (readAgain) {
                read();
            }
        });
    }

    /** True once the broad stream is applied up to this entry of this epoch; false if that cannot be done in time. */
    CompletableFuture<Boolean> reach(long ofEpoch, long number) {
        if (ofEpoch != epoch || standing == Standing.JUST_CONNECTED) {
            read();
            return completedFuture(false);
        }
        if (broad.number >= number) {
            return completedFuture(true);
        }
        Waiter waiter = new Waiter(number, new CompletableFuture<>());
        waiters.add(waiter);
        read();
        return waiter.reached();
    }

    /**
     * Hands the member an entry that this node has just appended. If others came before it, it is applied out of turn
     * now and again in its turn, which does no harm.
     */
    void takeOwn(long ofEpoch, long number, Notice notice) {
        if (ofEpoch != epoch && standing != Standing.JUST_CONNECTED) {
            standing = Standing.LOST;
        }
        Cursor cursor = notice.isBroad() ? broad : narrow;
        if (isCaughtUp() && number == cursor.number + 1) {
            apply(cursor, new Entry(number, 0, self.id(), 0, false, notice));
        } else if (!isCaughtUp() || number > cursor.number) {
            courier.deliverEarly(number, notice);
            read();
        }
    }

    private void giveUpWaiters() {
        settle(List.copyOf(waiters), false);
    }

    private CompletableFuture<Void> join() {
        joinsLeft--;
        // Without replication ids, nothing shows whether the server was restored or replaced while the link was down.
        boolean declaresGap = lostPurges
                || (standing == Standing.JUST_CONNECTED
                        && epoch != NO_EPOCH
                        && !self.link().hasReplicationIds());
        RedisCommand query = self.link()
                .fleetScript(Script.JOIN)
                .with(self.id())
                .with(self.name())
                .with(standing == Standing.JUST_CONNECTED)
                .with(declaresGap);
        standing = standing == Standing.JUST_CONNECTED ? standing : Standing.LOST;
        lostPurges = false;
        return self.link().send(query.patient()).thenAccept(this::place).whenComplete((placed, failure) -> {
            if (failure == null) {
                standing = Standing.BEHIND;
                readAgain = true;
            } else if (declaresGap) {
                lostPurges = true;
            }
        });
    }

    private void place(RedisReply reply) {
        long presentEpoch = reply.number();
        long broadStart = reply.number();
        long broadHead = reply.number();
        long narrowStart = reply.number();
        long narrowHead = reply.number();
        metFormat1 = reply.number() == 1;
        boolean starting = epoch == NO_EPOCH;
        boolean newEpoch = presentEpoch != epoch;
        boolean broadGap = newEpoch || broad.number < broadStart || broad.number > broadHead;
        boolean narrowGap = newEpoch || narrow.number < narrowStart || narrow.number > narrowHead;
        if (!broadGap && !narrowGap) {
            return;
        }
        if (!newEpoch && (broad.number > broadHead || narrow.number > narrowHead)) {
            // The server has gone back to an earlier state, in which purged envelopes are valid again.
            declareGap();
        }
        if (!starting && gapWarning.isDue()) {
            LOG.warn("Purges may have been missed, so each copy in memory is refreshed on its next hit");
        }
        epoch = presentEpoch;
        courier.reportGap();
        if (broadGap) {
            broad.number = broadStart;
            courier.skipTo(broadStart);
        }
        if (narrowGap) {
            narrow.number = starting ? narrowHead : narrowStart;
        }
        while (reply.hasMore()) {
            self.member()
                    .overridden(Notice.Overridden.of(reply.text(), reply.text(), reply.number())
                            .override());
        }
    }

    private CompletableFuture<Void> follow() {
        long broadFrom = broad.number;
        long narrowFrom = narrow.number;
        RedisCommand query = self.link().fleetScript(Script.FOLLOW).with(broadFrom).with(narrowFrom);
        return self.link().send(query.patient()).thenAccept(reply -> {
            if (reply.number() != epoch
                    || !applyPage(broad, broadFrom, reply)
                    || !applyPage(narrow, narrowFrom, reply)) {
                standing = Standing.LOST;
                readAgain = true;
                giveUpWaiters();
                return;
            }
            boolean more = broad.number < broad.head || narrow.number < narrow.head;
            readAgain |= more;
            if (!more && standing == Standing.BEHIND) {
                standing = Standing.CAUGHT_UP;
                onCaughtUp.run();
            }
            settle(waiters.stream().filter(w -> w.number() <= broad.number).toList(), true);
        });
    }

    /** False if entries are missing. */
    private boolean applyPage(Cursor cursor, long from, RedisReply reply) {
        cursor.head = reply.number();
        long count = reply.number();
        for (long expected = from + 1; expected <= from + count; expected++) {
            Entry entry = new Entry(
                    reply.number(),
                    reply.number(),
                    reply.number(),
                    reply.number(),
                    reply.number() == 1,
                    Notice.read(reply.bytes()));
            if (entry.number() != expected) {
                return false;
            }
            if (entry.number() > cursor.number) {
                apply(cursor, entry);
            }
        }
        return count > 0 || cursor.head == from;
    }

    private void apply(Cursor cursor, Entry entry) {
        cursor.number = entry.number();
        if (entry.format1()) {
            metFormat1 = true;
        }
        courier.deliver(entry, cursor.equals(broad));
    }

    private void settle(List<Waiter> settled, boolean reached) {
        waiters.removeAll(Set.copyOf(settled));
        settled.forEach(waiter -> waiter.reached().complete(reached));
    }

    private static final class Cursor {
        /** Of the last entry applied. */
        long number;

        long head;
    }
}
