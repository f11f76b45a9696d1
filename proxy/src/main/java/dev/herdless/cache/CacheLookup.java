package dev.herdless.cache;

import dev.herdless.cache.FillRequest.Reach;
import dev.herdless.cache.FillResult.Source;
import dev.herdless.cache.fill.FetchListener.Trigger;
import dev.herdless.exchange.Exchange;
import dev.herdless.http.Body;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.CacheStatus.Way;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Problem;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Vary;
import dev.herdless.policy.Admission;
import dev.herdless.policy.CallerCredentials;
import dev.herdless.policy.Conditions;
import dev.herdless.policy.Key;
import dev.herdless.policy.KeyPolicy;
import dev.herdless.policy.Route;
import dev.herdless.policy.ServingDecision;
import dev.herdless.policy.ServingPolicy;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.Envelope;
import dev.herdless.store.MemoryStore;
import dev.herdless.store.StoreItem;
import dev.herdless.store.VaryIndex;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One cacheable request, from its first look into memory to its answer. On the request's loop.
 *
 * <pre>
 * start → (strict: check) → look ─ a copy that may serve → answer, and perhaps refresh
 *            ↑                └─── else wait for a flight → landed → answer
 *            └──────────────────── not for this request ─────┘
 * </pre>
 */
final class CacheLookup implements Waiter, Exchange.Listener {
    /** After this many flights that were not for it, a request fetches by itself. */
    private static final int MAX_FLIGHTS = 5;

    private final Parts parts;
    private final Routing routing;
    private final Responder delivery;
    private final Route route;
    private final Fields fields;
    private final Body body;
    private final boolean frozen;
    private final long serialAtArrival;

    private Key key;

    /** Of the log of purges, when the request arrived. A later purge need not hold for it, so it never starts over for one. */
    private long position;

    private long nonce = Envelope.NO_NONCE;
    private Way way = Way.URI_MISS;

    /** Where a copy that is found in memory now has come from; null if the request has waited for a fetch. */
    private @Nullable Way tier = Way.MEMORY;

    private @Nullable Reason unshareable;
    private @Nullable Flight flight;
    private boolean requester;
    private @Nullable ScheduledFuture<?> deadline;
    private int flights;
    private boolean gone;

    CacheLookup(
            Parts parts,
            Routing routing,
            Responder delivery,
            Admission.Cacheable admission,
            Body body,
            boolean frozen) {
        this.parts = parts;
        this.routing = routing;
        this.delivery = delivery;
        this.route = delivery.route();
        this.fields = admission.fields();
        this.body = body;
        this.key = admission.key();
        this.frozen = frozen
                && !route.isStrict()
                && CallerCredentials.expiryMillis(route, request().target(), fields)
                        > parts.clock().wallMillis();
        this.serialAtArrival = route.isStrict() ? parts.flights().lastSerial() : 0;
    }

    boolean isFrozen() {
        return frozen;
    }

    Responder delivery() {
        return delivery;
    }

    @Override
    public EventExecutor loop() {
        return delivery.exchange().loop();
    }

    void start() {
        delivery.keyed(key);
        if (!route.isStrict() || StoragePolicy.reusesNothing(route)) {
            look();
            return;
        }
        delivery.exchange().listen(this);
        Parts.then(parts.fleet().check(key), loop(), checked -> {
            nonce = checked;
            if (!gone) {
                look();
            }
        });
    }

    private void look() {
        if (flights == 0) {
            position = parts.memory().position();
        }
        StoreItem entry = parts.memory().get(key);
        if (entry instanceof VaryIndex variants) {
            select(variants.vary());
            entry = parts.memory().get(key);
        }
        entry = parts.memory().ifValidFor(route, entry);
        long now = parts.clock().millis();
        ServingDecision verdict =
                entry instanceof CacheEntry copy ? judge(copy, isCurrent(copy), now) : ServingDecision.FETCH;
        if (entry instanceof CacheEntry copy && verdict.serves()) {
            serve(copy, verdict, foundInMemory(copy, now), now);
        } else if (entry instanceof CacheEntry copy
                && verdict == ServingDecision.FETCH
                && lastFailure(copy, now) != 0
                && fallback() == copy) {
            serveOnError(copy, lastFailure(copy, now));
        } else if (!serveGeneral(now) && (entry != null || !serveInWantedLanguage(now))) {
            miss(entry, verdict, now);
        }
    }

    private boolean serveGeneral(long nowMillis) {
        CacheEntry copy =
                general(other -> judge(other, isCurrent(other), nowMillis).serves());
        if (copy != null) {
            parts.memory().touch(copy.envelope().key());
            serve(copy, judge(copy, true, nowMillis), foundInMemory(copy, nowMillis), nowMillis);
        }
        return copy != null;
    }

    private boolean serveInWantedLanguage(long nowMillis) {
        MemoryStore memory = parts.memory();
        if (memory.ifValidFor(
                                route,
                                memory.findByPreferredLanguage(
                                        key, fields, request().peer()))
                        instanceof CacheEntry other
                && judge(other, isCurrent(other), nowMillis) == ServingDecision.SERVE) {
            answer(other, hit(Way.MEMORY, other, nowMillis), nowMillis);
            return true;
        }
        return false;
    }

    private @Nullable CacheEntry general(Predicate<CacheEntry> isUsable) {
        return GeneralEntries.inMemory(
                parts.memory(), route, key, fields, request().peer(), isUsable);
    }

    private CacheStatus foundInMemory(CacheEntry copy, long nowMillis) {
        return tier != null ? hit(tier, copy, nowMillis) : CacheStatus.collapsed(way);
    }

    /** The one test of whether a copy may answer this request: from memory, from the fleet or from a flight. */
    private ServingDecision judge(CacheEntry copy, boolean current, long nowMillis) {
        if (frozen) {
            return ServingDecision.SERVE;
        }
        return current
                ? ServingPolicy.decide(
                        route,
                        copy.freshness(),
                        fields,
                        nowMillis,
                        parts.chance().draw())
                : ServingDecision.FETCH;
    }

    /** On a strict route: whether no write came between the copy's fetch and this request's check. */
    private boolean isCurrent(CacheEntry copy) {
        return !route.isStrict() || copy.envelope().hasNonce(nonce);
    }

    private void serve(CacheEntry copy, ServingDecision verdict, CacheStatus status, long nowMillis) {
        answer(copy, status, nowMillis);
        if (verdict == ServingDecision.SERVE_AND_REFRESH && !copy.isBackingOff(nowMillis)) {
            refresh(copy, nowMillis);
        }
    }

    /**
     * A general entry is refreshed as it was fetched, with no preference. But a warmed one serves all preferences only
     * for its own lifetime, so in its place this request's own entry is fetched, unless it is pinned.
     */
    private void refresh(CacheEntry copy, long nowMillis) {
        Envelope served = copy.envelope();
        boolean general = !served.key().preferences().equals(key.preferences());
        boolean outgrown =
                general && served.provenance().warmed() && !served.freshness().isPinned();
        Key refreshed = outgrown ? key : served.key();
        if (parts.flights().isFetching(refreshed)
                || (outgrown
                        && (parts.unshared().reason(key, nowMillis) != null
                                || parts.failing().refusal(key, request(), nowMillis) != null))) {
            return;
        }
        // Nobody waits for it, so it asks for the key's own URL and can store a redirect too.
        Request sent = request()
                .with(
                        KeyPolicy.keyedTarget(route.sharing(), request().target()),
                        general && !outgrown ? refreshed.preferences().appliedTo(fields) : fields);
        FillRequest errand = new FillRequest(
                route,
                routing.originOf(route),
                sent,
                body,
                refreshed,
                outgrown ? parts.memory().peek(key) : copy,
                nonce,
                served.freshness().arrivedMillis(),
                nowMillis < copy.freshness().freshUntilMillis() ? Trigger.EARLY : Trigger.STALE,
                Reach.FLEET,
                false);
        BackgroundRefresh.start(parts, errand, loop());
    }

    private void miss(@Nullable StoreItem entry, ServingDecision verdict, long nowMillis) {
        way = verdict == ServingDecision.FETCH_FOR_CLIENT
                ? Way.REQUEST
                : entry != null ? Way.STALE : holdsOtherVariants() ? Way.VARY_MISS : Way.URI_MISS;
        Reason alone = unshareable != null ? unshareable : parts.unshared().reason(key, nowMillis);
        Problem backingOff = alone == null ? parts.failing().refusal(key, request(), nowMillis) : null;
        if (ServingPolicy.onlyIfCached(route, fields)) {
            refuse(new Problem(
                    Problem.Cause.PROXY_INTERNAL_RESPONSE, 504, "The request says only-if-cached, and nothing is.", 0));
        } else if (backingOff != null) {
            fail(backingOff);
        } else if (alone != null && entry == null && !Conditions.isPlain(request())) {
            relay(alone);
        } else if (alone != null || verdict == ServingDecision.FETCH_FOR_CLIENT || flights >= MAX_FLIGHTS) {
            board(errand(entry, Reach.REQUESTER));
        } else if (parts.flights().waiters() >= Flights.MAX_WAITERS
                && parts.flights().isFetching(key)) {
            fail(new Problem(Problem.Cause.PROXY_INTERNAL_RESPONSE, "Too many requests are waiting.").retryAfter(1));
        } else {
            board(errand(entry, route.isStrict() && nonce == Envelope.NO_NONCE ? Reach.NODE : Reach.FLEET));
        }
    }

    private boolean holdsOtherVariants() {
        return !key.vary().isEmpty()
                || (!key.preferences().isEmpty()
                        && !route.purgesWholePath()
                        && parts.memory().hasEntriesFor(key.resourceDigest()));
    }

    private void board(FillRequest errand) {
        delivery.exchange().listen(this);
        if (gone) {
            return;
        }
        Flight boarded = parts.flights().board(parts, errand, this);
        flight = boarded;
        flights++;
        requester = boarded.isRequester(this);
        if (requester) {
            boarded.start();
        }
        if (flight == boarded && deadline == null && !boarded.isFetchingFor(this)) {
            long waitedNanos = flights == 1 ? 0 : parts.clock().nanos() - delivery.startNanos();
            deadline =
                    loop().schedule(this::waitedTooLong, route.maxWait().toNanos() - waitedNanos, TimeUnit.NANOSECONDS);
        }
    }

    @Override
    public void finished(Flight finished, FillResult landing) {
        if (finished != flight) {
            return;
        }
        stopWaiting();
        tier = landing instanceof FillResult.FoundGeneral ? Way.REDIS : null;
        if (landing instanceof FillResult.Filled answered) {
            answered(finished, answered);
        } else if (landing instanceof FillResult.Varies varies) {
            select(varies.vary());
            start();
        } else if (landing instanceof FillResult.Unshareable refused) {
            if (requester && refused.own() != null) {
                answer(refused.own(), notCached(refused.reason()), parts.clock().millis());
            } else {
                unshareable = refused.reason();
                start();
            }
        } else if (landing instanceof FillResult.Failed failed) {
            fail(failed.problem());
        } else {
            start();
        }
    }

    private void answered(Flight finished, FillResult.Filled answered) {
        CacheEntry copy = answered.copy();
        long now = parts.clock().millis();
        boolean fetched = answered.source() == Source.ORIGIN;
        select(copy.envelope().key().vary());
        if (requester && fetched) {
            delivery.useOwnHead(answered.ownHead());
            answer(copy, answered.unkept() == null ? CacheStatus.stored(way) : notCached(answered.unkept()), now);
            return;
        }
        boolean cameAfterPurge = answered.unkept() == Reason.PURGED && position > finished.position();
        if (cameAfterPurge
                || !key.equals(copy.envelope().key())
                || !copy.envelope().provenance().isValidFor(route)) {
            start();
            return;
        }
        // A fetch that began after a strict request arrived is as new as one of its own would be.
        boolean beganAfterArrival = route.isStrict() && finished.serial() > serialAtArrival;
        boolean ownInEffect = beganAfterArrival && fetched && (nonce == Envelope.NO_NONCE || answered.unkept() != null);
        ServingDecision verdict = ownInEffect
                ? ServingDecision.SERVE
                : judge(copy, isCurrent(copy) || (beganAfterArrival && nonce != Envelope.NO_NONCE), now);
        if (verdict.serves()) {
            serve(
                    copy,
                    verdict,
                    answered.source() == Source.FLEET ? hit(Way.REDIS, copy, now) : CacheStatus.collapsed(way),
                    now);
        } else {
            start();
        }
    }

    /**
     * Begins to answer with what the origin is sending for this very request.
     *
     * @param reason why it is not stored; null if it is expected to be
     * @return null if its body is of no use to the client, who is then answered in another way
     */
    @Nullable
    ResponseStream stream(ResponseHead head, @Nullable Reason reason) {
        stopWaiting();
        if (reason != null
                && head.status() == 200
                && request().fields().has(Header.RANGE)
                && request().method().equals(HttpMethod.GET)) {
            relay(reason);
            return null;
        }
        ResponseHead notModified = Conditions.isPlain(request()) ? null : Conditions.notModified(request(), head);
        ResponseStream outflow = delivery.outflow();
        delivery.exchange().listen(outflow);
        outflow.begin(
                notModified != null
                        ? notModified
                        : reason == null ? head.with(head.fields().copy().remove(Header.SET_COOKIE)) : head,
                reason == null ? CacheStatus.stored(way) : notCached(reason));
        if (notModified == null && !request().isHead()) {
            return outflow;
        }
        outflow.end(new Fields());
        return null;
    }

    /** The stale copy that this request gets if the origin fails. */
    @Nullable
    CacheEntry fallback() {
        Predicate<CacheEntry> isUsable = copy -> ServingPolicy.mayServeOnError(
                route, copy.freshness(), parts.clock().millis());
        return parts.memory().ifValidFor(route, parts.memory().peek(key)) instanceof CacheEntry copy
                        && isUsable.test(copy)
                ? copy
                : general(isUsable);
    }

    private void waitedTooLong() {
        deadline = null;
        if (flight != null && !flight.isFetchingFor(this)) {
            leave();
            boolean originIsLate = !route.isStrict()
                    && route.maxWait().compareTo(route.origin().timeout()) >= 0;
            Problem.Cause cause =
                    originIsLate ? Problem.Cause.HTTP_RESPONSE_TIMEOUT : Problem.Cause.PROXY_INTERNAL_RESPONSE;
            fail(new Problem(cause, "Another request's fetch of this answer took longer than max_wait.").retryAfter(1));
        }
    }

    @Override
    public void gone() {
        gone = true;
        leave();
        delivery.abandoned(new CacheStatus(way, 0, CacheStatus.NO_TTL, false, !requester, null));
    }

    private void leave() {
        Flight left = flight;
        stopWaiting();
        if (left != null) {
            left.leave(this);
        }
    }

    private void stopWaiting() {
        flight = null;
        if (deadline != null) {
            deadline.cancel(false);
            deadline = null;
        }
    }

    private void fail(Problem problem) {
        CacheEntry stale = fallback();
        if (stale != null) {
            serveOnError(stale, problem.status());
        } else {
            delivery.problem(
                    problem,
                    new CacheStatus(way, 0, CacheStatus.NO_TTL, false, flights > 0 && !requester, Reason.ORIGIN_ERROR));
        }
    }

    private void refuse(Problem problem) {
        delivery.problem(problem, notCached(Reason.REFUSED));
    }

    private void serveOnError(CacheEntry copy, int status) {
        long now = parts.clock().millis();
        answer(
                copy,
                CacheStatus.staleOnError(
                        status,
                        ServingPolicy.underCurrentTtl(route, copy.freshness()).ttlSeconds(now)),
                now);
    }

    private void answer(CacheEntry copy, CacheStatus status, long nowMillis) {
        if (ResponseHead.isRedirect(copy.envelope().head().status()) && !KeyPolicy.keepsTarget(route, request())) {
            relay(Reason.REDIRECT);
        } else {
            delivery.copy(copy, status, nowMillis, () -> relay(Reason.ENCODING));
        }
    }

    private void relay(Reason reason) {
        new PassThrough(parts, routing, delivery, notCached(reason), true).send(body, true);
    }

    private void select(Vary vary) {
        key = key.varying(vary, fields, request().peer());
        delivery.keyed(key);
    }

    /** What the origin last failed with, while the pause after that lasts; else 0. */
    private static int lastFailure(CacheEntry copy, long nowMillis) {
        CacheEntry.RefreshFailure backoff = copy.refreshFailure();
        return backoff != null && copy.isBackingOff(nowMillis) ? backoff.status() : 0;
    }

    private FillRequest errand(@Nullable StoreItem seen, Reach reach) {
        Request sent = request().with(request().target(), fields);
        return new FillRequest(
                route,
                routing.originOf(route),
                sent,
                body,
                key,
                seen,
                nonce,
                FillRequest.ANY_TIME,
                Trigger.MISS,
                reach,
                false);
    }

    private CacheStatus hit(Way tier, CacheEntry copy, long nowMillis) {
        return CacheStatus.hit(
                tier, ServingPolicy.underCurrentTtl(route, copy.freshness()).ttlSeconds(nowMillis));
    }

    private CacheStatus notCached(Reason reason) {
        return CacheStatus.notCached(way, reason);
    }

    private Request request() {
        return delivery.exchange().request();
    }
}
