package dev.herdless.store;

import dev.herdless.budget.BufferBudget;
import dev.herdless.http.Body;
import dev.herdless.http.Digest;
import dev.herdless.http.ResponseHead;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.Preferences;
import dev.herdless.policy.route.Route;
import dev.herdless.testing.Given;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A store whose background work runs only when a test says so. */
final class StoreRig implements AutoCloseable {
    static final int MIB = 1024 * 1024;
    static final Route ROUTE = Given.route(null);
    static final Freshness A_MINUTE = new Freshness(0, 0, 60_000, 5_000, 5_000, 0, false);

    final MemoryStore memory;
    final BufferBudget budget;
    private final Queue<Runnable> work = new ConcurrentLinkedQueue<>();

    StoreRig(long maxBytes) {
        budget = new BufferBudget(1 << 30, maxBytes);
        memory = new MemoryStore(maxBytes, budget, work::add, work::add);
    }

    static Key key(String target) {
        return new Key(target, 1, false, "shop.test", Key.Audience.EVERYONE, "", Preferences.NONE);
    }

    static CacheEntry entry(Key key, PurgeWatch watch, Freshness freshness, String tag, byte[] body) {
        ResponseHead head = new ResponseHead(
                200, Given.fields("Content-Type: application/json").add("Cache-Tag", tag));
        return new CacheEntry(
                Envelope.of(ROUTE, key, head, Body.of(body), freshness, ROUTE.provenance(), 1, watch.position()),
                watch.resourceDigest());
    }

    static Purge purge(String kind, String name, boolean soft) {
        return new Purge(
                kind.equals("url") ? Set.of(Digest.of(name)) : Set.of(),
                kind.equals("prefix") ? Set.of(Purge.Prefix.of(name)) : Set.of(),
                kind.equals("tag") ? Set.of(name) : Set.of(),
                kind.equals("all"),
                soft);
    }

    /** Null if the body has been freed since the entry was found. */
    static byte[] bytesOf(CacheEntry entry) {
        Body body = entry.envelope().body();
        if (!body.retain()) {
            return null;
        }
        try {
            return body.toByteArray();
        } finally {
            body.release();
        }
    }

    /** Null if the store refused it. */
    CacheEntry put(Key key, Freshness freshness, String tag, byte[] body) {
        PurgeWatch watch = memory.watch(key);
        CacheEntry entry = entry(key, watch, freshness, tag, body);
        boolean stored = memory.put(entry, watch, ROUTE);
        memory.unwatch(watch);
        return stored ? entry : null;
    }

    /** Returns whether there was any. */
    boolean runBackgroundWork() {
        boolean any = false;
        for (Runnable job = work.poll(); job != null; job = work.poll()) {
            job.run();
            any = true;
        }
        return any;
    }

    /** Packs the entries that have not been used twice, by passing a large one through the hot tier after them. */
    void packArrivals() {
        memory.remove(put(key("/filler"), A_MINUTE, "filler", new byte[(int) Math.min(MIB, memory.maxBytes() / 16)]));
        runBackgroundWork();
    }

    @Override
    public void close() {
        memory.close();
    }
}
