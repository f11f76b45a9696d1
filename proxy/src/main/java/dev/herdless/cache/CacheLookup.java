package dev.herdless.cache;

import dev.herdless.cache.fill.BackgroundRefresh;
import dev.herdless.cache.fill.ClientWaiter;
import dev.herdless.cache.fill.FailingKeys;
import dev.herdless.cache.fill.FetchListener.Trigger;
import dev.herdless.cache.fill.FillRequest;
import dev.herdless.cache.fill.FillRequest.Reach;
import dev.herdless.cache.fill.FillResult;
import dev.herdless.cache.fill.FillResult.Source;
import dev.herdless.cache.fill.Flight;
import dev.herdless.cache.fill.Flights;
import dev.herdless.cache.fill.GeneralEntries;
import dev.herdless.cache.fill.UncacheableKeys;
import dev.herdless.exchange.Exchange;
import dev.herdless.exchange.ResponseStream;
import dev.herdless.fleet.Fleet;
import dev.herdless.http.Body;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.CacheStatus.Disposition;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Problem;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Vary;
import dev.herdless.policy.Conditions;
import dev.herdless.policy.ServingDecision;
import dev.herdless.policy.ServingPolicy;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.policy.key.Admission;
import dev.herdless.policy.key.CallerCredentials;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.KeyPolicy;
import dev.herdless.policy.route.Route;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.RandomSource;
import dev.herdless.runtime.Stages;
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
 * Serves one cacheable request: from memory if it can, or else by waiting for a {@link Flight}. Only the request's
 * event loop uses it.
 *
 * <pre>
 * start → (strict: read the nonce) → lookUp ─ usable entry ─→ respond, and perhaps refresh in the background
 *   ↑                                   └─ miss → wait for a flight → finished ─→ respond
 *   └───────────────── the result does not suit this request ────────────┘
 * </pre>
 *
 * <p>Many requests wait for one flight, but the origin saw only the first of them, the requester. So every other waiter
 * checks the result against its own request: it must be the same {@code Vary} variant, fresh enough, and not purged
 * before this request arrived. A waiter whose check fails starts again, usually with a more exact key.
 *
 * <p>On a strict route a request must see every write that finished before it arrived. So it first reads the resource's
 * nonce from the fleet, which each write replaces, and uses only an entry that was fetched under that nonce.
 */
final class CacheLookup implements ClientWaiter, Exchange.Listener {
    /** After this many flights whose results it could not use, a request fetches for itself alone. */
    private static final int MAX_FLIGHTS = 5;

    record Factory(
            MemoryStore memory,
            Fleet fleet,
            Flights flights,
            UncacheableKeys uncacheable,
            FailingKeys failing,
            Clock clock,
            RandomSource random,
            PassThrough.Factory passThroughs) {
        CacheLookup create(
                Routing routing, Responder responder, Admission.Cacheable admission, Body body, boolean frozen) {
            return new CacheLookup(this, routing, responder, admission, body, frozen);
        }
    }

    private final MemoryStore memory;
    private final Fleet fleet;
    private final Flights flights;
    private final UncacheableKeys uncacheable;
    private final FailingKeys failing;
    private final Clock clock;
    private final RandomSource random;
    private final PassThrough.Factory passThroughs;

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

    /**
     * The tier that {@code Cache-Status} names for an entry found in memory now; null once the request has waited for a
     * fetch.
     */
    private @Nullable Disposition tier = Disposition.MEMORY;

    private @Nullable Reason unshareable;
    private @Nullable Flight flight;
    private boolean requester;
    private @Nullable ScheduledFuture<?> deadline;
    private int flightsAwaited;
    private boolean gone;

    private CacheLookup(
            Factory factory,
            Routing routing,
            Responder responder,
            Admission.Cacheable admission,
            Body body,
            boolean frozen) {
        this.memory = factory.memory;
        this.fleet = factory.fleet;
        this.flights = factory.flights;
        this.uncacheable = factory.uncacheable;
        this.failing = factory.failing;
        this.clock = factory.clock;
        this.random = factory.random;
        this.passThroughs = factory.passThroughs;
        this.routing = routing;
        this.responder = responder;
        this.route = responder.route();
        this.fields = admission.fields();
        this.body = body;
        this.key = admission.key();
        this.frozen = frozen
                && !route.isStrict()
                && CallerCredentials.expiryMillis(route, request().target(), fields) > clock.wallMillis();
        this.serialAtArrival = route.isStrict() ? flights.lastSerial() : 0;
    }

    @Override
    public boolean isFrozen() {
        return frozen;
    }

    @Override
    public boolean hasFallback() {
        return fallback() != null;
    }

    @Override
    public void inform(ResponseHead interim) {
        responder.inform(interim);
    }

    @Override
    public EventExecutor loop() {
        return responder.exchange().loop();
    }

    void start() {
        responder.setKey(key);
        if (!route.isStrict() || StoragePolicy.reusesNothing(route)) {
            lookUp();
            return;
        }
        responder.exchange().listen(this);
        Stages.thenOnLoop(fleet.currentNonce(key), loop(), checked -> {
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
            serveOnError(entry, lastFailure(entry, now));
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

    /** The one check of whether an entry may serve this request, whether it came from memory, the fleet or a flight. */
    private ServingDecision decide(CacheEntry entry, boolean current, long nowMillis) {
        if (frozen) {
            return ServingDecision.SERVE;
        }
        return current
                ? ServingPolicy.decide(route, entry.freshness(), fields, nowMillis, random.draw())
                : ServingDecision.FETCH;
    }

    /** False on a strict route if the resource was written between the entry's fetch and this request's arrival. */
    private boolean matchesNonce(CacheEntry entry) {
        return !route.isStrict() || entry.envelope().hasNonce(nonce);
    }

    private void serve(CacheEntry entry, ServingDecision decision, CacheStatus status, long nowMillis) {
        respond(entry, status, nowMillis);
        if (decision == ServingDecision.SERVE_AND_REFRESH && !entry.isBackingOff(nowMillis)) {
            refresh(entry, nowMillis);
        }
    }

    /**
     * Refreshes the served entry in the background.
     *
     * <p>A general entry, one fetched with no preferred type or language, is refreshed with the same general request.
     * The exception is a warmed entry that is not pinned: it may serve all preferences only until it expires, so this
     * request's own entry is fetched to take over from it.
     */
    private void refresh(CacheEntry entry, long nowMillis) {
        Envelope served = entry.envelope();
        boolean general = !served.key().preferences().equals(key.preferences());
        boolean replacedByOwn =
                general && served.provenance().warmed() && !served.freshness().isPinned();
        Key refreshed = replacedByOwn ? key : served.key();
        if (flights.isFetching(refreshed)
                || (replacedByOwn
                        && (uncacheable.reason(key, nowMillis) != null
                                || failing.refusal(key, request(), nowMillis) != null))) {
            return;
        }
        // No client waits for the response, so ask for the URL as the key spells it. That lets a redirect be stored
        // too.
        Request sent = request()
                .with(
                        KeyPolicy.keyedTarget(route.sharing(), request().target()),
                        general && !replacedByOwn ? refreshed.preferences().appliedTo(fields) : fields);
        FillRequest fill = new FillRequest(
                route,
                routing.originOf(route),
                sent,
                body,
                refreshed,
                replacedByOwn ? memory.peek(key) : entry,
                nonce,
                served.freshness().arrivedMillis(),
                nowMillis < entry.freshness().freshUntilMillis() ? Trigger.EARLY : Trigger.STALE,
                Reach.FLEET,
                false);
        BackgroundRefresh.start(flights, fill, loop());
    }

    private void miss(@Nullable StoreItem item, ServingDecision decision, long nowMillis) {
        disposition = decision == ServingDecision.FETCH_FOR_CLIENT
                ? Disposition.REQUEST
                : item != null
                        ? Disposition.STALE
                        : holdsOtherVariants() ? Disposition.VARY_MISS : Disposition.URI_MISS;
        Reason uncacheableReason = unshareable != null ? unshareable : uncacheable.reason(key, nowMillis);
        Problem backingOff = uncacheableReason == null ? failing.refusal(key, request(), nowMillis) : null;
        if (ServingPolicy.onlyIfCached(route, fields)) {
            refuse(new Problem(
                    Problem.Cause.PROXY_INTERNAL_RESPONSE, 504, "The request says only-if-cached, and nothing is.", 0));
        } else if (backingOff != null) {
            fail(backingOff);
        } else if (uncacheableReason != null && item == null && !Conditions.isPlain(request())) {
            passThrough(uncacheableReason);
        } else if (uncacheableReason != null
                || decision == ServingDecision.FETCH_FOR_CLIENT
                || flightsAwaited >= MAX_FLIGHTS) {
            waitForFlight(fill(item, Reach.REQUESTER));
        } else if (flights.waiters() >= Flights.MAX_WAITERS && flights.isFetching(key)) {
            fail(new Problem(Problem.Cause.PROXY_INTERNAL_RESPONSE, "Too many requests are waiting.").retryAfter(1));
        } else {
            waitForFlight(fill(item, route.isStrict() && nonce == Envelope.NO_NONCE ? Reach.NODE : Reach.FLEET));
        }
    }

    private boolean holdsOtherVariants() {
        return !key.vary().isEmpty()
                || (!key.preferences().isEmpty()
                        && !route.purgesWholePath()
                        && memory.hasEntriesFor(key.resourceDigest()));
    }

    private void waitForFlight(FillRequest fill) {
        responder.exchange().listen(this);
        if (gone) {
            return;
        }
        Flight joined = flights.joinOrCreate(fill, this);
        flight = joined;
        flightsAwaited++;
        requester = joined.isRequester(this);
        if (requester) {
            joined.start();
        }
        if (flight == joined && deadline == null && !joined.isFetchingFor(this)) {
            long waitedNanos = flightsAwaited == 1 ? 0 : clock.nanos() - responder.startNanos();
            deadline =
                    loop().schedule(this::waitedTooLong, route.maxWait().toNanos() - waitedNanos, TimeUnit.NANOSECONDS);
        }
    }

    @Override
    public void finished(Flight finished, FillResult result) {
        if (finished != flight) {
            return;
        }
        stopWaiting();
        tier = result instanceof FillResult.FoundGeneral ? Disposition.REDIS : null;
        if (result instanceof FillResult.Filled filled) {
            useFilled(finished, filled);
        } else if (result instanceof FillResult.Varies varies) {
            selectVariant(varies.vary());
            start();
        } else if (result instanceof FillResult.Unshareable refused) {
            if (requester && refused.own() != null) {
                respond(refused.own(), notCached(refused.reason()), clock.millis());
            } else {
                unshareable = refused.reason();
                start();
            }
        } else if (result instanceof FillResult.Failed failed) {
            fail(failed.problem());
        } else {
            start();
        }
    }

    private void useFilled(Flight finished, FillResult.Filled filled) {
        CacheEntry entry = filled.entry();
        long now = clock.millis();
        boolean fetched = filled.source() == Source.ORIGIN;
        selectVariant(entry.envelope().key().vary());
        if (requester && fetched) {
            responder.useOwnHead(filled.ownHead());
            respond(
                    entry,
                    filled.notStored() == null ? CacheStatus.stored(disposition) : notCached(filled.notStored()),
                    now);
            return;
        }
        boolean cameAfterPurge = filled.notStored() == Reason.PURGED && position > finished.position();
        if (cameAfterPurge
                || !key.equals(entry.envelope().key())
                || !entry.envelope().provenance().isValidFor(route)) {
            start();
            return;
        }
        // A fetch that began after a strict request arrived has seen every write that the request must see.
        boolean beganAfterArrival = route.isStrict() && finished.serial() > serialAtArrival;
        boolean asGoodAsOwnFetch =
                beganAfterArrival && fetched && (nonce == Envelope.NO_NONCE || filled.notStored() != null);
        ServingDecision decision = asGoodAsOwnFetch
                ? ServingDecision.SERVE
                : decide(entry, matchesNonce(entry) || (beganAfterArrival && nonce != Envelope.NO_NONCE), now);
        if (decision.serves()) {
            serve(
                    entry,
                    decision,
                    filled.source() == Source.FLEET
                            ? hit(Disposition.REDIS, entry, now)
                            : CacheStatus.collapsed(disposition),
                    now);
        } else {
            start();
        }
    }

    @Override
    public @Nullable ResponseStream stream(ResponseHead head, @Nullable Reason reason) {
        stopWaiting();
        if (reason != null
                && head.status() == 200
                && request().fields().has(Header.RANGE)
                && request().method().equals(HttpMethod.GET)) {
            passThrough(reason);
            return null;
        }
        ResponseHead notModified = Conditions.isPlain(request()) ? null : Conditions.notModified(request(), head);
        ResponseStream stream = responder.newStream();
        responder.exchange().listen(stream);
        stream.begin(
                notModified != null
                        ? notModified
                        : reason == null ? head.with(head.fields().copy().remove(Header.SET_COOKIE)) : head,
                reason == null ? CacheStatus.stored(disposition) : notCached(reason));
        if (notModified == null && !request().isHead()) {
            return stream;
        }
        stream.end(new Fields());
        return null;
    }

    /** The stale entry that this request gets if the origin fails. */
    private @Nullable CacheEntry fallback() {
        Predicate<CacheEntry> isUsable =
                entry -> ServingPolicy.mayServeOnError(route, entry.freshness(), clock.millis());
        return memory.ifValidFor(route, memory.peek(key)) instanceof CacheEntry entry && isUsable.test(entry)
                ? entry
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
            fail(new Problem(cause, "Another request's fetch of this response took longer than max_wait.")
                    .retryAfter(1));
        }
    }

    @Override
    public void gone() {
        gone = true;
        leave();
        responder.abandoned(new CacheStatus(disposition, 0, CacheStatus.NO_TTL, false, !requester, null));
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
            responder.problem(
                    problem,
                    new CacheStatus(
                            disposition,
                            0,
                            CacheStatus.NO_TTL,
                            false,
                            flightsAwaited > 0 && !requester,
                            Reason.ORIGIN_ERROR));
        }
    }

    private void refuse(Problem problem) {
        responder.problem(problem, notCached(Reason.REFUSED));
    }

    private void serveOnError(CacheEntry entry, int status) {
        long now = clock.millis();
        respond(
                entry,
                CacheStatus.staleOnError(
                        status,
                        ServingPolicy.underCurrentTtl(route, entry.freshness()).ttlSeconds(now)),
                now);
    }

    private void respond(CacheEntry entry, CacheStatus status, long nowMillis) {
        if (ResponseHead.isRedirect(entry.envelope().head().status()) && !KeyPolicy.keepsTarget(route, request())) {
            passThrough(Reason.REDIRECT);
        } else {
            responder.serve(entry, status, nowMillis, () -> passThrough(Reason.ENCODING));
        }
    }

    private void passThrough(Reason reason) {
        passThroughs.create(routing, responder, notCached(reason), true).send(body, true);
    }

    private void selectVariant(Vary vary) {
        key = key.varying(vary, fields, request().peer());
        responder.setKey(key);
    }

    /** The status with which the entry's last refresh failed, while the back-off after it lasts; else 0. */
    private static int lastFailure(CacheEntry entry, long nowMillis) {
        CacheEntry.RefreshFailure backoff = entry.refreshFailure();
        return backoff != null && entry.isBackingOff(nowMillis) ? backoff.status() : 0;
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

    private CacheStatus hit(Disposition tier, CacheEntry entry, long nowMillis) {
        return CacheStatus.hit(
                tier, ServingPolicy.underCurrentTtl(route, entry.freshness()).ttlSeconds(nowMillis));
    }

    private CacheStatus notCached(Reason reason) {
        return CacheStatus.notCached(disposition, reason);
    }

    private Request request() {
        return responder.exchange().request();
    }
}
