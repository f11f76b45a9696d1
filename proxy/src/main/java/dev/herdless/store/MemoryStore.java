package dev.herdless.store;

import dev.herdless.budget.BufferBudget;
import dev.herdless.http.Digest;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Vary;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.Languages;
import dev.herdless.policy.key.Preferences;
import dev.herdless.policy.route.Route;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * This node's in-memory cache, bounded in bytes.
 *
 * <p>A key maps to a {@link CacheEntry} or, if the response has {@code Vary}, to a {@link VaryIndex} that tells the
 * caller how to build the key of its variant. When the items outgrow the limit, {@link Eviction} chooses which to drop.
 * Pinned items are exempt from eviction. The limit is lowered by what the {@link BufferBudget} has borrowed.
 *
 * <p>Purges work in two ways. A purge by URL finds the entries of that resource through an index, and removes them or
 * marks them stale at once. A purge by tag, by prefix or of everything may match a million entries, so it is only
 * appended to the {@link PurgeLog}, and each entry is checked against the log when it is next read.
 *
 * <p>A purge must also stop a response that is still being fetched, since the origin may have produced it before the
 * change. So a fetch opens a {@link PurgeWatch} before it starts and passes it to {@link #put}, which refuses the entry
 * if a purge has invalidated it in the meantime.
 *
 * <p>Reads take no lock, so hits on different event loops do not contend. Every change is synchronized on this object.
 * That makes the check and the insertion in {@code put} atomic with respect to {@link #purge}: either the purge sees
 * the entry, or the put sees the purge.
 */
public final class MemoryStore implements BufferBudget.Lender {
    /** An entry past its stale windows is kept this long, since it can still be revalidated or served by a freeze. */
    private static final long KEEP_EXPIRED_MILLIS = Duration.ofMinutes(10).toMillis();

    /** @param bytes the estimated size of all items, which is what {@code maxBytes} limits */
    public record Usage(long entries, long bytes, long maxBytes, long evictions) {}

    private final long maxBytes;
    private final BufferBudget budget;
    private final Map<Key, StoreItem> items = new ConcurrentHashMap<>();
    private final Eviction eviction;
    private final PurgeLog log = new PurgeLog();
    private final ResourceIndex<StoreItem> index = new ResourceIndex<>();
    private final ResourceIndex<PurgeWatch> watches = new ResourceIndex<>();
    private final RecentUrlPurges purgedUrls = new RecentUrlPurges();
    private long entryCount;
    private long evictions;
    private final AtomicLong pinnedBytes = new AtomicLong();

    public MemoryStore(long maxBytes, BufferBudget budget) {
        this.maxBytes = maxBytes;
        this.budget = budget;
        this.eviction = new Eviction(maxBytes);
    }

    public long maxBytes() {
        return maxBytes;
    }

    /** An eighth is never lent, so that the most popular entries stay. */
    @Override
    public long lendableBytes() {
        return Math.max(0, maxBytes - pinnedBytes.get()) / 8 * 7;
    }

    @Override
    public synchronized void makeRoom() {
        evict(0);
    }

    /** The position of the latest purge in the {@link PurgeLog}. */
    public long position() {
        return log.position();
    }

    /** Looks up a key and counts a use for eviction. Never returns an entry that a purge has invalidated. */
    public @Nullable StoreItem get(Key key) {
        StoreItem item = peek(key);
        if (item != null) {
            item.use();
        }
        return item;
    }

    /** As {@link #get}, but not counted as a use. */
    public @Nullable StoreItem peek(Key key) {
        StoreItem item = items.get(key);
        if (item instanceof CacheEntry entry && !log.review(entry)) {
            remove(entry);
            return null;
        }
        return item;
    }

    /** Counts a use in advance, so that a full store does not evict the entry before the expected request arrives. */
    public void touch(Key key) {
        get(key.base());
        get(key);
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
        if (!request.has(Header.ACCEPT_LANGUAGE) || !(peek(languageIndexKey(key)) instanceof VaryIndex varyIndex)) {
            return null;
        }
        for (String language : Languages.preferencesOf(key.varying(varyIndex.vary(), request, peer))) {
            VaryIndex.Variant known = varyIndex.variantFor(language);
            if (known != null
                    && get(known.key()) instanceof CacheEntry entry
                    && entry.envelope().id() == known.envelopeId()) {
                return entry;
            }
        }
        return null;
    }

    public synchronized boolean hasEntriesFor(Digest resource) {
        return index.count(resource) > 0;
    }

    /** Starts watching for purges on behalf of a fetch. The caller must end it with {@link #unwatch}. */
    public PurgeWatch watch(Key key) {
        String resource = key.resource();
        Digest digest = Digest.of(resource);
        synchronized (this) {
            PurgeWatch watch = new PurgeWatch(
                    resource, digest, log.position(), !key.preferences().isEmpty());
            watches.add(digest, watch);
            return watch;
        }
    }

    public synchronized void unwatch(PurgeWatch watch) {
        watches.remove(watch.digest, watch);
    }

    /** Whether any purge, hard or soft, has matched a response with these tags since the watch began. */
    public boolean isPurged(PurgeWatch watch, List<String> tags) {
        return watch.purged || isPurgedSince(watch.position, watch.resource, tags);
    }

    /** Whether a purge by tag, by prefix or of everything has matched since a position. Ignores purges by URL. */
    public boolean isPurgedSince(long position, String resource, List<String> tags) {
        return log.since(position, resource, tags).isAfter(position);
    }

    /** The position of the latest purge that {@link #isPurged} finds, not counting those by URL; 0 if there is none. */
    public long latestPurge(PurgeWatch watch, List<String> tags) {
        PurgeLog.Mark mark = log.since(watch.position, watch.resource, tags);
        return Math.max(mark.hardPosition(), mark.softPosition());
    }

    /** Stores the entry. Returns false, and stores nothing, if a purge has invalidated it since its fetch began. */
    public synchronized boolean put(CacheEntry entry, PurgeWatch watch) {
        if (watch.purged || !log.review(entry)) {
            return false;
        }
        boolean pin = entry.freshness().isPinned();
        if (!entry.key().vary().isEmpty()) {
            putVary(entry.key(), watch.digest, entry.key().vary(), pin);
            indexByLanguage(entry);
        }
        add(entry, pin);
        return true;
    }

    /**
     * Stores the response to a write, such as a POST. The write purges its own URL once. If any other purge has matched
     * since the write was sent, the response may be outdated and is not stored.
     */
    public synchronized void putWriteResponse(CacheEntry entry) {
        long sentAt = entry.envelope().position();
        PurgeWatch watch = new PurgeWatch(entry.key().resource(), entry.resource, sentAt, false);
        if (purgedUrls.isPurgedExactlyOnce(entry.resource, sentAt)
                && !isPurged(watch, entry.envelope().tags())) {
            put(entry, watch);
        }
    }

    /** Records the {@code Vary} of a key's response, as learned from the fleet. */
    public synchronized void putVary(Key key, Digest resource, Vary vary) {
        putVary(key, resource, vary, false);
    }

    public synchronized void remove(StoreItem item) {
        if (items.remove(item.key(), item)) {
            unlink(item);
        }
    }

    /** Updates the size of an entry after it has gained a recoded body. */
    public synchronized void reweigh(CacheEntry entry) {
        if (entry.equals(items.get(entry.key()))) {
            int moreBytes = entry.weight() - entry.countedBytes;
            pinnedBytes.addAndGet(entry.pinned ? moreBytes : 0);
            eviction.grow(entry, moreBytes);
            entry.beginStoringRecoded(budget);
            evict(0);
        }
    }

    /** Applies a purge, and returns its position in the log. */
    public synchronized long purge(Purge purge, long atMillis) {
        for (Digest resource : purge.resources()) {
            watches.get(resource).forEach(watch -> watch.purged = true);
            for (StoreItem item : index.get(resource)) {
                if (!purge.soft()) {
                    remove(item);
                } else if (item instanceof CacheEntry entry) {
                    entry.updateFreshness(freshness -> freshness.staleFrom(atMillis));
                }
            }
        }
        long position = log.append(purge, atMillis);
        purge.resources().forEach(resource -> purgedUrls.add(resource, position));
        return position;
    }

    /**
     * Records that this node may have missed purges, which marks every existing entry as possibly purged. Returns the
     * position from which fetches can be trusted again.
     */
    public synchronized long recordGap() {
        return log.appendGap();
    }

    /** Removes the entries that a newly warmed envelope replaces. The envelope is given by its key digest and id. */
    public synchronized void supersede(Digest resource, Digest key, long envelopeId) {
        // Stop fetches that clients began earlier with their own preferences. Such a response would be stored under a
        // more specific key, and would hide the warmed entry from then on.
        watches.get(resource).stream().filter(watch -> watch.hasPreferences).forEach(watch -> watch.purged = true);
        for (StoreItem item : index.get(resource)) {
            if (item instanceof CacheEntry entry && entry.envelope().id() != envelopeId && isReplacedBy(entry, key)) {
                remove(entry);
            }
        }
    }

    /** Removes entries that were invalidated or expired long ago, and unused vary indexes. It scans the whole store. */
    public void sweep(long nowMillis, boolean keepExpired) {
        for (StoreItem item : items.values()) {
            if (item instanceof CacheEntry entry) {
                boolean removable = !log.review(entry)
                        || (!keepExpired && entry.freshness().usableUntilMillis() + KEEP_EXPIRED_MILLIS < nowMillis);
                if (removable) {
                    remove(entry);
                }
            } else if (item instanceof VaryIndex varyIndex) {
                removeIfUnused(varyIndex);
            }
        }
    }

    public synchronized Usage usage() {
        return new Usage(entryCount, eviction.bytes() + pinnedBytes.get(), maxBytes, evictions);
    }

    /** A warmed entry serves all preferences, so it also replaces entries that clients fetched with their own. */
    private static boolean isReplacedBy(CacheEntry entry, Digest warmed) {
        Key key = entry.key();
        return key.with(Preferences.NONE).digest().equals(warmed);
    }

    /** The key of the {@link VaryIndex} that lists this response's entries in all languages. */
    private static Key languageIndexKey(Key key) {
        return key.base().with(key.preferences().withoutLanguages());
    }

    private void indexByLanguage(CacheEntry entry) {
        String language =
                Languages.preferenceMetBy(entry.key(), entry.envelope().head());
        if (language == null) {
            return;
        }
        Key index = languageIndexKey(entry.key());
        if (!items.containsKey(index)) {
            putVary(index, entry.resource, entry.key().vary(), false);
        }
        if (items.get(index) instanceof VaryIndex varyIndex) {
            varyIndex.putLanguage(language, entry.envelope());
        }
    }

    /**
     * Removes an index that has no entries. Its first entry may be about to arrive, so the index must be unused in two
     * sweeps in a row, with no fetch in progress.
     */
    private synchronized void removeIfUnused(VaryIndex varyIndex) {
        boolean unused = index.count(varyIndex.resource) == 1 && watches.count(varyIndex.resource) == 0;
        if (unused && varyIndex.wasUnused) {
            remove(varyIndex);
        }
        varyIndex.wasUnused = unused;
    }

    private void putVary(Key key, Digest resource, Vary vary, boolean pin) {
        VaryIndex known = items.get(key.base()) instanceof VaryIndex varyIndex ? varyIndex : null;
        if (known != null && vary.isEmpty()) {
            remove(known);
        } else if (!vary.isEmpty() && (known == null || !known.vary().equals(vary) || (pin && !known.pinned))) {
            add(new VaryIndex(key.base(), resource, vary), pin);
        }
    }

    /** Pinned items may take half of the store. Past that, a pinned entry stays fresh but can be evicted. */
    private void add(StoreItem item, boolean pin) {
        if (item instanceof CacheEntry entry) {
            entry.beginStoring(budget);
        }
        StoreItem replaced = items.put(item.key(), item);
        item.countedBytes = item.weight();
        item.pinned = pin && pinnedBytes.get() + item.countedBytes <= maxBytes / 2;
        if (item.pinned) {
            pinnedBytes.addAndGet(item.countedBytes);
        } else {
            eviction.add(item, replaced);
        }
        if (replaced != null) {
            unlink(replaced);
        }
        index.add(item.resource, item);
        entryCount += item instanceof CacheEntry ? 1 : 0;
        // A new entry's body is still reserved by its fetch, and must not take its room twice.
        evict(item instanceof CacheEntry entry ? entry.envelope().body().size() : 0);
    }

    private void evict(long returnedBytes) {
        long lentBytes = Math.max(0, budget.borrowedBytes() - returnedBytes);
        long capacityBytes = Math.max(0, maxBytes - pinnedBytes.get() - lentBytes);
        for (StoreItem victim = eviction.victim(capacityBytes);
                victim != null;
                victim = eviction.victim(capacityBytes)) {
            remove(victim);
            evictions++;
        }
    }

    private void unlink(StoreItem item) {
        index.remove(item.resource, item);
        eviction.remove(item);
        if (item instanceof CacheEntry entry) {
            entry.endStoring(budget);
        }
        entryCount -= item instanceof CacheEntry ? 1 : 0;
        pinnedBytes.addAndGet(item.pinned ? -item.countedBytes : 0);
    }
}
