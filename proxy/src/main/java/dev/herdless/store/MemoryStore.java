package dev.herdless.store;

import dev.herdless.http.Digest;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Vary;
import dev.herdless.policy.Key;
import dev.herdless.policy.Languages;
import dev.herdless.policy.Preferences;
import dev.herdless.policy.Route;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The memory tier: copies by key, bounded in bytes.
 *
 * <p>Reads take no lock. Every change takes this object's monitor, which is what makes putting a copy atomic against
 * purges.
 */
public final class MemoryStore {
    /** A copy past its windows can still be revalidated, or frozen into service. */
    private static final long KEPT_PAST_USE_MILLIS = Duration.ofMinutes(10).toMillis();

    /** @param bytes as they are weighed against {@code maxBytes} */
    public record Usage(long entries, long bytes, long maxBytes, long evictions) {}

    private final long maxBytes;
    private final Map<Key, StoreItem> entries = new ConcurrentHashMap<>();
    private final Eviction eviction;
    private final PurgeLog log = new PurgeLog();
    private final ResourceIndex<StoreItem> index = new ResourceIndex<>();
    private final ResourceIndex<PurgeWatch> watches = new ResourceIndex<>();
    private final RecentUrlPurges purgedUrls = new RecentUrlPurges();
    private long copies;
    private long evictions;
    private long pinnedBytes;

    public MemoryStore(long maxBytes) {
        this.maxBytes = maxBytes;
        this.eviction = new Eviction(maxBytes);
    }

    public long maxBytes() {
        return maxBytes;
    }

    /** How far the log of purges has come. */
    public long position() {
        return log.position();
    }

    /** Never a copy that a purge has voided. */
    public @Nullable StoreItem get(Key key) {
        StoreItem entry = peek(key);
        if (entry != null) {
            entry.use();
        }
        return entry;
    }

    /** As {@link #get}, but not counted as a use. */
    public @Nullable StoreItem peek(Key key) {
        StoreItem entry = entries.get(key);
        if (entry instanceof CacheEntry copy && !log.review(copy)) {
            remove(copy);
            return null;
        }
        return entry;
    }

    /** Counts a use that is expected, so that a full memory does not drop the copy before it comes. */
    public void touch(Key key) {
        get(key.base());
        get(key);
    }

    /** The entry, unless it is a copy that a change of the settings has made wrong. Such a copy is removed. */
    public @Nullable StoreItem ifValidFor(Route route, @Nullable StoreItem entry) {
        if (entry instanceof CacheEntry copy && !copy.envelope().provenance().isValidFor(route)) {
            remove(copy);
            return null;
        }
        return entry;
    }

    /** Another variant's copy that is in the language which this request wants. */
    public @Nullable StoreItem findByPreferredLanguage(Key key, Fields request, String peer) {
        if (!request.has(Header.ACCEPT_LANGUAGE) || !(peek(ofAllLanguages(key)) instanceof VaryIndex variants)) {
            return null;
        }
        for (String wish : Languages.preferencesOf(key.varying(variants.vary(), request, peer))) {
            VaryIndex.Fulfilment known = variants.fulfilling(wish);
            if (known != null
                    && get(known.key()) instanceof CacheEntry copy
                    && copy.envelope().id() == known.envelopeId()) {
                return copy;
            }
        }
        return null;
    }

    public synchronized boolean hasEntriesFor(Digest resource) {
        return index.count(resource) > 0;
    }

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

    /** Whether any purge, hard or soft, has matched an answer with these tags since the watch began. */
    public boolean isPurged(PurgeWatch watch, List<String> tags) {
        return watch.purged || isPurgedSince(watch.position, watch.resource, tags);
    }

    /** The same for the purges by tag, prefix or all, since a position. */
    public boolean isPurgedSince(long position, String resource, List<String> tags) {
        return log.since(position, resource, tags).isAfter(position);
    }

    /** The position of the latest purge by tag, prefix or all that {@link #isPurged} finds; 0 if it finds none. */
    public long latestPurge(PurgeWatch watch, List<String> tags) {
        PurgeLog.Mark mark = log.since(watch.position, watch.resource, tags);
        return Math.max(mark.hardPosition(), mark.softPosition());
    }

    /** Keeps the copy, unless a purge has voided it. */
    public synchronized boolean put(CacheEntry copy, PurgeWatch watch) {
        if (watch.purged || !log.review(copy)) {
            return false;
        }
        boolean pin = copy.freshness().isPinned();
        if (!copy.key().vary().isEmpty()) {
            putVary(copy.key(), watch.digest, copy.key().vary(), pin);
            noteLanguage(copy);
        }
        add(copy, pin);
        return true;
    }

    /** Keeps a write's own answer, unless any purge but that write's has matched it since the write was sent. */
    public synchronized void putWriteResponse(CacheEntry copy) {
        long sentAt = copy.envelope().position();
        PurgeWatch watch = new PurgeWatch(copy.key().resource(), copy.resource, sentAt, false);
        if (purgedUrls.isPurgedJustOnce(copy.resource, sentAt)
                && !isPurged(watch, copy.envelope().tags())) {
            put(copy, watch);
        }
    }

    /** Notes what a key's answer varies by, as the fleet knows it. */
    public synchronized void putVary(Key key, Digest resource, Vary vary) {
        putVary(key, resource, vary, false);
    }

    public synchronized void remove(StoreItem entry) {
        if (entries.remove(entry.key(), entry)) {
            forget(entry);
        }
    }

    /** Counts the renditions that a copy has gained. */
    public synchronized void reweigh(CacheEntry copy) {
        if (copy.equals(entries.get(copy.key()))) {
            int moreBytes = copy.weight() - copy.countedBytes;
            pinnedBytes += copy.pinned ? moreBytes : 0;
            eviction.grow(copy, moreBytes);
            evict();
        }
    }

    /** @return its position */
    public synchronized long purge(Purge purge, long atMillis) {
        for (Digest resource : purge.resources()) {
            watches.get(resource).forEach(watch -> watch.purged = true);
            for (StoreItem entry : index.get(resource)) {
                if (!purge.soft()) {
                    remove(entry);
                } else if (entry instanceof CacheEntry copy) {
                    copy.amend(freshness -> freshness.staleFrom(atMillis));
                }
            }
        }
        long position = log.append(purge, atMillis);
        purge.resources().forEach(resource -> purgedUrls.add(resource, position));
        return position;
    }

    /** Puts every copy in doubt. Returns the position from which they can be trusted again. */
    public synchronized long recordGap() {
        return log.appendGap();
    }

    /** Removes the copies that the warmed envelope with this id and key digest replaces. */
    public synchronized void supersede(Digest resource, Digest key, long envelopeId) {
        // A client's older fetch would otherwise land in an entry of its own, and hide the warmed one from then on.
        watches.get(resource).stream().filter(watch -> watch.hasPreferences).forEach(watch -> watch.purged = true);
        for (StoreItem entry : index.get(resource)) {
            if (entry instanceof CacheEntry copy && copy.envelope().id() != envelopeId && isReplacedBy(copy, key)) {
                remove(copy);
            }
        }
    }

    /** Frees what is void, and what was long past its use at {@code nowMillis}. It visits every entry. */
    public void sweep(long nowMillis, boolean keepExpired) {
        for (StoreItem entry : entries.values()) {
            if (entry instanceof CacheEntry copy) {
                boolean dead = !log.review(copy)
                        || (!keepExpired && copy.freshness().usableUntilMillis() + KEPT_PAST_USE_MILLIS < nowMillis);
                if (dead) {
                    remove(copy);
                }
            } else if (entry instanceof VaryIndex variants) {
                removeIfAlone(variants);
            }
        }
    }

    public synchronized Usage usage() {
        return new Usage(copies, eviction.bytes() + pinnedBytes, maxBytes, evictions);
    }

    /** A warmed entry serves all preferences, so it also replaces what clients have fetched with theirs. */
    private static boolean isReplacedBy(CacheEntry copy, Digest warmed) {
        Key key = copy.key();
        return key.with(Preferences.NONE).digest().equals(warmed);
    }

    /** Where the copies of all languages are noted. */
    private static Key ofAllLanguages(Key key) {
        return key.base().with(key.preferences().withoutLanguages());
    }

    private void noteLanguage(CacheEntry copy) {
        String wish = Languages.preferenceMetBy(copy.key(), copy.envelope().head());
        if (wish == null) {
            return;
        }
        Key index = ofAllLanguages(copy.key());
        if (!entries.containsKey(index)) {
            putVary(index, copy.resource, copy.key().vary(), false);
        }
        if (entries.get(index) instanceof VaryIndex variants) {
            variants.note(wish, copy.envelope());
        }
    }

    /** Not at first sight, nor under a flight: its first copy may be on its way. */
    private synchronized void removeIfAlone(VaryIndex variants) {
        boolean alone = index.count(variants.resource) == 1 && watches.count(variants.resource) == 0;
        if (alone && variants.foundAlone) {
            remove(variants);
        }
        variants.foundAlone = alone;
    }

    private void putVary(Key key, Digest resource, Vary vary, boolean pin) {
        VaryIndex known = entries.get(key.base()) instanceof VaryIndex variants ? variants : null;
        if (known != null && vary.isEmpty()) {
            remove(known);
        } else if (!vary.isEmpty() && (known == null || !known.vary().equals(vary) || (pin && !known.pinned))) {
            add(new VaryIndex(key.base(), resource, vary), pin);
        }
    }

    /** Pins may take half of the memory. Beyond that a copy stays fresh, but competes for room like any other. */
    private void add(StoreItem entry, boolean pin) {
        StoreItem replaced = entries.put(entry.key(), entry);
        entry.countedBytes = entry.weight();
        entry.pinned = pin && pinnedBytes + entry.countedBytes <= maxBytes / 2;
        if (entry.pinned) {
            pinnedBytes += entry.countedBytes;
        } else {
            eviction.add(entry, replaced);
        }
        if (replaced != null) {
            forget(replaced);
        }
        index.add(entry.resource, entry);
        copies += entry instanceof CacheEntry ? 1 : 0;
        evict();
    }

    private void evict() {
        long roomBytes = Math.max(0, maxBytes - pinnedBytes);
        for (StoreItem victim = eviction.victim(roomBytes); victim != null; victim = eviction.victim(roomBytes)) {
            remove(victim);
            evictions++;
        }
    }

    private void forget(StoreItem entry) {
        index.remove(entry.resource, entry);
        eviction.remove(entry);
        copies -= entry instanceof CacheEntry ? 1 : 0;
        pinnedBytes -= entry.pinned ? entry.countedBytes : 0;
    }
}
