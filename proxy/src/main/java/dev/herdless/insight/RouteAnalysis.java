package dev.herdless.insight;

import dev.herdless.cache.CacheListener.Outcome;
import dev.herdless.cache.CacheListener.Shadowed;
import dev.herdless.cache.audit.AuditResult;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.insight.advice.Advice;
import dev.herdless.insight.advice.KeyFragmentation;
import dev.herdless.insight.advice.NotCachedAnalysis;
import dev.herdless.insight.advice.RefreshAnalysis;
import dev.herdless.insight.advice.WriteAnalysis;
import dev.herdless.insight.metrics.RouteCounts;
import dev.herdless.insight.shadow.ShadowCache;
import dev.herdless.insight.shadow.ShadowStats;
import dev.herdless.insight.text.Display;
import dev.herdless.insight.text.ReasonText;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.route.Route;
import dev.herdless.runtime.Clock;
import dev.herdless.store.Envelope;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * What the samples have shown about one route under its current settings. It passes each sample to the analyses that it
 * is relevant to, and collects their advice. A reload that changes the route starts a new instance. Not thread-safe.
 */
final class RouteAnalysis {
    private static final Logger LOG = LoggerFactory.getLogger(Advice.class);

    /** Advice can be about a header or parameter name that a client chose, so cap how much of it is logged. */
    private static final int MAX_LOGGED = 16;

    private final Route route;
    private final RouteSampler sampler;
    private final PerKeyState perKey;
    private final RouteCounts countsAtStart;
    private final NotCachedAnalysis notCachedReasons;
    private final KeyFragmentation fragmentation;
    private final RefreshAnalysis refreshes;
    private final ShadowStats shadow;
    private final Set<String> logged = new HashSet<>();
    private @Nullable UnstoredResponse lastUnstored;
    private List<Advice> advice = List.of();
    private Optional<Advice> lastRule = Optional.empty();
    private boolean hasNewSamples;

    RouteAnalysis(Route route, RouteSampler sampler, PerKeyState perKey) {
        this.route = route;
        this.sampler = sampler;
        this.perKey = perKey;
        countsAtStart = counts();
        notCachedReasons = new NotCachedAnalysis(route);
        fragmentation = new KeyFragmentation(route);
        refreshes = new RefreshAnalysis(route);
        shadow = new ShadowStats(route);
    }

    Route route() {
        return route;
    }

    RouteSampler sampler() {
        return sampler;
    }

    RouteCounts counts() {
        return sampler.counters().read();
    }

    /** @param weight the number of requests that this sample stands for */
    void add(Outcome outcome, int weight) {
        if (route.mode() != Route.Mode.CACHE) {
            return;
        }
        hasNewSamples = true;
        long atMillis = Clock.toMillis(outcome.endNanos());
        Reason reason = outcome.cacheStatus().reason();
        Envelope envelope = outcome.envelope();
        Reason neverFresh =
                envelope == null ? null : StoragePolicy.reasonNeverFresh(envelope.freshness(), envelope.head());
        if (reason != null) {
            addNotCached(outcome.request(), outcome.key(), reason, outcome.status(), atMillis);
        } else if (envelope != null && neverFresh != null) {
            notCachedReasons.add(ReasonText.of(neverFresh, route, outcome.request()));
        } else if (envelope != null) {
            double perSecond = perKey.hotKeys().add(route, outcome.request(), envelope, weight, atMillis);
            refreshes.add(outcome.cacheStatus(), envelope, perSecond, weight, atMillis);
            addCached(envelope.key());
            if (!outcome.cacheStatus().stored()) {
                fragmentation.addHit();
            } else if (envelope.head().status() == 200) {
                addStored(outcome.request(), envelope);
            } else {
                fragmentation.addOther(outcome.request(), envelope.head().status(), atMillis);
            }
        } else if (outcome.cacheStatus().stored()) {
            notCachedReasons.addCached();
        }
    }

    /** The shadow cache must see every response to count hits correctly. The other analyses get only samples. */
    void simulate(Shadowed response, long endNanos, long wallMillis) {
        hasNewSamples = true;
        ShadowCache.Result result = perKey.shadowCache().run(response, endNanos, wallMillis, shadow);
        if (sampler.sampleWeight() == 0) {
            return;
        }
        if (result instanceof ShadowCache.Result.NotCached notCached) {
            addNotCached(
                    response.request(),
                    notCached.key(),
                    notCached.reason(),
                    response.head().status(),
                    Clock.toMillis(endNanos));
        } else if (result instanceof ShadowCache.Result.Stored stored) {
            addCached(stored.key());
            if (response.head().status() == 200 && !response.request().isHead()) {
                fragmentation.addStored(
                        response.request(), stored.key().vary(), response.checksum(), stored.freshness());
            } else if (response.head().status() != 200 && !ShadowCache.isPartial(response.head())) {
                fragmentation.addOther(response.request(), response.head().status(), Clock.toMillis(endNanos));
            }
        } else {
            notCachedReasons.addCached();
            fragmentation.addHit();
        }
    }

    /**
     * Returns the route's advice, recomputed if its evidence has changed. Each item is logged the first time it appears.
     *
     * @param routes the number of routes on this node
     * @param writes the analysis of writes, which spans all routes
     */
    List<Advice> review(long nowMillis, int routes, WriteAnalysis writes) {
        Optional<Advice> rule = writes.advice(route);
        if (hasNewSamples || !rule.equals(lastRule)) {
            hasNewSamples = false;
            lastRule = rule;
            advice = Stream.of(
                            shadow.advice(),
                            shadow.adviceOnCredentials(),
                            rule,
                            notCachedReasons.advice(),
                            fragmentation.advice(),
                            refreshes.betaAdvice(nowMillis),
                            refreshes.ttlAdvice(refreshTotals()))
                    .flatMap(Optional::stream)
                    .map(item -> item.withSuffix(Display.placementHint(item.fix(), route, routes)))
                    .toList();
            advice.forEach(this::logOnce);
        }
        return advice;
    }

    Report.RouteReport report() {
        RouteCounts counts = counts();
        Map<String, Long> audits = new LinkedHashMap<>();
        for (AuditResult result : AuditResult.values()) {
            audits.put(Display.token(result), counts.audits(result));
        }
        return new Report.RouteReport(
                route.name(),
                Display.token(route.mode()),
                route.isStrict(),
                Report.Counts.of(counts),
                route.mode() == Route.Mode.SHADOW ? shadow.report() : null,
                route.audit() > 0 ? audits : null);
    }

    /** The finding that speaks against caching a shadow route, if there is one. */
    Optional<Advice> shadowWarning() {
        return shadow.advice().filter(advice -> advice.kind() != Advice.Kind.READY);
    }

    @Nullable
    UnstoredResponse lastUnstored(@Nullable Key key) {
        UnstoredResponse ofKey =
                key == null ? null : perKey.unstored().getIfPresent(key.base().digest());
        return ofKey != null && ofKey.route().equals(route)
                ? ofKey
                : lastUnstored == null ? null : lastUnstored.forOtherKey();
    }

    /** @param key null if the request bypassed the cache, so that the origin's response played no part */
    private void addNotCached(Request request, @Nullable Key key, Reason reason, int status, long atMillis) {
        ReasonText reasonText = ReasonText.of(reason, route, request);
        notCachedReasons.add(reasonText);
        if (key != null) {
            if (!reasonText.isTransient()) {
                fragmentation.addOther(request, status, atMillis);
            }
            UnstoredResponse unstored = new UnstoredResponse(route, reasonText, status, atMillis, true);
            perKey.unstored().put(key.base().digest(), unstored);
            lastUnstored = unstored;
        }
    }

    private RefreshAnalysis.Totals refreshTotals() {
        RouteCounts counts = counts().minus(countsAtStart);
        return new RefreshAnalysis.Totals(
                counts.refreshes(false),
                counts.refreshes(true),
                counts.meanLifetimeMillis(),
                counts.originLatencies().meanMillis());
    }

    private void addCached(Key key) {
        notCachedReasons.addCached();
        perKey.unstored().invalidate(key.base().digest());
    }

    /** Samples are analysed a moment later, so one whose body has been freed by then is left out. */
    private void addStored(Request request, Envelope envelope) {
        if (!envelope.body().retain()) {
            return;
        }
        ByteBuf bytes = envelope.body().whole();
        envelope.body().release();
        CRC32C checksum = new CRC32C();
        for (ByteBuffer segment : bytes.nioBuffers()) {
            checksum.update(segment);
        }
        bytes.release();
        fragmentation.addStored(request, envelope.key().vary(), checksum.getValue(), envelope.freshness());
    }

    private void logOnce(Advice item) {
        if (logged.size() < MAX_LOGGED && logged.add(item.kind() + " " + item.subject())) {
            LOG.atLevel(item.kind() == Advice.Kind.PER_CALLER ? Level.WARN : Level.INFO)
                    .log(
                            "Route {}: {}{}",
                            route.name(),
                            item.message(),
                            item.fix().isEmpty()
                                    ? ""
                                    : " Suggested setting: " + item.fix().replace("\n", ", "));
        }
    }
}
