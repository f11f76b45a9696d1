package dev.herdless.origin.upstream;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.origin.Origin.Priority;
import dev.herdless.origin.OriginSettings;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Future;
import java.time.Duration;
import java.util.Comparator;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * This node's share of an origin's {@code max_concurrency}, and the queue for it. All loops share it; the lock guards
 * the queue, and is not touched while nobody waits.
 */
final class ConcurrencyLimiter {
    static final int MAX_QUEUED = 16_384;

    private final IntSupplier liveNodes;
    private final AtomicInteger taken = new AtomicInteger();
    private final TreeSet<Ticket> queue =
            new TreeSet<>(Comparator.<Ticket, Priority>comparing(ticket -> ticket.priority)
                    .thenComparingLong(ticket -> ticket.number));
    private long ticketsIssued;
    private volatile int queued;
    private volatile @Nullable Integer maxConcurrency;

    ConcurrencyLimiter(IntSupplier liveNodes) {
        this.liveNodes = liveNodes;
    }

    void setMaxConcurrency(@Nullable Integer forTheFleet) {
        maxConcurrency = forTheFleet;
        admit();
    }

    /** Rounded down, so that the fleet stays within its limit, but never nothing. */
    int limit() {
        Integer forTheFleet = maxConcurrency;
        return forTheFleet == null
                ? OriginSettings.DEFAULT_CONCURRENCY_PER_NODE
                : Math.max(1, forTheFleet / Math.max(1, liveNodes.getAsInt()));
    }

    int taken() {
        return taken.get();
    }

    int queued() {
        return queued;
    }

    /** It fails while others wait. */
    boolean tryTake() {
        return queued == 0 && takeIfFree();
    }

    void giveBack() {
        taken.decrementAndGet();
        if (queued > 0) {
            admit();
        }
    }

    /**
     * Waits for a place. One of the two outcomes runs on {@code loop}, later, unless the ticket is cancelled first. A
     * full queue turns away whoever is last in it.
     */
    synchronized Ticket queue(
            Priority priority, Duration maxWait, EventExecutor loop, Runnable placed, Runnable turnedAway) {
        Ticket ticket = new Ticket(priority, maxWait, loop, placed, turnedAway);
        queue.add(ticket);
        if (queue.size() > MAX_QUEUED) {
            Ticket last = queue.pollLast();
            last.loop.execute(last::turnAway);
        }
        admit();
        return ticket;
    }

    private boolean takeIfFree() {
        int limit = limit();
        for (int now = taken.get(); now < limit; now = taken.get()) {
            if (taken.compareAndSet(now, now + 1)) {
                return true;
            }
        }
        return false;
    }

    private synchronized void admit() {
        // Published before looking for a place: whoever gives one back just now either sees this, or is seen.
        queued = queue.size();
        while (!queue.isEmpty() && takeIfFree()) {
            Ticket first = queue.pollFirst();
            queued = queue.size();
            first.loop.execute(first::place);
        }
    }

    private synchronized void remove(Ticket ticket) {
        queue.remove(ticket);
        queued = queue.size();
    }

    /** A turn in the queue. Its methods run on its own loop. */
    final class Ticket {
        private final long number = ticketsIssued++;
        private final Priority priority;
        private final EventExecutor loop;
        private final Runnable placed;
        private final Runnable turnedAway;
        private final Future<?> deadline;
        private boolean settled;

        private Ticket(Priority priority, Duration maxWait, EventExecutor loop, Runnable placed, Runnable turnedAway) {
            this.priority = priority;
            this.loop = loop;
            this.placed = placed;
            this.turnedAway = turnedAway;
            this.deadline = loop.schedule(this::turnAway, maxWait.toMillis(), MILLISECONDS);
        }

        void cancel() {
            settle();
            remove(this);
        }

        private void place() {
            if (settled) {
                giveBack();
            } else {
                settle();
                placed.run();
            }
        }

        private void turnAway() {
            if (!settled) {
                cancel();
                turnedAway.run();
            }
        }

        private void settle() {
            settled = true;
            deadline.cancel(false);
        }
    }
}
