package dev.herdless.origin.upstream;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.origin.Origin.Priority;
import dev.herdless.origin.OriginSettings;
import dev.herdless.runtime.Clock;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Future;
import java.time.Duration;
import java.util.Comparator;
import java.util.TreeSet;
import java.util.concurrent.ThreadLocalRandom;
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
 *
 * <p>If the origin has a rate limit, every call queues, and the first also needs a slot from the {@link RateLimiter}. The
 * slot is asked for once a permit is free, so that no call is held up after it has one.
 */
final class ConcurrencyLimiter {
    static final int MAX_QUEUED = 16_384;

    /** While a slot is further off than this, calls that cannot wait for it are rejected this often. */
    private static final long LONGEST_SLEEP_MILLIS = 1000;

    private final long askerId = ThreadLocalRandom.current().nextLong();

    private final IntSupplier liveNodes;
    private final AtomicInteger inUse = new AtomicInteger();
    private final TreeSet<Ticket> queue =
            new TreeSet<>(Comparator.<Ticket, Priority>comparing(ticket -> ticket.priority)
                    .thenComparingLong(ticket -> ticket.number));
    private long ticketsIssued;
    private int queuedClients;
    private boolean asking;
    private long askedNanos;
    private @Nullable Future<?> nextAsk;
    private volatile @Nullable RateLimiter rate;
    private volatile int queued;
    private volatile @Nullable Integer maxConcurrency;

    ConcurrencyLimiter(IntSupplier liveNodes) {
        this.liveNodes = liveNodes;
    }

    synchronized void setLimits(@Nullable Integer fleetConcurrency, @Nullable RateLimiter fleetRate) {
        maxConcurrency = fleetConcurrency;
        rate = fleetRate;
        wake();
    }

    @Nullable
    RateLimiter rate() {
        return rate;
    }

    /** The least time that the rate limit would make a client's call wait. */
    synchronized long rateWaitMillis() {
        return rate == null ? 0 : rate.waitMillis(queuedClients);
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
        return queued == 0 && rate == null && acquireIfFree();
    }

    void release() {
        inUse.decrementAndGet();
        if (queued > 0) {
            grantFreePermits();
        }
    }

    /**
     * Queues for a permit. Unless the ticket is cancelled first, exactly one of the callbacks runs later on
     * {@code loop}. A ticket is rejected after {@code maxWait}, or as soon as it is certain to wait longer, or
     * when the queue overflows and it is the last in order.
     */
    synchronized Ticket enqueue(
            Priority priority, Duration maxWait, EventExecutor loop, Runnable onAcquired, Runnable onRejected) {
        return enqueue(new Ticket(ticketsIssued++, priority, maxWait, loop, onAcquired, onRejected));
    }

    /** Queues a call again that could not use its slot, in the position that it had. */
    synchronized Ticket requeue(Ticket granted, Duration maxWait, Runnable onAcquired) {
        return enqueue(
                new Ticket(granted.number, granted.priority, maxWait, granted.loop, onAcquired, granted.onRejected));
    }

    private Ticket enqueue(Ticket ticket) {
        queue.add(ticket);
        queuedClients += ticket.priority == Priority.CLIENT ? 1 : 0;
        boolean isFirst = queue.first().equals(ticket);
        if (queue.size() > MAX_QUEUED) {
            reject(queue.last());
        } else if (rate != null
                && rate.waitMillis(isFirst ? 0 : Math.max(0, queuedClients - 1)) > ticket.leftMillis()) {
            reject(ticket);
        }
        if (isFirst) {
            wake();
        } else {
            grantFreePermits();
        }
        return ticket;
    }

    /** Asks for a slot now: it is due, or the limits or the first call have changed. */
    private synchronized void wake() {
        if (nextAsk != null) {
            nextAsk.cancel(false);
            nextAsk = null;
        }
        grantFreePermits();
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
        RateLimiter limiting = rate;
        if (limiting == null) {
            grant(Integer.MAX_VALUE);
            return;
        }
        int slots = Math.min(Math.min(queued, limit() - inUse.get()), limiting.maxSlotsAtOnce());
        if (slots > 0 && !asking && nextAsk == null) {
            asking = true;
            Ticket first = queue.first();
            askedNanos = first.loop.ticker().nanoTime();
            limiting.take(askerId, first.priority, first.waitedMillis(), slots)
                    .thenAccept(waitMillis -> onSlotsDecided(slots, waitMillis));
        }
    }

    private synchronized void onSlotsDecided(int slots, long waitMillis) {
        asking = false;
        if (waitMillis == 0) {
            grant(slots);
            grantFreePermits();
            return;
        }
        if (waitMillis > LONGEST_SLEEP_MILLIS) {
            queue.stream()
                    .filter(ticket -> ticket.leftMillis() < waitMillis)
                    .toList()
                    .forEach(this::reject);
        }
        if (!queue.isEmpty()) {
            nextAsk = queue.first().loop.schedule(this::wake, Math.min(waitMillis, LONGEST_SLEEP_MILLIS), MILLISECONDS);
        }
    }

    private void grant(int most) {
        for (int granted = 0; granted < most && !queue.isEmpty() && acquireIfFree(); granted++) {
            Ticket first = queue.first();
            remove(first);
            first.grantedNanos = askedNanos;
            first.loop.execute(first::grant);
        }
    }

    private void reject(Ticket ticket) {
        remove(ticket);
        ticket.loop.execute(ticket::reject);
    }

    private synchronized void remove(Ticket ticket) {
        if (queue.remove(ticket) && ticket.priority == Priority.CLIENT) {
            queuedClients--;
        }
        queued = queue.size();
    }

    /** One call's position in the queue. Those of its methods that change it run on that call's event loop. */
    final class Ticket {
        private final long number;
        private final long issuedNanos;
        private final long maxWaitMillis;
        private final Priority priority;
        private final EventExecutor loop;
        private final Runnable onAcquired;
        private final Runnable onRejected;
        private final Future<?> deadline;
        private long grantedNanos;
        private boolean finished;

        private Ticket(
                long number,
                Priority priority,
                Duration maxWait,
                EventExecutor loop,
                Runnable onAcquired,
                Runnable onRejected) {
            this.number = number;
            this.issuedNanos = loop.ticker().nanoTime();
            this.maxWaitMillis = maxWait.toMillis();
            this.priority = priority;
            this.loop = loop;
            this.onAcquired = onAcquired;
            this.onRejected = onRejected;
            this.deadline = loop.schedule(this::reject, maxWaitMillis, MILLISECONDS);
        }

        void cancel() {
            finish();
            remove(this);
        }

        /** Counts from when the slot was asked for, since the fleet may have granted it at once and replied late. */
        long millisSinceGrant() {
            return Clock.toMillis(loop.ticker().nanoTime() - grantedNanos);
        }

        private long waitedMillis() {
            return Clock.toMillis(loop.ticker().nanoTime() - issuedNanos);
        }

        private long leftMillis() {
            return maxWaitMillis - waitedMillis();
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
