package dev.herdless.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.herdless.cache.Cache;
import dev.herdless.config.Settings;
import dev.herdless.fleet.Fleet;
import dev.herdless.fleet.FleetStatus;
import dev.herdless.http.Digest;
import dev.herdless.insight.Insight;
import dev.herdless.insight.Report;
import dev.herdless.insight.text.Display;
import dev.herdless.origin.upstream.Origins;
import dev.herdless.policy.route.Route;
import dev.herdless.runtime.Version;
import dev.herdless.runtime.Watchdog;
import dev.herdless.store.MemoryStore;
import dev.herdless.verify.Verifiers;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Gathers the statistics of {@code /stats}, and regularly sends this node's {@link SharedFigures} to the fleet. */
public final class Statistics {
    public static final long SHARE_EVERY_MILLIS = 2000;

    /** A node whose figures have not changed shares them this seldom, since some hosts bill each command. */
    private static final int TURNS_WHILE_IDLE = 10;

    /** These differ between the nodes of a healthy fleet. */
    private static final Set<String> OWN_SETTINGS =
            Set.of("listen", "admin", "tls", "memory", "access_log", "redis", "log_format", "log_level", "tracing");

    private record Stats(
            boolean ready,
            String version,
            String configDigest,
            List<String> reloadMistakes,
            @JsonUnwrapped Report report,
            CacheFigures cache,
            List<ActiveOverride> overrides,
            List<String> suspendedRoutes,
            List<Verifiers.Status> verifiers,
            List<Origins.OriginStatus> origins,
            @JsonUnwrapped FleetStatus fleet,
            List<String> warnings) {}

    private record CacheFigures(
            @JsonUnwrapped Cache.Stats stats, @JsonUnwrapped MemoryStore.Usage memory) {}

    private record ActiveOverride(String route, String mode, long secondsLeft) {}

    private record Digested(Settings settings, String digest) {}

    private final Lifecycle node;
    private final Watchdog watchdog;
    private final Cache cache;
    private final Insight insight;
    private final Origins origins;
    private final Fleet fleet;
    private volatile @Nullable Digested digested;

    // Only the thread that shares uses these.
    private List<Object> lastShared = List.of();
    private int idleTurns;

    public Statistics(Lifecycle node, Watchdog watchdog, Cache cache, Insight insight, Origins origins, Fleet fleet) {
        this.node = node;
        this.watchdog = watchdog;
        this.cache = cache;
        this.insight = insight;
        this.origins = origins;
        this.fleet = fleet;
    }

    boolean isReady() {
        return node.isReady() && watchdog.problems().isEmpty();
    }

    ObjectNode ofNode() {
        cache.sweepIfPurged();
        List<ActiveOverride> overrides = cache.overrides().stream()
                .map(override -> new ActiveOverride(
                        override.route(),
                        Display.token(override.mode()),
                        override.duration().toSeconds()))
                .toList();
        return AdminJson.tree(new Stats(
                isReady(),
                Version.CURRENT,
                configDigest(),
                node.reloadMistakes(),
                insight.report(cache::holdsEntryOf),
                cacheFigures(),
                overrides,
                cache.suspendedRoutes(),
                cache.verifierStatus(),
                origins.status(),
                fleet.status(),
                List.of()));
    }

    /** @param executor reads and adds the figures, which the fleet's own thread must not */
    CompletionStage<ObjectNode> ofFleet(Executor executor) {
        return fleet.figures()
                .thenApplyAsync(
                        others -> {
                            ObjectNode own = ofNode();
                            FleetTotals totals = new FleetTotals(own, SharedFigures.summaryOf(own));
                            others.forEach(other -> SharedFigures.unpack(other.bytes())
                                    .ifPresent(figures -> totals.add(figures, other.ageMillis())));
                            return totals.finish();
                        },
                        executor);
    }

    /** What shadow mode has found against caching the route on any node. Empty if nothing. */
    CompletionStage<String> shadowWarning(Route route, Executor executor) {
        return route.mode() != Route.Mode.SHADOW
                ? completedFuture("")
                : ofFleet(executor).thenApply(stats -> FleetTotals.shadowWarning(stats, route.name()));
    }

    /** Call it every {@link #SHARE_EVERY_MILLIS}, on one thread. */
    public void share() {
        List<Object> state = List.of(
                insight.activity(),
                cacheFigures(),
                configDigest(),
                node.reloadMistakes(),
                fleet.status().nodes().size());
        if (!state.equals(lastShared) || ++idleTurns >= TURNS_WHILE_IDLE) {
            lastShared = state;
            idleTurns = 0;
            fleet.shareFigures(SharedFigures.pack(ofNode()));
        }
    }

    private CacheFigures cacheFigures() {
        return new CacheFigures(cache.stats(), cache.memoryUsage());
    }

    /** Equal on nodes whose settings are, apart from secrets. */
    @SuppressWarnings("ReferenceEquality")
    private String configDigest() {
        Settings settings = node.settings();
        Digested last = digested;
        if (last == null || last.settings != settings) {
            Map<String, Object> shared = new LinkedHashMap<>(settings.describe());
            shared.keySet().removeAll(OWN_SETTINGS);
            List<Long> fingerprints =
                    settings.routes().all().stream().map(Route::fingerprint).toList();
            last = new Digested(
                    settings,
                    Digest.of(AdminJson.write(List.of(shared, fingerprints)))
                            .toString()
                            .substring(0, 12));
            digested = last;
        }
        return last.digest;
    }
}
