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
 * Enforces this node's share of an origin's {@code max_concurrency}. Shared by all event loops.
 *
 * <p>It works like a semaphore that never blocks a thread. A call needs a <em>permit</em> before it is sent. While
 * permits are free and nobody is waiting, taking and releasing one is an atomic operation with no lock. Otherwise the
 * call gets a {@link Ticket} in a queue that is ordered by priority and then by arrival, and is called back on its own
 * event loop. The lock guards only that queue.
 */
final class ConcurrencyLimiter {
    static final int MAX_QUEUED = 16_384;

    private final IntSupplier liveNodes;
    private final AtomicInteger inUse = new AtomicInteger();
    private final TreeSet<Ticket> queue =
            new TreeSet<>(Comparator.<Ticket, Priority>comparing(ticket -> ticket.priority)
                    .thenComparingLong(ticket -> ticket.number));
    private long ticketsIssued;
    private volatile int queued;
    private volatile @Nullable Integer maxConcurrency;

    ConcurrencyLimiter(IntSupplier liveNodes) {
        this.liveNodes = liveNodes;
    }

    void setMaxConcurrency(@Nullable Integer fleetLimit) {
        maxConcurrency = fleetLimit;
        grantFreePermits();
    }

    /**
     * The fleet's limit divided among the live nodes. Rounded down so that the fleet stays within it, but at least 1.
     */
    int limit() {
        Integer fleetLimit = maxConcurrency;
        return fleetLimit == null
                ? OriginSettings.DEFAULT_CONCURRENCY_PER_NODE
                : Math.max(1, fleetLimit / Math.max(1, liveNodes.getAsInt()));
    }

    int inUse() {
        return inUse.get();
    }

    int queued() {
        return queued;
    }

    /** Takes a permit if one is free and nobody is queued for it. */
    boolean tryAcquire() {
        return queued == 0 && acquireIfFree();
    }

    void release() {
        inUse.decrementAndGet();
        if (queued > 0) {
            grantFreePermits();
        }
    }

    /**
     * Queues for a permit. Unless the ticket is cancelled first, exactly one of the callbacks runs later on
     * {@code loop}. A ticket is rejected after {@code maxWait}, or when the queue overflows and it is the last in
     * order.
     */
    synchronized Ticket enqueue(
            Priority priority, Duration maxWait, EventExecutor loop, Runnable onAcquired, Runnable onRejected) {
        Ticket ticket = new Ticket(priority, maxWait, loop, onAcquired, onRejected);
        queue.add(ticket);
        if (queue.size() > MAX_QUEUED) {
            Ticket last = queue.pollLast();
            last.loop.execute(last::reject);
        }
        grantFreePermits();
        return ticket;
    }

    private boolean acquireIfFree() {
        int limit = limit();
        for (int now = inUse.get(); now < limit; now = inUse.get()) {
            if (inUse.compareAndSet(now, now + 1)) {
                return true;
            }
        }
        return false;
    }

    private synchronized void grantFreePermits() {
        // Publish the queue's length before looking for a permit. A concurrent release then either sees that someone is
        // waiting, or has already freed its permit for the loop below.
        queued = queue.size();
        while (!queue.isEmpty() && acquireIfFree()) {
            Ticket first = queue.pollFirst();
            queued = queue.size();
            first.loop.execute(first::grant);
        }
    }

    private synchronized void remove(Ticket ticket) {
        queue.remove(ticket);
        queued = queue.size();
    }

    /** One call's position in the queue. Its methods run on that call's event loop. */
    final class Ticket {
        private final long number = ticketsIssued++;
        private final Priority priority;
        private final EventExecutor loop;
        private final Runnable onAcquired;
        private final Runnable onRejected;
        private final Future<?> deadline;
        private boolean finished;

        private Ticket(
                Priority priority, Duration maxWait, EventExecutor loop, Runnable onAcquired, Runnable onRejected) {
            this.priority = priority;
            this.loop = loop;
            this.onAcquired = onAcquired;
            this.onRejected = onRejected;
            this.deadline = loop.schedule(this::reject, maxWait.toMillis(), MILLISECONDS);
        }

        void cancel() {
            finish();
            remove(this);
        }

        private void grant() {
            if (finished) {
                release();
            } else {
                finish();
                onAcquired.run();
            }
        }

        private void reject() {
            if (!finished) {
                cancel();
                onRejected.run();
            }
        }

        private void finish() {
            finished = true;
            deadline.cancel(false);
        }
    }
}
