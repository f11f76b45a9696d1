package dev.herdless.origin.upstream;

import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Problem;
import dev.herdless.http.Problem.Cause;
import dev.herdless.origin.OriginProblems;
import dev.herdless.origin.OriginSettings;
import dev.herdless.origin.OriginSettings.HealthCheck;
import dev.herdless.origin.OriginTls;
import dev.herdless.origin.health.FailureStreak;
import dev.herdless.origin.health.ServerHealth;
import dev.herdless.origin.upstream.Origins.ServerStatus;
import dev.herdless.testing.Gate;
import dev.herdless.testing.OriginResponse;
import dev.herdless.testing.ScriptedOrigin;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.event.SubstituteLoggingEvent;
import org.slf4j.helpers.MessageFormatter;
import org.slf4j.helpers.SubstituteLogger;

/** Load balancing, health checks and backing off from a failing origin. */
class HealthTest extends OriginRig {
    private static final int MANY = 2 * FailureStreak.TARGETS_TO_BACK_OFF;

    private final ScriptedOrigin second = closing(new ScriptedOrigin());

    @BeforeEach
    void respondWithServerName() {
        server.on("*", ok().body("first"));
        second.on("*", ok().body("second"));
    }

    @Test
    void equalServersShareTheWorkAndABusyOneIsPassedOver() {
        use(server, second);
        assertThat(texts(MANY)).contains("first", "second");

        Gate gate = new Gate();
        List.of(server, second).forEach(each -> each.raw("/slow", (request, wire) -> gate.pass()));
        get("/slow");
        gate.awaitArrivals(1);

        assertThat(texts(20)).containsOnly(server.calls("/slow").isEmpty() ? "first" : "second");
    }

    @Test
    void aServerKilledUnderLoadFailsNoGet() {
        use(server, second);
        Gate gate = new Gate();
        server.raw("/load", (request, wire) -> gate.pass());
        List<RecordingReceiver> load =
                IntStream.range(0, 200).mapToObj(i -> get("/load")).toList();
        gate.awaitArrivals(1);

        server.stop();

        assertThat(load).extracting(RecordingReceiver::text).containsOnly("second");
        advance(ServerHealth.PROBE_MILLIS);
        assertThat(texts(MANY)).containsOnly("second");
        assertThat(status().servers()).extracting(ServerStatus::healthy).containsExactly(false, true);
    }

    @Test
    void aPostThatCouldNotConnectIsReroutedToAnotherServer() {
        second.on("/", request -> ok().body(request.body()));
        server.stop();
        use(server, second);

        for (int i = 0; i < MANY; i++) {
            advance(ServerHealth.PROBE_MILLIS);
            assertThat(upload("/", 5).write("order").finish().text()).isEqualTo("order");
        }

        assertThat(second.calls()).hasSize(MANY);
    }

    @Test
    void aPostThatReachedOneServerNeverGoesToAnother() {
        List.of(server, second).forEach(each -> each.on("/", OriginResponse.none()));
        use(server, second);

        assertThat(post("/", "order").problem()).isEqualTo(OriginProblems.TERMINATED);
        assertThat(server.calls().size() + second.calls().size()).isEqualTo(1);

        assertThat(get("/").problem()).isEqualTo(OriginProblems.TERMINATED);
        assertThat(server.calls().size() + second.calls().size()).isEqualTo(3);
    }

    @Test
    void aServerThatIsBackIsFoundByAProbe() {
        server.stop();
        use(server, second);
        texts(MANY);
        server.restart();
        assertThat(texts(10)).containsOnly("second");

        advance(ServerHealth.PROBE_MILLIS);

        assertThat(get("/").text()).isEqualTo("first");
        assertThat(status().servers()).allMatch(ServerStatus::healthy);
    }

    @Test
    void aServerThatReturnsErrorsIsAvoidedAndNoClientSeesItsProbesFail() {
        server.on("*", OriginResponse.status(503));
        use(server, second);
        until(() -> get("/").status() == 503 && server.calls().size() == FailureStreak.FAILURES_TO_SUSPECT);

        assertThat(texts(20)).containsOnly("second");
        advance(ServerHealth.PROBE_MILLIS);
        assertThat(texts(20)).containsOnly("second");

        assertThat(server.calls()).hasSize(FailureStreak.FAILURES_TO_SUSPECT + 1);
    }

    @Test
    void aLoneOriginThatRestartsServesTheVeryNextRequest() {
        server.stop();
        for (int i = 0; i < MANY; i++) {
            assertThat(get("/" + i).problem().cause()).isEqualTo(Cause.CONNECTION_REFUSED);
        }

        server.restart();

        assertThat(get("/1").text()).isEqualTo("first");
    }

    @ParameterizedTest
    @ValueSource(ints = {429, 502, 503, 504})
    void anOriginThatFailsEverythingGetsOnlyProbes(int status) {
        server.on("*", OriginResponse.status(status));
        failManyUrls();

        Problem rejection = get("/items/1000").problem();
        assertThat(rejection.cause()).isEqualTo(Cause.DESTINATION_UNAVAILABLE);
        assertThat(rejection.retryAfterSeconds()).isEqualTo(1);
        assertThat(status().servers().get(0).healthy()).isFalse();

        advance(ServerHealth.PROBE_MILLIS);
        assertThat(get("/items/1").status()).isEqualTo(status);
        assertThat(get("/items/1").problem()).isEqualTo(rejection);

        server.on("*", ok());
        advance(ServerHealth.PROBE_MILLIS);
        assertThat(get("/items/1").status()).isEqualTo(200);
        assertThat(get("/items/2").status()).isEqualTo(200);
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 3600})
    void retryAfterIsHonouredUpToItsCap(int askedSeconds) {
        int seconds = Math.min(askedSeconds, 5);
        server.on("*", OriginResponse.status(503).header("Retry-After", askedSeconds));
        failManyUrls();
        assertThat(get("/items/1").problem().retryAfterSeconds()).isEqualTo(seconds);

        advance(seconds * 1000L - 1);
        assertThat(get("/items/1").problem().retryAfterSeconds()).isEqualTo(1);

        advance(1);
        assertThat(get("/items/1").status()).isEqualTo(503);
    }

    @Test
    void oneFailingUrlA500OrAnInterruptedStreakCausesNoBackOff() {
        server.on("/one", OriginResponse.status(503).header("Retry-After", 60))
                .on("/bug/*", OriginResponse.status(500))
                .on("/flaky/*", request -> request.target().endsWith("0") ? ok() : OriginResponse.status(503));

        IntStream.range(0, MANY).forEach(i -> get("/one").status());
        IntStream.range(0, MANY).forEach(i -> get("/bug/" + i).status());
        IntStream.range(0, MANY).forEach(i -> get("/flaky/" + i).status());

        assertThat(server.calls()).hasSize(3 * MANY);
    }

    @ParameterizedTest
    @ValueSource(strings = {"X-Forwarded-For", "Authorization", "Cookie", "X-Api-Key"})
    void oneCallersErrorsNeverBlockAnotherCaller(String field) {
        server.on("*", request -> request.header(field).equals("greedy") ? OriginResponse.status(429) : ok());
        failManyUrls(field + ": greedy");
        assertThat(get("/items/1", field + ": greedy").problem().status()).isEqualTo(503);

        assertThat(get("/items/1", field + ": modest").status()).isEqualTo(200);
    }

    @Test
    void oneEndpointsErrorsNeverBlockAnotherEndpoint() {
        server.on("/items/*", OriginResponse.none());
        IntStream.range(0, MANY).forEach(i -> get("/items/" + i).problem());
        assertThat(server.calls()).hasSize(FailureStreak.TARGETS_TO_BACK_OFF);

        assertThat(get("/users/1").status()).isEqualTo(200);
    }

    @Test
    void aServerThatFailsItsCheckGetsNoRequestsUntilItPasses() {
        healthCheck = new HealthCheck("/health", Duration.ofMillis(20));
        server.on("/health", OriginResponse.status(500));
        use(server, second);
        until(() -> !status().servers().get(0).healthy());

        advance(10 * ServerHealth.PROBE_MILLIS);
        assertThat(texts(20)).containsOnly("second");

        server.on("/health", ok());
        until(() -> status().servers().get(0).healthy());
        assertThat(texts(MANY)).contains("first");
    }

    @Test
    void aCheckFindsADeadServerBeforeAnyRequestDoes() {
        healthCheck = new HealthCheck("/health", Duration.ofMillis(20));
        use(server);
        until(() -> !server.calls("/health").isEmpty());

        server.stop();
        until(() -> !status().servers().get(0).healthy());
        server.restart();
        until(() -> status().servers().get(0).healthy());

        origins.close();
        until(() -> server.openConnections() == 0);
    }

    @Test
    void aWrongHealthPathDoesNotBlockRequests() {
        healthCheck = new HealthCheck("/typo", Duration.ofMillis(20));
        server.on("/typo", OriginResponse.status(404));
        use(server);
        until(() -> !status().servers().get(0).healthy());

        assertThat(texts(5)).containsOnly("first");
    }

    @Test
    void anOutageAndItsEndAreEachLoggedOnce() {
        Queue<SubstituteLoggingEvent> events = new ConcurrentLinkedQueue<>();
        OriginSettings settings = settings(at(server));
        origin = new Upstream(
                settings,
                OriginTls.of(settings),
                new ConcurrencyLimiter(() -> 1),
                network,
                new SubstituteLogger("", events, false));
        server.stop();
        IntStream.range(0, 20).forEach(i -> get("/").problem());
        server.restart();
        texts(20);

        List<String> lines = events.stream()
                .map(event -> MessageFormatter.basicArrayFormat(event.getMessage(), event.getArgumentArray()))
                .toList();
        assertThat(lines).hasSize(2).endsWith("Origin api (" + server.url() + ") is back");
        assertThat(lines.get(0)).startsWith("Origin api (" + server.url() + ") is down: Connection refused");
    }

    private List<String> texts(int count) {
        return IntStream.range(0, count).mapToObj(i -> get("/").text()).toList();
    }

    private void failManyUrls(String... headerLines) {
        IntStream.range(0, FailureStreak.TARGETS_TO_BACK_OFF)
                .forEach(i -> get("/items/" + i, headerLines).status());
    }
}
