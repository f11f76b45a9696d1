package dev.herdless.cache.fill;

import dev.herdless.http.Digest;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.route.Route;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.MemoryStore;
import dev.herdless.store.PurgeWatch;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Tells a flight which purges have come since it began, and holds the entry that it is to replace for as long as no
 * purge has matched that. The flight's loop changes it, and any loop reads it.
 */
final class FillWatch {
    private final MemoryStore memory;
    private final Route route;
    private final Key key;
    private volatile PurgeWatch watch;
    private volatile @Nullable CacheEntry previous;

    FillWatch(MemoryStore memory, FillRequest fill) {
        this.memory = memory;
        this.route = fill.route();
        this.key = fill.key();
        this.watch = memory.watch(key);
        this.previous = fill.previous();
    }

    long position() {
        return watch.position();
    }

    Digest resource() {
        return watch.resourceDigest();
    }

    @Nullable
    CacheEntry previous() {
        return previous;
    }

    void setPrevious(CacheEntry entry) {
        previous = entry;
    }

    /** Whether a purge has matched a response with these tags. */
    boolean matches(List<String> tags) {
        return memory.isPurged(watch, tags);
    }

    /** A purge of the previous entry's tags counts too, since a 304 may have renewed that entry. */
    boolean invalidates(List<String> tags) {
        CacheEntry before = previous;
        return matches(tags) || (before != null && matches(before.envelope().tags()));
    }

    /** As {@link MemoryStore#latestPurge}. */
    long latestPurge(List<String> tags) {
        return memory.latestPurge(watch, tags);
    }

    /** Stores the entry in memory. Returns false if a purge forbids that. */
    boolean put(CacheEntry entry) {
        return memory.put(entry, watch, route);
    }

    /** From now on only later purges count. The previous entry is given up if one of the earlier ones matched it. */
    void restart() {
        PurgeWatch old = watch;
        watch = memory.watch(key);
        CacheEntry before = previous;
        if (before != null && memory.isPurged(old, before.envelope().tags())) {
            previous = null;
        }
        memory.unwatch(old);
    }

    void close() {
        memory.unwatch(watch);
    }
}
