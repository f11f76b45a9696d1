package dev.herdless.insight;

import dev.herdless.cache.fill.FetchListener.Trigger;
import dev.herdless.http.Reason;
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
        static Counts of(Tally tally) {
            Map<String, Long> results = new LinkedHashMap<>();
            for (Result result : Result.values()) {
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
                triggers.put(Shown.word(trigger), tally.originCalls(trigger));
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
        static Point of(Tally change, long elapsedMillis) {
            Map<String, Long> perSecond = new LinkedHashMap<>();
            for (Result result : Result.values()) {
                perSecond.put(result.label(), Math.round(change.requests(result) * 1e3 / elapsedMillis));
            }
            Latencies latencies = change.requestLatencies();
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
            @Nullable Shadow shadow) {}

    /**
     * What {@code mode: cache} would have done since the route got its present settings.
     *
     * @param outOfDateHits hits whose body was not the one that the origin gave just then
     * @param callers per_caller, unclear, shared, or unknown while no key has had two callers
     * @param perCallerKeys keys that gave different bodies to different callers
     * @param unclearKeys keys that never gave two callers the same body, with no sign of why
     * @param examples URLs of a few such keys
     */
    public record Shadow(
            long requests,
            long hits,
            double hitRatio,
            double originSecondsSaved,
            long outOfDateHits,
            String callers,
            long perCallerKeys,
            long unclearKeys,
            List<String> examples) {}

    /** The rate and the time to refresh are estimates. The times are null for a pinned entry. */
    public record HotKey(
            String url,
            String route,
            List<String> tags,
            double perSecond,
            @Nullable Double expiresInSeconds,
            @Nullable Double refreshInSeconds) {}
}
