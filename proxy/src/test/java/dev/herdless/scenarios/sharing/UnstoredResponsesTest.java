package dev.herdless.scenarios.sharing;

import static dev.herdless.testing.OriginResponse.ok;
import static dev.herdless.testing.OriginResponse.status;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Request;
import dev.herdless.scenarios.Operator;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.OriginResponse;
import dev.herdless.testing.RedisServer;
import dev.herdless.testing.Stage;
import io.netty.handler.codec.http.HttpMethod;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UnstoredResponsesTest {
    private static final OriginResponse NO_STORE = ok().header("Cache-Control", "no-store");
    private static final OriginResponse POLL =
            ok().header("Cache-Control", "no-cache").header("ETag", "\"1\"");
    /** On a route with a {@code ttl}, the response to a request with this header varies by it. */
    private static final String ORIGIN = "Origin: https://app.test";

    private static final String OTHER_ORIGIN = "Origin: https://other.test";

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
    void aBusyUncacheableUrlIsStoredAtTheFirstChance(Stage stage) {
        stage.origin().on("/a", NO_STORE);
        makeBusy(stage);
        stage.origin().on("/a", ok().header("Cache-Control", "max-age=60"));

        assertThat(stage.get(stage.node(0), "/a").cacheStatus()).endsWith("stored");
    }

    @OnOneNode
    void aBusyUncacheableUrlIsServedFromAnEntryThatIsThenPinned(Stage stage) {
        stage.defaults("ttl: 1h");
        stage.origin().on("/a", NO_STORE);
        makeBusy(stage, "Host: shop.test", "Accept: text/html");
        stage.origin().on("/a", ok().header("Content-Type", "text/html").body("pinned"));
        Request page = Request.of(HttpMethod.GET, "http://shop.test/a", Map.of());
        stage.node(0).cache().warm(page, true).toCompletableFuture().join();
        stage.origin().on("/a", status(503));

        assertThat(stage.get("/a", "Host: shop.test", "Accept: text/html").text())
                .isEqualTo("pinned");
    }

    @OnOneNode
    void aRouteThatStoresNothingCollapsesAgainOnceAResponseCanBeShared(Stage stage) {
        stage.defaults("ttl: 0s, consistency: strict, max_wait: 10m");
        stage.origin().on("/a", ok().header("Set-Cookie", "a=1"));
        stage.get("/a");
        stage.origin().on("/a", ok());
        stage.get("/a");
        var gate = stage.origin().holding("/a", call -> ok());

        var clients = stage.sendAtOnce(10, ClientRequest.get("/a"));
        gate.awaitArrivals(1);
        stage.awaitWaiting(9);

        assertThat(stage.origin().calls()).hasSize(3);
        gate.open();
        assertThat(clients.statuses()).containsOnly(200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"Accept: */*", ORIGIN})
    void longPollsOnAStrictRouteDoNotQueueWhileRedisIsDown(String header) throws Exception {
        try (RedisServer redis = RedisServer.start();
                Stage stage = Stage.threeNodes(redis)) {
            stage.defaults("ttl: 1m, consistency: strict, max_wait: 10m");
            stage.origin().on("/other", ok()).on("/a", POLL);
            stage.get("/other");
            redis.kill();
            for (var node : stage.nodes()) {
                stage.get(node, "/a", header);
                stage.send(node, ClientRequest.post("/a", ""));
            }

            assertPollsDoNotQueue(stage, header);
        }
    }

    @OnOneNode
    void longPollsThatVaryDoNotQueueAfterAWrite(Stage stage) {
        stage.defaults("ttl: 1m, max_wait: 10m");
        stage.origin().on("/a", POLL);
        stage.get("/a", ORIGIN);
        write(stage);

        assertPollsDoNotQueue(stage, ORIGIN);
    }

    @OnOneNode
    void longPollsDoNotQueueWhenAnotherVariantIsStored(Stage stage) {
        stage.defaults("ttl: 1m, max_wait: 10m");
        stage.origin().on("/a", POLL);
        stage.get("/a", ORIGIN);
        stage.origin().on("/a", ok());
        stage.get("/a", OTHER_ORIGIN);
        write(stage);

        assertPollsDoNotQueue(stage, ORIGIN);
    }

    @OnOneNode
    void aVariantCollapsesAfterAWriteThoughAnotherIsALongPoll(Stage stage) {
        stage.defaults("ttl: 1m, max_wait: 10m");
        stage.origin().on("/a", ok());
        stage.get("/a", OTHER_ORIGIN);
        stage.origin().on("/a", POLL);
        stage.get("/a", ORIGIN);
        write(stage);

        assertRequestsCollapse(stage, OTHER_ORIGIN);
    }

    @OnEveryFleet
    void aStoredVariantEndsThePauseForGood(Stage stage) {
        stage.defaults("ttl: 1m, max_wait: 10m");
        stage.origin().on("/a", POLL);
        stage.get(stage.node(0), "/a", ORIGIN);
        stage.origin().on("/a", ok());
        stage.get(stage.node(0), "/a", ORIGIN);
        write(stage);

        assertRequestsCollapse(stage, ORIGIN);
    }

    @OnEveryFleet
    void aPausedVariantCollapsesOnceItsResponseStopsVarying(Stage stage) {
        stage.defaults("ttl: 1m, max_wait: 10m");
        var node = stage.node(0);
        stage.origin().on("/a", ok());
        stage.get(node, "/a", OTHER_ORIGIN);
        stage.origin().on("/a", NO_STORE);
        stage.get(node, "/a", ORIGIN);
        stage.origin().on("/a", ok().header("Access-Control-Allow-Origin", "*"));
        stage.get(node, "/a", ORIGIN);
        write(stage);

        assertRequestsCollapse(stage, ORIGIN);
    }

    @OnEveryFleet
    void aPrivateVariantDoesNotPauseOthersAfterAWrite(Stage stage) {
        stage.defaults("ttl: 1m, max_wait: 10m");
        var node = stage.node(0);
        stage.origin().on("/a", ok());
        stage.get(node, "/a", OTHER_ORIGIN);
        stage.origin().on("/a", ok().header("Cache-Control", "private"));
        stage.get(node, "/a", ORIGIN);
        write(stage);
        stage.get(node, "/a", ORIGIN);

        assertRequestsCollapse(stage, OTHER_ORIGIN);
    }

    @OnOneNode
    void aStoredVariantDoesNotEndThePauseOfLongPollsWhoseVaryIsUnknown(Stage stage) {
        stage.defaults("ttl: 1m, max_wait: 10m");
        var gate = stage.origin().holding("/a", call -> NO_STORE);
        gate.let(1);
        stage.get("/a", ORIGIN);
        var poll = stage.sendAtOnce(1, ClientRequest.get("/a", ORIGIN));
        gate.awaitArrivals(2);
        stage.origin().on("/a", ok());
        stage.get("/a", OTHER_ORIGIN);
        gate.open();
        assertThat(poll.statuses()).containsOnly(200);
        stage.get("/a", "Origin: https://third.test");
        write(stage);

        assertPollsDoNotQueue(stage, ORIGIN);
    }

    @OnOneNode
    void longPollsDoNotQueueWhenAResponseWithAnotherVaryIsStored(Stage stage) {
        stage.defaults("ttl: 1m, max_wait: 10m");
        stage.origin().on("/a", POLL);
        stage.get("/a", ORIGIN);
        write(stage);
        stage.origin().on("/a", ok().header("Vary", "User-Agent"));
        stage.get("/a", OTHER_ORIGIN);
        write(stage);

        assertPollsDoNotQueue(stage, ORIGIN);
    }

    @OnOneNode
    void aResponseEndsItsRequestsPauseUnderAnEarlierVary(Stage stage) {
        stage.defaults("ttl: 1m, max_wait: 10m");
        stage.origin().on("/a", POLL);
        stage.get("/a", ORIGIN);
        stage.origin().on("/a", ok().header("Vary", "User-Agent"));
        stage.get("/a", OTHER_ORIGIN);
        stage.get("/a", ORIGIN);
        write(stage);

        assertRequestsCollapse(stage, ORIGIN);
    }

    @OnOneNode
    void aResponseAfterAWriteEndsThePausesOfItsVariantAndOfAllVariants(Stage stage) {
        stage.defaults("ttl: 1m, max_wait: 10m");
        stage.origin().on("/a", POLL);
        stage.get("/a", ORIGIN);
        write(stage);
        stage.origin().on("/a", NO_STORE);
        stage.get("/a", OTHER_ORIGIN);
        stage.origin().on("/a", ok());
        stage.get("/a", ORIGIN);
        write(stage);

        assertRequestsCollapse(stage, ORIGIN);
    }

    @OnOneNode
    void aPausedVariantThatWasSupersededIsNotServedOnError(Stage stage) {
        stage.origin()
                .on(
                        "/a",
                        ok().header("Cache-Control", "max-age=1, stale-if-error=300")
                                .header("Age", "5")
                                .header("Vary", "Origin"));
        stage.get("/a", ORIGIN);
        stage.origin().on("/a", ok().header("Cache-Control", "max-age=60").header("Cache-Tag", "new"));
        stage.get("/a", OTHER_ORIGIN);
        Operator.purge(stage.node(0), List.of(), List.of(), List.of("new"), false);
        stage.origin().on("/a", status(500));

        assertThat(stage.get("/a", ORIGIN).status()).isEqualTo(500);
    }

    @OnOneNode
    void aConditionalRequestDoesNotEndThePause(Stage stage) {
        stage.origin().on("/a", NO_STORE);
        stage.get("/a");
        stage.origin()
                .on("/a", call -> ok().header("Cache-Control", "max-age=60").body("" + call.header("If-None-Match")));

        assertThat(stage.get("/a", "If-None-Match: \"1\"").text()).isEqualTo("\"1\"");
        assertThat(stage.get("/a", "If-None-Match: \"2\"").text()).isEqualTo("\"2\"");
        assertThat(stage.get("/a").cacheStatus()).endsWith("stored");
    }

    /** Makes every node forget the URL's entries, and what they vary by. */
    private static void write(Stage stage) {
        stage.send(stage.node(0), ClientRequest.post("/a", ""));
        stage.settleFleet();
    }

    private static void assertPollsDoNotQueue(Stage stage, String header) {
        var gate = stage.origin().holding("/a", call -> POLL);
        var clients = stage.sendAtOnce(9, ClientRequest.get("/a", header));
        gate.awaitArrivals(9).open();
        assertThat(clients.statuses()).containsOnly(200);
    }

    private static void assertRequestsCollapse(Stage stage, String header) {
        var gate = stage.origin().holding("/a", call -> ok().body("v" + call.number()));
        var clients = stage.sendAtOnce(9, ClientRequest.get("/a", header));
        stage.openOnceWaiting(gate, 8);
        assertThat(Set.copyOf(clients.texts())).hasSize(1);
    }

    private static void makeBusy(Stage stage, String... headerLines) {
        IntStream.range(0, 30).forEach(n -> stage.get(stage.node(0), "/a", headerLines));
    }
}
