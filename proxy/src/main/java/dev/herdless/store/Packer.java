package dev.herdless.store;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.budget.BufferBudget;
import dev.herdless.runtime.Workers;
import dev.herdless.store.packed.PackedTier;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Keeps the store within its limit: it packs what leaves the hot tier, and has the packed tier make
 * room. Whoever holds its lock is the <em>packing thread</em>. That is nearly always its executor's thread, and now
 * and then a sweep or a thread that helps.
 *
 * <p>If packing falls behind, a thread that stores an entry helps, which also slows the flood of new entries. It waits for
 * the lock only briefly, and never compresses. If that is not enough, it evicts the oldest arrivals.
 */
final class Packer {
    /** More than arrive while one segment is freed, so that a backlog forms off the heap and not on it. */
    private static final int ITEMS_PER_STEP = 1024;

    /** Packing starts this far below the limit, so that a burst of new entries does not take the store past it. */
    private static final long HEADROOM_BYTES = 4L * 1024 * 1024;

    /** What the C library loses on the segments. */
    private static final int ALLOCATOR_FRACTION = 128;

    /** Entries that leave the hot tier after a long stay are garbage that waits for a collection of the old generation. */
    private static final int GARBAGE_PER_RESIDENT_BYTE = 2;

    private static final long SMALL_STORE_BYTES = 32 * HEADROOM_BYTES;
    private static final long MAX_HELP_WAIT_MILLIS = 1;
    private static final int MAX_EVICTIONS_PER_PUT = 16;

    /** How far the store may exceed its limit while packing catches up. It has room for a body of the usual largest size. */
    private static final long MAX_EXCESS_BYTES = 24L * 1024 * 1024;

    private final long maxBytes;
    private final HotTier hot;
    private final PackedTier packed;
    private final Tiers tiers;
    private final PurgeLog log;
    private final BufferBudget budget;
    private final Executor executor;

    /** Fair, so that a long sweep and a flood of new entries take turns. */
    private final Lock packing = new ReentrantLock(true);

    private final AtomicBoolean scheduled = new AtomicBoolean();
    private final LongAdder evictions = new LongAdder();
    private final ByteBuf scratch = Unpooled.buffer();
    /** The most that large bodies in flight have taken lately. They are about to be entries, all at once. */
    private final AtomicLong burstBytes = new AtomicLong();

    private volatile long givenUpBytes;
    private boolean closed;

    Packer(
            long maxBytes,
            HotTier hot,
            PackedTier packed,
            Tiers tiers,
            PurgeLog log,
            BufferBudget budget,
            Executor executor) {
        this.maxBytes = maxBytes;

        this.hot = hot;
        this.packed = packed;
        this.tiers = tiers;
        this.log = log;
        this.budget = budget;
        this.executor = executor;
    }

    /** Of items that could not be packed in time. */
    long evictions() {
        return evictions.sum();
    }

    /** Call it, without holding a shard's lock, after the hot tier has grown. */
    void check() {
        if (wakeIfDue()) {
            helpIfBacklogged();
            evictIfOverrun();
        }
    }

    /** Returns whether packing is due. */
    boolean wakeIfDue() {
        long inFlight = Math.min(budget.largeBodyBytes(), Math.min(maxBytes / 16, MAX_EXCESS_BYTES));
        if (inFlight > burstBytes.get()) {
            burstBytes.set(inFlight);
        }
        boolean due = hot.isPackingDue() || isOverLimit();
        if (due) {
            wake();
        }
        return due;
    }

    /** All the memory that the store takes, and what bodies have borrowed from it. */
    long allocatedBytes() {
        return hot.bytes() + packed.allocatedBytes() + budget.borrowedBytes();
    }

    /** Keeps the store this far below its limit, until the next call. */
    void giveUp(long bytes) {
        givenUpBytes = bytes;
        wakeIfDue();
    }

    /** Gives back half of the room that is kept for a burst of large bodies. */
    void forgetBursts() {
        burstBytes.set(burstBytes.get() / 2);
    }

    void wake() {
        if (!scheduled.get() && scheduled.compareAndSet(false, true) && !Workers.offer(this::run, executor)) {
            scheduled.set(false);
        }
    }

    void asPackingThread(Runnable step) {
        packing.lock();
        try {
            if (!closed) {
                step.run();
            }
        } finally {
            packing.unlock();
        }
    }

    /** Residents that are no longer used would take their full size for ever. That matters only in a full store. */
    void packIdleResidents() {
        asPackingThread(() -> {
            for (int left = packed.allocatedBytes() > roomForPacked() / 8 * 7 ? hot.residents() : 0; left > 0; left--) {
                StoreItem idle = hot.ageOldestResident(false);
                if (idle != null) {
                    tiers.pack(idle, scratch, roomForPacked());
                }
            }
        });
        check();
    }

    void close() {
        asPackingThread(() -> {
            closed = true;
            hot.items().forEach(tiers::remove);
            packed.close();
        });
    }

    /** Work that arrives during a run schedules another, so none is missed. */
    private void run() {
        scheduled.set(false);
        AtomicBoolean worked = new AtomicBoolean(true);
        while (worked.getAndSet(false)) {
            asPackingThread(() -> worked.set(step()));
        }
    }

    /** Returns whether there was anything to do. */
    private boolean step() {
        boolean freed = isOverLimit() ? packed.makeRoom(roomForPacked()) : packed.removeWaste();
        return packDueItems() || freed;
    }

    /** Returns whether there were any. */
    private boolean packDueItems() {
        long roomBytes = roomForPacked();
        for (int packedItems = 0; packedItems < ITEMS_PER_STEP; packedItems++) {
            StoreItem item = hot.nextToPack();
            if (item == null) {
                return packedItems > 0;
            }
            tiers.pack(item, scratch, roomBytes);
        }
        return true;
    }

    private void helpIfBacklogged() {
        try {
            if (hot.isBacklogged() && !isFarOverLimit() && packing.tryLock(MAX_HELP_WAIT_MILLIS, MILLISECONDS)) {
                try {
                    asPackingThread(this::packDueItems);
                } finally {
                    packing.unlock();
                }
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
    }

    private void evictIfOverrun() {
        for (int left = MAX_EVICTIONS_PER_PUT; left > 0 && isOverrun(); left--) {
            StoreItem oldest = hot.takeOldestArrival();
            if (oldest != null && !oldest.pinned && tiers.remove(oldest)) {
                evictions.increment();
            }
        }
    }

    private boolean isOverrun() {
        return hot.isOverrun() || isFarOverLimit();
    }

    private boolean isFarOverLimit() {
        return hot.bytes() + packed.allocatedBytes() > maxBytes + Math.min(maxBytes / 2, MAX_EXCESS_BYTES);
    }

    private boolean isOverLimit() {
        return packed.allocatedBytes() > roomForPacked();
    }

    private long roomForPacked() {
        long forBodies = Math.max(budget.borrowedBytes(), maxBytes < SMALL_STORE_BYTES ? 0 : burstBytes.get());
        return maxBytes - givenUpBytes - overheadBytes() - hot.claimedBytes() - forBodies;
    }

    /** What the store makes the process take besides its contents. A small store cannot spare that much. */
    private long overheadBytes() {
        return maxBytes < SMALL_STORE_BYTES
                ? 0
                : HEADROOM_BYTES
                        + maxBytes / ALLOCATOR_FRACTION
                        + GARBAGE_PER_RESIDENT_BYTE * hot.residentHeapBytes()
                        + log.offHeapBytes();
    }
}
