package dev.herdless.insight.metrics;

import dev.herdless.budget.BufferBudget;
import dev.herdless.cache.Cache;
import dev.herdless.cache.audit.AuditResult;
import dev.herdless.cache.fill.FetchListener.Trigger;
import dev.herdless.fleet.FleetStatus;
import dev.herdless.http.Reason;
import dev.herdless.insight.advice.Advice;
import dev.herdless.insight.text.Display;
import dev.herdless.origin.upstream.Origins.OriginStatus;
import dev.herdless.origin.upstream.Origins.ServerStatus;
import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.Routes;
import dev.herdless.store.MemoryStore;
import dev.herdless.trace.otlp.SpanPipeline;
import dev.herdless.verify.Verifiers;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufAllocatorMetricProvider;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.instrumentation.jvm.JvmBufferPoolMetrics;
import io.prometheus.metrics.instrumentation.jvm.JvmClassLoadingMetrics;
import io.prometheus.metrics.instrumentation.jvm.JvmCompilationMetrics;
import io.prometheus.metrics.instrumentation.jvm.JvmGarbageCollectorMetrics;
import io.prometheus.metrics.instrumentation.jvm.JvmMemoryMetrics;
import io.prometheus.metrics.instrumentation.jvm.JvmRuntimeInfoMetric;
import io.prometheus.metrics.instrumentation.jvm.JvmThreadsMetrics;
import io.prometheus.metrics.instrumentation.jvm.ProcessMetrics;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.Labels;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;

/**
 * Writes the node's metrics in the Prometheus text format.
 *
 * <p>Each scrape is built from the current routes, not from a long-lived registry, so a route that a reload removed
 * leaves no series behind. The Prometheus library is not loaded until the first scrape, which keeps startup fast.
 */
public final class Metrics {
    public static final String CONTENT_TYPE = PrometheusTextFormatWriter.CONTENT_TYPE;

    private static final PrometheusRegistry JVM = jvmRegistry();

    /**
     * What the cache's listener has counted so far.
     *
     * @param routes the counts of each current route, by its name
     */
    public record Snapshot(
            Map<String, RouteCounts> routes,
            NodeEvents events,
            List<Advice> advice,
            long droppedLogLines,
            long droppedSamples) {}

    private final MetricFamilies families = new MetricFamilies();

    private Metrics() {}

    public static byte[] scrape(Snapshot snapshot, Cache cache, List<OriginStatus> origins, FleetStatus fleet) {
        Metrics metrics = new Metrics();
        snapshot.routes.forEach(metrics::addRoute);
        metrics.addCache(cache.stats(), cache.memoryUsage());
        metrics.addBudget(cache.budget().usage());
        metrics.addAudits(cache, snapshot.routes);
        cache.verifierStatus().forEach(metrics::addVerifier);
        origins.forEach(metrics::addOrigin);
        metrics.addFleet(fleet, snapshot.events);
        metrics.addNode(snapshot);
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        try {
            PrometheusTextFormatWriter.create().write(text, metrics.families.with(JVM.scrape()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toByteArray();
    }

    /**
     * The library's usual set, less two. Its count of allocated bytes listens to every garbage collection, which takes up to 4 ms
     * each time. Its figures for native memory start Java's management server, which takes several MiB.
     */
    private static PrometheusRegistry jvmRegistry() {
        PrometheusRegistry registry = new PrometheusRegistry();
        JvmBufferPoolMetrics.builder().register(registry);
        JvmClassLoadingMetrics.builder().register(registry);
        JvmCompilationMetrics.builder().register(registry);
        JvmGarbageCollectorMetrics.builder().register(registry);
        JvmMemoryMetrics.builder().register(registry);
        JvmRuntimeInfoMetric.builder().register(registry);
        JvmThreadsMetrics.builder().register(registry);
        ProcessMetrics.builder().register(registry);
        return registry;
    }

    /** An idle route has no series, except the default route, through which the metrics exist from the first scrape. */
    private void addRoute(String name, RouteCounts counts) {
        if (counts.isIdle() && !name.equals(Routes.FALLBACK_NAME)) {
            return;
        }
        Labels route = Labels.of("route", name);
        for (int status = 0; status <= RouteCounts.MAX_STATUS; status++) {
            if (status == 200 || counts.responses(status) > 0) {
                families.counter(
                        "responses",
                        "Responses to clients, by status code.",
                        route.add("code", Integer.toString(status)),
                        counts.responses(status));
            }
        }
        for (RequestResult result : RequestResult.values()) {
            families.counter(
                    "requests",
                    "Client requests, by cache result.",
                    route.add("result", result.label()),
                    counts.requests(result));
        }
        for (HitTier tier : HitTier.values()) {
            families.counter(
                    "hits",
                    "Requests with the result hit, by where the entry was found.",
                    route.add("tier", Display.token(tier)),
                    counts.hits(tier));
        }
        for (Reason reason : Reason.values()) {
            if (counts.notCached(reason) > 0) {
                families.counter(
                        "not_cached",
                        "Requests that were not cached, by the reason in Cache-Status.",
                        route.add("reason", reason.token()),
                        counts.notCached(reason));
            }
        }
        for (Trigger trigger : Trigger.values()) {
            families.counter(
                    "origin_requests",
                    "Requests to the origin, by what triggered them.",
                    route.add("trigger", Display.token(trigger)),
                    counts.originCalls(trigger));
        }
        families.counter(
                "origin_errors",
                "Requests to the origin that ended in a 5xx, a 429 or no complete response.",
                route,
                counts.originErrors());
        families.counter("response_bytes", "Bytes of response bodies sent to clients.", route, counts.bodyBytes());
        for (boolean changed : List.of(false, true)) {
            families.counter(
                    "refreshes",
                    "Fetches that replaced an entry, by whether the response had changed.",
                    route.add("changed", Boolean.toString(changed)),
                    counts.refreshes(changed));
        }
        families.histogram(
                "request_duration_seconds",
                "Time from receiving a request's headers to sending its response.",
                route,
                counts.requestLatencies());
        families.histogram(
                "origin_duration_seconds",
                "Duration of requests to the origin, including the response body.",
                route,
                counts.originLatencies());
    }

    private void addAudits(Cache cache, Map<String, RouteCounts> countsByRoute) {
        List<String> suspended = cache.suspendedRoutes();
        for (Route audited : cache.routes().all()) {
            RouteCounts counts = countsByRoute.get(audited.name());
            if (audited.audit() > 0 && counts != null) {
                Labels route = Labels.of("route", audited.name());
                if (!counts.isIdle()) {
                    addAuditResults(route, counts);
                }
                families.gauge(
                        "audit_suspended",
                        "1 while the route shares nothing, because its callers get bodies of their own.",
                        route,
                        suspended.contains(audited.name()) ? 1 : 0);
            }
        }
    }

    private void addAuditResults(Labels route, RouteCounts counts) {
        for (AuditResult result : AuditResult.values()) {
            families.counter(
                    "audits",
                    "Hits that were checked against the origin, by result.",
                    route.add("result", Display.token(result)),
                    counts.audits(result));
        }
    }

    private void addVerifier(Verifiers.Status status) {
        Labels verifier = Labels.of("verifier", status.name());
        status.results()
                .forEach((result, count) -> families.counter(
                        "verifications",
                        "Credentials that were examined, by result. Remembered ones are not counted again.",
                        verifier.add("result", result),
                        count));
        families.gauge(
                "verifier_up",
                "0 if the verifier's last load of keys, or its last check, failed.",
                verifier,
                status.problem().isEmpty() ? 1 : 0);
        if (status.keys() != null) {
            families.gauge("verifier_keys", "Signing keys that the verifier has.", verifier, status.keys());
        }
    }

    private void addCache(Cache.Stats cache, MemoryStore.Usage memory) {
        families.gauge("flights", "Fetches in progress that other requests can join.", cache.flights());
        families.gauge("waiters", "Requests waiting for a fetch in progress.", cache.waiters());
        families.gauge("memory_entries", "Entries in this node's memory.", memory.entries());
        families.gauge("memory_bytes", "Memory used by this node's entries.", memory.bytes());
        families.gauge("memory_packed_entries", "Entries that are packed outside the heap.", memory.packedEntries());
        families.gauge(
                "memory_unpacked_bytes",
                "Memory that this node's entries would use if none were packed or compressed.",
                memory.unpackedBytes());
        families.gauge(
                "memory_limit_bytes", "Memory that entries may use, from the memory setting.", memory.maxBytes());
        families.counter("evictions", "Entries evicted to free memory.", Labels.EMPTY, memory.evictions());
        families.counter(
                "damaged_entries",
                "Packed entries that could not be read back, and were dropped.",
                Labels.EMPTY,
                memory.damagedEntries());
    }

    private void addBudget(BufferBudget.Usage budget) {
        families.gauge(
                "budget_limit_bytes", "Memory that requests and responses in flight may use.", budget.limitBytes());
        families.gauge("budget_used_bytes", "Memory used by requests and responses in flight.", budget.usedBytes());
        families.gauge(
                "budget_borrowed_bytes",
                "Memory that bodies in flight have taken from the entries' share.",
                budget.borrowedBytes());
        budget.refusals()
                .forEach((kind, count) -> families.counter(
                        "budget_refusals",
                        "Requests refused, bodies not kept and clients dropped for lack of memory.",
                        Labels.of("kind", Display.token(kind)),
                        count));
    }

    /** An origin that is configured by URL, and so has no name, is labelled with its host and port. */
    private void addOrigin(OriginStatus status) {
        String name = status.name().replaceFirst("^http://([^:/]+)(?=/|$)", "$1:80");
        Labels origin = Labels.of("origin", name.replace("http://", "").replace("://", ":"));
        long healthy = status.servers().stream().filter(ServerStatus::healthy).count();
        families.gauge(
                "origin_in_flight",
                "Requests in progress that count against the origin's concurrency limit.",
                origin,
                status.inFlight());
        families.gauge(
                "origin_queued",
                "Requests queued because the origin is at its concurrency limit.",
                origin,
                status.queued());
        families.gauge("origin_healthy_servers", "Servers of the origin that are considered healthy.", origin, healthy);
    }

    private void addFleet(FleetStatus fleet, NodeEvents events) {
        for (boolean live : List.of(true, false)) {
            long nodes =
                    fleet.nodes().stream().filter(node -> node.live() == live).count();
            families.gauge(
                    "nodes",
                    "Nodes in the fleet as this node sees it, by state.",
                    Labels.of("state", live ? "live" : "silent"),
                    nodes);
        }
        FleetStatus.Redis redis = fleet.redis();
        if (redis == null) {
            return;
        }
        families.gauge("redis_up", "1 while this node shares its cache through Redis.", redis.up() ? 1 : 0);
        families.gauge(
                "redis_breaker_open",
                "1 while the circuit breaker stops commands to Redis after failures.",
                redis.breakerOpen() ? 1 : 0);
        families.counter("redis_commands", "Commands sent to Redis.", Labels.EMPTY, redis.commands());
        families.counter(
                "redis_command_seconds",
                "Total round-trip time of commands sent to Redis.",
                Labels.EMPTY,
                redis.commandSeconds());
        families.histogram(
                "redis_command_duration_seconds",
                "Round-trip time of commands sent to Redis.",
                Labels.EMPTY,
                events.redisLatencies());
        families.counter("redis_failures", "Redis commands that failed or timed out.", Labels.EMPTY, redis.failures());
        families.gauge("redis_used_memory_bytes", "The used_memory that Redis reports.", redis.usedMemoryBytes());
        families.gauge(
                "redis_fragmentation_ratio",
                "The mem_fragmentation_ratio that Redis reports.",
                redis.fragmentationRatio());
        families.counter(
                "redis_evicted_keys", "The evicted_keys that Redis reports.", Labels.EMPTY, redis.evictedKeys());
        families.gauge("redis_slowlog_length", "Commands in Redis's slow log.", redis.slowLogLength());
    }

    private void addNode(Snapshot snapshot) {
        NodeEvents events = snapshot.events;
        families.counters(
                "purges",
                "Purges that this node applied, including invalidations caused by writes.",
                "kind",
                events.purges);
        families.counters(
                "purge_receipts",
                "Purges requested on this node, by whether every node confirmed them.",
                "result",
                events.receipts);
        families.counters("reloads", "Configuration reloads, by result.", "result", events.reloads);
        families.gauge(
                "last_reload_successful",
                "0 if the last configuration reload was rejected, otherwise 1.",
                events.lastReloadApplied() ? 1 : 0);
        for (Advice advice : snapshot.advice) {
            families.gauge(
                    "advice",
                    "1 for each piece of advice in /stats.",
                    Labels.of("route", advice.route(), "kind", advice.kind().token()),
                    1);
        }
        families.counter(
                "access_log_dropped_lines",
                "Access log lines that were dropped because they could not be written in time.",
                Labels.EMPTY,
                snapshot.droppedLogLines);
        families.counter(
                "dropped_samples",
                "Sampled requests and shadow mode responses that arrived too fast to be analyzed.",
                Labels.EMPTY,
                snapshot.droppedSamples);
        SpanPipeline spans = events.spans();
        if (spans != null) {
            families.counter(
                    "exported_spans", "Spans that the collector accepted.", Labels.EMPTY, spans.exportedSpans());
            families.counter(
                    "dropped_spans",
                    "Spans that were dropped because the collector failed or was too slow.",
                    Labels.EMPTY,
                    spans.droppedSpans());
        }
        if (ByteBufAllocator.DEFAULT instanceof ByteBufAllocatorMetricProvider netty) {
            families.gauge(
                    "netty_direct_memory_bytes",
                    "Direct memory used by Netty's buffers.",
                    netty.metric().usedDirectMemory());
        }
    }
}
