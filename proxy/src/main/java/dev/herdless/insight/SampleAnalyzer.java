package dev.herdless.insight;

import static java.util.Objects.requireNonNull;

import dev.herdless.cache.CacheListener.Outcome;
import dev.herdless.cache.CacheListener.Shadowed;
import dev.herdless.http.Request;
import dev.herdless.insight.advice.Advice;
import dev.herdless.insight.advice.SlidingWindow;
import dev.herdless.insight.metrics.RouteCounts;
import dev.herdless.insight.text.Display;
import dev.herdless.policy.Key;
import dev.herdless.policy.Route;
import dev.herdless.policy.Routes;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.DroppingQueue;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Studies samples, away from the event loops. Those only {@link #offer}; all else is under this object's lock, which
 * its own thread and the admin API take.
 */
final class SampleAnalyzer implements AutoCloseable {
    private static final int MAX_WAITING = 4096;
    private static final int HISTORY_POINTS = 120;
    private static final long TICK_MILLIS = 100;
    private static final long REVIEW_MILLIS = 5000;

    /** The busy routes share these. */
    private static final int SAMPLES_PER_SECOND = 128;

    private record Sample(Outcome outcome, int weight) {}

    private record Passed(Shadowed shadowed, long endNanos, long wallMillis) {}

    private record Warming(Route route, Request request, Key key) {}

    private final Clock clock;
    private final long startMillis;
    private final DroppingQueue<Sample> samples = new DroppingQueue<>(MAX_WAITING, sample -> 1);
    private final DroppingQueue<Passed> passed = new DroppingQueue<>(MAX_WAITING, answer -> 1);
    private final DroppingQueue<Warming> warmings = new DroppingQueue<>(MAX_WAITING, warming -> 1);
    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("herdless-insight", true));

    private final SlidingWindow<Report.Point> history = new SlidingWindow<>(HISTORY_POINTS);
    private final PerKeyState notes = new PerKeyState();
    private final WarmMissLogger warmMisses = new WarmMissLogger();
    private Map<String, RouteAnalysis> studies = Map.of();
    private RouteCounts ofRemovedRoutes = RouteCounts.ZERO;
    private RouteCounts atLastPoint = RouteCounts.ZERO;
    private long lastPointMillis;
    private long lastReviewMillis;
    private @Nullable Key latestKey;
    private boolean failed;

    SampleAnalyzer(Clock clock) {
        this.clock = clock;
        startMillis = clock.millis();
        lastPointMillis = startMillis;
        lastReviewMillis = startMillis;
        thread.scheduleWithFixedDelay(this::tick, TICK_MILLIS, TICK_MILLIS, TimeUnit.MILLISECONDS);
    }

    void offer(Outcome outcome, int weight) {
        samples.offer(new Sample(outcome, weight));
    }

    void offer(Shadowed shadowed) {
        passed.offer(new Passed(shadowed, clock.nanos(), clock.wallMillis()));
    }

    void offerWarmed(Route route, Request request, Key key) {
        warmings.offer(new Warming(route, request, key));
    }

    /** What was learnt of a route holds until its settings change. */
    synchronized void configure(Routes routes, Map<String, RouteSampler> watches) {
        Map<String, RouteAnalysis> next = new LinkedHashMap<>();
        for (Route route : routes.all()) {
            RouteAnalysis kept = studyOf(route);
            next.put(
                    route.name(),
                    kept != null ? kept : new RouteAnalysis(route, requireNonNull(watches.get(route.name())), notes));
        }
        studies.forEach((name, study) -> {
            if (!next.containsKey(name)) {
                ofRemovedRoutes = ofRemovedRoutes.plus(study.tally());
            }
        });
        studies = next;
    }

    synchronized Report report() {
        List<Advice> advice = advice();
        return new Report(
                (clock.millis() - startMillis) / 1000,
                Report.Counts.of(total()),
                history.stream().toList(),
                studies.values().stream().map(RouteAnalysis::report).toList(),
                notes.hotKeys().hottest(clock.millis()),
                advice);
    }

    /** Logs what is new in it. */
    synchronized List<Advice> advice() {
        catchUp();
        lastReviewMillis = clock.millis();
        return studies.values().stream()
                .flatMap(study -> study.review(lastReviewMillis, studies.size()).stream())
                .sorted(Comparator.comparing(Advice::kind))
                .toList();
    }

    /** For the key if one is known, else for the route. */
    synchronized @Nullable UnstoredResponse lastRefusal(Route route, @Nullable Key key) {
        catchUp();
        RouteAnalysis study = studyOf(route);
        return study == null ? null : study.lastRefusal(key);
    }

    /** The scheme and host of the latest sample that had a key; empty if none has. */
    synchronized String latestSite() {
        catchUp();
        return latestKey == null ? "" : Display.site(latestKey);
    }

    long droppedSamples() {
        return samples.dropped() + passed.dropped();
    }

    @Override
    public void close() {
        thread.shutdown();
    }

    private synchronized void tick() {
        try {
            catchUp();
            long now = clock.millis();
            if (now - lastPointMillis >= 1000 - TICK_MILLIS / 2) {
                addPoint(now);
            }
            if (now - lastReviewMillis >= REVIEW_MILLIS) {
                advice();
            }
        } catch (RuntimeException e) {
            // Thrown on, it would end the schedule in silence.
            if (!failed) {
                LoggerFactory.getLogger(SampleAnalyzer.class).error("Could not analyze a sampled request", e);
            }
            failed = true;
        }
    }

    private void catchUp() {
        warmings.drain(warming -> warmMisses.warmed(warming.route, warming.request, warming.key));
        samples.drain(sample -> {
            warmMisses.add(sample.outcome);
            Key key = sample.outcome.key();
            latestKey = key == null ? latestKey : key;
            RouteAnalysis study = studyOf(sample.outcome.route());
            if (study != null) {
                study.add(sample.outcome, sample.weight);
            }
        });
        passed.drain(answer -> {
            RouteAnalysis study = studyOf(answer.shadowed.route());
            if (study != null) {
                study.simulate(answer.shadowed, answer.endNanos, answer.wallMillis);
            }
        });
    }

    private void addPoint(long nowMillis) {
        RouteCounts total = total();
        history.add(Report.Point.of(total.minus(atLastPoint), nowMillis - lastPointMillis));
        atLastPoint = total;
        lastPointMillis = nowMillis;
        studies.values().forEach(study -> study.watch().endSecond());
        long busy = studies.values().stream()
                .filter(study -> study.watch().isBusy())
                .count();
        int share = (int) Math.max(1, SAMPLES_PER_SECOND / Math.max(1, busy));
        studies.values().forEach(study -> study.watch().pace(share));
    }

    private RouteCounts total() {
        return studies.values().stream().map(RouteAnalysis::tally).reduce(ofRemovedRoutes, RouteCounts::plus);
    }

    private @Nullable RouteAnalysis studyOf(Route route) {
        RouteAnalysis study = studies.get(route.name());
        return study != null && study.route().equals(route) ? study : null;
    }
}
