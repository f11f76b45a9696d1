package dev.herdless.insight;

import dev.herdless.cache.CacheListener.Outcome;
import dev.herdless.cache.CacheListener.Shadowed;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.insight.advice.Advice;
import dev.herdless.insight.advice.KeyFragmentation;
import dev.herdless.insight.advice.NotCachedAnalysis;
import dev.herdless.insight.advice.RefreshAnalysis;
import dev.herdless.insight.metrics.RouteCounts;
import dev.herdless.insight.shadow.ShadowCache;
import dev.herdless.insight.shadow.ShadowStats;
import dev.herdless.insight.text.Display;
import dev.herdless.insight.text.ReasonText;
import dev.herdless.policy.Key;
import dev.herdless.policy.Route;
import dev.herdless.runtime.Clock;
import dev.herdless.store.Envelope;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** What has been learnt of one route under its present settings. Not thread-safe. */
final class RouteAnalysis {
    private static final Logger LOG = LoggerFactory.getLogger(Advice.class);

    /** Clients choose the names that advice is about, and must not be able to flood the log with them. */
    private static final int MAX_LOGGED = 16;

    private final Route route;
    private final RouteSampler watch;
    private final PerKeyState notes;
    private final RouteCounts atStart;
    private final NotCachedAnalysis refusals;
    private final KeyFragmentation splits;
    private final RefreshAnalysis refreshes;
    private final ShadowStats shadow;
    private final Set<String> logged = new HashSet<>();
    private @Nullable UnstoredResponse lastRefused;
    private List<Advice> advice = List.of();
    private boolean hasNews;

    RouteAnalysis(Route route, RouteSampler watch, PerKeyState notes) {
        this.route = route;
        this.watch = watch;
        this.notes = notes;
        atStart = tally();
        refusals = new NotCachedAnalysis(route);
        splits = new KeyFragmentation(route);
        refreshes = new RefreshAnalysis(route);
        shadow = new ShadowStats(route);
    }

    Route route() {
        return route;
    }

    RouteSampler watch() {
        return watch;
    }

    RouteCounts tally() {
        return watch.counters().read();
    }

    void add(Outcome outcome, int weight) {
        if (route.mode() != Route.Mode.CACHE) {
            return;
        }
        hasNews = true;
        long atMillis = Clock.toMillis(outcome.endNanos());
        Reason reason = outcome.cacheStatus().reason();
        Envelope envelope = outcome.envelope();
        if (reason != null) {
            refused(outcome.request(), outcome.key(), reason, outcome.status(), atMillis);
        } else if (envelope != null) {
            double perSecond = notes.hotKeys().add(route, outcome.request(), envelope, weight, atMillis);
            refreshes.add(outcome.cacheStatus(), envelope, perSecond, weight, atMillis);
            cached(envelope.key());
            if (!outcome.cacheStatus().stored()) {
                splits.addHit();
            } else if (envelope.head().status() == 200) {
                splits.addStored(outcome.request(), envelope.key().vary(), checksum(envelope), envelope.freshness());
            } else {
                splits.addOther(outcome.request(), envelope.head().status(), atMillis);
            }
        } else if (outcome.cacheStatus().stored()) {
            refusals.addCached();
        }
    }

    /** The simulation needs every answer; the rest of the study, as elsewhere, only samples. */
    void simulate(Shadowed answer, long endNanos, long wallMillis) {
        hasNews = true;
        ShadowCache.Fate fate = notes.simulation().run(answer, endNanos, wallMillis, shadow);
        if (watch.drawWeight() == 0) {
            return;
        }
        if (fate instanceof ShadowCache.Fate.NotCached not) {
            refused(answer.request(), not.key(), not.reason(), answer.head().status(), Clock.toMillis(endNanos));
        } else if (fate instanceof ShadowCache.Fate.Stored stored) {
            cached(stored.key());
            if (answer.head().status() == 200 && !answer.request().isHead()) {
                splits.addStored(answer.request(), stored.key().vary(), answer.checksum(), stored.freshness());
            } else if (answer.head().status() != 200 && !ShadowCache.isPartial(answer.head())) {
                splits.addOther(answer.request(), answer.head().status(), Clock.toMillis(endNanos));
            }
        } else {
            refusals.addCached();
            splits.addHit();
        }
    }

    /**
     * Logs each piece the first time that it is given.
     *
     * @param routes how many the node has
     */
    List<Advice> review(long nowMillis, int routes) {
        if (hasNews) {
            hasNews = false;
            advice = Stream.of(
                            shadow.advice(),
                            refusals.advice(),
                            splits.advice(),
                            refreshes.betaAdvice(nowMillis),
                            refreshes.ttlAdvice(refreshTotals()))
                    .flatMap(Optional::stream)
                    .map(piece -> piece.adding(Display.placeOf(piece.fix(), route, routes)))
                    .toList();
            advice.forEach(this::logOnce);
        }
        return advice;
    }

    Report.RouteReport report() {
        return new Report.RouteReport(
                route.name(),
                Display.word(route.mode()),
                route.isStrict(),
                Report.Counts.of(tally()),
                route.mode() == Route.Mode.SHADOW ? shadow.report() : null);
    }

    @Nullable
    UnstoredResponse lastRefusal(@Nullable Key key) {
        UnstoredResponse own =
                key == null ? null : notes.refusals().getIfPresent(key.base().digest());
        return own != null && own.route().equals(route) ? own : lastRefused == null ? null : lastRefused.ofRoute();
    }

    /** @param key null if the request itself was the cause */
    private void refused(Request request, @Nullable Key key, Reason reason, int status, long atMillis) {
        ReasonText remedy = ReasonText.of(reason, route, request);
        refusals.add(remedy);
        if (key != null) {
            if (!remedy.isPassing()) {
                splits.addOther(request, status, atMillis);
            }
            UnstoredResponse refused = new UnstoredResponse(route, remedy, status, atMillis, true);
            notes.refusals().put(key.base().digest(), refused);
            lastRefused = refused;
        }
    }

    private RefreshAnalysis.Totals refreshTotals() {
        RouteCounts counts = tally().minus(atStart);
        return new RefreshAnalysis.Totals(
                counts.refreshes(false),
                counts.refreshes(true),
                counts.meanLifetimeMillis(),
                counts.originLatencies().meanMillis());
    }

    private void cached(Key key) {
        refusals.addCached();
        notes.refusals().invalidate(key.base().digest());
    }

    private static long checksum(Envelope envelope) {
        CRC32C checksum = new CRC32C();
        for (ByteBuffer segment : envelope.body().whole().nioBuffers()) {
            checksum.update(segment);
        }
        return checksum.getValue();
    }

    private void logOnce(Advice piece) {
        if (logged.size() < MAX_LOGGED && logged.add(piece.kind() + " " + piece.subject())) {
            LOG.atLevel(piece.kind() == Advice.Kind.PER_CALLER ? Level.WARN : Level.INFO)
                    .log(
                            "Route {}: {}{}",
                            route.name(),
                            piece.message(),
                            piece.fix().isEmpty()
                                    ? ""
                                    : " Suggested setting: " + piece.fix().replace("\n", ", "));
        }
    }
}
