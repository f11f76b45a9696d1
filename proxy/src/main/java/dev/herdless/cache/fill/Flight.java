package dev.herdless.cache.fill;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.budget.BufferBudget;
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
import dev.herdless.policy.ServingPolicy;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.route.Provenance;
import dev.herdless.policy.route.Route;
import dev.herdless.runtime.Backoff;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.RandomSource;
import dev.herdless.runtime.Stages;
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
 * Gets one key's response for all the requests on this node that wait for it. Misses, background refreshes and warming
 * all use a flight.
 *
 * <pre>
 * start → claim ─ the fleet has an envelope ──────────────────────→ store in memory → finish
 *           └──── the fleet grants the lease → {@link Fetch} → store in the fleet → store in memory → finish
 * </pre>
 *
 * <p>To claim is to ask the fleet for the key. The reply is a stored envelope, or the lease, which is the right to
 * fetch the key for all nodes. While another node holds the lease, the reply waits until that node is done. If the
 * fleet cannot be reached, the reply is a local lease, and each node fetches for itself.
 *
 * <p>A purge can come while the fetch is under way, and the response may then already be out of date. So the flight
 * registers a {@link PurgeWatch} before it starts, and does not store a response that a purge has matched since.
 * Waiters that arrived before the purge still get that response. Those that arrived after it retry.
 *
 * <p>The waiter that created the flight is its requester, and its request is the one sent to the origin. The flight
 * goes on if the requester leaves. It runs on the requester's event loop. Other loops only join and leave it, under its
 * monitor.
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
    private @Nullable CacheEntry previous;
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
        this.previous = fill.previous();
        this.lease = new Lease.Local(fill.nonce());
        takeSerial();
    }

    FillRequest fill() {
        return fill;
    }

    EventExecutor loop() {
        return loop;
    }

    /**
     * On a strict route, a number from {@link Flights#nextSerial}. It tells a waiter whether the fetch began after it
     * arrived.
     */
    public long serial() {
        return serial;
    }

    /** The purge log's position when the flight began or, once it fetches, when the fetch began. */
    public long position() {
        return requireNonNull(watch).position();
    }

    public boolean isRequester(Waiter waiter) {
        return waiter.loop() == loop && waiter == requester;
    }

    /** The requester, if it is a client that is still waiting. */
    @Nullable
    ClientWaiter client() {
        return requester instanceof ClientWaiter client ? client : null;
    }

    public boolean isFetchingFor(Waiter waiter) {
        return isRequester(waiter) && fetch != null;
    }

    /**
     * False if the flight is overdue, or has been purged, so that a request that arrives now could not use its
     * response.
     */
    boolean isJoinable() {
        PurgeWatch begun = watch;
        List<String> likelyTags =
                fill.seen() instanceof CacheEntry entry ? entry.envelope().tags() : List.of();
        return (begun == null || !memory.isPurged(begun, likelyTags))
                && loop.ticker().nanoTime() - overdueNanos < 0;
    }

    /** Returns false if the flight has finished. */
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

    /** The fetch now streams to the requester itself, so the requester is not told when the flight finishes. */
    void dropRequester() {
        requester = null;
    }

    public void start() {
        watch = memory.watch(fill.key());
        if (memory.peek(fill.key()) != fill.seen()) {
            // Another flight finished between the requester's lookup and now.
            finish(new FillResult.Outdated());
        } else if (fill.reach() == FillRequest.Reach.FLEET && Format1Pins.mayApply(fleet, fill)) {
            Stages.thenOnLoop(Format1Pins.migrate(fleet, memory, fill), loop, migrated -> findGeneral(true));
        } else {
            findGeneral(true);
        }
    }

    /** Looks in the fleet for a general entry first. A warmed one may be newer than the key's own envelope. */
    private void findGeneral(boolean mayRepeat) {
        if (fill.reach() != FillRequest.Reach.FLEET
                || fill.trigger() != Trigger.MISS
                || fill.key().preferences().isEmpty()) {
            claim(previousId());
            return;
        }
        Stages.thenOnLoop(GeneralEntries.inFleet(fleet, resource(), fill), loop, envelopes -> {
            if (mayRepeat && !envelopes.isEmpty() && memory.isPurged(requireNonNull(watch), List.of())) {
                // A warming's notice marks the watch as a purge does, and may arrive while the warmed envelope is being
                // read. Read again under a new watch, or that envelope would be refused.
                restartWatch();
                findGeneral(false);
                return;
            }
            for (Envelope envelope : envelopes) {
                CacheEntry entry = new CacheEntry(envelope, resource());
                if (fitsBudget(entry) && memory.put(entry, requireNonNull(watch)) && isFitToServe(entry)) {
                    finish(new FillResult.FoundGeneral());
                    return;
                }
            }
            claim(previousId());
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

    /**
     * A miss trusts the fleet's mark that the key is uncacheable. A refresh or a warming clears the mark and tries
     * anyway.
     */
    private void recentlyUnshareable(Reason reason) {
        if (fill.trigger() == Trigger.MISS) {
            uncacheable.mark(fill.key(), reason, true);
            finish(new FillResult.Unshareable(reason, null));
        } else {
            fleet.collapseAgain(fill.key());
            claim(previousId());
        }
    }

    private void found(Envelope envelope, Source source) {
        PurgeWatch watching = requireNonNull(watch);
        if (memory.isPurged(watching, envelope.tags())) {
            restartWatch();
            if (source == Source.OTHER_NODE) {
                // The other node's fetch was purged. Frequent purges could do that every time, so fetch here instead of
                // waiting again.
                fetch();
            } else {
                claim(previousId());
            }
            return;
        }
        CacheEntry entry = new CacheEntry(envelope, resource());
        if (!fitsBudget(entry)) {
            unshareable(Reason.MEMORY, false, null);
            return;
        }
        long notBeforeMillis = previous == null
                ? fill.notBeforeMillis()
                : previous.envelope().freshness().arrivedMillis();
        if (envelope.freshness().arrivedMillis() >= notBeforeMillis
                && envelope.provenance().isValidFor(fill.route())
                && memory.put(entry, watching)) {
            previous = entry;
            if (isFitToServe(entry)) {
                finish(new FillResult.Filled(entry, source, null, null));
                return;
            }
        }
        claim(envelope.id());
    }

    /** A purge that came while the flight was claiming needs no retry, since the fetch begins after it. */
    private void fetch() {
        if (memory.position() != position()) {
            restartWatch();
        }
        takeSerial();
        boolean stillValid = previous != null
                && (!fill.route().isStrict() || previous.envelope().hasNonce(lease.nonce()));
        // A pinned entry is refreshed early only if this node may have missed a purge. Its replacement is pinned too.
        boolean pin = fill.pin()
                || (fill.trigger() == Trigger.EARLY
                        && previous != null
                        && previous.freshness().isPinned());
        fetch = fetches.create(this, stillValid ? previous : null, pin);
        fetch.send();
    }

    /** From now on only later purges count. The previous entry is given up if one of the earlier ones matched it. */
    private void restartWatch() {
        PurgeWatch old = requireNonNull(watch);
        watch = memory.watch(fill.key());
        if (previous != null && memory.isPurged(old, previous.envelope().tags())) {
            previous = null;
        }
        memory.unwatch(old);
    }

    private void takeSerial() {
        serial = fill.route().isStrict() ? flights.nextSerial() : 0;
    }

    /** Makes an entry of the fetched response, with this flight's nonce and purge position. */
    CacheEntry entryOf(ResponseHead head, Body body, Key key, Freshness freshness, Provenance provenance) {
        return new CacheEntry(
                Envelope.of(fill.route(), key, head, body, freshness, provenance, lease.nonce(), position()),
                resource());
    }

    /**
     * The fetch got a complete response that may be stored.
     *
     * @param ownHead the head for the requester, if the entry leaves out some of its fields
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
            // Expired on arrival. Keep it only to revalidate it, or for when the origin fails. Other nodes fetch their
            // own.
            lease.unshareable(Reason.EXPIRED, true, true);
            uncacheable.mark(entry.envelope().key(), Reason.EXPIRED, true);
            storeInMemory(entry, true, ownHead);
        } else {
            // The response is cacheable, so requests for the key collapse again, even if storing it now fails.
            if (uncacheable.forget(fill.key())) {
                fleet.collapseAgain(fill.key());
            }
            Stages.thenOnLoop(lease.store(entry.envelope()), loop, accepted -> storeInMemory(entry, accepted, ownHead));
        }
    }

    private void storeInMemory(CacheEntry entry, boolean accepted, @Nullable ResponseHead ownHead) {
        if (previous != null) {
            recoder.inherit(previous, entry);
        }
        boolean kept = accepted && memory.put(entry, requireNonNull(watch));
        if (kept && previous != null) {
            // If the response now varies by other fields it has another key, and did not replace the previous entry.
            memory.remove(previous);
        }
        finish(new FillResult.Filled(entry, Source.ORIGIN, kept ? null : Reason.PURGED, ownHead));
    }

    /**
     * The response is for the requester alone.
     *
     * @param replacesEntry whether it shows that the previous entry is obsolete
     * @param own the complete response, if the requester has not been sent it yet
     */
    void unshareable(Reason reason, boolean replacesEntry, @Nullable CacheEntry own) {
        boolean lasting = replacesEntry && fetch != null && StoragePolicy.isLasting(reason, fetch.status());
        lease.unshareable(reason, replacesEntry, lasting);
        failing.forget(fill.key());
        if (previous != null && !replacesEntry) {
            backOff(previous, 0);
        } else {
            if (previous != null) {
                memory.remove(previous);
            }
            // A shortage of memory, or a redirect for another query string, says nothing of the next request with this
            // key.
            if (reason != Reason.MEMORY && (reason != Reason.REDIRECT || replacesEntry)) {
                uncacheable.mark(fill.key(), reason, lasting);
            }
        }
        finish(new FillResult.Unshareable(reason, own));
    }

    void failed(FillResult.Failed failure) {
        lease.failed(failure.problem().status(), failure.problem().retryAfterSeconds());
        if (previous != null) {
            backOff(previous, failure.problem().status());
        }
        if (fetch != null && fill.reach() != FillRequest.Reach.REQUESTER && failure.isOfOrigin()) {
            failing.record(fill.key(), fill.request(), failure.problem(), clock.millis());
        }
        finish(failure);
    }

    private void backOff(CacheEntry entry, int status) {
        CacheEntry.RefreshFailure last = entry.refreshFailure();
        int failures = last == null ? 0 : last.failures();
        long pause = REFRESH_BACKOFF.pauseMillis(failures);
        long jittered = (long) (pause * (1 + random.draw()) / 2);
        entry.recordRefreshFailure(new CacheEntry.RefreshFailure(failures + 1, clock.millis() + jittered, status));
    }

    private void finish(FillResult result) {
        if (result instanceof FillResult.Filled filled && filled.notStored() != null) {
            // No entry will record the Vary, so record it here. Later requests need it to join the flights that these
            // waiters start.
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
        // Check for purges after closing the flight. A waiter could join until then, and must not get a response that
        // was purged before it arrived.
        FillResult checked = result instanceof FillResult.Filled filled && isPurged(filled.entry())
                ? new FillResult.Filled(filled.entry(), filled.source(), Reason.PURGED, filled.ownHead())
                : result;
        memory.unwatch(requireNonNull(watch));
        if (requester != null) {
            requester.finished(this, checked);
        }
        for (Waiter waiter : waiters) {
            waiter.loop().execute(() -> waiter.finished(this, checked));
        }
    }

    /** A purge of the previous entry's tags counts too, since a 304 may have renewed that entry. */
    private boolean isPurged(CacheEntry entry) {
        PurgeWatch watching = requireNonNull(watch);
        return memory.isPurged(watching, entry.envelope().tags())
                || (previous != null
                        && memory.isPurged(watching, previous.envelope().tags()));
    }

    private boolean isFitToServe(CacheEntry entry) {
        return (requester instanceof ClientWaiter client && client.isFrozen())
                || ((requester == null || requester.accepts(entry)) && wouldServe(entry));
    }

    private boolean fitsBudget(CacheEntry entry) {
        return budget.canFit(entry.envelope().body().size());
    }

    private long previousId() {
        return previous == null ? Envelope.NO_ID : previous.envelope().id();
    }

    private boolean wouldServe(CacheEntry entry) {
        return ServingPolicy.wouldServe(fill.route(), entry.freshness(), clock.millis());
    }

    private Digest resource() {
        return requireNonNull(watch).resourceDigest();
    }
}
