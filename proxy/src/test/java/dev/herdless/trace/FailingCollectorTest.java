package dev.herdless.trace;

import static dev.herdless.testing.OriginResponse.ok;
import static dev.herdless.testing.OriginResponse.status;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.admin.AdminStage;
import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.Gate;
import dev.herdless.testing.LogWatcher;
import dev.herdless.testing.Stage;
import io.opentelemetry.proto.collector.trace.v1.ExportTracePartialSuccess;
import io.opentelemetry.proto.collector.trace.v1.ExportTraceServiceResponse;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FailingCollectorTest {
    @AutoClose
    final AdminStage stage = new AdminStage();

    @AutoClose
    final Collector collector = new Collector();

    @BeforeEach
    void start() {
        stage.origin().on("/*", ok());
        stage.start(collector.settings("headers: {X-Key: hunter2}") + "defaults: {ttl: 1h}");
    }

    @Test
    void whileACollectorHangsRequestsAreServedAndTheQueueIsBounded() {
        Gate hung = collector.server.holding(Collector.PATH, call -> ok());
        // Each span then weighs over 3,000 bytes, so that the queue and one batch hold fewer than 3,200.
        String target = "/" + "a".repeat(2000);
        Client client = stage.connect();
        client.exchange(ClientRequest.get(target));
        hung.awaitArrivals(1);

        for (int i = 0; i < 4000; i++) {
            assertThat(client.exchange(ClientRequest.get(target)).status()).isEqualTo(200);
        }

        assertThat(spans("exported")).isZero();
        assertThat(spans("dropped")).isPositive();
        hung.open();
        Stage.until("every span is accounted for", () -> spans("exported") + spans("dropped") == 4002);
        assertThat(spans("exported")).isBetween(2000L, 3200L);
    }

    @Test
    void aDeadCollectorIsLoggedOnceAndUsedWhenItReturns() {
        collector.server.stop();
        stage.get("/a");
        Stage.until("the miss's spans are dropped", () -> spans("dropped") == 2);
        stage.get("/a");
        Stage.until("the hit's span is dropped", () -> spans("dropped") == 3);

        collector.server.restart();
        stage.get("/a");

        Stage.until("a span is exported", () -> spans("exported") == 1);
        assertThat(warnings()).singleElement().asString().endsWith("no connection could be made");
    }

    @Test
    void aRefusalIsLoggedWithoutItsBody() {
        collector.server.on(Collector.PATH, status(401).body("bad key hunter2"));

        stage.get("/a");

        Stage.until("the spans are dropped", () -> spans("dropped") == 2);
        assertThat(warnings()).singleElement().asString().endsWith("status 401");
        assertThat(LogWatcher.lines()).noneMatch(line -> line.contains("hunter2"));
    }

    @Test
    void spansThatASuccessRejectsCountAsDropped() {
        ExportTracePartialSuccess oneRejected = ExportTracePartialSuccess.newBuilder()
                .setRejectedSpans(1)
                .setErrorMessage("too old for hunter2")
                .build();
        byte[] partial = ExportTraceServiceResponse.newBuilder()
                .setPartialSuccess(oneRejected)
                .build()
                .toByteArray();
        collector.server.on(Collector.PATH, call -> call.number() == 1 ? ok().body(partial) : ok());

        stage.get("/a");
        Stage.until("the miss's spans are counted", () -> spans("exported") + spans("dropped") == 2);
        stage.get("/a");
        Stage.until("the hit's span is counted", () -> spans("exported") + spans("dropped") == 3);

        assertThat(spans("dropped")).isEqualTo(1);
        assertThat(warnings()).singleElement().asString().contains("it rejected 1 of ");
        assertThat(LogWatcher.lines()).noneMatch(line -> line.contains("hunter2"));
    }

    @Test
    void aRedirectIsNotFollowed() {
        collector.server.on(
                Collector.PATH, status(307).header("Location", stage.origin().url() + "/elsewhere"));

        stage.get("/a");

        Stage.until("the spans are dropped", () -> spans("dropped") == 2);
        assertThat(stage.origin().calls("/elsewhere")).isEmpty();
    }

    private List<String> warnings() {
        return LogWatcher.lines().stream()
                .filter(line -> line.contains("Cannot send spans to " + collector.server.url()))
                .toList();
    }

    private long spans(String fate) {
        String name = "herdless_" + fate + "_spans_total ";
        return stage.adminGet("/metrics")
                .body()
                .lines()
                .filter(line -> line.startsWith(name))
                .mapToLong(line -> (long) Double.parseDouble(line.substring(name.length())))
                .findFirst()
                .orElseThrow();
    }
}
