package dev.herdless.cache;

import dev.herdless.budget.Pressure;
import dev.herdless.budget.Refusal;
import dev.herdless.cache.audit.Auditor;
import dev.herdless.cache.fill.BackgroundRefresh;
import dev.herdless.cache.fill.FailingKeys;
import dev.herdless.cache.fill.FetchListener.Trigger;
import dev.herdless.cache.fill.FillRequest;
import dev.herdless.cache.fill.FillRequest.Reach;
import dev.herdless.cache.fill.Flights;
import dev.herdless.cache.fill.GeneralEntries;
import dev.herdless.cache.fill.RedisSpans;
import dev.herdless.cache.fill.RefusedCallers;
import dev.herdless.cache.fill.UncacheableKeys;
import dev.herdless.exchange.Exchange;
import dev.herdless.fleet.Fleet;
import dev.herdless.http.Body;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.CacheStatus.Disposition;
import dev.herdless.http.Fields;
import dev.herdless.http.Problem;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Vary;
import dev.herdless.policy.Conditions;
import dev.herdless.policy.ServingDecision;
import dev.herdless.policy.ServingPolicy;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.policy.WaiterPolicy;
import dev.herdless.policy.key.Admission;
import dev.herdless.policy.key.CallerCredentials;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.KeyPolicy;
import dev.herdless.policy.key.QueryIdentity;
import dev.herdless.policy.route.Route;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.RandomSource;
import dev.herdless.runtime.Stages;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.Envelope;
import dev.herdless.store.MemoryStore;
import dev.herdless.store.StoreItem;
import dev.herdless.store.VaryIndex;
import java.util.concurrent.CompletionStage;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Serves one cacheable request: from memory if it can, or else through a {@link FlightWait}. Only the request's event loop
 * uses it.
 *
 * <pre>
 * start → (strict: read the nonce) → lookUp ─ usable entry ─→ respond, and perhaps refresh in the background
 *   ↑                                   └─ miss → wait for a flight ─→ respond
 *   └──────────── its response does not suit this request ─┘
 * </pre>
 *
 * <p>On a strict route a request must see every write that finished before it arrived. So it first reads the resource's
 * nonce from the fleet, which each write replaces, and uses only an entry that was fetched under that nonce.
 */
final class CacheLookup implements Exchange.Listener {
    /** After this many flights whose results it could not use, a request fetches for itself alone. */
    private static final int MAX_FLIGHTS = 5;

    /** After this many entries that were evicted between lookup and response, a request bypasses the cache. */
    private static final int MAX_LOST_ENTRIES = 5;

    record Factory(
            MemoryStore memory,
            Fleet fleet,
            Flights flights,
            UncacheableKeys uncacheable,
            FailingKeys failing,
            RefusedCallers refused,
            Auditor auditor,
            Clock clock,
            RandomSource random,
            BackgroundRefresh refresh,
            FlightWait.Factory waits,
            PassThrough.Factory passThroughs) {
        CacheLookup create(
                Routing routing, Responder responder, Admission.Cacheable admission, Body body, boolean frozen) {
            return new CacheLookup(this, routing, responder, admission, body, frozen);
        }
    }

    private final Factory factory;
    private final MemoryStore memory;
    private final Clock clock;

    private final Routing routing;
    private final Responder responder;
    private final Route route;
    private final Fields fields;
    private final Body body;
    private final boolean frozen;
    private final long serialAtArrival;

    private Key key;

    /**
     * The purge log's position when the request arrived. Later purges need not apply to it, so it never retries for
     * one.
     */
    private long position;

    private long nonce = Envelope.NO_NONCE;
    private Disposition disposition = Disposition.URI_MISS;

    /** The tier that {@code Cache-Status} names for an entry in memory; null once the request has waited for a fetch. */
    private @Nullable Disposition tier = Disposition.MEMORY;

    private @Nullable Reason unshareable;
    private @Nullable FlightWait wait;
    private int flightsAwaited;
    private int lostEntries;
    private boolean gone;

    private CacheLookup(
            Factory factory,
            Routing routing,
            Responder responder,
            Admission.Cacheable admission,
            Body body,
            boolean frozen) {
        this.factory = factory;
        this.memory = factory.memory;
        this.clock = factory.clock;
        this.routing = routing;
        this.responder = responder;
        this.route = responder.route();
        this.fields = admission.fields();
        this.body = body;
        this.key = admission.key();
        this.frozen = frozen && !route.isStrict() && hasValidCredential();
        this.serialAtArrival = route.isStrict() ? factory.flights.lastSerial() : 0;
    }

    boolean isFrozen() {
        return frozen;
    }

    /** Why the request was forwarded. */
    Disposition disposition() {
        return disposition;
    }

    /** Whether the key's last body was too large to store, or never ended. */
    boolean wasTooLarge() {
        Reason last = factory.uncacheable.reason(key, clock.millis());
        return last == Reason.TOO_LARGE || last == Reason.STREAM;
    }

    /** Starts again, and does not wait for another request's fetch this time. */
    void startAlone(Reason reason) {
        unshareable = reason;
        start();
    }

    /** Starts again, since a flight has copied an entry from the fleet to memory. */
    void startWithEntryFromFleet() {
        tier = Disposition.REDIS;
        start();
    }

    void start() {
        responder.setKey(key);
        if (!route.isStrict() || StoragePolicy.reusesNothing(route)) {
            lookUp();
            return;
        }
        responder.exchange().listen(this);
        CompletionStage<Long> current =
                RedisSpans.nonce(responder.span(), factory.fleet, factory.fleet.currentNonce(key));
        Stages.thenOnLoop(current, responder.exchange().loop(), checked -> {
            nonce = checked;
            if (!gone) {
                lookUp();
            }
        });
    }

    private void lookUp() {
        if (flightsAwaited == 0) {
            position = memory.position();
        }
        StoreItem item = memory.get(key);
        if (item instanceof VaryIndex variants) {
            selectVariant(variants.vary());
            item = memory.get(key);
        }
        item = memory.ifValidFor(route, item);
        long now = clock.millis();
        ServingDecision decision =
                item instanceof CacheEntry entry ? decide(entry, matchesNonce(entry), now) : ServingDecision.FETCH;
        if (item instanceof CacheEntry entry && decision.serves()) {
            serve(entry, decision, foundInMemory(entry, now), now);
        } else if (item instanceof CacheEntry entry
                && decision == ServingDecision.FETCH
                && lastFailure(entry, now) != 0
                && fallback() == entry) {
            respond(entry, staleOnError(entry, lastFailure(entry, now), now), now);
        } else if (item instanceof CacheEntry entry
                && decision == ServingDecision.FETCH
                && route.origin().hasRateLimit()
                && routing.originOf(route).isThrottled()
                && fallback() == entry) {
            serve(entry, ServingDecision.SERVE_AND_REFRESH, staleOnError(entry, 0, now), now);
        } else if (!serveGeneral(now) && (item != null || !serveInPreferredLanguage(now))) {
            miss(item, decision, now);
        }
    }

    private boolean serveGeneral(long nowMillis) {
        CacheEntry entry =
                general(other -> decide(other, matchesNonce(other), nowMillis).serves());
        if (entry != null) {
            memory.touch(entry.envelope().key());
            serve(entry, decide(entry, true, nowMillis), foundInMemory(entry, nowMillis), nowMillis);
        }
        return entry != null;
    }

    private boolean serveInPreferredLanguage(long nowMillis) {
        if (memory.ifValidFor(
                                route,
                                memory.findByPreferredLanguage(
                                        key, fields, request().peer()))
                        instanceof CacheEntry other
                && decide(other, matchesNonce(other), nowMillis) == ServingDecision.SERVE) {
            respond(other, hit(Disposition.MEMORY, other, nowMillis), nowMillis);
            return true;
        }
        return false;
    }

    private @Nullable CacheEntry general(Predicate<CacheEntry> isUsable) {
        return GeneralEntries.inMemory(memory, route, key, fields, request().peer(), isUsable);
    }

    private CacheStatus foundInMemory(CacheEntry entry, long nowMillis) {
        return tier != null ? hit(tier, entry, nowMillis) : CacheStatus.collapsed(disposition);
    }

    private ServingDecision decide(CacheEntry entry, boolean current, long nowMillis) {
        if (frozen) {
            return ServingDecision.SERVE;
        }
        return current
                ? ServingPolicy.decide(
                        route, entry.status(), entry.freshness(), fields, nowMillis, factory.random.draw())
                : ServingDecision.FETCH;
    }

    /** False on a strict route if the resource was written between the entry's fetch and this request's arrival. */
    private boolean matchesNonce(CacheEntry entry) {
        return !route.isStrict() || entry.envelope().hasNonce(nonce);
    }

    void serve(CacheEntry entry, ServingDecision decision, CacheStatus status, long nowMillis) {
        if (!tryToRespond(entry, status, nowMillis)) {
            lookUpAgain();
            return;
        }
        if (route.audit() > 0 && !frozen && status.disposition().isHit()) {
            factory.auditor.consider(
                    new Auditor.Hit(
                            route,
                            routing.originOf(route),
                            request(),
                            body,
                            responder.exchange().loop()),
                    entry.envelope());
        }
        if (decision == ServingDecision.SERVE_AND_REFRESH && !entry.isBackingOff(nowMillis)) {
            factory.refresh.start(
                    entry, fill(entry, Reach.FLEET), responder.exchange().loop(), responder.span(), nowMillis);
        }
    }

    private void miss(@Nullable StoreItem item, ServingDecision decision, long nowMillis) {
        disposition = decision == ServingDecision.FETCH_FOR_CLIENT
                ? Disposition.REQUEST
                : item != null
                        ? Disposition.STALE
                        : holdsOtherVariants() ? Disposition.VARY_MISS : Disposition.URI_MISS;
        Key markKey = item == null
                ? factory.uncacheable.keyOfMark(key, fields, request().peer(), nowMillis)
                : key;
        Reason uncacheableReason = unshareable != null ? unshareable : factory.uncacheable.reason(markKey, nowMillis);
        Problem backingOff = uncacheableReason == null ? factory.failing.refusal(key, request(), nowMillis) : null;
        if (ServingPolicy.onlyIfCached(route, fields)) {
            refuse(new Problem(
                    Problem.Cause.PROXY_INTERNAL_RESPONSE, 504, "The request says only-if-cached, and nothing is.", 0));
        } else if (backingOff != null) {
            fail(backingOff);
        } else if (uncacheableReason != null && item == null && isBetterPassed()) {
            passThrough(uncacheableReason);
        } else if (uncacheableReason != null
                || decision == ServingDecision.FETCH_FOR_CLIENT
                || flightsAwaited >= MAX_FLIGHTS
                || factory.refused.contains(route, key, fields, nowMillis)) {
            waitForFlight(fill(item, Reach.REQUESTER));
        } else if (factory.flights.waiters() >= Flights.MAX_WAITERS && factory.flights.isFetching(key)) {
            fail(new Problem(Problem.Cause.PROXY_INTERNAL_RESPONSE, "Too many requests are waiting.").retryAfter(1));
        } else {
            waitForFlight(fill(item, route.isStrict() && nonce == Envelope.NO_NONCE ? Reach.NODE : Reach.FLEET));
        }
    }

    /**
     * For a key whose response will most likely not be stored. A flight would drop the request's conditions and range, and under
     * pressure it would be refused sooner.
     */
    private boolean isBetterPassed() {
        return !Conditions.isPlain(request())
                || (factory.passThroughs.budget().bytesOver(Pressure.REFUSING) > 0 && fallback() == null);
    }

    private boolean holdsOtherVariants() {
        return !key.vary().isEmpty()
                || (!key.preferences().isEmpty()
                        && !route.purgesWholePath()
                        && memory.hasItemsFor(key.resourceDigest()));
    }

    private void waitForFlight(FillRequest fill) {
        if (!factory.flights.admits(fill)) {
            fail(Refusal.PROBLEM, Reason.MEMORY);
            return;
        }
        responder.exchange().listen(this);
        if (!gone) {
            tier = null;
            boolean first = ++flightsAwaited == 1 || (wait != null && wait.wasOffered());
            wait = factory.waits.create(this, responder, fill);
            wait.start(first);
        }
    }

    /** This request, as it is checked against a response with this {@code Vary}. */
    WaiterPolicy.Waiting waiting(Vary vary) {
        return new WaiterPolicy.Waiting(
                key.varying(vary, fields, request().peer()), fields, frozen, position, serialAtArrival);
    }

    WaiterPolicy.Nonce nonceOf(Envelope response) {
        if (nonce == Envelope.NO_NONCE) {
            return WaiterPolicy.Nonce.UNKNOWN;
        }
        return response.hasNonce(nonce) ? WaiterPolicy.Nonce.SAME : WaiterPolicy.Nonce.DIFFERENT;
    }

    /**
     * Whether this request may get a response that is still arriving. It may not if its credential has expired, or if
     * the response is a redirect that could depend on query parameters that the key ignores.
     */
    boolean mayGet(Envelope arriving) {
        return !isRedirectForOtherTarget(arriving) && hasValidCredential();
    }

    /** The stale entry that this request gets if the origin fails. */
    @Nullable
    CacheEntry fallback() {
        Predicate<CacheEntry> isUsable =
                entry -> ServingPolicy.mayServeOnError(route, entry.status(), entry.freshness(), clock.millis());
        return memory.ifValidFor(route, memory.peek(key)) instanceof CacheEntry entry && isUsable.test(entry)
                ? entry
                : general(isUsable);
    }

    @Override
    public void gone() {
        gone = true;
        if (wait != null) {
            wait.leave();
        }
        responder.abandoned(
                new CacheStatus(disposition, 0, CacheStatus.NO_TTL, false, wait == null || !wait.isRequester(), null));
    }

    void fail(Problem problem) {
        fail(problem, Reason.ORIGIN_ERROR);
    }

    private void fail(Problem problem, Reason reason) {
        CacheEntry stale = fallback();
        long now = clock.millis();
        if (stale == null || !tryToRespond(stale, staleOnError(stale, problem.status(), now), now)) {
            responder.problem(
                    problem,
                    new CacheStatus(
                            disposition, 0, CacheStatus.NO_TTL, false, wait != null && !wait.isRequester(), reason));
        }
    }

    private void refuse(Problem problem) {
        responder.problem(problem, notCached(Reason.REFUSED));
    }

    private CacheStatus staleOnError(CacheEntry entry, int status, long nowMillis) {
        return CacheStatus.staleOnError(
                status,
                ServingPolicy.underCurrentTtl(route, entry.status(), entry.freshness())
                        .ttlSeconds(nowMillis));
    }

    void respond(CacheEntry entry, CacheStatus status, long nowMillis) {
        if (!tryToRespond(entry, status, nowMillis)) {
            lookUpAgain();
        }
    }

    /** False if the entry's body has been freed since the entry was found. */
    private boolean tryToRespond(CacheEntry entry, CacheStatus status, long nowMillis) {
        if (isRedirectForOtherTarget(entry.envelope())) {
            passThrough(Reason.REDIRECT);
            return true;
        }
        return responder.serve(entry, status, nowMillis, () -> passThrough(Reason.ENCODING));
    }

    private void lookUpAgain() {
        if (++lostEntries < MAX_LOST_ENTRIES) {
            lookUp();
        } else {
            passThrough(Reason.MEMORY);
        }
    }

    private boolean isRedirectForOtherTarget(Envelope response) {
        return ResponseHead.isRedirect(response.head().status()) && !KeyPolicy.keepsTarget(route, request());
    }

    private boolean hasValidCredential() {
        return CallerCredentials.expiryMillis(route, request().target(), fields) > clock.wallMillis();
    }

    void passThrough(Reason reason) {
        factory.passThroughs
                .create(routing, responder, notCached(reason), new QueryIdentity.UncachedRead(reason))
                .send(body, true);
    }

    void selectVariant(Vary vary) {
        key = key.varying(vary, fields, request().peer());
        responder.setKey(key);
    }

    /** The status with which the entry's last refresh failed, while the back-off after it lasts; else 0. */
    private static int lastFailure(CacheEntry entry, long nowMillis) {
        CacheEntry.RefreshFailure failure = entry.refreshFailure();
        return failure != null && entry.isBackingOff(nowMillis) ? failure.status() : 0;
    }

    private FillRequest fill(@Nullable StoreItem seen, Reach reach) {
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

    CacheStatus hit(Disposition tier, CacheEntry entry, long nowMillis) {
        return CacheStatus.hit(
                tier,
                ServingPolicy.underCurrentTtl(route, entry.status(), entry.freshness())
                        .ttlSeconds(nowMillis));
    }

    private CacheStatus notCached(Reason reason) {
        return CacheStatus.notCached(disposition, reason);
    }

    private Request request() {
        return responder.exchange().request();
    }
}
