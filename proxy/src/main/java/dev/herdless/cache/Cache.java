package dev.herdless.cache;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.exchange.Exchange;
import dev.herdless.fleet.Fleet;
import dev.herdless.fleet.Member;
import dev.herdless.fleet.Receipt;
import dev.herdless.http.Digest;
import dev.herdless.http.Fields;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.origin.Origin;
import dev.herdless.policy.Admission;
import dev.herdless.policy.Forwarding;
import dev.herdless.policy.Key;
import dev.herdless.policy.KeyPolicy;
import dev.herdless.policy.QueryIdentifier;
import dev.herdless.policy.Route;
import dev.herdless.policy.RouteOverride;
import dev.herdless.policy.Routes;
import dev.herdless.policy.ServingPolicy;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.RandomSource;
import dev.herdless.store.BufferBudget;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.MemoryStore;
import dev.herdless.store.OffHeapBodies;
import dev.herdless.store.Purge;
import dev.herdless.store.Recoder;
import dev.herdless.store.VaryIndex;
import io.netty.util.concurrent.EventExecutorGroup;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** One node's cache: the way in for requests and for the operator's orders. Thread-safe. */
public final class Cache {
    /** @param flights under way, background refreshes included */
    public record Stats(long flights, int waiters, long entries, long bytes, long maxBytes, long evictions) {}

    /**
     * What this node knows of a key.
     *
     * @param key the variant that the request selects
     * @param unshared why its last answer was not shared, if that was not long ago
     * @param failing whether its fetches are paused, since the last few have failed
     */
    public record Inspection(
            Key key, @Nullable CacheEntry copy, @Nullable Reason unshared, boolean failing) {}

    private final Parts parts;
    private final EventExecutorGroup loops;
    private final Overrides overrides = new Overrides();
    private volatile Routing routing;

    /**
     * The caller joins the fleet with {@link #member}.
     *
     * @param origins by name
     * @param workers for what takes too long for an event loop
     */
    public Cache(
            Routes routes,
            Map<String, Origin> origins,
            long memoryBytes,
            Fleet fleet,
            CacheListener listener,
            EventExecutorGroup loops,
            Executor workers,
            Clock clock,
            RandomSource chance) {
        MemoryStore memory = new MemoryStore(memoryBytes);
        Forwarding forwarding = new Forwarding("herdless-"
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt()));
        this.parts = new Parts(
                memory,
                fleet,
                new Flights(),
                new UncacheableKeys(clock),
                new FailingKeys(),
                new Recoder(memory, workers),
                new BufferBudget(memoryBytes, Runtime.getRuntime().maxMemory()),
                new OffHeapBodies(memoryBytes, workers),
                new QueryIdentifier(),
                forwarding,
                listener,
                clock,
                chance,
                workers);
        this.loops = loops;
        this.routing = new Routing(routes, origins);
    }

    /** Takes new settings. Copies stay, and requests under way end as they began. */
    public void configure(Routes routes, Map<String, Origin> origins) {
        routing = new Routing(routes, origins);
    }

    public Routes routes() {
        return routing.routes();
    }

    /** Answers a request. Call it on the exchange's loop. */
    public void handle(Exchange exchange) {
        long startNanos = parts.clock().nanos();
        Routing now = routing;
        Route route = now.routes().match(exchange.request());
        Responder delivery = new Responder(parts, exchange, route, startNanos);
        new RequestDispatcher(parts, now, delivery, overrides.of(route, Clock.toMillis(startNanos))).start();
    }

    /** @throws IllegalArgumentException naming what is wrong with the order */
    public CompletionStage<Receipt> purge(
            List<String> urls, List<String> prefixes, List<String> tags, boolean all, boolean soft) {
        return parts.fleet().purge(PurgeFactory.of(routes(), urls, prefixes, tags, all, soft));
    }

    /** @throws IllegalArgumentException naming what is wrong with the order */
    public CompletionStage<Receipt> override(RouteOverride override) {
        Route route = routes().all().stream()
                .filter(known -> known.name().equals(override.route()))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("no route is named \"" + override.route() + "\""));
        if (route.isStrict() && override.mode() == RouteOverride.Mode.FREEZE) {
            throw new IllegalArgumentException(
                    "route \"" + route.name() + "\" is strict, and so never serves an old answer: it cannot be frozen");
        }
        return parts.fleet().override(override);
    }

    /** Those in force, each with the time that it has left. */
    public List<RouteOverride> overrides() {
        return overrides.all(parts.clock().millis());
    }

    /** Fetches now, behind clients' fetches, what this GET would get. */
    public CompletionStage<WarmOutcome> warm(Request request, boolean pin) {
        return warm(request, pin, false);
    }

    /** @param reuse whether a copy that the fleet has will do */
    public CompletionStage<WarmOutcome> warm(Request request, boolean pin, boolean reuse) {
        Routing now = routing;
        Route route = now.routes().match(request);
        Admission admission = route.mode() == Route.Mode.SHADOW
                ? new Admission.Bypass(Reason.SHADOW)
                : KeyPolicy.admit(now.routes(), route, request, parts.queries());
        if (admission instanceof Admission.Cacheable cacheable) {
            return new WarmAttempt(parts, now.originOf(route), route, request, cacheable, pin, reuse, loops.next())
                    .start();
        }
        return completedFuture(new WarmOutcome(0, ((Admission.Bypass) admission).reason()));
    }

    /** Looks without counting as a use. */
    public Inspection inspect(Route route, Admission.Cacheable admitted, Request asked) {
        Key base = admitted.key();
        Fields request = admitted.fields();
        String peer = asked.peer();
        MemoryStore memory = parts.memory();
        long now = parts.clock().millis();
        Key key = memory.peek(base) instanceof VaryIndex variants ? base.varying(variants.vary(), request, peer) : base;
        CacheEntry copy = memory.ifValidFor(route, memory.peek(key)) instanceof CacheEntry own ? own : null;
        if (copy == null || !ServingPolicy.wouldServe(route, copy.freshness(), now)) {
            CacheEntry general = GeneralEntries.inMemory(
                    memory,
                    route,
                    key,
                    request,
                    peer,
                    other -> ServingPolicy.wouldServe(route, other.freshness(), now));
            copy = general != null ? general : copy;
        }
        return new Inspection(
                key, copy, parts.unshared().reason(key, now), parts.failing().refusal(key, asked, now) != null);
    }

    public Stats stats() {
        MemoryStore.Usage usage = parts.memory().usage();
        return new Stats(
                parts.flights().underWay(),
                parts.flights().waiters(),
                usage.entries(),
                usage.bytes(),
                usage.maxBytes(),
                usage.evictions());
    }

    /** Frees the copies that are void or long expired. It visits each, so it is for a background thread, now and then. */
    public void sweep() {
        boolean frozen = overrides().stream().anyMatch(override -> override.mode() == RouteOverride.Mode.FREEZE);
        parts.memory().sweep(parts.clock().millis(), frozen);
    }

    /** This cache as the fleet sees it. */
    public Member member() {
        return new Member() {
            @Override
            public long position() {
                return parts.memory().position();
            }

            @Override
            public long purged(Purge purge, long agoMillis) {
                parts.listener().purged(purge);
                return parts.memory().purge(purge, parts.clock().millis() - agoMillis);
            }

            @Override
            public long missedPurges() {
                return parts.memory().recordGap();
            }

            @Override
            public void superseded(Digest resource, Digest key, long envelopeId) {
                parts.memory().supersede(resource, key, envelopeId);
            }

            @Override
            public void overridden(RouteOverride override) {
                overrides.apply(override, parts.clock().millis());
            }
        };
    }
}
