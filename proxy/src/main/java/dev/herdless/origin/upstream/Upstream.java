package dev.herdless.origin.upstream;

import static java.util.Objects.requireNonNull;

import dev.herdless.budget.BufferBudget;
import dev.herdless.http.FieldKind;
import dev.herdless.http.Fields;
import dev.herdless.http.HeaderRules;
import dev.herdless.http.Problem;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Targets;
import dev.herdless.origin.Call;
import dev.herdless.origin.Origin;
import dev.herdless.origin.OriginProblems;
import dev.herdless.origin.OriginRequest;
import dev.herdless.origin.OriginSettings;
import dev.herdless.origin.OriginTls;
import dev.herdless.origin.Receiver;
import dev.herdless.origin.dns.ServerAddresses;
import dev.herdless.origin.health.ServerHealth;
import dev.herdless.origin.http1.OriginConnector;
import dev.herdless.origin.upstream.Origins.OriginStatus;
import dev.herdless.origin.upstream.Origins.ServerStatus;
import dev.herdless.runtime.Clock;
import io.netty.util.concurrent.EventExecutor;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * An origin's servers behind its limits, and the load balancing among them. Each request becomes an
 * {@link OriginCall}, which asks this class for a server. Shared by all event loops.
 */
final class Upstream implements Origin {
    private final BufferBudget budget;
    private final OriginSettings settings;
    private final long timeoutMillis;
    private final ConcurrencyLimiter limiter;
    private final Clock clock;
    private final List<Backend> backends;

    /** @param log gets a line when a server goes down or comes back */
    Upstream(OriginSettings settings, OriginTls tls, ConcurrencyLimiter limiter, Network network, Logger log) {
        this.budget = network.budget();
        this.settings = settings;
        this.timeoutMillis = settings.timeout().toMillis();
        this.limiter = limiter;
        this.clock = network.clock();
        this.backends = settings.servers().stream()
                .map(server -> new Backend(
                        server,
                        Objects.requireNonNullElse(settings.host(), server.authority()),
                        connector(server, settings.connectTimeout(), tls, network),
                        new ServerHealth(label(settings.name(), server), network.clock(), log),
                        network))
                .toList();
    }

    @Override
    public Call send(OriginRequest request, Priority priority, EventExecutor loop, Receiver receiver) {
        // The cache has already removed the client's values for these headers. Any value that is there now must stay:
        // it is a route's override, or a credential that the origin is asked to check.
        settings.requestHeaders().addMissingTo(request.fields());
        OriginCall call = new OriginCall(this, request, loop, receiver);
        call.start(priority);
        return call;
    }

    @Override
    public boolean isThrottled() {
        return limiter.rate() != null && limiter.queued() > 0;
    }

    /** For a call that could not wait for the limits. */
    Problem refusal() {
        return limiter.rate() == null
                ? OriginProblems.OVERLOADED
                : OriginProblems.RATE_LIMITED.retryAfter(limiter.rateWaitMillis() / 1000 + 1);
    }

    /** Pauses all calls if the 429 is about the key in the origin's {@code headers}, and not about one caller. */
    void onTooManyRequests(OriginRequest request, ResponseHead head) {
        RateLimiter rate = limiter.rate();
        long seconds = head.retryAfterSeconds(clock.wallMillis());
        HeaderRules own = settings.requestHeaders();
        if (rate == null
                || seconds == 0
                || own.credential() == null
                || !Targets.redact(request.target()).equals(request.target())) {
            return;
        }
        Fields sent = request.fields();
        if (IntStream.range(0, sent.size())
                .allMatch(i -> sent.name(i).kind() != FieldKind.CREDENTIAL || own.sets(sent.name(i), sent.value(i)))) {
            rate.pause(TimeUnit.SECONDS.toMillis(seconds));
        }
    }

    /** Of the healthiest servers, the one with the fewest requests in flight. */
    Backend best() {
        return backends.size() == 1 ? backends.get(0) : requireNonNull(bestExcept(null));
    }

    /** Claims the probe of an avoided server, if one is due. A server with a call in flight is not probed again. */
    @Nullable
    Backend takeProbe(Backend best) {
        for (int i = 0; i < backends.size(); i++) {
            Backend backend = backends.get(i);
            if (!backend.equals(best)
                    && backend.inFlight() == 0
                    && backend.health().takeProbe()) {
                return backend;
            }
        }
        return null;
    }

    /** The best of the other servers, or null if there is none. The search starts at random, so ties share the load. */
    @Nullable
    Backend bestExcept(@Nullable Backend excluded) {
        Backend best = null;
        long lowestCost = Long.MAX_VALUE;
        int start = ThreadLocalRandom.current().nextInt(backends.size());
        for (int i = 0; i < backends.size(); i++) {
            Backend backend = backends.get((start + i) % backends.size());
            long cost = ((long) backend.health().state().ordinal() << Integer.SIZE) + backend.inFlight();
            if (cost < lowestCost && !backend.equals(excluded)) {
                best = backend;
                lowestCost = cost;
            }
        }
        return best;
    }

    OriginSettings settings() {
        return settings;
    }

    List<Backend> backends() {
        return backends;
    }

    ConcurrencyLimiter limiter() {
        return limiter;
    }

    long timeoutMillis() {
        return timeoutMillis;
    }

    BufferBudget budget() {
        return budget;
    }

    long nowMillis() {
        return clock.millis();
    }

    OriginStatus status() {
        OriginSettings.HealthCheck check = settings.healthCheck();
        Duration checkEvery = check == null ? Duration.ZERO : check.every();
        List<ServerStatus> servers = backends.stream()
                .map(backend -> new ServerStatus(
                        backend.server().toString(),
                        !backend.health().isDown(),
                        backend.inFlight(),
                        backend.health().contact().summary(backend.inFlight(), checkEvery)))
                .toList();
        RateLimiter rate = limiter.rate();
        return new OriginStatus(
                settings.name(),
                limiter.inUse(),
                limiter.queued(),
                limiter.limit(),
                rate == null ? 0 : rate.pausedSeconds(),
                servers);
    }

    /** Stops keeping idle connections. Calls still work. */
    void retire() {
        backends.forEach(Backend::retire);
    }

    private static OriginConnector connector(
            OriginSettings.Server server, Duration timeout, OriginTls tls, Network network) {
        ServerAddresses addresses = new ServerAddresses(server.host(), timeout, network.resolver(), network.clock());
        return new OriginConnector(server, addresses, timeout, tls, network.transport(), network.budget());
    }

    /**
     * Names a server in the log. An origin configured as a bare URL has that URL as its name, so it is not repeated.
     */
    private static String label(String name, OriginSettings.Server server) {
        return name.contains("://") ? server.toString() : name + " (" + server + ")";
    }
}
