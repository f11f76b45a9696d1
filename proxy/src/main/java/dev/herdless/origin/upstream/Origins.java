package dev.herdless.origin.upstream;

import dev.herdless.origin.Origin;
import dev.herdless.origin.OriginSettings;
import dev.herdless.origin.OriginTls;
import dev.herdless.origin.dns.DnsResolver;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.Transport;
import io.netty.channel.EventLoopGroup;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The origins of the configuration in force. Any thread may use it. */
public final class Origins implements AutoCloseable {
    /**
     * @param inFlight calls that hold a place, which long streams and tunnels do not
     * @param limit this node's share of the places
     */
    public record OriginStatus(String name, int inFlight, int queued, int limit, List<ServerStatus> servers) {}

    public record ServerStatus(String url, boolean healthy, int inFlight) {}

    private record Running(OriginSettings settings, OriginTls trust, Upstream shield, List<ServerCheck> checks) {
        void retire() {
            checks.forEach(ServerCheck::stop);
            shield.retire();
        }
    }

    private final Network network;
    private final IntSupplier liveNodes;
    private volatile Map<String, Running> running = Map.of();

    /** @param liveNodes asked for each call, so it must be quick */
    public Origins(Transport transport, EventLoopGroup loops, Clock clock, IntSupplier liveNodes) {
        this(new Network(transport, loops, clock, new DnsResolver(transport, dns -> {})), liveNodes);
    }

    Origins(Network network, IntSupplier liveNodes) {
        this.network = network;
        this.liveNodes = liveNodes;
    }

    /**
     * The origins by name. One that is unchanged keeps its connections and state; one that is replaced or gone
     * finishes its calls and then closes its connections.
     *
     * @throws IllegalArgumentException if a {@code ca} cannot be read; nothing has changed then
     */
    public synchronized Map<String, Origin> configure(List<OriginSettings> all) {
        Map<OriginSettings, OriginTls> trusts = new LinkedHashMap<>();
        all.forEach(settings -> trusts.put(settings, OriginTls.of(settings)));

        Map<String, Running> next = new LinkedHashMap<>();
        trusts.forEach((settings, trust) -> {
            Running old = running.get(settings.name());
            boolean unchanged = old != null && old.settings.equals(settings) && old.trust.sameAs(trust);
            next.put(settings.name(), unchanged ? old : start(settings, trust, old));
        });
        running.values().stream().filter(old -> !next.containsValue(old)).forEach(Running::retire);
        running = next;

        Map<String, Origin> origins = new LinkedHashMap<>();
        next.forEach((name, origin) -> origins.put(name, origin.shield));
        return Collections.unmodifiableMap(origins);
    }

    public List<OriginStatus> status() {
        return running.values().stream().map(origin -> origin.shield.status()).toList();
    }

    /** Calls under way may finish, for as long as the event loops run. */
    @Override
    public void close() {
        configure(List.of());
    }

    private Running start(OriginSettings settings, OriginTls trust, @Nullable Running replaced) {
        // The calls that a replaced origin has yet to finish count against the limit of its successor.
        ConcurrencyLimiter places = replaced == null ? new ConcurrencyLimiter(liveNodes) : replaced.shield.places();
        places.setMaxConcurrency(settings.maxConcurrency());
        Upstream shield = new Upstream(settings, trust, places, network, LoggerFactory.getLogger(Origins.class));
        return new Running(settings, trust, shield, ServerCheck.startAll(shield, trust, network));
    }
}
