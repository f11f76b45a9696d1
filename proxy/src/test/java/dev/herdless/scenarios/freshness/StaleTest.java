package dev.herdless.scenarios.freshness;

import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.Gate;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(StageExtension.class)
class StaleTest {
    @OnEveryFleet
    void withinItsWindowAStaleEntryIsServedAtOnceWhileOneRefreshRuns(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", numbered());
        stage.fill("/a");
        var gate = stage.origin().holding("/a", numbered());
        stage.clock().advanceSeconds(72);

        var clients = stage.sendAtOnce(30, ClientRequest.get("/a"));
        assertThat(clients.texts()).containsOnly("v1");
        assertThat(clients.headers("Cache-Status"))
                .contains("herdless; hit; ttl=-12; detail=memory")
                .allMatch(status -> status.contains("hit; ttl=-"));
        gate.open();
        stage.settle();

        assertThat(stage.fill("/a")).extracting(Response::text).containsOnly("v2");
        assertThat(stage.origin().calls()).hasSize(2);
    }

    @OnEveryFleet
    void pastTheStaleWindowEveryRequestWaitsForTheFetch(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", numbered());
        stage.fill("/a");
        var gate = stage.origin().holding("/a", numbered());
        stage.clock().advanceSeconds(120);
        var clients = stage.sendAtOnce(9, ClientRequest.get("/a"));

        stage.openOnceWaiting(gate, 8);

        assertThat(clients.texts()).containsOnly("v2");
        assertThat(clients.headers("Cache-Status"))
                .containsOnly("herdless; fwd=stale; stored", "herdless; fwd=stale; collapsed");
    }

    @OnEveryFleet
    void staleIfErrorCoversAFailingOrStoppedOriginUntilItsWindowCloses(Stage stage) {
        stage.defaults("ttl: 1m, stale_while_revalidate: 0s, stale_if_error: 100s")
                .origin()
                .on("/a", numbered());
        stage.get(stage.node(0), "/a");
        stage.settle();

        stage.origin().on("/a", numbered(503));
        stage.clock().advanceSeconds(72);
        List<Response> stale = stage.fill("/a");
        assertThat(stale).extracting(Response::text).containsOnly("v1");
        assertThat(stale.get(0).cacheStatus()).isEqualTo("herdless; fwd=stale; fwd-status=503; ttl=-12");

        stage.origin().stop();
        stage.clock().advanceSeconds(50);
        assertThat(stage.fill("/a")).extracting(Response::text).containsOnly("v1");

        stage.clock().advanceSeconds(38);
        assertThat(stage.fill("/a")).extracting(Response::status).containsOnly(502);
    }

    @OnEveryFleet
    void everyWaiterOnAFailedFetchGetsTheStaleEntry(Stage stage) {
        stage.defaults("ttl: 1m, stale_while_revalidate: 0s").origin().on("/a", numbered());
        stage.fill("/a");
        var gate = stage.origin().holding("/a", numbered(502));
        stage.clock().advanceSeconds(61);
        var clients = stage.sendAtOnce(9, ClientRequest.get("/a"));

        stage.openOnceWaiting(gate, 8);

        assertThat(clients.texts()).containsOnly("v1");
        assertThat(stage.origin().calls()).hasSize(2);
    }

    @OnEveryFleet
    void mustRevalidateGetsTheErrorInstead(Stage stage) {
        stage.defaults("ttl: 1m, stale_if_error: 1h").origin().on("/a", numbered("Cache-Control: must-revalidate"));
        stage.fill("/a");
        stage.clock().advanceSeconds(60);

        stage.origin().on("/a", numbered(502));
        assertThat(stage.fill("/a")).extracting(Response::status).containsOnly(502);
        stage.origin().stop();
        assertThat(stage.fill("/a")).extracting(Response::status).containsOnly(502);
    }

    @ParameterizedTest
    @CsvSource({
        "500, 200, true",
        "502, 200, true",
        "503, 200, true",
        "504, 200, true",
        "429, 200, true",
        "400, 400, true",
        "405, 405, true",
        "501, 501, true",
        "202, 202, false",
        "302, 302, false",
        "401, 401, false",
        "403, 403, false",
        "404, 404, false",
        "410, 410, false"
    })
    void whatAStatusDoesToAnExpiredEntry(int status, int clientGets, boolean entrySurvives, Stage stage) {
        stage.origin().on("/a", numbered("Cache-Control: max-age=10, stale-if-error=100"));
        stage.fill("/a");
        stage.clock().advanceSeconds(11);

        stage.origin().on("/a", numbered(status));
        assertThat(stage.fill("/a").get(0).status()).isEqualTo(clientGets);

        stage.origin().on("/a", numbered(500));
        assertThat(stage.get("/a").status()).isEqualTo(entrySurvives ? 200 : 500);
    }

    @OnOneNode
    void aTimeoutOrABrokenBodyIsAnErrorToo(Stage stage) {
        stage.start("""
                origin: slow
                origins:
                  slow: {servers: ['${ORIGIN}'], timeout: 5s}
                """);
        stage.origin().on("/*", numbered("Cache-Control: max-age=10, stale-if-error=100"));
        stage.fill("/late");
        stage.fill("/cut");
        stage.clock().advanceSeconds(11);
        stage.origin()
                .on(
                        "/cut",
                        ok().header("Cache-Control", "max-age=10").body("newer").cutAfter(2));
        var gate = stage.origin().holding("/late", numbered());

        assertThat(stage.get("/cut").cacheStatus()).isEqualTo("herdless; fwd=stale; fwd-status=502; ttl=-1");
        Client late = stage.connect().send(ClientRequest.get("/late"));
        gate.awaitArrivals(1);
        stage.clock().advanceSeconds(5);
        assertThat(late.read().cacheStatus()).isEqualTo("herdless; fwd=stale; fwd-status=504; ttl=-6");
    }

    @ParameterizedTest
    @ValueSource(strings = {"stale-if-error=100", "stale-while-revalidate=100"})
    void anErrorWithALifetimeNeverReplacesAnEntryThatMayStillBeServed(String window, Stage stage) {
        stage.origin().on("/a", numbered("Cache-Control: max-age=10, " + window));
        stage.fill("/a");
        stage.origin().on("/a", numbered(503, "Cache-Control: max-age=60"));
        stage.clock().advanceSeconds(11);

        stage.fill("/a");

        assertThat(stage.get("/a").text()).isEqualTo("v1");
    }

    @OnOneNode
    void withNoGoodEntryAnErrorIsStoredOnlyIfTheOriginGaveItALifetime(Stage stage) {
        stage.defaults("ttl: 1m")
                .origin()
                .on("/given", numbered(500, "Cache-Control: max-age=5"))
                .on("/bare", numbered(500));

        stage.fill("/given");
        assertThat(stage.get("/bare").cacheStatus()).isEqualTo("herdless; fwd=uri-miss; detail=origin-error");

        assertThat(stage.get("/given").text()).isEqualTo("v1");
        assertThat(stage.get("/bare").text()).isEqualTo("v2");
    }

    @OnEveryFleet
    void aResourceThatHasGoneIsNotServedStaleFromAnyTier(Stage stage) {
        stage.origin().on("/a", numbered("Cache-Control: max-age=10, stale-if-error=100"));
        stage.get(stage.node(0), "/a");
        stage.settle();
        stage.clock().advanceSeconds(11);
        stage.origin().on("/a", numbered(410));
        stage.get(stage.node(0), "/a");
        stage.settleFleet();

        stage.origin().on("/a", numbered(500));

        assertThat(stage.fill("/a")).extracting(Response::status).containsOnly(500);
    }

    @OnEveryFleet
    void aRefreshThatGets400LeavesTheEntryOnEveryNode(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", numbered());
        stage.fill("/a");
        var gate = stage.origin().holding("/a", numbered(400));
        stage.clock().advanceSeconds(61);
        stage.sendAtOnce(3, ClientRequest.get("/a")).responses();

        stage.openOnceWaiting(gate, stage.nodes().size() - 1);
        stage.settle();

        assertThat(stage.fill("/a")).extracting(Response::text).containsOnly("v1");
        assertThat(stage.origin().calls()).hasSize(2);
    }

    @OnOneNode
    void atMaxConcurrencyAClientGetsTheStaleEntryOrA503(Stage stage) {
        stage.start("""
                origins:
                  small: {servers: ['${ORIGIN}'], max_concurrency: 1, timeout: 200ms}
                origin: small
                """);
        var gate = stage.origin()
                .on("/a", numbered("Cache-Control: max-age=10, stale-if-error=100"))
                .holding("/busy", numbered());
        stage.fill("/a");
        stage.clock().advanceSeconds(11);
        stage.connect().send(ClientRequest.get("/busy"));
        gate.awaitArrivals(1);

        Response cold = stage.get("/cold");

        assertThat(cold.status()).isEqualTo(503);
        assertThat(cold.header("Retry-After")).isNotNull();
        assertThat(stage.get("/a").cacheStatus()).isEqualTo("herdless; fwd=stale; fwd-status=503; ttl=-1");
    }

    @OnEveryFleet
    void aBodyThatStallsIsAFailureLikeAnyOther(Stage stage) {
        var never = new Gate();
        stage.start(
                "origin: app\norigins: {app: {servers: ['${ORIGIN}'], timeout: 1s}}\ndefaults: {ttl: 10s, max_wait: 1m}");
        stage.origin().raw("/a", (call, socket) -> {
            socket.write("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
                    .chunk("good");
            if (call.number() > 1) {
                never.pass();
            }
            socket.chunk("");
        });
        stage.fill("/a");
        stage.clock().advanceSeconds(60);

        var clients = stage.sendAtOnce(6, ClientRequest.get("/a"));
        never.awaitArrivals(1);
        var texts = CompletableFuture.supplyAsync(clients::texts);
        Stage.until("the origin has timed out", () -> {
            stage.clock().advanceMillis(20);
            return texts.isDone();
        });

        assertThat(texts.join()).containsOnly("good");
        assertThat(clients.headers("Cache-Status")).allMatch(status -> status.contains("fwd-status=504"));
    }
}
