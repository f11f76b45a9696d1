package dev.herdless.cache;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.budget.BufferBudget;
import dev.herdless.cache.audit.Auditor;
import dev.herdless.cache.fill.BackgroundRefresh;
import dev.herdless.cache.fill.FailingKeys;
import dev.herdless.cache.fill.Fetch;
import dev.herdless.cache.fill.FillHistory;
import dev.herdless.cache.fill.Flight;
import dev.herdless.cache.fill.Flights;
import dev.herdless.cache.fill.GeneralEntries;
import dev.herdless.cache.fill.RefusedCallers;
import dev.herdless.cache.fill.ResumedFetch;
import dev.herdless.cache.fill.UncacheableKeys;
import dev.herdless.exchange.Exchange;
import dev.herdless.fleet.Fleet;
import dev.herdless.fleet.Member;
import dev.herdless.fleet.Receipt;
import dev.herdless.http.Digest;
import dev.herdless.http.Fields;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.origin.BufferedCall;
import dev.herdless.origin.Origin;
import dev.herdless.policy.Forwarding;
import dev.herdless.policy.PurgeRequest;
import dev.herdless.policy.PurgeSyntax;
import dev.herdless.policy.ServingPolicy;
import dev.herdless.policy.graphql.Outlines;
import dev.herdless.policy.key.Admission;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.KeyPolicy;
import dev.herdless.policy.key.QueryIdentifier;
import dev.herdless.policy.key.Verification;
import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.RouteOverride;
import dev.herdless.policy.route.Routes;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.RandomSource;
import dev.herdless.runtime.Workers;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.EntryScan;
import dev.herdless.store.MemoryStore;
import dev.herdless.store.Purge;
import dev.herdless.store.Recoder;
import dev.herdless.store.VaryIndex;
import dev.herdless.trace.Span;
import dev.herdless.trace.Tracer;
import dev.herdless.verify.Verifier;
import dev.herdless.verify.Verifiers;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.EventExecutorGroup;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One node's cache. The server hands it each request, and the admin API each purge, override and warm-up. Thread-safe.
 *
 * <p>The constructor wires the classes that a request goes through. Those that exist once per request or per fetch are
 * made by a {@code Factory}, whose components are exactly what that class uses.
 */
public final class Cache implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Cache.class);

    /**
     * @param flights how many are under way, background refreshes included
     * @param waiters how many requests have joined another's flight, and wait for it
     */
    public record Stats(long flights, int waiters) {}

    /**
     * What this node knows of a key.
     *
     * @param key the variant that the request selects
     * @param uncacheable why the key's last response could not be shared
     * @param failing whether fetches of the key are paused because the last few failed
     */
    public record Inspection(
            Key key, @Nullable CacheEntry entry, @Nullable Reason uncacheable, boolean failing) {}

    private final MemoryStore memory;
    private final BufferBudget budget;
    private final Fleet fleet;
    private final CacheListener listener;
    private final Clock clock;
    private final UncacheableKeys uncacheable;
    private final FailingKeys failing = new FailingKeys();
    private final QueryIdentifier queries;
    private final Verifiers verifiers;
    private final Flights flights;
    private final Responder.Factory responders;
    private final RequestDispatcher.Factory dispatchers;
    private final WarmAttempt.Factory warmAttempts;
    private final EventExecutorGroup loops;
    private final Overrides overrides = new Overrides();
    private final PurgeMethod purgeMethod;
    private volatile boolean purgedAll;
    private volatile Routing routing;
    private volatile @Nullable Predicate<Request> mayPurge;
    private volatile @Nullable Tracer tracer;

    /**
     * The caller must then join the fleet, with {@link #member}.
     *
     * @param origins by name
     * @param workers runs what takes too long for an event loop
     * @param packing a thread for the memory store alone, as is {@code training}
     */
    public Cache(
            Routes routes,
            Map<String, Origin> origins,
            long memoryBytes,
            BufferBudget budget,
            Fleet fleet,
            CacheListener listener,
            EventExecutorGroup loops,
            Executor workers,
            Executor packing,
            Executor training,
            Verifiers.Threads verifying,
            Clock clock,
            RandomSource random) {
        this.memory = new MemoryStore(memoryBytes, budget, packing, training);
        this.budget = budget;
        budget.borrowFrom(memory);
        this.fleet = fleet;
        this.listener = listener;
        this.clock = clock;
        this.loops = loops;
        this.uncacheable = new UncacheableKeys(clock);

        Forwarding forwarding = new Forwarding("herdless-"
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt()));
        BufferedCall.Factory ownCalls = new BufferedCall.Factory(budget, workers);
        this.verifiers = new Verifiers(verifying, ownCalls, forwarding, clock);
        this.routing = new Routing(routes, origins, verifiers.configure(routes, origins));
        Auditor auditor = new Auditor(ownCalls, forwarding, listener, listener, this::suspend, clock, random);
        RefusedCallers refused = new RefusedCallers();
        Recoder recoder = new Recoder(memory, budget, workers);
        Outlines outlines = new Outlines(fleet::shareOutline);
        this.queries = new QueryIdentifier(outlines);
        Fetch.Factory fetches = new Fetch.Factory(budget, forwarding, queries, listener, clock, workers);
        ResumedFetch.Factory resumedFetches = new ResumedFetch.Factory(budget, forwarding, listener, clock);
        FillHistory history = new FillHistory(memory, uncacheable, failing, refused, clock, random);
        this.flights = new Flights(new Flight.Factory(
                memory, fleet, history, recoder, budget, clock, fetches, resumedFetches, () -> tracer));
        BackgroundRefresh refresh = new BackgroundRefresh(memory, flights, uncacheable, failing, refused);
        FlightWait.Factory waits = new FlightWait.Factory(
                flights, new PendingStream.Factory(recoder, resumedFetches, clock), clock, random);
        PassThrough.Factory passThroughs = new PassThrough.Factory(
                memory, fleet, forwarding, budget, new Semaphore(PassThrough.RESERVED_CALLS), workers, listener, clock);
        CacheLookup.Factory lookups = new CacheLookup.Factory(
                memory,
                fleet,
                flights,
                uncacheable,
                failing,
                refused,
                auditor,
                clock,
                random,
                refresh,
                waits,
                passThroughs);
        this.dispatchers = new RequestDispatcher.Factory(
                new QueryLookup(queries, outlines, fleet, workers), forwarding, lookups, passThroughs);
        this.purgeMethod = new PurgeMethod(fleet, listener, workers);
        this.responders = new Responder.Factory(recoder, budget, listener, clock);
        this.warmAttempts = new WarmAttempt.Factory(memory, fleet, flights, listener, clock);
    }

    /** Applies new settings. Entries stay, and requests under way finish with the settings that they began with. */
    public void configure(Routes routes, Map<String, Origin> origins) {
        routing = new Routing(routes, origins, verifiers.configure(routes, origins));
    }

    /** Sets who may send PURGE and BAN. With null, these methods are passed to the origin as any other is. */
    public void allowPurges(@Nullable Predicate<Request> allowed) {
        mayPurge = allowed;
    }

    /** With null, no request is traced. */
    public void traceWith(@Nullable Tracer next) {
        tracer = next;
    }

    public Routes routes() {
        return routing.routes();
    }

    /** Responds to a request. Call it on the exchange's event loop. */
    public void handle(Exchange exchange) {
        long startNanos = clock.nanos();
        Tracer tracing = tracer;
        Span span = tracing == null ? null : tracing.begin(exchange.request().fields());
        Routing now = routing;
        Route route = now.routes().match(exchange.request());
        Responder responder = responders.create(
                route.rewriting().isEmpty() ? exchange : new RewritingExchange(exchange, route),
                route,
                startNanos,
                span);
        Predicate<Request> allowed = mayPurge;
        if (allowed != null && PurgeSyntax.isPurge(exchange.request())) {
            purgeMethod.handle(exchange.request(), allowed, now.routes(), responder);
            return;
        }
        dispatchers
                .create(now, responder, overrides.of(route, Clock.toMillis(startNanos)))
                .start();
    }

    /**
     * Invalidates matching entries on every node, this one included, through {@link Member#purged}.
     *
     * @throws IllegalArgumentException if an argument is not valid, with a message for the operator
     */
    public CompletionStage<Receipt> purge(PurgeRequest request) {
        return fleet.purge(PurgeFactory.of(routes(), request));
    }

    /**
     * {@code OFF} also lets a route share again that an audit has suspended.
     *
     * @throws IllegalArgumentException if the override is not valid, with a message for the operator
     */
    public CompletionStage<Receipt> override(RouteOverride override) {
        Route route = routes().all().stream()
                .filter(known -> known.name().equals(override.route()))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("no route is named \"" + override.route() + "\""));
        if (route.isStrict() && override.mode() == RouteOverride.Mode.FREEZE) {
            throw new IllegalArgumentException("route \"" + route.name()
                    + "\" is strict, and so never serves an old response: it cannot be frozen");
        }
        if (override.mode() != RouteOverride.Mode.OFF && overrides.isSuspended(route)) {
            throw new IllegalArgumentException("route \"" + route.name()
                    + "\" is suspended by an audit, so it passes every request already; off lifts that");
        }
        if (override.mode() == RouteOverride.Mode.OFF && route.audit() > 0) {
            return fleet.override(Overrides.lifting(route))
                    .thenCombine(fleet.override(override), (lifted, ended) -> lifted.isComplete() ? ended : lifted);
        }
        return fleet.override(override);
    }

    /** The names of the routes that share nothing, because an audit found that their callers get bodies of their own. */
    public List<String> suspendedRoutes() {
        return routes().all().stream()
                .filter(overrides::isSuspended)
                .map(Route::name)
                .toList();
    }

    public List<Verifiers.Status> verifierStatus() {
        return routing.verifiers().values().stream().map(Verifier::status).toList();
    }

    /** Call it about once a second. It does not block. */
    public void refreshSigningKeys() {
        verifiers.refreshKeys();
    }

    /** The overrides in force, each with the time that it has left. */
    public List<RouteOverride> overrides() {
        return overrides.all(clock.millis());
    }

    /** Fetches and stores the response to this GET now. At the origin it has lower priority than clients' requests. */
    public CompletionStage<WarmOutcome> warm(Request request, boolean pin) {
        return warm(request, pin, false);
    }

    /** @param reuse whether to skip the fetch if the fleet already has a warmed entry */
    public CompletionStage<WarmOutcome> warm(Request asked, boolean pin, boolean reuse) {
        Routing now = routing;
        Route route = now.routes().match(asked);
        Request request = route.rewriting().forCache(asked);
        if (route.rewriting().paths().mayEscape(request.target())) {
            return completedFuture(new WarmOutcome(0, Reason.REFUSED));
        }
        if (route.mode() == Route.Mode.SHADOW || overrides.isSuspended(route)) {
            return completedFuture(
                    new WarmOutcome(0, route.mode() == Route.Mode.SHADOW ? Reason.SHADOW : Reason.AUDIT));
        }
        EventExecutor loop = loops.next();
        Admission first = KeyPolicy.admit(now.routes(), route, request, queries);
        CompletableFuture<Admission> admitted = first instanceof Admission.NeedsVerification pending
                ? Workers.supply(() -> now.verifierOf(route).verify(route, request, pending, loop), loop)
                        .thenCompose(verifying -> verifying)
                        .thenApply(verification -> KeyPolicy.admit(route, pending, verification))
                : completedFuture(first);
        return admitted.thenCompose(admission -> admission instanceof Admission.Cacheable cacheable
                ? warmAttempts
                        .create(now.originOf(route), route, request, cacheable, pin, reuse, loop)
                        .start()
                : completedFuture(new WarmOutcome(0, ((Admission.Bypass) admission).reason())));
    }

    /** Verifies a credential for {@code explain}, and waits for the result. Null if the origin would have to be asked. */
    public @Nullable Verification inspect(Route route, Admission.NeedsVerification pending) {
        Verifier verifier = routing.verifiers()
                .get(requireNonNull(route.sharing().verifier()).name());
        CompletableFuture<Verification> verification = verifier == null ? null : verifier.inspect(pending);
        return verification == null ? null : verification.join();
    }

    /** Looks up a request for {@code explain}, without counting that as a use of the entry. */
    public Inspection inspect(Route route, Admission.Cacheable admitted, Request asked) {
        Key base = admitted.key();
        Fields request = admitted.fields();
        String peer = asked.peer();
        long now = clock.millis();
        Key key = memory.peek(base) instanceof VaryIndex variants ? base.varying(variants.vary(), request, peer) : base;
        CacheEntry entry = memory.ifValidFor(route, memory.peek(key)) instanceof CacheEntry own ? own : null;
        if (entry == null || !ServingPolicy.wouldServe(route, entry.status(), entry.freshness(), now)) {
            CacheEntry general = GeneralEntries.inMemory(
                    memory,
                    route,
                    key,
                    request,
                    peer,
                    other -> ServingPolicy.wouldServe(route, other.status(), other.freshness(), now));
            entry = general != null ? general : entry;
        }
        Reason lastReason =
                uncacheable.lastReason(entry == null ? uncacheable.keyOfMark(key, request, peer, now) : key);
        return new Inspection(key, entry, lastReason, failing.refusal(key, asked, now) != null);
    }

    public QueryIdentifier queries() {
        return queries;
    }

    public BufferBudget budget() {
        return budget;
    }

    public Stats stats() {
        return new Stats(flights.underWay(), flights.waiters());
    }

    public MemoryStore.Usage memoryUsage() {
        return memory.usage();
    }

    /**
     * Frees invalidated and long-expired entries. It scans them all, so call it now and then on a background thread.
     */
    public synchronized void sweep() {
        purgedAll = false;
        boolean frozen = overrides().stream().anyMatch(override -> override.mode() == RouteOverride.Mode.FREEZE);
        memory.sweep(clock.millis(), frozen);
    }

    /** Sweeps if everything has been purged since the last sweep, so that the figures do not count what is gone. */
    public void sweepIfPurged() {
        if (purgedAll) {
            sweep();
        }
    }

    /** As {@link MemoryStore#fitInto}. */
    public long fitInto(long spareBytes) {
        return memory.fitInto(spareBytes);
    }

    public boolean holdsEntryOf(Digest resource) {
        return memory.holdsEntryOf(resource);
    }

    public EntryScan entries() {
        return memory.entries();
    }

    /** Frees the entries. Call it once no more requests come. */
    @Override
    public void close() {
        memory.close();
    }

    /** The callbacks through which the fleet applies purges and overrides to this node. */
    public Member member() {
        return new Member() {
            @Override
            public BufferBudget budget() {
                return budget;
            }

            @Override
            public long position() {
                return memory.position();
            }

            @Override
            public long purged(Purge purge, long agoMillis) {
                listener.purged(purge);
                long position = memory.purge(purge, clock.millis() - agoMillis);
                if (purge.all() && !purge.soft()) {
                    purgedAll = true;
                }
                return position;
            }

            @Override
            public long missedPurges() {
                return memory.recordGap();
            }

            @Override
            public void superseded(Digest resource, Digest key, long envelopeId) {
                memory.supersede(resource, key, envelopeId);
            }

            @Override
            public void overridden(RouteOverride override) {
                List<String> before = suspendedRoutes();
                overrides.apply(override, clock.millis());
                suspendedRoutes().stream()
                        .filter(route -> !before.contains(route))
                        .forEach(route -> LOG.warn(
                                "Route {} no longer shares responses: an audit found that its callers get bodies of their own. Change its"
                                        + " settings, or lift this with `herdless override --route '{}' --mode off`.",
                                route,
                                route));
            }
        };
    }

    /** The purge comes last, so that no node stores another entry after it. */
    private void suspend(Route route) {
        fleet.override(Overrides.suspending(route)).thenCompose(receipt -> fleet.purge(PurgeFactory.of(route)));
    }
}
