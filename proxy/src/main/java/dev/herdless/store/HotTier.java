package dev.herdless.store;

import dev.herdless.budget.BufferBudget;
import dev.herdless.http.Body;
import dev.herdless.policy.key.Key;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The items that are ready to send, as objects. A hit on one takes no lock, and only increments a counter in it. The tier
 * is small, so that the garbage collector has little to do. Bodies of 16 KiB and more are off the heap.
 *
 * <p>Every item starts in the short queue of <em>arrivals</em>. Most are packed when they reach its front, and so die
 * young, which costs the collector nearly nothing. One that has been used twice by then joins the <em>residents</em>. When
 * those outgrow their limit, the oldest is packed, unless it has uses to its credit: then it loses one and goes to the back.
 *
 * <p>Any thread adds and removes items, under the lock of their shard. Only the packing thread asks what to pack.
 */
final class HotTier {
    private static final long MIB = 1024 * 1024;
    private static final int USES_TO_STAY = 2;

    /** An item's place in a queue. The queue keeps it after the item has been removed, but not the item. */
    static final class Place {
        private volatile @Nullable StoreItem item;

        // What the item took when it arrived.
        private long arrivalBytes;
        private long arrivalHeapBytes;

        // What is counted for the item. Guarded by the lock of its shard.
        private List<Body> bodies = List.of();
        private long heapBytes;
        private long offHeapBytes;

        /** Those that the tier keeps from being freed. */
        List<Body> bodies() {
            return bodies;
        }

        long weight() {
            return heapBytes + offHeapBytes;
        }
    }

    private final BufferBudget budget;
    private final long maxArrivalBytes;
    private final long maxHeapBytes;
    private final long maxOffHeapBytes;

    private final Map<Key, StoreItem> items = new ConcurrentHashMap<>();
    private final Queue<Place> arrivals = new ConcurrentLinkedQueue<>();
    private final Queue<Place> residents = new ArrayDeque<>();
    private final AtomicLong arrivalBytes = new AtomicLong();
    private final AtomicLong arrivalHeapBytes = new AtomicLong();
    private final AtomicLong heapBytes = new AtomicLong();
    private final AtomicLong offHeapBytes = new AtomicLong();
    private final AtomicLong pinnedBytes = new AtomicLong();
    private final AtomicLong entries = new AtomicLong();

    HotTier(long memoryBytes, BufferBudget budget) {
        this.budget = budget;
        this.maxArrivalBytes = Math.min(MIB, memoryBytes / 16);
        this.maxHeapBytes = Math.max(Math.min(memoryBytes / 4, 4 * MIB), Math.min(memoryBytes / 16, 32 * MIB));
        this.maxOffHeapBytes = memoryBytes / 4;
    }

    @Nullable
    StoreItem get(Key key) {
        return items.get(key);
    }

    Collection<StoreItem> items() {
        return items.values();
    }

    long entries() {
        return entries.get();
    }

    long bytes() {
        return heapBytes.get() + offHeapBytes.get();
    }

    long pinnedBytes() {
        return pinnedBytes.get();
    }

    long residentHeapBytes() {
        return Math.max(0, heapBytes.get() - arrivalHeapBytes.get());
    }

    long maxHeapBytes() {
        return maxHeapBytes;
    }

    /** With room for the arrivals that may come before packing is due, so that they need not wake the packing thread. */
    long claimedBytes() {
        return bytes() + Math.max(0, maxArrivalBytes - arrivalBytes.get());
    }

    boolean isPackingDue() {
        return arrivalBytes.get() > maxArrivalBytes || isOverLimit();
    }

    /** Whether so many arrivals wait that copying them would make a garbage collection long. */
    boolean isBacklogged() {
        return arrivalHeapBytes.get() > 2 * maxArrivalBytes;
    }

    /** Whether the packing thread is so far behind that the heap is at risk. */
    boolean isOverrun() {
        return heapBytes.get() > maxHeapBytes + 4 * maxArrivalBytes;
    }

    /**
     * Takes the place of any hot item with its key, which the caller must then remove. Returns false, and does nothing, if
     * one of its bodies has been freed.
     */
    boolean add(StoreItem item) {
        Place place = new Place();
        if (!count(item, place, item.bodies())) {
            return false;
        }
        place.item = item;
        place.arrivalBytes = place.weight();
        place.arrivalHeapBytes = place.heapBytes;
        item.place = place;
        item.packed = false;
        entries.addAndGet(item instanceof CacheEntry ? 1 : 0);
        items.put(item.key(), item);
        addArrival(place);
        return true;
    }

    /** Counts the bodies that a hot item has now. */
    void reweigh(StoreItem item, Place place) {
        count(item, place, item.bodies());
    }

    void remove(StoreItem item, Place place) {
        items.remove(item.key(), item);
        item.place = null;
        place.item = null;
        entries.addAndGet(item instanceof CacheEntry ? -1 : 0);
        uncount(item, place);
    }

    /** Null if none is due. Arrivals are taken down to half their limit, so that the packing thread works in batches. */
    @Nullable
    StoreItem nextToPack() {
        while (arrivalBytes.get() > maxArrivalBytes / 2 || (isOverLimit() && residents.isEmpty())) {
            Place place = nextArrival();
            if (place == null) {
                return null;
            }
            StoreItem item = place.item;
            if (item != null && item.uses < USES_TO_STAY) {
                return item;
            }
            if (item != null) {
                addResident(place);
            }
        }
        // Clients may use residents as fast as they lose their credit, so each search is bounded.
        for (int left = residents.size(); isOverLimit() && !residents.isEmpty(); left--) {
            StoreItem idle = ageOldestResident(left <= 0);
            if (idle != null) {
                return idle;
            }
        }
        return null;
    }

    int residents() {
        return residents.size();
    }

    /** Returns it, to be packed, if it has no uses to its credit. It has been popular, so it takes one use along. */
    @Nullable
    StoreItem ageOldestResident(boolean regardless) {
        Place place = residents.poll();
        StoreItem item = place == null ? null : place.item;
        if (item == null) {
            return null;
        }
        if (item.uses == 0 || regardless) {
            item.use();
            return item;
        }
        item.uses--;
        residents.add(place);
        return null;
    }

    /** For a thread that cannot wait for packing. The caller must remove the item, unless it is pinned. */
    @Nullable
    StoreItem takeOldestArrival() {
        Place place = nextArrival();
        StoreItem item = place == null ? null : place.item;
        if (place != null && item != null && item.pinned) {
            addArrival(place);
        }
        return item;
    }

    private void addArrival(Place place) {
        arrivalBytes.addAndGet(place.arrivalBytes);
        arrivalHeapBytes.addAndGet(place.arrivalHeapBytes);
        arrivals.add(place);
    }

    private @Nullable Place nextArrival() {
        Place place = arrivals.poll();
        if (place != null) {
            arrivalBytes.addAndGet(-place.arrivalBytes);
            arrivalHeapBytes.addAndGet(-place.arrivalHeapBytes);
        }
        return place;
    }

    /** Each refresh of a resident leaves an empty place behind. */
    private void addResident(Place place) {
        if (residents.size() > 2 * items.size()) {
            residents.removeIf(old -> old.item == null);
        }
        residents.add(place);
    }

    private boolean isOverLimit() {
        return heapBytes.get() > maxHeapBytes || offHeapBytes.get() > maxOffHeapBytes;
    }

    private boolean count(StoreItem item, Place place, List<Body> bodies) {
        if (!budget.beginStoring(bodies)) {
            return false;
        }
        uncount(item, place);
        place.bodies = bodies;
        place.heapBytes = item.objectBytes();
        place.offHeapBytes = 0;
        for (Body body : bodies) {
            body.moveOffHeap();
            if (body.isOffHeap()) {
                place.offHeapBytes += body.size();
            } else {
                place.heapBytes += body.size();
            }
        }
        addToTotals(item, place, 1);
        return true;
    }

    private void uncount(StoreItem item, Place place) {
        if (place.weight() > 0) {
            budget.endStoring(place.bodies);
            place.bodies = List.of();
            addToTotals(item, place, -1);
        }
    }

    private void addToTotals(StoreItem item, Place place, int sign) {
        heapBytes.addAndGet(sign * place.heapBytes);
        offHeapBytes.addAndGet(sign * place.offHeapBytes);
        if (item.pinned) {
            pinnedBytes.addAndGet(sign * place.weight());
        }
    }
}
