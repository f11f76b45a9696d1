package dev.herdless.cache.fill;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.cache.fill.FetchListener.Trigger;
import dev.herdless.cache.fill.FillResult.Source;
import dev.herdless.fleet.Claim;
import dev.herdless.fleet.Fleet;
import dev.herdless.fleet.Lease;
import dev.herdless.http.Body;
import dev.herdless.http.Digest;
import dev.herdless.http.Reason;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Vary;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.Key;
import dev.herdless.policy.Provenance;
import dev.herdless.policy.Route;
import dev.herdless.policy.ServingPolicy;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.runtime.Backoff;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.RandomSource;
import dev.herdless.runtime.Stages;
import dev.herdless.store.BufferBudget;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.Envelope;
import dev.herdless.store.MemoryStore;
import dev.herdless.store.PurgeWatch;
import dev.herdless.store.Recoder;
import io.netty.util.concurrent.EventExecutor;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Gets one key's answer for all who wait on it. Cold misses, refreshes and warming all go this way:
 *
 * <pre>
 * start → claim ─ found in the fleet ─────────────────────────→ memory → land
 *           └──── lease → {@link Fetch} → share with the fleet → memory → land
 * </pre>
 *
 * <p>It belongs to the cache, and goes on when its requester leaves. It runs on its requester's loop; other loops only
 * join and leave it, under its monitor.
 */
public final class Flight {
    private static final int MAX_CLAIMS = 4;
    private static final Backoff REFRESH_BACKOFF = new Backoff(100, 5_000);

    public record Factory(
            MemoryStore memory,
            Fleet fleet,
            UncacheableKeys uncacheable,
            FailingKeys failing,
            Recoder recoder,
            BufferBudget budget,
            Clock clock,
            RandomSource random,
            Fetch.Factory fetches) {
        Flight create(Flights flights, FillRequest fill, Waiter requester) {
            return new Flight(this, flights, fill, requester);
        }
    }

    private final MemoryStore memory;
    private final Fleet fleet;
    private final UncacheableKeys uncacheable;
    private final FailingKeys failing;
    private final Recoder recoder;
    private final BufferBudget budget;
    private final Clock clock;
    private final RandomSource random;
    private final Fetch.Factory fetches;

    private final Flights flights;
    private final FillRequest fill;
    private final EventExecutor loop;
    private final long overdueNanos;
    private volatile @Nullable PurgeWatch watch;
    private @Nullable Waiter requester;
    private @Nullable CacheEntry held;
    private Lease lease;
    private @Nullable Fetch fetch;
    private int claims;
    private long serial;

    private @Nullable Set<Waiter> joined;
    private boolean finished;

    private Flight(Factory factory, Flights flights, FillRequest fill, Waiter requester) {
        this.memory = factory.memory;
        this.fleet = factory.fleet;
        this.uncacheable = factory.uncacheable;
        this.failing = factory.failing;
        this.recoder = factory.recoder;
        this.budget = factory.budget;
        this.clock = factory.clock;
        this.random = factory.random;
        this.fetches = factory.fetches;
        this.flights = flights;
        this.fill = fill;
        this.loop = requester.loop();
        this.overdueNanos = loop.ticker().nanoTime() + MILLISECONDS.toNanos(2 * fill.fillMillis());
        this.requester = requester;
        this.held = fill.held();
        this.lease = new Lease.Local(fill.nonce());
        drawSerial();
    }

    FillRequest fill() {
        return fill;
    }

    EventExecutor loop() {
        return loop;
    }

    /** On a strict route: drawn when the flight began, and again just before its fetch. */
    public long serial() {
        return serial;
    }

    /** Of the purge log, when the flight began. It moves up just before the fetch. */
    public long position() {
        return requireNonNull(watch).position();
    }

    public boolean isRequester(Waiter waiter) {
        return waiter.loop() == loop && waiter == requester;
    }

    /** The client whose request is being sent, while it still waits. */
    @Nullable
    ClientWaiter client() {
        return requester instanceof ClientWaiter client ? client : null;
    }

    public boolean isFetchingFor(Waiter waiter) {
        return isRequester(waiter) && fetch != null;
    }

    /** False once its answer is known to be of no use to a request that arrives now. */
    boolean isJoinable() {
        PurgeWatch begun = watch;
        List<String> likelyTags =
                fill.seen() instanceof CacheEntry entry ? entry.envelope().tags() : List.of();
        return (begun == null || !memory.isPurged(begun, likelyTags))
                && loop.ticker().nanoTime() - overdueNanos < 0;
    }

    /** False if it has landed. */
    synchronized boolean join(Waiter waiter) {
        if (joined == null) {
            joined = new LinkedHashSet<>();
        }
        return !finished && joined.add(waiter);
    }

    public void leave(Waiter waiter) {
        if (!isRequester(waiter)) {
            synchronized (this) {
                flights.waitersLeft(!finished && joined != null && joined.remove(waiter) ? 1 : 0);
            }
            return;
        }
        requester = null;
        if (fill.reach() == FillRequest.Reach.REQUESTER && fetch != null && fetch.abandon()) {
            finish(new FillResult.Outdated());
        }
    }

    /** The fetch has taken over answering the requester, who is to hear no landing. */
    void dropRequester() {
        requester = null;
    }

    public void start() {
        watch = memory.watch(fill.key());
        if (memory.peek(fill.key()) != fill.seen()) {
            // Another flight landed between the requester's look and this one's start.
            finish(new FillResult.Outdated());
        } else if (fill.reach() == FillRequest.Reach.FLEET && Format1Pins.mayApply(fleet, fill)) {
            Stages.thenOnLoop(Format1Pins.migrate(fleet, memory, fill), loop, migrated -> findGeneral());
        } else {
            findGeneral();
        }
    }

    /** Before the key's own envelope, which may be older than a warming that has replaced it. */
    private void findGeneral() {
        if (fill.reach() != FillRequest.Reach.FLEET
                || fill.trigger() != Trigger.MISS
                || fill.key().preferences().isEmpty()) {
            claim(heldId());
            return;
        }
        Stages.thenOnLoop(GeneralEntries.inFleet(fleet, resource(), fill), loop, envelopes -> {
            for (Envelope envelope : envelopes) {
                CacheEntry entry = new CacheEntry(envelope, resource());
                if (hasRoomFor(entry) && memory.put(entry, requireNonNull(watch)) && isFitToServe(entry)) {
                    finish(new FillResult.FoundGeneral());
                    return;
                }
            }
            claim(heldId());
        });
    }

    private void claim(long knownId) {
        if (fill.reach() == FillRequest.Reach.FLEET && claims++ < MAX_CLAIMS) {
            Stages.thenOnLoop(fleet.acquire(fill.key(), knownId, fill.fillMillis()), loop, this::claimed);
        } else {
            fetch();
        }
    }

    private void claimed(Claim claim) {
        if (claim instanceof Claim.Granted granted) {
            lease = granted.lease();
            fetch();
        } else if (claim instanceof Claim.Found found) {
            found(found.envelope(), found.waited() ? Source.OTHER_NODE : Source.FLEET);
        } else if (claim instanceof Claim.Varies varies) {
            memory.putVary(fill.key(), resource(), varies.vary());
            finish(new FillResult.Varies(varies.vary()));
        } else if (claim instanceof Claim.Unshareable unshareable) {
            unshareable(unshareable.reason(), unshareable.replacesEntry(), null);
        } else if (claim instanceof Claim.RecentlyUnshareable recent) {
            recentlyUnshareable(recent.reason());
        } else if (claim instanceof Claim.Failed failed) {
            failed(FillResult.Failed.withStatus(failed.status(), failed.retryAfterSeconds()));
        }
    }

    /** A refresh or a warming has a reason of its own to think that the key can be stored. */
    private void recentlyUnshareable(Reason reason) {
        if (fill.trigger() == Trigger.MISS) {
            uncacheable.mark(fill.key(), reason, true);
            finish(new FillResult.Unshareable(reason, null));
        } else {
            fleet.collapseAgain(fill.key());
            claim(heldId());
        }
    }

    private void found(Envelope envelope, Source source) {
        PurgeWatch watching = requireNonNull(watch);
        if (memory.isPurged(watching, envelope.tags())) {
            restartWatch();
            if (source == Source.OTHER_NODE) {
                // It has waited once in vain, and the next purge could overtake the next fetch too.
                fetch();
            } else {
                claim(heldId());
            }
            return;
        }
        CacheEntry entry = new CacheEntry(envelope, resource());
        if (!hasRoomFor(entry)) {
            unshareable(Reason.MEMORY, false, null);
            return;
        }
        long notBeforeMillis = held == null
                ? fill.notBeforeMillis()
                : held.envelope().freshness().arrivedMillis();
        if (envelope.freshness().arrivedMillis() >= notBeforeMillis
                && envelope.provenance().isValidFor(fill.route())
                && memory.put(entry, watching)) {
            held = entry;
            if (isFitToServe(entry)) {
                finish(new FillResult.Filled(entry, source, null, null));
                return;
            }
        }
        claim(envelope.id());
    }

    /** A purge that came while the flight was claiming does not send it back: its fetch begins after that purge. */
    private void fetch() {
        if (memory.position() != position()) {
            restartWatch();
        }
        drawSerial();
        boolean stillValid =
                held != null && (!fill.route().isStrict() || held.envelope().hasNonce(lease.nonce()));
        // A pinned copy that is in doubt is fetched again, and its successor is pinned in turn.
        boolean pin = fill.pin()
                || (fill.trigger() == Trigger.EARLY
                        && held != null
                        && held.freshness().isPinned());
        fetch = fetches.create(this, stillValid ? held : null, pin);
        fetch.send();
    }

    /** Leaves the purges so far behind, and with them the held copy if they match it. */
    private void restartWatch() {
        PurgeWatch old = requireNonNull(watch);
        watch = memory.watch(fill.key());
        if (held != null && memory.isPurged(old, held.envelope().tags())) {
            held = null;
        }
        memory.unwatch(old);
    }

    private void drawSerial() {
        serial = fill.route().isStrict() ? flights.nextSerial() : 0;
    }

    /** Wraps what the fetch got, as this flight's. */
    CacheEntry entryOf(ResponseHead head, Body body, Key key, Freshness freshness, Provenance provenance) {
        return new CacheEntry(
                Envelope.of(fill.route(), key, head, body, freshness, provenance, lease.nonce(), position()),
                resource());
    }

    /**
     * The fetch got a whole answer that may be stored.
     *
     * @param ownHead for the requester, if the copy leaves out some of its fields
     */
    void fetched(CacheEntry entry, @Nullable ResponseHead ownHead) {
        Route route = fill.route();
        failing.forget(fill.key());
        if (isPurged(entry)) {
            lease.overtaken(
                    memory.latestPurge(requireNonNull(watch), entry.envelope().tags()));
            finish(new FillResult.Filled(entry, Source.ORIGIN, Reason.PURGED, ownHead));
        } else if (StoragePolicy.reusesNothing(route) || (route.isStrict() && lease.nonce() == Envelope.NO_NONCE)) {
            lease.release();
            finish(new FillResult.Filled(
                    entry,
                    Source.ORIGIN,
                    StoragePolicy.reusesNothing(route) ? Reason.EXPIRED : Reason.REDIS_DOWN,
                    ownHead));
        } else if (!wouldServe(entry)) {
            // It is kept only to be revalidated, or for when the origin fails. Other nodes fetch their own.
            lease.unshareable(Reason.EXPIRED, true, true);
            uncacheable.mark(entry.envelope().key(), Reason.EXPIRED, true);
            keep(entry, true, ownHead);
        } else {
            // Only the answer says whether the key collapses: a pause or a gap may yet make the copy useless.
            if (uncacheable.forget(fill.key())) {
                fleet.collapseAgain(fill.key());
            }
            Stages.thenOnLoop(lease.store(entry.envelope()), loop, accepted -> keep(entry, accepted, ownHead));
        }
    }

    private void keep(CacheEntry entry, boolean accepted, @Nullable ResponseHead ownHead) {
        if (held != null) {
            recoder.inherit(held, entry);
        }
        boolean kept = accepted && memory.put(entry, requireNonNull(watch));
        if (kept && held != null) {
            // Its place was not taken if the answer now varies by other fields.
            memory.remove(held);
        }
        finish(new FillResult.Filled(entry, Source.ORIGIN, kept ? null : Reason.PURGED, ownHead));
    }

    /**
     * The answer is for its requester alone.
     *
     * @param replacesEntry whether it is news that makes the held copy obsolete
     */
    void unshareable(Reason reason, boolean replacesEntry, @Nullable CacheEntry own) {
        boolean lasting = replacesEntry && fetch != null && StoragePolicy.isLasting(reason, fetch.status());
        lease.unshareable(reason, replacesEntry, lasting);
        failing.forget(fill.key());
        if (held != null && !replacesEntry) {
            backOff(held, 0);
        } else {
            if (held != null) {
                memory.remove(held);
            }
            // A shortage of memory, or a redirect for another query, says nothing of the next request with this key.
            if (reason != Reason.MEMORY && (reason != Reason.REDIRECT || replacesEntry)) {
                uncacheable.mark(fill.key(), reason, lasting);
            }
        }
        finish(new FillResult.Unshareable(reason, own));
    }

    void failed(FillResult.Failed failure) {
        lease.failed(failure.problem().status(), failure.problem().retryAfterSeconds());
        if (held != null) {
            backOff(held, failure.problem().status());
        }
        if (fetch != null && fill.reach() != FillRequest.Reach.REQUESTER && failure.isOfOrigin()) {
            failing.record(fill.key(), fill.request(), failure.problem(), clock.millis());
        }
        finish(failure);
    }

    private void backOff(CacheEntry entry, int status) {
        CacheEntry.RefreshFailure last = entry.refreshFailure();
        int failures = last == null ? 0 : Math.min(last.failures(), Integer.SIZE);
        long pause = REFRESH_BACKOFF.pauseMillis(failures);
        long jittered = (long) (pause * (1 + random.draw()) / 2);
        entry.recordRefreshFailure(new CacheEntry.RefreshFailure(failures + 1, clock.millis() + jittered, status));
    }

    private void finish(FillResult result) {
        if (result instanceof FillResult.Filled filled && filled.notStored() != null) {
            // With no copy to show it, later requests would miss the flights that these waiters regroup into.
            Vary vary = filled.entry().envelope().key().vary();
            memory.putVary(fill.key(), resource(), vary);
        }
        Set<Waiter> waiters;
        synchronized (this) {
            finished = true;
            waiters = joined == null ? Set.of() : joined;
        }
        flights.ended(this);
        flights.waitersLeft(waiters.size());
        // Only now can nobody else join, so only now does this cover every purge that came before a waiter.
        FillResult told = result instanceof FillResult.Filled filled && isPurged(filled.entry())
                ? new FillResult.Filled(filled.entry(), filled.source(), Reason.PURGED, filled.ownHead())
                : result;
        memory.unwatch(requireNonNull(watch));
        if (requester != null) {
            requester.finished(this, told);
        }
        for (Waiter waiter : waiters) {
            waiter.loop().execute(() -> waiter.finished(this, told));
        }
    }

    /** An answer that a 304 renewed is also purged by the tags that it had before. */
    private boolean isPurged(CacheEntry entry) {
        PurgeWatch watching = requireNonNull(watch);
        return memory.isPurged(watching, entry.envelope().tags())
                || (held != null && memory.isPurged(watching, held.envelope().tags()));
    }

    private boolean isFitToServe(CacheEntry entry) {
        return (requester instanceof ClientWaiter client && client.isFrozen())
                || ((requester == null || requester.accepts(entry)) && wouldServe(entry));
    }

    private boolean hasRoomFor(CacheEntry entry) {
        return budget.canFit(entry.envelope().body().size());
    }

    private long heldId() {
        return held == null ? Envelope.NO_ID : held.envelope().id();
    }

    private boolean wouldServe(CacheEntry entry) {
        return ServingPolicy.wouldServe(fill.route(), entry.freshness(), clock.millis());
    }

    private Digest resource() {
        return requireNonNull(watch).resourceDigest();
    }
}
