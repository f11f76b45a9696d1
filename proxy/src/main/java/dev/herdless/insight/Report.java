package dev.herdless.insight;

import dev.herdless.cache.fill.FetchListener.Trigger;
import dev.herdless.http.Reason;
import dev.herdless.insight.advice.Advice;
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
 * What this node's requests have come to, as the dashboard shows it. It holds no credential.
 *
 * @param history a point for each second, the newest last
 */
public record Report(
        long uptimeSeconds,
        Counts totals,
        List<Point> history,
        List<RouteReport> routes,
        List<HotKey> hotKeys,
        List<Advice> advice) {

    /** Since the start. {@code notCached} is by reason, and leaves out those that have not occurred. */
    public record Counts(
            long requests,
            long fromCache,
            Map<String, Long> results,
            Map<String, Long> notCached,
            long originCalls,
            Map<String, Long> triggers,
            long originCallsSaved,
            double originSecondsSaved,
            double originMeanMillis,
            double p99Millis,
            long refreshesUnchanged,
            long refreshesChanged) {
        static Counts of(RouteCounts tally) {
            Map<String, Long> results = new LinkedHashMap<>();
            for (RequestResult result : RequestResult.values()) {
                results.put(result.label(), tally.requests(result));
            }
            Map<String, Long> notCached = new LinkedHashMap<>();
            for (Reason reason : Reason.values()) {
                if (tally.notCached(reason) > 0) {
                    notCached.put(reason.token(), tally.notCached(reason));
                }
            }
            Map<String, Long> triggers = new LinkedHashMap<>();
            for (Trigger trigger : Trigger.values()) {
                triggers.put(Display.word(trigger), tally.originCalls(trigger));
            }
            return new Counts(
                    tally.requests(),
                    tally.fromCache(),
                    results,
                    notCached,
                    tally.originCalls(),
                    triggers,
                    tally.originCallsSaved(),
                    tally.originSecondsSaved(),
                    tally.originLatencies().meanMillis(),
                    tally.requestLatencies().quantileMillis(0.99),
                    tally.refreshes(false),
                    tally.refreshes(true));
        }
    }

    /** A latency is 0 if there was nothing to measure. */
    public record Point(Map<String, Long> perSecond, float p50Millis, float p99Millis, float originMillis) {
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

    /** @param shadow null unless the route is in shadow mode */
    public record RouteReport(
            String name,
            String mode,
            boolean strict,
            Counts counts,
            @Nullable ShadowReport shadow) {}

    /** The rate and the time to refresh are estimates. The times are null for a pinned entry. */
    public record HotKey(
            String url,
            String route,
            List<String> tags,
            double perSecond,
            @Nullable Double expiresInSeconds,
            @Nullable Double refreshInSeconds) {}
}
