package dev.herdless.store;

import static dev.herdless.store.packed.PackedShard.NO_SLOT;

import dev.herdless.budget.BufferBudget;
import dev.herdless.budget.Pressure;
import dev.herdless.http.Body;
import dev.herdless.http.Digest;
import dev.herdless.policy.key.Key;
import dev.herdless.store.packed.PackedRecord;
import dev.herdless.store.packed.PackedShard;
import dev.herdless.store.packed.PackedTier;
import dev.herdless.store.packed.PurgeState;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The hot tier and the packed tier as one map. A key's item is in at most one of them.
 *
 * <p>Resources are spread over shards. The monitor of a resource's {@link PackedShard} guards its items in both tiers, so
 * an item cannot be missed by a purge, or by a lookup, while it moves between them. Each method takes that monitor itself.
 * A caller takes it too when several calls must be one step.
 */
final class Tiers {
    /** For the size of {@link RecentHits}. */
    private static final int USUAL_ITEM_BYTES = 4096;

    private final HotTier hot;
    private final PackedTier packed;
    private final long maxPinnedBytes;
    private final BufferBudget budget;
    private final Runnable onMadeHot;
    private final RecentHits recentHits;
    private final List<ResourceIndex<StoreItem>> hotByResource = Stream.generate(ResourceIndex<StoreItem>::new)
            .limit(PackedTier.SHARDS)
            .toList();

    /** Until then a miss need not work out its resource. */
    private volatile boolean hasPacked;

    /** @param onMadeHot runs after a lookup has made an item hot. It must take no lock */
    Tiers(HotTier hot, PackedTier packed, long maxPinnedBytes, BufferBudget budget, Runnable onMadeHot) {
        this.onMadeHot = onMadeHot;
        this.hot = hot;
        this.packed = packed;
        this.maxPinnedBytes = maxPinnedBytes;
        this.budget = budget;
        this.recentHits = new RecentHits(hot.maxHeapBytes() / USUAL_ITEM_BYTES);
    }

    PackedShard shardOf(Digest resource) {
        return packed.shard(PackedTier.shardOf(resource));
    }

    /** @param isUse whether to count a use, which may make a packed item hot */
    @Nullable
    StoreItem find(Key key, boolean isUse) {
        StoreItem item = hot.get(key);
        if (item == null && hasPacked) {
            item = findPacked(key, isUse);
        }
        if (item != null && isUse) {
            item.use();
        }
        return item;
    }

    long pinnedBytes() {
        return hot.pinnedBytes() + packed.pinnedWeight();
    }

    /**
     * Replaces any item with its key, and inherits its uses. Returns false if one of its bodies has been freed.
     *
     * @param pin is ignored past the limit for pinned items. A pinned entry then stays fresh, but can be evicted
     */
    boolean add(StoreItem item, boolean pin) {
        synchronized (shardOf(item.resource)) {
            if (pin) {
                StoreItem replaced = find(item.key(), false);
                long returnedBytes = replaced != null && replaced.pinned ? replaced.weight() : 0;
                item.pinned = pinnedBytes() - returnedBytes + item.weight() <= maxPinnedBytes;
            }
            return addHot(item);
        }
    }

    /** Does nothing if the item has been replaced. Returns whether it was there. */
    boolean remove(StoreItem item) {
        PackedShard shard = shardOf(item.resource);
        synchronized (shard) {
            StoreItem same = hot.get(item.key());
            if (same != null && same.id() == item.id()) {
                removeHot(same);
                return true;
            }
            int slot = slotOf(item, shard);
            if (slot != NO_SLOT) {
                shard.remove(slot);
            }
            return slot != NO_SLOT;
        }
    }

    /** Makes this very object the key's item. False if the item has been removed or replaced, or another object is hot. */
    boolean makeHot(StoreItem item) {
        PackedShard shard = shardOf(item.resource);
        synchronized (shard) {
            int slot = item.place == null ? slotOf(item, shard) : NO_SLOT;
            if (slot == NO_SLOT) {
                return item.place != null;
            }
            if (item instanceof CacheEntry entry) {
                entry.restrict(shard.state(slot));
            }
            return addHot(item);
        }
    }

    /** Counts an entry's new recoding. If it was packed meanwhile, it becomes hot again, so that the work is not lost. */
    void reweigh(CacheEntry entry) {
        synchronized (shardOf(entry.resource)) {
            if (entry.place != null) {
                hot.reweigh(entry, entry.place);
            } else {
                makeHot(entry);
            }
        }
    }

    /** Records in the index what purges have done to a packed entry. */
    void saveState(CacheEntry entry) {
        PackedShard shard = shardOf(entry.resource);
        synchronized (shard) {
            int slot = slotOf(entry, shard);
            if (slot != NO_SLOT) {
                shard.restrict(slot, entry.purgeState());
            }
        }
    }

    /**
     * Only for the packing thread. An item that is not worth packing, or cannot be packed, is removed.
     *
     * @param roomBytes for the packed tier
     */
    void pack(StoreItem item, ByteBuf scratch, long roomBytes) {
        PackedShard shard = shardOf(item.resource);
        synchronized (shard) {
            HotTier.Place place = item.place;
            if (place == null) {
                return;
            }
            int weight = (int) Math.min(place.weight(), Integer.MAX_VALUE);
            int uses = Math.max(item.uses, packed.cameBack(item.keyHash, weight) ? 1 : 0);
            // A Vary index is small even if its entry is not, and the entry cannot be found without it.
            if (uses == 0
                    && !item.pinned
                    && item instanceof CacheEntry
                    && packed.rejects(item.keyHash, weight, roomBytes)) {
                removeHot(item);
                return;
            }
            PurgeState state = item instanceof CacheEntry entry ? entry.purgeState() : PurgeState.UNAFFECTED;
            long location = packed.append(ItemCodec.pack(item, weight, place.bodies(), scratch), state);
            // A lookup that misses the hot item from here on waits for this lock, and then finds the record.
            hasPacked = true;
            removeHot(item);
            if (location != PackedTier.NOWHERE) {
                shard.add(item.resource, item.keyHash, location, state, uses);
            }
        }
    }

    /** Counts at most up to the limit. */
    long count(Digest resource, int limit) {
        PackedShard shard = shardOf(resource);
        synchronized (shard) {
            return Math.min(limit, hotOf(resource).count(resource) + shard.count(resource, limit));
        }
    }

    /** False if the resource has nothing but {@link VaryIndex}es. */
    boolean hasEntry(Digest resource) {
        PackedShard shard = shardOf(resource);
        synchronized (shard) {
            return hotOf(resource).get(resource).stream().anyMatch(CacheEntry.class::isInstance)
                    || shard.slotsOf(resource)
                            .anyMatch(slot -> shard.header(slot).isEntry());
        }
    }

    /**
     * Shows each item that the resource has now, unless it is removed meanwhile. A resource may have thousands, so the lock
     * is held for only one of them at a time.
     */
    void forEachOf(Digest resource, Consumer<StoreItem> action) {
        PackedShard shard = shardOf(resource);
        List<StoreItem> hotItems;
        long[] keyHashes;
        synchronized (shard) {
            hotItems = List.copyOf(hotOf(resource).get(resource));
            keyHashes = shard.slotsOf(resource).mapToLong(shard::keyHash).toArray();
        }
        hotItems.forEach(action);
        for (long keyHash : keyHashes) {
            synchronized (shard) {
                int slot = shard.find(resource, keyHash);
                PackedRecord record = slot == NO_SLOT ? null : shard.read(slot);
                StoreItem item = record == null ? null : ItemCodec.unpack(record, resource);
                if (item != null) {
                    action.accept(item);
                } else {
                    // It may have become hot since the first look.
                    hotOf(resource).get(resource).stream()
                            .filter(now -> now.keyHash == keyHash)
                            .forEach(action);
                }
            }
        }
    }

    void removeAll(Digest resource) {
        PackedShard shard = shardOf(resource);
        synchronized (shard) {
            // Most writes are to a URL that has no entry.
            if (count(resource, 1) == 0) {
                return;
            }
            hotOf(resource).get(resource).forEach(this::removeHot);
            for (int slot : shard.slotsOf(resource).toArray()) {
                shard.remove(slot);
            }
        }
    }

    void restrictAll(Digest resource, PurgeState effect) {
        PackedShard shard = shardOf(resource);
        synchronized (shard) {
            for (StoreItem item : hotOf(resource).get(resource)) {
                if (item instanceof CacheEntry entry) {
                    entry.restrict(effect);
                }
            }
            shard.slotsOf(resource).forEach(slot -> shard.restrict(slot, effect));
        }
    }

    /** Only copying the record holds the lock. */
    private @Nullable StoreItem findPacked(Key key, boolean isUse) {
        Digest resource = key.resourceDigest();
        long keyHash = KeyHash.of(key);
        PackedShard shard = shardOf(resource);
        PackedRecord record;
        PurgeState state;
        synchronized (shard) {
            int slot = shard.find(resource, keyHash);
            record = slot == NO_SLOT ? null : shard.read(slot);
            if (record == null) {
                // It may have become hot since the first look.
                return hot.get(key);
            }
            state = shard.state(slot);
            shard.setUses(slot, shard.uses(slot) + (isUse ? 1 : 0));
            record.retainDictionary();
        }
        StoreItem item;
        try {
            item = ItemCodec.unpack(record, resource);
        } finally {
            record.releaseDictionary();
        }
        if (item == null || !item.key().equals(key)) {
            return null;
        }
        if (item instanceof CacheEntry entry) {
            entry.restrict(state);
        }
        if (isTooLargeForTheHeap(record) || (isUse && recentHits.isInDemand((int) keyHash))) {
            makeHot(item);
            onMadeHot.run();
        }
        return item;
    }

    /** Each slow client would hold its own copy of an unpacked body. A hot entry has one for all, off the heap. */
    private boolean isTooLargeForTheHeap(PackedRecord record) {
        int bytes = record.attachments().isEmpty() ? record.plainBytes() : 0;
        return bytes > Body.SEGMENT_BYTES
                || (bytes > Body.SMALLEST_OFF_HEAP_BYTES && budget.pressure() != Pressure.NONE);
    }

    private static int slotOf(StoreItem item, PackedShard shard) {
        int slot = shard.find(item.resource, KeyHash.of(item.key()));
        return slot != NO_SLOT && shard.header(slot).id() == item.id() ? slot : NO_SLOT;
    }

    private boolean addHot(StoreItem item) {
        PackedShard shard = shardOf(item.resource);
        synchronized (shard) {
            StoreItem replaced = hot.get(item.key());
            item.keyHash = KeyHash.of(item.key());
            int slot = shard.find(item.resource, item.keyHash);
            if (replaced == item || !hot.add(item)) {
                return replaced == item;
            }
            hotOf(item.resource).add(item.resource, item);
            if (replaced != null || slot != NO_SLOT) {
                item.uses = (byte) Math.max(1, replaced == null ? 0 : replaced.uses);
            }
            if (replaced != null) {
                removeHot(replaced);
            }
            if (slot != NO_SLOT) {
                shard.remove(slot);
            }
            return true;
        }
    }

    private void removeHot(StoreItem item) {
        if (item.place != null) {
            hot.remove(item, item.place);
            hotOf(item.resource).remove(item.resource, item);
        }
    }

    private ResourceIndex<StoreItem> hotOf(Digest resource) {
        return hotByResource.get(PackedTier.shardOf(resource));
    }
}
