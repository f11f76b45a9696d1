package dev.herdless.store;

import dev.herdless.budget.BufferBudget;
import dev.herdless.http.Digest;
import dev.herdless.http.Fields;
import dev.herdless.http.Vary;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.Preferences;
import dev.herdless.policy.route.Route;
import dev.herdless.store.packed.PackedTier;
import dev.herdless.store.packed.PurgeState;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * This node's in-memory cache, bounded in bytes.
 *
 * <p>A key maps to a {@link CacheEntry} or, if the response has {@code Vary}, to a {@link VaryIndex} that tells the
 * caller how to build the key of its variant. Items that are new or in demand are in the {@link HotTier}, ready to send.
 * The rest are in the {@link PackedTier}, off the heap, and compressed once memory is short. {@link Tiers} makes the two
 * look like one map, and the {@link Packer} keeps them within the {@link StoreCapacity}. Pinned items are exempt from
 * eviction, and may take half of the store.
 *
 * <p>Purges work in two ways. A purge by URL finds the entries of that resource through an index, and removes them or
 * marks them stale at once. A purge by tag, by prefix or of everything may match a million entries, so it is only
 * appended to the {@link PurgeLog}, and each entry is checked against the log when it is next read.
 *
 * <p>A purge must also stop a response that is still being fetched, since the origin may have produced it before the
 * change. So a fetch opens a {@link PurgeWatch} before it starts and passes it to {@link #put}, which refuses the entry
 * if a purge has invalidated it in the meantime.
 *
 * <p>A hot hit takes no lock. Everything else takes the lock of one shard, which is chosen by the resource. That makes the
 * check and the insertion in {@code put} atomic with respect to a purge of the URL: either the purge sees the entry, or the
 * put sees the purge. Purges also take the purge lock, before any shard's, which gives each its position.
 */
public final class MemoryStore implements BufferBudget.Lender, AutoCloseable {
    /** An entry past its stale windows is kept this long, since it can still be revalidated or served by a freeze. */
    private static final long KEEP_EXPIRED_MILLIS = Duration.ofMinutes(10).toMillis();

    private static final int SMALL_BODY_BYTES = 1024;

    /** Older purges may take this fraction of the store. */
    private static final int PURGE_LOG_FRACTION = 16;

    /**
     * @param bytes of the items as they are held, with the index and the dictionaries
     * @param unpackedBytes what the items would take if all were hot
     * @param damagedEntries packed records that failed their checksum, and were dropped
     */
    public record Usage(
            long entries,
            long packedEntries,
            long bytes,
            long unpackedBytes,
            long maxBytes,
            long evictions,
            long damagedEntries) {}

    private final long maxBytes;
    private final HotTier hot;
    private final PackedTier packed;
    private final Tiers tiers;
    private final VaryIndexes indexes;
    private final StoreCapacity capacity;
    private final Packer packer;
    private final List<ResourceIndex<PurgeWatch>> watches = Stream.generate(ResourceIndex<PurgeWatch>::new)
            .limit(PackedTier.SHARDS)
            .toList();

    private final Object purgeLock = new Object();
    private final PurgeLog log;
    private final RecentUrlPurges purgedUrls = new RecentUrlPurges();

    /**
     * @param packing a thread of the store's own, since new entries are dropped if it falls behind
     * @param training runs one job at a time, each for about a tenth of a second
     */
    public MemoryStore(long maxBytes, BufferBudget budget, Executor packing, Executor training) {
        this.maxBytes = maxBytes;
        this.log = new PurgeLog(maxBytes / PURGE_LOG_FRACTION);
        this.hot = new HotTier(maxBytes, budget);
        this.packed = new PackedTier(maxBytes, budget, training, this::wakePacker);
        this.tiers = new Tiers(hot, packed, maxBytes / 2, budget, this::makeRoom);
        this.indexes = new VaryIndexes(tiers);
        this.capacity = new StoreCapacity(maxBytes, hot, packed, log, budget);
        this.packer = new Packer(hot, packed, tiers, capacity, packing);
    }

    public long maxBytes() {
        return maxBytes;
    }

    /** An eighth is never lent, so that the most popular entries stay. */
    @Override
    public long lendableBytes() {
        return Math.max(0, maxBytes - tiers.pinnedBytes()) / 8 * 7;
    }

    @Override
    public long withheldBytes() {
        return capacity.givenUpBytes();
    }

    @Override
    public void makeRoom() {
        packer.wakeIfDue();
    }

    /**
     * Shrinks the store by as much as the process lacks, or lets it grow back. It keeps three quarters of its size, since
     * memory that it frees does not always leave the process.
     *
     * @param spareBytes how much the process may still grow; negative if it is too large
     * @return how much the store now gives up
     */
    public long fitInto(long spareBytes) {
        long givenUp = capacity.fitInto(spareBytes);
        packer.wakeIfDue();
        return givenUp;
    }

    /** The position of the latest purge in the {@link PurgeLog}. */
    public long position() {
        return log.position();
    }

    /** Looks up a key and counts a use for eviction. Never returns an entry that a purge has invalidated. */
    public @Nullable StoreItem get(Key key) {
        return find(key, true);
    }

    /** As {@link #get}, but not counted as a use. */
    public @Nullable StoreItem peek(Key key) {
        return find(key, false);
    }

    /** Counts a use in advance, so that a full store does not evict the entry before the expected request arrives. */
    public void touch(Key key) {
        if (!key.vary().isEmpty()) {
            get(key.base());
        }
        get(key);
    }

    /**
     * Makes sure that what is recorded in this object lasts, such as a failed refresh or another coding.
     *
     * @return false if it is no longer the key's item
     */
    public boolean makeHot(StoreItem item) {
        boolean current = tiers.makeHot(item);
        packer.check();
        return current;
    }

    /** Returns the item, unless it is an entry fetched under settings that no longer hold. That entry is removed. */
    public @Nullable StoreItem ifValidFor(Route route, @Nullable StoreItem item) {
        if (item instanceof CacheEntry entry && !entry.envelope().provenance().isValidFor(route)) {
            remove(entry);
            return null;
        }
        return item;
    }

    /**
     * Finds an entry that was stored for another {@code Accept-Language} but is in this request's preferred language.
     */
    public @Nullable StoreItem findByPreferredLanguage(Key key, Fields request, String peer) {
        for (VaryIndex.Variant known : indexes.inPreferredLanguages(key, request, peer)) {
            if (get(known.key()) instanceof CacheEntry entry && entry.envelope().id() == known.envelopeId()) {
                return entry;
            }
        }
        return null;
    }

    /** Unlike {@link #holdsEntryOf}, it counts a {@link VaryIndex} too, and so reads no packed record. */
    public boolean hasItemsFor(Digest resource) {
        return tiers.count(resource, 1) > 0;
    }

    /** True also for an entry that a broad purge has invalidated, until that is swept. */
    public boolean holdsEntryOf(Digest resource) {
        return tiers.hasEntry(resource);
    }

    public EntryScan entries() {
        return new EntryScan(hot, packed, log);
    }

    /** Starts watching for purges on behalf of a fetch. The caller must end it with {@link #unwatch}. */
    public PurgeWatch watch(Key key) {
        Digest digest = key.resourceDigest();
        String resource = key.resource();
        synchronized (tiers.shardOf(digest)) {
            PurgeWatch watch = new PurgeWatch(
                    key.host(),
                    resource,
                    digest,
                    log.position(),
                    !key.preferences().isEmpty());
            watchesOf(digest).add(digest, watch);
            return watch;
        }
    }

    public void unwatch(PurgeWatch watch) {
        synchronized (tiers.shardOf(watch.digest)) {
            watchesOf(watch.digest).remove(watch.digest, watch);
        }
    }

    /** Whether any purge, hard or soft, has matched a response with these tags since the watch began. */
    public boolean isPurged(PurgeWatch watch, List<String> tags) {
        return watch.purged || isPurgedSince(watch.position, watch.host, watch.resource, tags);
    }

    /** Whether a purge by tag, by prefix or of everything has matched since a position. Ignores purges by URL. */
    public boolean isPurgedSince(long position, String host, String resource, List<String> tags) {
        return log.since(position, host, resource, tags).isAfter(position);
    }

    /** The position of the latest purge that {@link #isPurged} finds, not counting those by URL; 0 if there is none. */
    public long latestPurge(PurgeWatch watch, List<String> tags) {
        PurgeLog.Mark mark = log.since(watch.position, watch.host, watch.resource, tags);
        return Math.max(mark.hardPosition(), mark.softPosition());
    }

    /**
     * Stores the entry. Returns false, and stores nothing, if a purge has invalidated it since its fetch began, or if its
     * body has been freed.
     *
     * @param route whose responses resemble each other, and so are compressed together
     */
    public boolean put(CacheEntry entry, PurgeWatch watch, Route route) {
        entry.group = groupOf(route, entry.envelope());
        boolean stored;
        synchronized (tiers.shardOf(watch.digest)) {
            stored = !watch.purged && log.review(entry) && addWithIndexes(entry);
        }
        packer.check();
        return stored;
    }

    /**
     * Stores the response to a write, such as a POST. The write purges its own URL once. If any other purge has matched
     * since the write was sent, the response may be outdated and is not stored.
     */
    public void putWriteResponse(CacheEntry entry, Route route) {
        long sentAt = entry.envelope().position();
        PurgeWatch watch = new PurgeWatch(entry.key().host(), entry.key().resource(), entry.resource, sentAt, false);
        synchronized (purgeLock) {
            if (purgedUrls.isPurgedExactlyOnce(entry.resource, sentAt)
                    && !isPurged(watch, entry.envelope().tags())) {
                put(entry, watch, route);
            }
        }
    }

    /** Records the {@code Vary} of a key's response, as learned from the fleet. */
    public void putVary(Key key, Digest resource, Vary vary) {
        synchronized (tiers.shardOf(resource)) {
            indexes.putVary(key, resource, vary, false);
        }
        packer.check();
    }

    public void remove(StoreItem item) {
        tiers.remove(item);
    }

    /** Updates the size of an entry after it has gained a recoded body. */
    void reweigh(CacheEntry entry) {
        tiers.reweigh(entry);
        packer.check();
    }

    /** Applies a purge, and returns its position in the log. */
    public long purge(Purge purge, long atMillis) {
        synchronized (purgeLock) {
            for (Digest resource : purge.resources()) {
                synchronized (tiers.shardOf(resource)) {
                    watchesOf(resource).get(resource).forEach(watch -> watch.purged = true);
                    if (purge.soft()) {
                        tiers.restrictAll(resource, PurgeState.staleFrom(atMillis));
                    } else {
                        tiers.removeAll(resource);
                    }
                }
            }
            long position = log.append(purge, atMillis);
            purge.resources().forEach(resource -> purgedUrls.add(resource, position));
            return position;
        }
    }

    /**
     * Records that this node may have missed purges, which marks every existing entry as possibly purged. Returns the
     * position from which fetches can be trusted again.
     */
    public long recordGap() {
        synchronized (purgeLock) {
            return log.appendGap();
        }
    }

    /** Removes the entries that a newly warmed envelope replaces. The envelope is given by its key digest and id. */
    public void supersede(Digest resource, Digest key, long envelopeId) {
        synchronized (tiers.shardOf(resource)) {
            // Stop fetches that clients began earlier with their own preferences. Such a response would be stored
            // under a more specific key, and would hide the warmed entry from then on.
            watchesOf(resource).get(resource).stream()
                    .filter(watch -> watch.hasPreferences)
                    .forEach(watch -> watch.purged = true);
        }
        tiers.forEachOf(resource, item -> {
            if (item instanceof CacheEntry entry && entry.id() != envelopeId && isReplacedBy(entry, key)) {
                remove(entry);
            }
        });
    }

    /** Runs a {@link Sweep}. It may look at the whole store. */
    public void sweep(long nowMillis, boolean keepExpired) {
        long expiredByMillis = keepExpired ? Long.MIN_VALUE + 1 : nowMillis - KEEP_EXPIRED_MILLIS;
        Sweep sweep = new Sweep(tiers, log, expiredByMillis, this::hasOnlyAnIndex);
        hot.items().forEach(sweep::review);
        packed.sweep(expiredByMillis, log.latestBroadPosition(), sweep).forEach(packer::asPackingThread);
        capacity.halveRoomForBursts();
        packer.packIdleResidents();
    }

    public Usage usage() {
        PackedTier.Usage cold = packed.usage();
        return new Usage(
                hot.entries() + cold.entries(),
                cold.entries(),
                hot.bytes() + cold.bytes(),
                hot.bytes() + cold.weight(),
                maxBytes,
                packer.evictions() + cold.evictions(),
                cold.damaged());
    }

    /** Frees the memory off the heap. */
    @Override
    public void close() {
        packer.close();
    }

    private @Nullable StoreItem find(Key key, boolean isUse) {
        StoreItem item = tiers.find(key, isUse);
        if (item instanceof CacheEntry entry && entry.reviewedPosition() < log.latestBroadPosition()) {
            if (!log.review(entry)) {
                remove(entry);
                return null;
            }
            if (entry.isPacked()) {
                tiers.saveState(entry);
            }
        }
        return item;
    }

    /** On one route, text, compressed bodies, small bodies and other bodies, such as images, each resemble their own kind. */
    private static int groupOf(Route route, Envelope envelope) {
        return Objects.hash(route.name(), envelope.coding(), envelope.body().size() <= SMALL_BODY_BYTES);
    }

    /** A warmed entry serves all preferences, so it also replaces entries that clients fetched with their own. */
    private static boolean isReplacedBy(CacheEntry entry, Digest warmed) {
        Key key = entry.key();
        return key.with(Preferences.NONE).digest().equals(warmed);
    }

    private boolean addWithIndexes(CacheEntry entry) {
        boolean pin = entry.freshness().isPinned();
        indexes.add(entry, pin);
        return tiers.add(entry, pin);
    }

    /** The caller holds the shard's lock. */
    private boolean hasOnlyAnIndex(Digest resource) {
        return tiers.count(resource, 2) == 1 && watchesOf(resource).count(resource) == 0;
    }

    /** Guarded by the lock of the resource's shard. */
    private ResourceIndex<PurgeWatch> watchesOf(Digest resource) {
        return watches.get(PackedTier.shardOf(resource));
    }

    private void wakePacker() {
        packer.wake();
    }
}
