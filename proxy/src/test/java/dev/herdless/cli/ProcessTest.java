package dev.herdless.cli;

import static dev.herdless.cli.Calls.cacheStatus;
import static dev.herdless.cli.Calls.get;
import static dev.herdless.testing.OriginResponse.ok;
import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.herdless.config.AddressSyntax;
import dev.herdless.config.Inputs;
import dev.herdless.testing.Gate;
import dev.herdless.testing.RedisServer;
import dev.herdless.testing.ScriptedOrigin;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Signals, the log and exit statuses, which only a real process has. */
class ProcessTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    /** The product's classes are not compiled, so that the rehearsal does not end by itself during a test. */
    private static final Map<String, String> REHEARSING = Map.of(
            "JAVA_TOOL_OPTIONS",
            "-Dherdless.rehearsalMillis=600000 -XX:CompileCommand=quiet -XX:CompileCommand=exclude,dev.herdless.*::*");

    private final ScriptedOrigin origin = new ScriptedOrigin().on("/a", ok().body("a"));
    private final String settings =
            "listen: 127.0.0.1:0\nadmin: {listen: 0}\norigin: " + origin.url() + "\ndefaults: {ttl: 1h}\n";

    @TempDir
    Path directory;

    @AfterEach
    void stopOrigin() {
        origin.close();
    }

    @Test
    void anOriginIsEnoughAndTwoNodesShareAMachine() throws Exception {
        Object[] arguments = {"run", "--origin", origin.url(), "--ttl", "1h", "--listen", "127.0.0.1:0"};
        try (Child first = new Child(directory, arguments);
                Child second = new Child(directory, arguments)) {
            assertThat(first.adminUrl()).isNotEqualTo(second.adminUrl());

            for (Child node : new Child[] {first, second}) {
                assertThat(get(node.adminUrl() + "/readyz").statusCode()).isEqualTo(200);
                assertThat(cacheStatus(node.proxyUrl() + "/a")).contains("stored");
                assertThat(cacheStatus(node.proxyUrl() + "/a")).contains("hit");
                assertThat(node.log().lines())
                        .hasSizeBetween(3, 4)
                        .allMatch(line -> line.matches("\\d{4}-\\d\\d-\\d\\dT\\S+ (INFO|WARN) .*"))
                        .anyMatch(line -> line.contains("fronts " + origin.url()));
            }
        }
    }

    @Test
    void theLogIsJsonUntilAReloadChangesItsFormatAndLevel() throws Exception {
        Path file = Files.writeString(directory.resolve("herdless.yaml"), settings + "log_format: json\n");
        try (Child node = new Child(directory, "run", "--config", file)) {
            node.awaitLog("dashboard is at .*\n");
            for (String line : node.log().lines().toList()) {
                assertThat(new ObjectMapper().readTree(line).fieldNames())
                        .toIterable()
                        .containsExactly("time", "level", "logger", "message");
            }

            Files.writeString(file, settings + "log_level: warn\nmemory: 17MiB\n");

            node.awaitLog("\\d\\S* WARN Changed, but in force only after a restart: memory\n");
            assertThat(node.log()).doesNotContain("Reloaded");
        }
    }

    @Test
    void aPlatformsVariablesForGrpcGiveOneWarningAndTheNodeServes() throws Exception {
        Map<String, String> platform =
                Map.of("OTEL_EXPORTER_OTLP_ENDPOINT", origin.url(), "OTEL_EXPORTER_OTLP_PROTOCOL", "grpc");
        String warning = "Tracing is off. OTEL_EXPORTER_OTLP_PROTOCOL";
        Path file = write(settings);
        try (Child validate = new Child(platform, directory, "validate", file);
                Child node = new Child(platform, directory, "run", "--config", file)) {
            assertThat(validate.exitStatus()).isZero();
            assertThat(validate.log()).containsOnlyOnce(warning).contains("is valid");

            node.awaitLog("dashboard is at");
            assertThat(cacheStatus(node.proxyUrl() + "/a")).contains("stored");
            assertThat(node.log()).containsOnlyOnce("WARN " + warning).doesNotContain("sends traces");
        }
    }

    @ParameterizedTest
    @CsvSource({"--listen, --admin-listen", "--admin-listen, --listen"})
    void aPortInUseIsReportedInOneLine(String taken, String free) throws Exception {
        String address = "127.0.0.1:" + origin.port();
        try (Child node = new Child(directory, "run", "--origin", "http://app", taken, address, free, "127.0.0.1:0")) {
            assertThat(node.exitStatus()).isEqualTo(1);
            assertThat(node.log()).hasLineCount(1).contains("cannot listen on " + address, "in use", taken);
        }
    }

    @Test
    void aChangedFileAndSighupReloadAndAMistakeIsLogged() throws Exception {
        Path file = write(settings);
        try (Child node = new Child(directory, "run", "--config", file)) {
            cacheStatus(node.proxyUrl() + "/a");

            node.signal(Signal.HUP);
            node.awaitLog("Reloaded the settings: 1 origin, 0 routes");

            Files.writeString(file, "memory: 8MiB\nroutes: [{path: /b}]\n", APPEND);
            node.awaitLog("(?s)1 origin, 1 route.*only after a restart: memory");

            Files.writeString(file, "drain_timout: 1s\n", APPEND);
            node.awaitLog("The old settings stay. .*:7: drain_timout: unknown key; did you mean drain_timeout");

            assertThat(cacheStatus(node.proxyUrl() + "/a")).contains("hit");
            assertThat(node.log()).doesNotContain("\tat ");
            assertThat(directory.resolve("admin")).hasContent(node.adminUrl());
            try (Child healthcheck = new Child(directory, "healthcheck")) {
                assertThat(healthcheck.exitStatus()).isZero();
            }
        }
    }

    @Test
    void sigtermFailsReadinessFinishesOpenRequestsAndExitsWith0() throws Exception {
        Gate gate = origin.holding("/slow", call -> ok().body("whole"));
        try (Child node = new Child(directory, "run", "--config", write(settings + "drain_timeout: 2m"))) {
            String readyz = node.adminUrl() + "/readyz";
            var underWay = Calls.begin(node.proxyUrl() + "/slow");
            gate.awaitArrivals(1);

            node.signal(Signal.TERM);
            node.awaitLog("Stopping");
            assertThat(get(readyz).statusCode()).isEqualTo(503);
            String cached = node.proxyUrl() + "/a";
            await("new connections are refused")
                    .atMost(TIMEOUT)
                    .until(() -> Calls.begin(cached)
                            .handle((response, failure) -> failure != null)
                            .join());
            gate.open();

            assertThat(underWay.join().body()).isEqualTo("whole");
            assertThat(node.exitStatus()).isZero();
        }
    }

    @Test
    void aNodeWhoseDrainTimesOutReleasesItsLeaseAndLeavesTheFleet() throws Exception {
        Gate gate = origin.holding("/slow", call -> ok().body("whole"));
        try (RedisServer redis = RedisServer.start()) {
            // The lease would outlast the test, so the other node can fetch only if it is released.
            String inFleet = settings + "redis: {url: '" + redis.url() + "', timeout: 10s, lease: 10m}\n";
            try (Child leaver = new Child(directory, "run", "--config", write(inFleet + "drain_timeout: 0"));
                    Service survivor = Service.start(new Inputs(null, Map.of(), Map.of()), inFleet)) {
                String leaverUrl = leaver.proxyUrl();
                await().atMost(TIMEOUT).until(() -> survivor.node().fleet().liveNodes() == 2);
                var cutOff = Calls.begin(leaverUrl + "/slow");
                gate.awaitArrivals(1);
                var waiter = Calls.begin("http://"
                        + AddressSyntax.format(survivor.node().server().address()) + "/slow");

                leaver.signal(Signal.TERM);

                assertThat(leaver.exitStatus()).isZero();
                gate.awaitArrivals(2).open();
                assertThat(waiter.join().body()).isEqualTo("whole");
                assertThat(cutOff).failsWithin(TIMEOUT);
                assertThat(leaver.log()).contains("Cutting off 1 connection");
                assertThat(Outcome.of(Map.of(), "purge", "--all", "--admin", AdminAddress.url(survivor.adminAddress())))
                        .isEqualTo(Outcome.done("Purged on 1 of 1 node"));
            }
        }
    }

    @Test
    void theRehearsalServesHitsAndExits() throws Exception {
        try (Child rehearsal = new Child(directory, "rehearse", "--requests", "800")) {
            assertThat(rehearsal.exitStatus()).isZero();
            assertThat(rehearsal.log()).containsPattern("Rehearsed 800 requests, of which [1-7]\\d\\d were hits");
        }
    }

    @Test
    void aRehearsalLeavesNoTraceInTheNode() throws Exception {
        try (Child node = new Child(REHEARSING, directory, "run", "-c", write(settings + "log_level: debug\n"))) {
            node.awaitLog("Rehearsed 2000 requests, of which 1\\d{3} were hits");
            try (Socket client = new Socket(
                    InetAddress.getLoopbackAddress(),
                    URI.create(node.proxyUrl()).getPort())) {
                assertThat(client.isConnected()).isTrue();
                await().atMost(TIMEOUT)
                        .until(() -> get(node.adminUrl() + "/readyz").statusCode() == 200);
            }

            assertThat(get(node.adminUrl() + "/metrics").body())
                    .contains("herdless_memory_entries 0.0")
                    .doesNotContainPattern("herdless_requests_total.* [1-9]");
            assertThat(cacheStatus(node.proxyUrl() + "/a")).contains("stored");
            assertThat(node.log()).doesNotContain("WARN", "ERROR");
        }
    }

    @Test
    void aNodeAndItsRehearsalFitIntoTheSmallestContainerOnALargeMachine() throws Exception {
        // Unlike the other variables, this one overrides the command line.
        Map<String, String> container = Map.of(
                "_JAVA_OPTIONS",
                "-Xmx76m -XX:ActiveProcessorCount=192 -Dherdless.containerMiB=256 -Dherdless.rehearsalMillis=600000");
        try (Child node = new Child(container, directory, "run", "-c", write(settings + "log_level: debug\n"))) {
            node.awaitLog("Rehearsed 4000 requests");

            assertThat(cacheStatus(node.proxyUrl() + "/a")).contains("stored");
        }
    }

    @Test
    void aRehearsingNodeIsAliveButNotReadyAndStopsOnASignal() throws Exception {
        try (Child node = new Child(REHEARSING, directory, "run", "-c", write(settings + "log_level: debug\n"))) {
            assertThat(get(node.adminUrl() + "/readyz").statusCode()).isEqualTo(503);
            assertThat(get(node.adminUrl() + "/healthz").statusCode()).isEqualTo(200);

            node.signal(Signal.INT);

            assertThat(node.exitStatus()).isZero();
            assertThat(node.log()).doesNotContain("Rehearsed 32000");
        }
    }

    private Path write(String yaml) throws IOException {
        return Files.writeString(directory.resolve("herdless.yaml"), yaml);
    }
}
