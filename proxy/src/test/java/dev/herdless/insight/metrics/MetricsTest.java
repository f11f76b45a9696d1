package dev.herdless.insight.metrics;

import static dev.herdless.testing.OriginResponse.ok;
import static dev.herdless.testing.OriginResponse.status;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.herdless.admin.AdminStage;
import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.Gate;
import dev.herdless.testing.LogWatcher;
import dev.herdless.testing.RedisServer;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MetricsTest {
    private static final Path ALERTS = Path.of("../docker/prometheus-alerts.yaml");
    private static final Path GRAFANA = Path.of("../docker/grafana-dashboard.json");

    @AutoClose
    final AdminStage stage = new AdminStage();

    @Test
    void disconnectedClientsCountAsNeitherSavedRequestsNorOriginErrors() {
        Gate gate = stage.origin().holding("/*", call -> ok());
        stage.start("defaults: {ttl: 1m}\nroutes: [{path: /raw, mode: pass}]");
        List<Client> clients = Stream.of("/slow", "/slow", "/raw")
                .map(path -> stage.connect().send(ClientRequest.get(path)))
                .toList();
        gate.awaitArrivals(2);
        await().until(() -> stage.stats().at("/cache/waiters").asInt() == 1);

        clients.forEach(Client::hangUp);

        await().untilAsserted(() -> assertThat(metrics())
                .contains(
                        "herdless_requests_total{result=\"miss\",route=\"default\"} 2.0",
                        "herdless_origin_requests_total{route=\"/raw\",trigger=\"bypass\"} 1.0",
                        "herdless_origin_errors_total{route=\"/raw\"} 0.0"));
        gate.open();
    }

    @Test
    void anOriginNamedLikeAnotherOriginsHostGetsItsOwnLabel() {
        stage.start(
                "origins: {api: {servers: 'http://127.0.0.1:1'}}\nroutes: [{path: /a, origin: 'http://api'}, {path: /b, origin: 'http://api/v2'}]");

        assertThat(metrics())
                .contains(
                        "herdless_origin_queued{origin=\"api\"} 0.0",
                        "herdless_origin_queued{origin=\"api:80\"} 0.0",
                        "herdless_origin_queued{origin=\"api:80/v2\"} 0.0");
    }

    @Test
    void countsEachResultAndTheOriginWorkSaved() {
        Gate gate = stage.origin().holding("/slow", call -> ok().body("text"));
        stage.origin().on("/broken", status(502)).on("/write", ok());
        stage.start("defaults: {ttl: 1m}");

        var first = CompletableFuture.runAsync(() -> stage.get("/slow"), task -> new Thread(task).start());
        gate.awaitArrivals(1);
        var second = CompletableFuture.runAsync(() -> stage.get("/slow"), task -> new Thread(task).start());
        await().until(() -> stage.stats().at("/cache/waiters").asInt() == 1);
        assertThat(metrics()).contains("herdless_flights 1.0", "herdless_waiters 1.0");
        stage.advance(Duration.ofSeconds(2));
        gate.open();
        CompletableFuture.allOf(first, second).join();
        stage.get("/slow");
        stage.get("/slow");
        stage.get("/broken");
        stage.send("PUT", "/write");
        stage.advance(Duration.ofSeconds(61));
        stage.get("/slow");

        await().untilAsserted(() -> assertThat(metrics())
                .contains(
                        "herdless_requests_total{result=\"hit\",route=\"default\"} 2.0",
                        "herdless_requests_total{result=\"stale\",route=\"default\"} 1.0",
                        "herdless_requests_total{result=\"miss\",route=\"default\"} 1.0",
                        "herdless_requests_total{result=\"collapsed\",route=\"default\"} 1.0",
                        "herdless_requests_total{result=\"bypass\",route=\"default\"} 1.0",
                        "herdless_requests_total{result=\"error\",route=\"default\"} 1.0",
                        "herdless_not_cached_total{reason=\"method\",route=\"default\"} 1.0",
                        "herdless_origin_requests_total{route=\"default\",trigger=\"miss\"} 2.0",
                        "herdless_origin_requests_total{route=\"default\",trigger=\"stale\"} 1.0",
                        "herdless_origin_errors_total{route=\"default\"} 1.0",
                        "herdless_refreshes_total{changed=\"false\",route=\"default\"} 1.0",
                        "herdless_request_duration_seconds_bucket{route=\"default\",le=\"1.0\"} 5",
                        "herdless_request_duration_seconds_bucket{route=\"default\",le=\"2.5\"} 7",
                        "herdless_request_duration_seconds_sum{route=\"default\"} 4.0",
                        "herdless_purges_total{kind=\"url\"} 1.0"));
        JsonNode stats = stage.stats();
        assertThat(stats.at("/totals/origin_calls_saved").asInt()).isEqualTo(3);
        assertThat(stats.at("/totals/origin_seconds_saved").asDouble()).isEqualTo(8);
        assertThat(stats.at("/hot_keys/0/url").asText()).isEqualTo("/slow");
    }

    @Test
    void showsHitsByTierAndWhatTheHeldBytesStandFor() {
        stage.origin().on("/*", call -> ok().body("a text that compresses well ".repeat(100)));
        stage.start("memory: 1MiB\ndefaults: {ttl: 1m}");
        for (int key = 0; key < 500; key++) {
            stage.get("/" + key);
        }
        await().until(() -> stage.stats().at("/cache/unpacked_bytes").asLong()
                > stage.stats().at("/cache/bytes").asLong());

        for (int i = 0; i < 20; i++) {
            stage.get("/0");
        }

        await().until(() -> stage.stats().at("/totals/results/hit").asInt() == 20);
        JsonNode stats = stage.stats();
        int hot = stats.at("/totals/hits_by_tier/hot").asInt();
        int packed = stats.at("/totals/hits_by_tier/packed").asInt();
        assertThat(packed).isPositive().isLessThan(hot).isEqualTo(20 - hot);
        assertThat(stats.at("/cache/packed_entries").asInt()).isPositive();
        assertThat(metrics())
                .contains(
                        "herdless_requests_total{result=\"hit\",route=\"default\"} 20.0",
                        "herdless_hits_total{route=\"default\",tier=\"hot\"} " + hot + ".0",
                        "herdless_hits_total{route=\"default\",tier=\"packed\"} " + packed + ".0",
                        "herdless_hits_total{route=\"default\",tier=\"redis\"} 0.0",
                        "herdless_damaged_entries_total 0.0");
    }

    @Test
    void countsResponsesByRouteAndStatus() {
        stage.origin().on("/a/ok", ok()).on("/a/missing", status(404)).on("/b", status(503));
        stage.start("routes: [{path: /a/*, name: a, ttl: 1m}]");

        Stream.of("/a/ok", "/a/ok", "/a/missing", "/b").forEach(stage::get);

        await().untilAsserted(() -> assertThat(metrics())
                .filteredOn(line -> line.startsWith("herdless_responses_total"))
                .containsExactlyInAnyOrder(
                        "herdless_responses_total{code=\"200\",route=\"a\"} 2.0",
                        "herdless_responses_total{code=\"404\",route=\"a\"} 1.0",
                        "herdless_responses_total{code=\"200\",route=\"default\"} 0.0",
                        "herdless_responses_total{code=\"503\",route=\"default\"} 1.0"));
    }

    @Test
    void aRouteHasNoSeriesUntilItsFirstRequest() {
        stage.origin().on("/*", ok());
        stage.start(IntStream.range(0, 5000)
                .mapToObj("  - {path: /r%d, ttl: 1m}\n"::formatted)
                .collect(Collectors.joining("", "routes:\n", "")));
        assertThat(stage.adminGet("/metrics").body()).hasSizeLessThan(32 * 1024).doesNotContain("\"/r");

        stage.get("/r7");

        assertThat(metrics())
                .filteredOn(line -> line.contains("\"/r"))
                .allMatch(line -> line.contains("\"/r7\""))
                .contains(
                        "herdless_requests_total{result=\"miss\",route=\"/r7\"} 1.0",
                        "herdless_requests_total{result=\"error\",route=\"/r7\"} 0.0",
                        "herdless_origin_errors_total{route=\"/r7\"} 0.0");
    }

    @Test
    void thePercentileInTheStatsIsCloseToASlowOriginsTime() {
        stage.origin().on("/*", call -> {
            stage.advance(Duration.ofMillis(1100));
            return ok();
        });
        stage.start("defaults: {ttl: 1m}").get("/slow");

        assertThat(stage.stats().at("/totals/p99_millis").asDouble()).isCloseTo(1100, withinPercentage(10));
    }

    @Test
    void timesTheCommandsSentToRedis() throws Exception {
        try (RedisServer redis = RedisServer.start()) {
            stage.start("redis: {url: '" + redis.url() + "'}");

            await().untilAsserted(() -> assertThat(metrics())
                    .anyMatch(line ->
                            line.matches("herdless_redis_command_duration_seconds_bucket\\{le=\"1.0\"} [1-9]\\d*")));
        }
    }

    @Test
    void aReloadEndsTheSeriesOfARemovedRouteAndKeepsTheOthers() {
        stage.origin().on("/*", ok());
        stage.start("routes: [{path: /a, name: kept, ttl: 1m}, {path: /b, name: gone, ttl: 1m}]");
        stage.get("/a");
        stage.get("/b");

        stage.edit("routes: [{path: /a, name: kept, ttl: 2m}]");
        stage.reload();
        stage.get("/a");

        assertThat(metrics())
                .noneMatch(line -> line.contains("\"gone\""))
                .contains("herdless_request_duration_seconds_count{route=\"kept\"} 2");
        assertThat(stage.stats().at("/totals/requests").asInt()).isEqualTo(3);
    }

    @Test
    void metricsPassPromtoolAndMatchTheAlertsGrafanaAndTheManual(@TempDir Path temp) throws Exception {
        try (RedisServer redis = RedisServer.start()) {
            stage.start(
                    "redis: {url: '" + redis.url() + "'}\nverifiers: {app: {check: {path: /me}}}\n"
                            + "tracing: {endpoint: '${ORIGIN}', sample: 0%}\n"
                            + "routes: [{path: /a, name: 'a \"b\\c'}, {path: /b, credentials: verified, verifier: app, audit: 1%}]");
            for (int i = 0; i < 20; i++) {
                stage.send("DELETE", "/a");
            }
            stage.get("/b");
            List<String> lines = metrics();
            List<String> names = lines.stream()
                    .map(line -> line.replaceFirst("^# TYPE ", "").split("[{ ]", 2)[0])
                    .toList();

            assertThat(names).containsAll(namesIn(Files.readString(ALERTS) + Files.readString(GRAFANA)));
            String manual = Files.readString(Path.of("../docs/monitoring.md"));
            assertThat(lines.stream().filter(line -> line.startsWith("# TYPE herdless_")))
                    .allSatisfy(type -> assertThat(manual).contains("`" + type.split(" ", -1)[2].substring(9) + "`"));
            promtool(
                    String.join(
                                    "\n",
                                    lines.stream()
                                            .filter(line -> line.contains("herdless_"))
                                            .toList()) + "\n",
                    "check",
                    "metrics");
        }
        promtool("", "check", "rules", ALERTS.toString());

        ObjectMapper json = new ObjectMapper();
        var queries = json.readTree(GRAFANA.toFile()).findValuesAsText("expr").stream()
                .map(query -> Map.of("record", "panel", "expr", query.replace("$__rate_interval", "1m")))
                .toList();
        Path rules = temp.resolve("panels.yaml");
        json.writeValue(rules.toFile(), Map.of("groups", List.of(Map.of("name", "panels", "rules", queries))));
        promtool("", "check", "rules", "--lint=none", rules.toString());
    }

    @Test
    void noCredentialIsShownAnywhere(@TempDir Path temp) throws Exception {
        Path accessLog = temp.resolve("access.log");
        stage.origin().on("/*", call -> ok().body(String.valueOf(call.header("User-Agent"))));
        stage.start("access_log: '" + accessLog + "'\n" + """
                defaults: {ttl: 1m}
                routes: [{path: /own, credentials: per_credential}, {path: /shadow, mode: shadow, credentials: shared}]
                """);
        StringBuilder shown = new StringBuilder();

        for (String path : List.of("/own", "/shadow", "/bypass")) {
            String target = path + "?a=1;token=s3cret&next=/x?api_key=s3cret&access_token=s3cret";
            for (int i = 0; i < 25; i++) {
                stage.get(target, "Authorization: s3cret", "Cookie: s3cret; sid=s3cret", "User-Agent: " + i % 2);
            }
            shown.append(stage.adminPost("/explain", "{'url':'" + target + "','headers':{'Cookie':'s3cret'}}")
                    .body());
        }
        shown.append(stage.stats()).append(metrics());
        stage.stop();
        shown.append(LogWatcher.lines()).append(Files.readString(accessLog));

        assertThat(shown)
                .contains("/own?a=1;token=REDACTED", "(/shadow?a=1;token=REDACTED")
                .doesNotContain("s3cret");
    }

    private List<String> metrics() {
        return stage.adminGet("/metrics").body().lines().toList();
    }

    private static List<String> namesIn(String text) {
        return Pattern.compile("\\b(herdless|jvm)_\\w+")
                .matcher(text)
                .results()
                .map(MatchResult::group)
                .toList();
    }

    private static void promtool(String input, String... arguments) throws Exception {
        Process process = new ProcessBuilder(Stream.concat(Stream.of("promtool"), Stream.of(arguments))
                        .toList())
                .redirectErrorStream(true)
                .start();
        try (OutputStream in = process.getOutputStream()) {
            in.write(input.getBytes(UTF_8));
        }
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
    }
}
