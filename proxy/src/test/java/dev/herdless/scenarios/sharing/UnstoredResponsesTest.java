package dev.herdless.scenarios.sharing;

import static dev.herdless.testing.OriginResponse.none;
import static dev.herdless.testing.OriginResponse.ok;
import static dev.herdless.testing.OriginResponse.status;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

class UnstoredResponsesTest {
    private static final int BUSY = 30;

    @OnOneNode
    void aRouteThatStoresNothingStillLearnsVary(Stage stage) {
        stage.defaults("ttl: 0s, consistency: strict, max_wait: 10m");
        var gate = stage.origin().holding("/price", call -> ok().header("Vary", "Accept-Language"));
        gate.let(1);
        stage.get("/price", "Accept-Language: en");

        var clients = stage.sendAtOnce(
                2, client -> ClientRequest.get("/price", "Accept-Language: " + (client == 0 ? "en" : "ko")));

        gate.awaitArrivals(3).open();
        assertThat(clients.statuses()).containsOnly(200);
    }

    @OnOneNode
    void missedPurgesDuringAFetchDoNotStopItsKeyFromCollapsing(Stage stage) {
        stage.defaults("ttl: 1m, consistency: strict, max_wait: 10m");
        var gate = stage.origin().holding("/stock", call -> ok().body("v" + call.number()));
        var first = stage.sendAtOnce(1, ClientRequest.get("/stock"));
        gate.awaitArrivals(1);
        stage.node(0).cache().member().missedPurges();
        gate.let(1);
        assertThat(first.texts()).containsOnly("v1");

        var clients = stage.sendAtOnce(10, ClientRequest.get("/stock"));
        stage.openOnceWaiting(gate, 9);

        assertThat(clients.texts()).containsOnly("v2");
    }

    @OnEveryFleet
    void aUrlThatWasUncacheableAFewTimesIsStoredAtTheFirstChance(Stage stage) {
        stage.origin().on("/a", ok().header("Cache-Control", "no-store"));
        repeat(10, stage);
        stage.origin().on("/a", ok().header("Cache-Control", "max-age=60"));

        assertThat(get(stage).cacheStatus()).endsWith("stored");
    }

    @OnEveryFleet
    void aBusyUncacheableUrlIsStoredFromItsSecondCacheableResponse(Stage stage) {
        stage.origin().on("/a", ok().header("Cache-Control", "no-store"));
        repeat(BUSY, stage);
        stage.origin().on("/a", ok().header("Cache-Control", "max-age=60"));

        assertThat(get(stage).cacheStatus()).endsWith("no-store");
        assertThat(get(stage).cacheStatus()).endsWith("stored");
        assertThat(get(stage).cacheStatus()).contains("hit");
    }

    @OnOneNode
    void theRequestsForABusyUncacheableUrlAllLookTheSameAtBothEnds(Stage stage) {
        stage.defaults("ignore_cookies: [_ga]");
        stage.origin()
                .on(
                        "/a",
                        call -> ok().header("Cache-Control", "private")
                                .body(call.header("Cookie") + " " + call.header("Expect")));

        for (String header : List.of("X-Other: 1", "Cookie: _ga=1", "Expect: 100-continue")) {
            assertThat(repeat(BUSY, stage, header)).allSatisfy(response -> {
                assertThat(response.text()).isEqualTo("null null");
                assertThat(response.cacheStatus()).isEqualTo("herdless; fwd=uri-miss; detail=private");
            });
        }
    }

    @OnOneNode
    void aBusyUncacheableUrlStillHonorsOnlyIfCached(Stage stage) {
        stage.defaults("honor_client_cache_control: true");
        stage.origin().on("/a", ok().header("Cache-Control", "no-store"));
        repeat(BUSY, stage);

        assertThat(get(stage, "Cache-Control: only-if-cached").status()).isEqualTo(504);
    }

    @OnOneNode
    void aBusyUrlThatWasNotFoundIsStoredAtTheFirstChance(Stage stage) {
        stage.origin().on("/a", status(404).header("Cache-Control", "no-store"));
        repeat(BUSY, stage);
        stage.origin().on("/a", ok().header("Cache-Control", "max-age=60"));

        assertThat(get(stage).cacheStatus()).endsWith("stored");
    }

    @OnOneNode
    void aBusyUncacheableUrlIsLookedUpAgainEverySecond(Stage stage) {
        stage.defaults("ttl: 1h");
        stage.origin().on("/a", ok().header("Cache-Control", "no-store"));
        repeat(BUSY, stage, "Accept: text/html");
        stage.origin().on("/a", ok().header("Content-Type", "text/html"));
        assertThat(get(stage, "Accept: */*").cacheStatus()).endsWith("stored");
        stage.origin().on("/a", ok().header("Cache-Control", "no-store"));

        stage.clock().advanceSeconds(1);

        assertThat(get(stage, "Accept: text/html").cacheStatus()).contains("hit");
    }

    @OnOneNode
    void aPassedRequestReportsWhatBecameOfItsOwnResponse(Stage stage) {
        var details = Map.of(
                status(503), "origin-error",
                status(429), "origin-error",
                none(), "origin-error",
                ok().header("Cache-Control", "private"), "private");

        details.forEach((response, detail) -> {
            for (String header : List.of("X-Other: 1", "If-None-Match: \"1\"")) {
                stage.origin().on("/a", ok().header("Cache-Control", "no-store"));
                repeat(BUSY, stage);
                stage.origin().on("/a", response);

                assertThat(get(stage, header).cacheStatus()).isEqualTo("herdless; fwd=uri-miss; detail=" + detail);
            }
        });
    }

    @OnOneNode
    void aUrlThatIsCacheableForOnlySomeClientsIsStoredThoughItIsBusy(Stage stage) {
        stage.defaults("ttl: 1h");
        stage.origin()
                .on("/a", call -> call.header("User-Agent").equals("bot") ? ok().header("Set-Cookie", "a=1") : ok());
        repeat(BUSY, stage, "User-Agent: bot");

        get(stage, "User-Agent: browser");
        repeat(BUSY, stage, "User-Agent: bot");

        assertThat(get(stage, "User-Agent: browser").cacheStatus()).endsWith("stored");
    }

    @OnEveryFleet
    void requestsCollapseAsSoonAsAPassedOneGetsACacheableResponse(Stage stage) {
        stage.origin().on("/a", ok().header("Cache-Control", "no-store"));
        repeat(BUSY, stage);
        stage.settleFleet();
        stage.origin().on("/a", ok().header("Cache-Control", "max-age=60"));
        get(stage);
        stage.settleFleet();
        var gate = stage.origin().holding("/a", call -> ok().header("Cache-Control", "max-age=60"));

        var clients = stage.sendAtOnce(9, ClientRequest.get("/a"));
        stage.openOnceWaiting(gate, 8);

        assertThat(clients.statuses()).containsOnly(200);
        assertThat(stage.origin().calls()).hasSize(BUSY + 2);
    }

    @OnOneNode
    void conditionalRequestsAloneCanEndThePause(Stage stage) {
        stage.origin().on("/a", ok().header("Cache-Control", "no-store"));
        get(stage);
        stage.origin().on("/a", ok().header("Cache-Control", "max-age=60"));

        assertThat(repeat(2, stage, "If-None-Match: \"old\"").get(1).cacheStatus())
                .endsWith("stored");
    }

    private static List<Response> repeat(int times, Stage stage, String... headerLines) {
        return Stream.generate(() -> get(stage, headerLines)).limit(times).toList();
    }

    private static Response get(Stage stage, String... headerLines) {
        return stage.get(stage.node(0), "/a", headerLines);
    }
}
