package dev.herdless.store;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * Chooses what to evict when the memory store is full. It follows S3-FIFO (Yang, Zhang, Qiu, Yue and Rashmi, SOSP
 * 2023). Guarded by the lock of {@link MemoryStore}.
 *
 * <p>Items wait in two FIFO queues. A new item enters the short <em>probation</em> queue. If it has been used by the
 * time it reaches the front, it moves to the <em>main</em> queue. If not, it is evicted and the {@link GhostQueue}
 * remembers its key. A remembered key that is stored again goes straight to main. An item at the front of main goes to
 * the back if it still has uses to its credit, at the cost of one, and is evicted otherwise. So URLs that are requested
 * only once, as by a crawler, do not push out what clients use. While the store has free space, items leave probation
 * for main whether or not they were used.
 *
 * <p>The size of probation adapts. It shrinks a little with each eviction from it, and grows whenever a key comes back
 * so soon that the largest allowed probation queue would still have held it.
 *
 * <p>This policy was chosen because a hit only increments a counter in its item. A policy that reorders on hits, as
 * Caffeine's does, writes references into old-generation objects, and with a million entries the garbage collector then
 * spends a third of the time finding those references.
 */
final class Eviction {
    /** Items evicted from a queue this short die in the young generation, where collecting them is almost free. */
    private static final long MIN_PROBATION_BYTES = 2L * 1024 * 1024;

    private static final int MAX_PROBATION_PERCENT = 15;

    /** Probation grows while more than one in this many evicted keys would have been a hit at its largest size. */
    private static final int EVICTIONS_PER_MISSED_HIT = 16;

    /** Bounds the search for an unused item when nearly all are in use, because the search holds the store's lock. */
    private static final int MAX_REQUEUES = 1024;

    private final FifoQueue probation = new FifoQueue();
    private final FifoQueue main = new FifoQueue();
    private final GhostQueue ghosts = new GhostQueue();
    private final long maxProbationBytes;
    private long probationBytes;

    /** A doubly linked list, oldest first. The links are in the items, so any item can be removed in constant time. */
    static final class FifoQueue {
        private @Nullable StoreItem oldest;
        private @Nullable StoreItem newest;
        private long bytes;
        private int count;

        private void add(StoreItem item) {
            item.queue = this;
            link(newest, item);
            link(item, null);
            bytes += item.countedBytes;
            count++;
        }

        private void remove(StoreItem item) {
            link(item.older, item.newer);
            item.queue = null;
            item.older = null;
            item.newer = null;
            bytes -= item.countedBytes;
            count--;
        }

        private void link(@Nullable StoreItem older, @Nullable StoreItem newer) {
            if (older == null) {
                oldest = newer;
            } else {
                older.newer = newer;
            }
            if (newer == null) {
                newest = older;
            } else {
                newer.older = older;
            }
        }
    }

    Eviction(long maxBytes) {
        maxProbationBytes = maxBytes * MAX_PROBATION_PERCENT / 100;
        resizeProbation(0);
    }

    long bytes() {
        return probation.bytes + main.bytes;
    }

    /** @param replaced the item that had the same key, not yet removed. The new one inherits its queue and its uses */
    void add(StoreItem item, @Nullable StoreItem replaced) {
        if (replaced != null) {
            item.uses = replaced.uses;
            (replaced.queue == probation ? probation : main).add(item);
            return;
        }
        long bytesEvictedSince = ghosts.remove(item.key().hashCode());
        if (bytesEvictedSince < maxProbationBytes) {
            resizeProbation(probationBytes + item.countedBytes);
        }
        (bytesEvictedSince == GhostQueue.FORGOTTEN ? probation : main).add(item);
    }

    void remove(StoreItem item) {
        if (item.queue != null) {
            item.queue.remove(item);
        }
    }

    void grow(StoreItem item, int moreBytes) {
        item.countedBytes += moreBytes;
        if (item.queue != null) {
            item.queue.bytes += moreBytes;
        }
    }

    /** Returns the next item to evict, which the caller must remove, or null once the items fit in the capacity. */
    @Nullable
    StoreItem victim(long capacityBytes) {
        int requeuesLeft = MAX_REQUEUES;
        while (bytes() > capacityBytes || isProbationFull()) {
            boolean onProbation = isProbationFull() || main.oldest == null;
            StoreItem next = requireNonNull(onProbation ? probation.oldest : main.oldest);
            if (bytes() > capacityBytes && (next.uses == 0 || requeuesLeft-- <= 0)) {
                if (onProbation) {
                    ghosts.add(next.key().hashCode(), next.countedBytes, count());
                    resizeProbation(probationBytes - next.countedBytes / EVICTIONS_PER_MISSED_HIT);
                }
                return next;
            }
            remove(next);
            next.uses = (byte) Math.max(0, next.uses - 1);
            main.add(next);
        }
        return null;
    }

    private int count() {
        return probation.count + main.count;
    }

    /**
     * Probation always keeps its two newest items, however large. That gives a new entry a chance to be used, together
     * with the {@link VaryIndex} that was added just before it.
     */
    private boolean isProbationFull() {
        return probation.bytes > probationBytes && probation.count > 2;
    }

    private void resizeProbation(long bytes) {
        probationBytes = Math.min(maxProbationBytes, Math.max(MIN_PROBATION_BYTES, bytes));
    }
}
