package dev.herdless.insight;

import dev.herdless.cache.fill.FetchListener.Trigger;
import dev.herdless.http.Reason;
import dev.herdless.insight.advice.Advice;
import dev.herdless.insight.metrics.HitTier;
import dev.herdless.insight.metrics.LatencyHistogram;
import dev.herdless.insight.metrics.RequestResult;
import dev.herdless.insight.metrics.RouteCounts;
import dev.herdless.insight.shadow.ShadowReport;
import dev.herdless.insight.text.Display;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * This node's statistics, as {@code /stats} returns them and the dashboard shows them. The component names are the JSON
 * field names. It contains no credential.
 *
 * @param history one point per second, oldest first
 */
public record Report(
        long uptimeSeconds,
        Counts totals,
        List<Point> history,
        List<RouteReport> routes,
        List<HotKey> hotKeys,
        List<Advice> advice) {

    public static final int HISTORY_POINTS = 120;

    /** Counts since the node started. {@code notCached} is by reason, and omits reasons that have not occurred. */
    public record Counts(
            long requests,
            long fromCache,
            Map<String, Long> results,
            Map<String, Long> hitsByTier,
            Map<String, Long> notCached,
            long originCalls,
            Map<String, Long> triggers,
            long originCallsSaved,
            double originSecondsSaved,
            double originMeanMillis,
            double p99Millis,
            long refreshesUnchanged,
            long refreshesChanged) {
        static Counts of(RouteCounts counts) {
            Map<String, Long> results = new LinkedHashMap<>();
            for (RequestResult result : RequestResult.values()) {
                results.put(result.label(), counts.requests(result));
            }
            Map<String, Long> hitsByTier = new LinkedHashMap<>();
            for (HitTier tier : HitTier.values()) {
                hitsByTier.put(Display.token(tier), counts.hits(tier));
            }
            Map<String, Long> notCached = new LinkedHashMap<>();
            for (Reason reason : Reason.values()) {
                if (counts.notCached(reason) > 0) {
                    notCached.put(reason.token(), counts.notCached(reason));
                }
            }
            Map<String, Long> triggers = new LinkedHashMap<>();
            for (Trigger trigger : Trigger.values()) {
                triggers.put(Display.token(trigger), counts.originCalls(trigger));
            }
            return new Counts(
                    counts.requests(),
                    counts.fromCache(),
                    results,
                    hitsByTier,
                    notCached,
                    counts.originCalls(),
                    triggers,
                    counts.originCallsSaved(),
                    counts.originSecondsSaved(),
                    counts.originLatencies().meanMillis(),
                    counts.requestLatencies().quantileMillis(0.99),
                    counts.refreshes(false),
                    counts.refreshes(true));
        }
    }

    /** One second of history. A latency is 0 if there was no request to measure. */
    public record Point(Map<String, Long> perSecond, float p50Millis, float p99Millis, float originMillis) {
        public static final Point NONE = of(RouteCounts.ZERO, 1000);

        static Point of(RouteCounts change, long elapsedMillis) {
            Map<String, Long> perSecond = new LinkedHashMap<>();
            for (RequestResult result : RequestResult.values()) {
                perSecond.put(result.label(), Math.round(change.requests(result) * 1e3 / elapsedMillis));
            }
            LatencyHistogram latencies = change.requestLatencies();
            return new Point(
                    perSecond, (float) latencies.quantileMillis(0.5), (float) latencies.quantileMillis(0.99), (float)
                            change.originLatencies().meanMillis());
        }
    }

    /**
     * @param shadow null unless the route is in shadow mode
     * @param audits the audited hits by result; null unless the route is audited
     */
    public record RouteReport(
            String name,
            String mode,
            boolean strict,
            Counts counts,
            @Nullable ShadowReport shadow,
            @Nullable Map<String, Long> audits) {}

    /**
     * The rate and the time until refresh are estimates. Both times are null for a pinned entry.
     *
     * @param id names its URL in a purge
     * @param base the scheme and the host
     * @param exact false if {@code url} was cut or redacted
     */
    public record HotKey(
            String id,
            String base,
            String url,
            boolean exact,
            String route,
            List<String> tags,
            double perSecond,
            @Nullable Double expiresInSeconds,
            @Nullable Double refreshInSeconds) {}
}
