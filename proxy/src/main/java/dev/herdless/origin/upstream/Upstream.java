package dev.herdless.origin.upstream;

import static java.util.Objects.requireNonNull;

import dev.herdless.origin.Call;
import dev.herdless.origin.Origin;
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
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** An origin's servers behind one limit, and the choice among them. All loops share it. */
final class Upstream implements Origin {
    private final OriginSettings settings;
    private final long timeoutMillis;
    private final ConcurrencyLimiter places;
    private final Clock clock;
    private final List<Backend> backends;

    /** @param log hears when a server goes down or comes back */
    Upstream(OriginSettings settings, OriginTls trust, ConcurrencyLimiter places, Network network, Logger log) {
        this.settings = settings;
        this.timeoutMillis = settings.timeout().toMillis();
        this.places = places;
        this.clock = network.clock();
        this.backends = settings.servers().stream()
                .map(server -> new Backend(
                        server,
                        connector(server, settings.connectTimeout(), trust, network),
                        new ServerHealth(label(settings.name(), server), network.clock(), log),
                        network))
                .toList();
    }

    @Override
    public Call send(OriginRequest request, Priority priority, EventExecutor loop, Receiver receiver) {
        OriginCall call = new OriginCall(this, request, loop, receiver);
        call.start(priority);
        return call;
    }

    /** The least loaded of the servers in the best standing. */
    Backend best() {
        return backends.size() == 1 ? backends.get(0) : requireNonNull(otherThan(null));
    }

    /** An avoided server whose turn it is to show that it has recovered. Each has one such call at a time. */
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

    /** The best of the rest, if there is any. The search starts anywhere, so that equals share the work. */
    @Nullable
    Backend otherThan(@Nullable Backend failed) {
        Backend best = null;
        long lowestCost = Long.MAX_VALUE;
        int start = ThreadLocalRandom.current().nextInt(backends.size());
        for (int i = 0; i < backends.size(); i++) {
            Backend backend = backends.get((start + i) % backends.size());
            long cost = ((long) backend.health().standing().ordinal() << Integer.SIZE) + backend.inFlight();
            if (cost < lowestCost && !backend.equals(failed)) {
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

    ConcurrencyLimiter places() {
        return places;
    }

    long timeoutMillis() {
        return timeoutMillis;
    }

    long nowMillis() {
        return clock.millis();
    }

    OriginStatus status() {
        List<ServerStatus> servers = backends.stream()
                .map(backend -> new ServerStatus(
                        backend.server().toString(), !backend.health().isDown(), backend.inFlight()))
                .toList();
        return new OriginStatus(settings.name(), places.taken(), places.queued(), places.limit(), servers);
    }

    /** It still serves, but keeps no idle connections. */
    void retire() {
        backends.forEach(Backend::retire);
    }

    private static OriginConnector connector(
            OriginSettings.Server server, Duration timeout, OriginTls trust, Network network) {
        ServerAddresses addresses = new ServerAddresses(server.host(), timeout, network.resolver(), network.clock());
        return new OriginConnector(server, addresses, timeout, trust, network.transport());
    }

    /** An origin that is given as a URL has that for its name. */
    private static String label(String name, OriginSettings.Server server) {
        return name.contains("://") ? server.toString() : name + " (" + server + ")";
    }
}
