package dev.herdless.insight;

import dev.herdless.cache.CacheListener;
import dev.herdless.cache.CacheListener.Outcome;
import dev.herdless.cache.CacheListener.Shadowed;
import dev.herdless.cache.fill.FetchListener.Fetched;
import dev.herdless.http.Request;
import dev.herdless.insight.log.AccessLog;
import dev.herdless.insight.log.LogSink;
import dev.herdless.insight.metrics.Metrics;
import dev.herdless.insight.metrics.NodeEvents;
import dev.herdless.insight.metrics.RouteCounts;
import dev.herdless.policy.Key;
import dev.herdless.policy.Route;
import dev.herdless.policy.Routes;
import dev.herdless.runtime.Clock;
import dev.herdless.store.Purge;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The cache's listener. On the event loops it only adds to counters and queues a few samples; {@link SampleAnalyzer} studies
 * those on a thread of its own.
 */
public final class Insight implements CacheListener, AutoCloseable {
    /** Never changed once published. A request that began before a reload still has its old route. */
    @SuppressWarnings("IdentityHashMapUsage")
    private record Watches(IdentityHashMap<Route, RouteSampler> byRoute, Map<String, RouteSampler> byName) {}

    private final Clock clock;
    private final SampleAnalyzer analyst;
    private final NodeEvents events = new NodeEvents();
    private final AtomicInteger sampledRoutes = new AtomicInteger();
    private volatile Watches watches = new Watches(new IdentityHashMap<>(), Map.of());
    private volatile @Nullable AccessLog accessLog;
    private volatile boolean logging;

    public Insight(Clock clock) {
        this.clock = clock;
        this.analyst = new SampleAnalyzer(clock);
    }

    /** At the start and after each reload. A route keeps its counts for as long as it keeps its name. */
    public synchronized void configure(Routes routes, LogSink sink) {
        Watches next = new Watches(new IdentityHashMap<>(), new HashMap<>());
        for (Route route : routes.all()) {
            RouteSampler kept = watches.byName.get(route.name());
            next.byRoute.put(
                    route,
                    next.byName.computeIfAbsent(
                            route.name(), name -> kept == null ? new RouteSampler(sampledRoutes) : kept));
        }
        analyst.configure(routes, next.byName);
        watches = next;

        AccessLog log = accessLog;
        logging = !sink.equals(LogSink.OFF);
        if (logging && log == null) {
            accessLog = new AccessLog(sink, clock);
        } else if (logging && log != null) {
            log.switchTo(sink);
        }
    }

    @Override
    public void responded(Outcome outcome) {
        RouteSampler watch = watch(outcome.route());
        if (watch != null) {
            watch.counters().count(outcome);
            int weight = watch.drawWeight();
            if (weight > 0) {
                analyst.offer(outcome, weight);
            }
        }
        AccessLog log = accessLog;
        if (log != null && logging) {
            log.add(outcome);
        }
    }

    @Override
    public void fetched(Fetched fetched) {
        RouteSampler watch = watch(fetched.route());
        if (watch != null) {
            watch.counters().count(fetched);
        }
    }

    @Override
    public void shadowed(Shadowed shadowed) {
        analyst.offer(shadowed);
    }

    @Override
    public void warmed(Route route, Request request, Key key) {
        analyst.offerWarmed(route, request, key);
    }

    @Override
    public void purged(Purge purge) {
        events.purged(purge);
    }

    public NodeEvents events() {
        return events;
    }

    /** A path alone is taken to be on the host of a recent request, if there has been one. */
    public String asLatelyAsked(String url) {
        return url.startsWith("/") ? analyst.latestSite() + url : url;
    }

    /** Takes in all that has been heard so far. Not for an event loop that serves clients. */
    public Report report() {
        return analyst.report();
    }

    /** The values for one scrape. Like {@link #report}, it must not be called on an event loop that serves clients. */
    public Metrics.Snapshot metrics() {
        return new Metrics.Snapshot(tallies(), events, analyst.advice(), droppedLogLines(), analyst.droppedSamples());
    }

    @Override
    public void close() {
        analyst.close();
        AccessLog log = accessLog;
        if (log != null) {
            log.close();
        }
    }

    Clock clock() {
        return clock;
    }

    SampleAnalyzer analyst() {
        return analyst;
    }

    /** By the names of the routes in force. */
    private Map<String, RouteCounts> tallies() {
        Map<String, RouteCounts> tallies = new HashMap<>();
        watches.byName.forEach(
                (name, watch) -> tallies.put(name, watch.counters().read()));
        return tallies;
    }

    private long droppedLogLines() {
        AccessLog log = accessLog;
        return log == null ? 0 : log.droppedLines();
    }

    /** Null once a reload has removed the route. */
    private @Nullable RouteSampler watch(Route route) {
        Watches now = watches;
        RouteSampler watch = now.byRoute.get(route);
        return watch != null ? watch : now.byName.get(route.name());
    }
}
