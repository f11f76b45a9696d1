package dev.herdless.store;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.runtime.Workers;
import dev.herdless.store.packed.PackedTier;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Keeps the store within its {@link StoreCapacity}: it packs what leaves the hot tier, and has the packed tier make room.
 * Whoever holds its lock is the <em>packing thread</em>. That is nearly always its executor's thread, and now and then a
 * sweep or a thread that helps.
 *
 * <p>If packing falls behind, a thread that stores an entry helps, which also slows the flood of new entries. It waits for
 * the lock only briefly, and never compresses. If that is not enough, it evicts the oldest arrivals.
 */
final class Packer {
    /** More than arrive while one segment is freed, so that a backlog forms off the heap and not on it. */
    private static final int ITEMS_PER_STEP = 1024;

    private static final long MAX_HELP_WAIT_MILLIS = 1;
    private static final int MAX_EVICTIONS_PER_PUT = 16;

    private final HotTier hot;
    private final PackedTier packed;
    private final Tiers tiers;
    private final StoreCapacity capacity;
    private final Executor executor;

    /** Fair, so that a long sweep and a flood of new entries take turns. */
    private final Lock packing = new ReentrantLock(true);

    private final AtomicBoolean scheduled = new AtomicBoolean();
    private final LongAdder evictions = new LongAdder();
    private final ByteBuf scratch = Unpooled.buffer();
    private boolean closed;

    Packer(HotTier hot, PackedTier packed, Tiers tiers, StoreCapacity capacity, Executor executor) {
        this.hot = hot;
        this.packed = packed;
        this.tiers = tiers;
        this.capacity = capacity;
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
        capacity.noteBurst();
        boolean due = hot.isPackingDue() || capacity.isExceeded();
        if (due) {
            wake();
        }
        return due;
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
            boolean nearlyFull = packed.allocatedBytes() > capacity.roomForPacked() / 8 * 7;
            for (int left = nearlyFull ? hot.residents() : 0; left > 0; left--) {
                StoreItem idle = hot.ageOldestResident(false);
                if (idle != null) {
                    tiers.pack(idle, scratch, capacity.roomForPacked());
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
        boolean freed = capacity.isExceeded() ? packed.makeRoom(capacity.roomForPacked()) : packed.removeWaste();
        return packDueItems() || freed;
    }

    /** Returns whether there were any. */
    private boolean packDueItems() {
        long roomBytes = capacity.roomForPacked();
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
            if (hot.isBacklogged()
                    && !capacity.isFarExceeded()
                    && packing.tryLock(MAX_HELP_WAIT_MILLIS, MILLISECONDS)) {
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
        return hot.isOverrun() || capacity.isFarExceeded();
    }
}
