package dev.herdless.cache;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.cache.FillResult.Source;
import dev.herdless.cache.fill.FetchListener.Trigger;
import dev.herdless.fleet.Claim;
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
import dev.herdless.store.CacheEntry;
import dev.herdless.store.Envelope;
import dev.herdless.store.PurgeWatch;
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
final class Flight {
    private static final int MAX_CLAIMS = 4;
    private static final long FIRST_BACKOFF_MILLIS = 100;
    private static final long MAX_BACKOFF_MILLIS = 5_000;

    private final Parts parts;
    private final FillRequest errand;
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

    Flight(Parts parts, FillRequest errand, Waiter requester) {
        this.parts = parts;
        this.errand = errand;
        this.loop = requester.loop();
        this.overdueNanos = loop.ticker().nanoTime() + MILLISECONDS.toNanos(2 * errand.fillMillis());
        this.requester = requester;
        this.held = errand.held();
        this.lease = new Lease.Local(errand.nonce());
        drawSerial();
    }

    FillRequest errand() {
        return errand;
    }

    EventExecutor loop() {
        return loop;
    }

    /** On a strict route: drawn when the flight began, and again just before its fetch. */
    long serial() {
        return serial;
    }

    /** Of the purge log, when the flight began. It moves up just before the fetch. */
    long position() {
        return requireNonNull(watch).position();
    }

    boolean isRequester(Waiter waiter) {
        return waiter.loop() == loop && waiter == requester;
    }

    /** The client whose request is being sent, while it still waits. */
    @Nullable
    CacheLookup client() {
        return requester instanceof CacheLookup visit ? visit : null;
    }

    boolean isFetchingFor(Waiter waiter) {
        return isRequester(waiter) && fetch != null;
    }

    /** False once its answer is known to be of no use to a request that arrives now. */
    boolean isJoinable() {
        PurgeWatch begun = watch;
        List<String> likelyTags =
                errand.seen() instanceof CacheEntry copy ? copy.envelope().tags() : List.of();
        return (begun == null || !parts.memory().isPurged(begun, likelyTags))
                && loop.ticker().nanoTime() - overdueNanos < 0;
    }

    /** False if it has landed. */
    synchronized boolean join(Waiter waiter) {
        if (joined == null) {
            joined = new LinkedHashSet<>();
        }
        return !finished && joined.add(waiter);
    }

    void leave(Waiter waiter) {
        if (!isRequester(waiter)) {
            synchronized (this) {
                parts.flights().waitersLeft(!finished && joined != null && joined.remove(waiter) ? 1 : 0);
            }
            return;
        }
        requester = null;
        if (errand.reach() == FillRequest.Reach.REQUESTER && fetch != null && fetch.abandon()) {
            land(new FillResult.Outdated());
        }
    }

    /** The fetch has taken over answering the requester, who is to hear no landing. */
    void dropRequester() {
        requester = null;
    }

    void start() {
        watch = parts.memory().watch(errand.key());
        if (parts.memory().peek(errand.key()) != errand.seen()) {
            // Another flight landed between the requester's look and this one's start.
            land(new FillResult.Outdated());
        } else if (errand.reach() == FillRequest.Reach.FLEET && Format1Pins.mayApply(parts, errand)) {
            Parts.then(Format1Pins.migrate(parts, errand), loop, migrated -> findGeneral());
        } else {
            findGeneral();
        }
    }

    /** Before the key's own envelope, which may be older than a warming that has replaced it. */
    private void findGeneral() {
        if (errand.reach() != FillRequest.Reach.FLEET
                || errand.trigger() != Trigger.MISS
                || errand.key().preferences().isEmpty()) {
            claim(heldId());
            return;
        }
        Parts.then(GeneralEntries.inFleet(parts.fleet(), resource(), errand), loop, envelopes -> {
            for (Envelope envelope : envelopes) {
                CacheEntry copy = new CacheEntry(envelope, resource());
                if (hasRoomFor(copy) && parts.memory().put(copy, requireNonNull(watch)) && isFitToServe(copy)) {
                    land(new FillResult.FoundGeneral());
                    return;
                }
            }
            claim(heldId());
        });
    }

    private void claim(long knownId) {
        if (errand.reach() == FillRequest.Reach.FLEET && claims++ < MAX_CLAIMS) {
            Parts.then(parts.fleet().acquire(errand.key(), knownId, errand.fillMillis()), loop, this::claimed);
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
            parts.memory().putVary(errand.key(), resource(), varies.vary());
            land(new FillResult.Varies(varies.vary()));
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
        if (errand.trigger() == Trigger.MISS) {
            parts.unshared().note(errand.key(), reason, true);
            land(new FillResult.Unshareable(reason, null));
        } else {
            parts.fleet().collapseAgain(errand.key());
            claim(heldId());
        }
    }

    private void found(Envelope envelope, Source source) {
        PurgeWatch watching = requireNonNull(watch);
        if (parts.memory().isPurged(watching, envelope.tags())) {
            watchAnew();
            if (source == Source.OTHER_NODE) {
                // It has waited once in vain, and the next purge could overtake the next fetch too.
                fetch();
            } else {
                claim(heldId());
            }
            return;
        }
        CacheEntry copy = new CacheEntry(envelope, resource());
        if (!hasRoomFor(copy)) {
            unshareable(Reason.MEMORY, false, null);
            return;
        }
        long notBeforeMillis = held == null
                ? errand.notBeforeMillis()
                : held.envelope().freshness().arrivedMillis();
        if (envelope.freshness().arrivedMillis() >= notBeforeMillis
                && envelope.provenance().isValidFor(errand.route())
                && parts.memory().put(copy, watching)) {
            held = copy;
            if (isFitToServe(copy)) {
                land(new FillResult.Filled(copy, source, null, null));
                return;
            }
        }
        claim(envelope.id());
    }

    /** A purge that came while the flight was claiming does not send it back: its fetch begins after that purge. */
    private void fetch() {
        if (parts.memory().position() != position()) {
            watchAnew();
        }
        drawSerial();
        boolean stillValid =
                held != null && (!errand.route().isStrict() || held.envelope().hasNonce(lease.nonce()));
        // A pinned copy that is in doubt is fetched again, and its successor is pinned in turn.
        boolean pin = errand.pin()
                || (errand.trigger() == Trigger.EARLY
                        && held != null
                        && held.freshness().isPinned());
        fetch = new Fetch(parts, this, stillValid ? held : null, pin);
        fetch.send();
    }

    /** Leaves the purges so far behind, and with them the held copy if they match it. */
    private void watchAnew() {
        PurgeWatch old = requireNonNull(watch);
        watch = parts.memory().watch(errand.key());
        if (held != null && parts.memory().isPurged(old, held.envelope().tags())) {
            held = null;
        }
        parts.memory().unwatch(old);
    }

    private void drawSerial() {
        serial = errand.route().isStrict() ? parts.flights().nextSerial() : 0;
    }

    /** Wraps what the fetch got, as this flight's. */
    CacheEntry copyOf(ResponseHead head, Body body, Key key, Freshness freshness, Provenance provenance) {
        return new CacheEntry(
                Envelope.of(errand.route(), key, head, body, freshness, provenance, lease.nonce(), position()),
                resource());
    }

    /**
     * The fetch got a whole answer that may be stored.
     *
     * @param ownHead for the requester, if the copy leaves out some of its fields
     */
    void fetched(CacheEntry copy, @Nullable ResponseHead ownHead) {
        Route route = errand.route();
        parts.failing().forget(errand.key());
        if (isPurged(copy)) {
            lease.overtaken(parts.memory()
                    .latestPurge(requireNonNull(watch), copy.envelope().tags()));
            land(new FillResult.Filled(copy, Source.ORIGIN, Reason.PURGED, ownHead));
        } else if (StoragePolicy.reusesNothing(route) || (route.isStrict() && lease.nonce() == Envelope.NO_NONCE)) {
            lease.release();
            land(new FillResult.Filled(
                    copy,
                    Source.ORIGIN,
                    StoragePolicy.reusesNothing(route) ? Reason.EXPIRED : Reason.REDIS_DOWN,
                    ownHead));
        } else if (!wouldServe(copy)) {
            // It is kept only to be revalidated, or for when the origin fails. Other nodes fetch their own.
            lease.unshareable(Reason.EXPIRED, true, true);
            parts.unshared().note(copy.envelope().key(), Reason.EXPIRED, true);
            keep(copy, true, ownHead);
        } else {
            // Only the answer says whether the key collapses: a pause or a gap may yet make the copy useless.
            if (parts.unshared().forget(errand.key())) {
                parts.fleet().collapseAgain(errand.key());
            }
            Parts.then(lease.store(copy.envelope()), loop, accepted -> keep(copy, accepted, ownHead));
        }
    }

    private void keep(CacheEntry copy, boolean accepted, @Nullable ResponseHead ownHead) {
        if (held != null) {
            parts.renditions().inherit(held, copy);
        }
        boolean kept = accepted && parts.memory().put(copy, requireNonNull(watch));
        if (kept && held != null) {
            // Its place was not taken if the answer now varies by other fields.
            parts.memory().remove(held);
        }
        land(new FillResult.Filled(copy, Source.ORIGIN, kept ? null : Reason.PURGED, ownHead));
    }

    /**
     * The answer is for its requester alone.
     *
     * @param replacesEntry whether it is news that makes the held copy obsolete
     */
    void unshareable(Reason reason, boolean replacesEntry, @Nullable CacheEntry own) {
        boolean lasting = replacesEntry && fetch != null && StoragePolicy.isLasting(reason, fetch.status());
        lease.unshareable(reason, replacesEntry, lasting);
        parts.failing().forget(errand.key());
        if (held != null && !replacesEntry) {
            backOff(held, 0);
        } else {
            if (held != null) {
                parts.memory().remove(held);
            }
            // A shortage of memory, or a redirect for another query, says nothing of the next request with this key.
            if (reason != Reason.MEMORY && (reason != Reason.REDIRECT || replacesEntry)) {
                parts.unshared().note(errand.key(), reason, lasting);
            }
        }
        land(new FillResult.Unshareable(reason, own));
    }

    void failed(FillResult.Failed failure) {
        lease.failed(failure.problem().status(), failure.problem().retryAfterSeconds());
        if (held != null) {
            backOff(held, failure.problem().status());
        }
        if (fetch != null && errand.reach() != FillRequest.Reach.REQUESTER && failure.isOfOrigin()) {
            parts.failing()
                    .note(
                            errand.key(),
                            errand.request(),
                            failure.problem(),
                            parts.clock().millis());
        }
        land(failure);
    }

    private void backOff(CacheEntry copy, int status) {
        CacheEntry.RefreshFailure last = copy.refreshFailure();
        int failures = last == null ? 0 : Math.min(last.failures(), Integer.SIZE);
        long pause = Math.min(MAX_BACKOFF_MILLIS, FIRST_BACKOFF_MILLIS << failures);
        long jittered = (long) (pause * (1 + parts.chance().draw()) / 2);
        copy.recordRefreshFailure(
                new CacheEntry.RefreshFailure(failures + 1, parts.clock().millis() + jittered, status));
    }

    private void land(FillResult landing) {
        if (landing instanceof FillResult.Filled answered && answered.unkept() != null) {
            // With no copy to show it, later requests would miss the flights that these waiters regroup into.
            Vary vary = answered.copy().envelope().key().vary();
            parts.memory().putVary(errand.key(), resource(), vary);
        }
        Set<Waiter> waiters;
        synchronized (this) {
            finished = true;
            waiters = joined == null ? Set.of() : joined;
        }
        parts.flights().ended(this);
        parts.flights().waitersLeft(waiters.size());
        // Only now can nobody else join, so only now does this cover every purge that came before a waiter.
        FillResult told = landing instanceof FillResult.Filled answered && isPurged(answered.copy())
                ? new FillResult.Filled(answered.copy(), answered.source(), Reason.PURGED, answered.ownHead())
                : landing;
        parts.memory().unwatch(requireNonNull(watch));
        if (requester != null) {
            requester.finished(this, told);
        }
        for (Waiter waiter : waiters) {
            waiter.loop().execute(() -> waiter.finished(this, told));
        }
    }

    /** An answer that a 304 renewed is also purged by the tags that it had before. */
    private boolean isPurged(CacheEntry copy) {
        PurgeWatch watching = requireNonNull(watch);
        return parts.memory().isPurged(watching, copy.envelope().tags())
                || (held != null
                        && parts.memory().isPurged(watching, held.envelope().tags()));
    }

    private boolean isFitToServe(CacheEntry copy) {
        return (requester instanceof CacheLookup visit && visit.isFrozen())
                || ((requester == null || requester.accepts(copy)) && wouldServe(copy));
    }

    private boolean hasRoomFor(CacheEntry copy) {
        return parts.transit().canFit(copy.envelope().body().size());
    }

    private long heldId() {
        return held == null ? Envelope.NO_ID : held.envelope().id();
    }

    private boolean wouldServe(CacheEntry copy) {
        return ServingPolicy.wouldServe(
                errand.route(), copy.freshness(), parts.clock().millis());
    }

    private Digest resource() {
        return requireNonNull(watch).resourceDigest();
    }
}
