package dev.herdless.admin;

import static dev.herdless.admin.Endpoint.Access.GUARDED;
import static dev.herdless.admin.Endpoint.Access.OPEN;
import static dev.herdless.admin.Endpoint.Access.PROBE;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.cache.Cache;
import dev.herdless.cache.WarmOutcome;
import dev.herdless.config.SettingsException;
import dev.herdless.config.Units;
import dev.herdless.fleet.Fleet;
import dev.herdless.fleet.Receipt;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import dev.herdless.http.Targets;
import dev.herdless.http.Url;
import dev.herdless.insight.EntryList;
import dev.herdless.insight.Explainer;
import dev.herdless.insight.Insight;
import dev.herdless.insight.metrics.Metrics;
import dev.herdless.insight.text.Display;
import dev.herdless.origin.upstream.Origins;
import dev.herdless.policy.PurgeRequest;
import dev.herdless.policy.route.RouteOverride;
import dev.herdless.runtime.Watchdog;
import dev.herdless.store.EntryScan;
import dev.herdless.warm.WarmJob;
import dev.herdless.warm.Warmer;
import io.netty.handler.codec.http.HttpMethod;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The endpoints of the admin API. The component names of the records below are JSON field names. */
public final class AdminApi {
    private static final int MAX_WARM_URLS = 1000;
    private static final int MAX_ENTRIES = 1000;

    /** @param status 0 if it is not known */
    private record WarmResult(
            String url,
            boolean stored,
            int status,
            @Nullable String reason) {}

    private record ReloadResult(boolean reloaded, List<String> needsRestart, List<String> coldRoutes) {}

    private final Lifecycle node;
    private final Watchdog watchdog;
    private final Cache cache;
    private final Warmer warmer;
    private final Insight insight;
    private final Origins origins;
    private final Fleet fleet;
    private final Statistics statistics;

    public AdminApi(
            Lifecycle node,
            Watchdog watchdog,
            Cache cache,
            Warmer warmer,
            Insight insight,
            Origins origins,
            Fleet fleet,
            Statistics statistics) {
        this.statistics = statistics;
        this.node = node;
        this.watchdog = watchdog;
        this.cache = cache;
        this.warmer = warmer;
        this.insight = insight;
        this.origins = origins;
        this.fleet = fleet;
    }

    List<Endpoint> endpoints() {
        Stream<Endpoint> api = Stream.of(
                Endpoint.get("/healthz", PROBE, this::health),
                Endpoint.get("/readyz", PROBE, this::readiness),
                Endpoint.get("/metrics", OPEN, this::metrics),
                Endpoint.query("/stats", this::stats),
                Endpoint.query("/entries", input -> completedFuture(entries(input))),
                Endpoint.get(
                        "/config",
                        GUARDED,
                        () -> AdminResponse.json(200, node.settings().describe())),
                Endpoint.post("/purge", this::purge),
                Endpoint.post("/forget", input -> forget(input.body())),
                Endpoint.post("/override", input -> override(input.body())),
                Endpoint.post("/warm", this::warm),
                Endpoint.post("/explain", this::explain),
                Endpoint.post("/reload", input -> completedFuture(reload())));
        return Stream.concat(api, Dashboard.endpoints()).toList();
    }

    /** Read for each request, because a reload can change it. */
    String token() {
        return node.settings().admin().token();
    }

    private AdminResponse health() {
        List<String> problems = watchdog.problems();
        return problems.isEmpty()
                ? AdminResponse.text(200, "ok")
                : AdminResponse.text(503, String.join("\n", problems));
    }

    private AdminResponse readiness() {
        return statistics.isReady() ? AdminResponse.text(200, "ready") : AdminResponse.text(503, "not ready");
    }

    private AdminResponse metrics() {
        return AdminResponse.of(
                200, Metrics.CONTENT_TYPE, Metrics.scrape(insight.metrics(), cache, origins.status(), fleet.status()));
    }

    private CompletionStage<AdminResponse> stats(Endpoint.Input input) {
        return switch (input.parameters("scope").getOrDefault("scope", "node")) {
            case "node" -> completedFuture(AdminResponse.json(200, statistics.ofNode()));
            case "fleet" -> statistics.ofFleet(input.worker()).thenApply(stats -> AdminResponse.json(200, stats));
            default -> throw new ApiException(400, "The scope must be node or fleet.");
        };
    }

    private AdminResponse entries(Endpoint.Input input) {
        Map<String, String> given = input.parameters("prefix", "tag", "route", "limit", "after");
        long limit = Syntax.number(given.getOrDefault("limit", "100"));
        if (limit < 1 || limit > MAX_ENTRIES) {
            throw new ApiException(
                    400, "The limit must be from 1 to " + MAX_ENTRIES + ". For more, pass each page's next as after.");
        }
        EntryScan.Cursor after;
        try {
            after = given.containsKey("after") ? EntryScan.Cursor.parse(given.get("after")) : EntryScan.Cursor.START;
        } catch (IllegalArgumentException malformed) {
            throw new ApiException(400, "The parameter after takes the next of the page before.");
        }
        EntryList.Query query = new EntryList.Query(
                given.getOrDefault("prefix", ""),
                given.getOrDefault("tag", ""),
                given.getOrDefault("route", ""),
                (int) limit,
                after);
        return AdminResponse.json(200, validated(() -> EntryList.of(cache, insight, query)));
    }

    /** The receipt may list 10,000 URLs, so it is written on the worker and not on the fleet's event loop. */
    private CompletionStage<AdminResponse> purge(Endpoint.Input input) {
        JsonBody json = JsonBody.read(input.body(), "urls", "prefixes", "hosts", "tags", "entries", "all", "soft");
        PurgeRequest request = new PurgeRequest(
                        json.texts("urls"),
                        json.texts("prefixes"),
                        json.texts("hosts"),
                        json.texts("tags"),
                        json.texts("entries"),
                        json.flag("all"),
                        json.flag("soft"))
                .withListsSplit();
        if (!Stream.concat(request.urls().stream(), request.prefixes().stream()).allMatch(Display::isExact)) {
            throw new ApiException(
                    400,
                    "A URL was cut or redacted when it was shown, so it would match nothing. Give the real URL, purge its path as a prefix, or name its id in entries.");
        }
        return validated(() -> cache.purge(request))
                .thenApplyAsync(
                        receipt -> {
                            insight.confirmed(receipt);
                            return AdminResponse.json(statusOf(receipt), request.describeIn(receipt.toJson()));
                        },
                        input.worker());
    }

    private CompletionStage<AdminResponse> forget(byte[] body) {
        String name = JsonBody.read(body, "node").text("node");
        return fleet.forget(name).thenApply(forgotten -> {
            if (!forgotten) {
                throw new ApiException(409, "No lost node has that name, or Redis cannot be reached.");
            }
            return AdminResponse.json(200, Map.of("forgotten", name));
        });
    }

    private CompletionStage<AdminResponse> override(byte[] body) {
        JsonBody json = JsonBody.read(body, "route", "mode", "for");
        RouteOverride.Mode mode = switch (json.text("mode")) {
            case "freeze" -> RouteOverride.Mode.FREEZE;
            case "pass" -> RouteOverride.Mode.PASS;
            case "off" -> RouteOverride.Mode.OFF;
            default -> throw new ApiException(400, "The field \"mode\" must be freeze, pass or off.");
        };
        Duration duration = mode == RouteOverride.Mode.OFF
                ? Duration.ZERO
                : validated("for: ", () -> Units.positiveDuration(json.text("for", "10m")));
        return validated(() -> cache.override(new RouteOverride(json.text("route"), mode, duration)))
                .thenApply(receipt -> AdminResponse.json(statusOf(receipt), receipt.toJson()));
    }

    /** Validates every URL before it fetches any. */
    private CompletionStage<AdminResponse> warm(Endpoint.Input input) {
        JsonBody json = JsonBody.read(input.body(), "urls", "pin", "headers");
        List<String> urls = json.texts("urls");
        boolean pin = json.flag("pin");
        if (urls.isEmpty() || urls.size() > MAX_WARM_URLS) {
            throw new ApiException(400, "The field \"urls\" must list 1 to " + MAX_WARM_URLS + " URLs.");
        }
        Map<String, String> headers = json.textsByName("headers");
        List<Request> requests =
                urls.stream().map(url -> warmRequest(url, headers)).toList();

        List<CompletableFuture<WarmResult>> results = IntStream.range(0, urls.size())
                .mapToObj(i -> warmer.warm(requests.get(i), pin)
                        .thenApply(warmed -> result(urls.get(i), warmed))
                        .toCompletableFuture())
                .toList();
        return CompletableFuture.allOf(results.toArray(CompletableFuture[]::new))
                .thenApplyAsync(
                        done -> AdminResponse.json(
                                200,
                                Map.of(
                                        "results",
                                        results.stream()
                                                .map(CompletableFuture::join)
                                                .toList())),
                        input.worker());
    }

    private CompletionStage<AdminResponse> explain(Endpoint.Input input) {
        JsonBody json = JsonBody.read(input.body(), "url", "method", "headers");
        String name = json.text("method", "GET").toUpperCase(Locale.ROOT);
        HttpMethod method = validated("method: ", () -> HttpMethod.valueOf(name));
        Request request = request(method, insight.withRecentHost(json.text("url")), json.textsByName("headers"));
        return statistics
                .shadowWarning(cache.routes().match(request), input.worker())
                .thenApply(warning -> AdminResponse.json(200, Explainer.explain(cache, insight, request, warning)));
    }

    private AdminResponse reload() {
        try {
            Lifecycle.Reloaded reloaded = node.reload();
            return AdminResponse.json(200, new ReloadResult(true, reloaded.needsRestart(), reloaded.coldRoutes()));
        } catch (SettingsException | IllegalArgumentException rejected) {
            throw new ApiException(422, "The old settings stay.\n" + rejected.getMessage());
        }
    }

    private static Request request(HttpMethod method, String url, Map<String, String> headers) {
        return validated("\"" + Targets.redact(url) + "\": ", () -> Request.of(method, url, headers));
    }

    private static Request warmRequest(String url, Map<String, String> headers) {
        Request request = request(HttpMethod.GET, url, headers);
        if (WarmJob.hostOf(Url.parse(url), headers).isEmpty()) {
            throw new ApiException(400, "\"" + Targets.redact(url) + "\" " + WarmJob.NEEDS_HOST);
        }
        return request;
    }

    private static WarmResult result(String url, WarmOutcome warmed) {
        Reason reason = warmed.reason();
        return new WarmResult(
                Targets.redact(url), warmed.isStored(), warmed.status(), reason == null ? null : reason.token());
    }

    private static int statusOf(Receipt receipt) {
        return receipt.isComplete() ? 200 : 503;
    }

    private static <T> T validated(Supplier<T> step) {
        return validated("", step);
    }

    /** Other packages reject invalid input with an {@link IllegalArgumentException}. This turns that into a 400. */
    private static <T> T validated(String prefix, Supplier<T> step) {
        try {
            return step.get();
        } catch (IllegalArgumentException invalid) {
            throw new ApiException(400, prefix + invalid.getMessage());
        }
    }
}
