package dev.herdless.scenarios.invalidation;

import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.testing.OriginResponse.ok;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.OriginResponse;
import dev.herdless.testing.RedisServer;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import io.netty.util.ResourceLeakDetector;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class StrictTest {
    private static final String STRICT = "consistency: strict, ttl: 1m, max_wait: 1m";

    @OnEveryFleet
    void anEntryIsReusedButNeverRefreshedEarlyOrServedStale(Stage stage) {
        stage.defaults(STRICT)
                .origin()
                .on("/stock", numbered("Cache-Control: stale-while-revalidate=600, stale-if-error=600"));
        assertThat(stage.fill("/stock")).extracting(Response::text).containsOnly("v1");
        stage.setRandomDraw(Double.MIN_VALUE);

        stage.clock().advanceMillis(59_999);
        assertThat(stage.get(stage.node(0), "/stock").text()).isEqualTo("v1");
        stage.settle();
        assertThat(stage.origin().calls()).hasSize(1);

        stage.clock().advanceMillis(1);
        stage.origin().on("/stock", numbered(500));
        assertThat(stage.fill("/stock")).extracting(Response::status).containsOnly(500);
    }

    @OnEveryFleet
    void anyWriteInvalidatesEveryQueryOfItsPathWhateverItsOutcome(Stage stage) {
        stage.defaults(STRICT);
        Map<String, OriginResponse> outcomes = Map.of(
                "POST",
                ok(),
                "PUT",
                OriginResponse.status(409),
                "PATCH",
                OriginResponse.status(500),
                "DELETE",
                OriginResponse.none());

        outcomes.forEach((method, outcome) -> {
            stage.origin()
                    .on(
                            "/stock",
                            call -> call.method().equals("GET") ? numbered().apply(call) : outcome);
            String old = stage.fill("/stock?size=s").get(0).text();
            String other = stage.fill("/stock?size=m").get(0).text();
            assertThat(other).isNotEqualTo(old);

            stage.send(stage.node(0), ClientRequest.of(method, "/stock?order=1"));

            assertThat(stage.get(stage.node(1), "/stock?size=s").text())
                    .as(method)
                    .isNotIn(old, other);
            assertThat(stage.get(stage.node(2), "/stock?size=m").text())
                    .as(method)
                    .isNotIn(old, other);
        });
    }

    @OnEveryFleet
    void aWriteToAnotherUrlInvalidatesItsGroupsAtOnce(Stage stage) {
        stage.start("routes: [{path: /stock, " + STRICT + "}]");
        stage.origin()
                .on("/stock", numbered("Cache-Groups: \"stock\""))
                .on("/orders", numbered("Cache-Group-Invalidation: \"stock\""));

        for (int round = 1; round <= 30; round++) {
            assertThat(stage.get(stage.node(round + 1), "/stock").text()).isEqualTo("v" + round);
            assertThat(stage.get(stage.node(round + 2), "/stock").text()).isEqualTo("v" + round);
            stage.send(stage.node(round), ClientRequest.post("/orders", "{}"));
        }
    }

    @OnEveryFleet
    void aReadAfterAWriteNeverJoinsAFetchFromBeforeIt(Stage stage) {
        stage.defaults(STRICT);
        var gate = stage.origin().holding("/stock", numbered());
        Client before = stage.connect(stage.node(0)).send(ClientRequest.get("/stock"));
        gate.awaitArrivals(1);
        stage.origin().on("/stock", numbered());

        stage.send(stage.node(1), ClientRequest.post("/stock", "{}"));
        var after = stage.sendAtOnce(6, ClientRequest.get("/stock"));
        gate.open();

        assertThat(before.read().text()).isEqualTo("v1");
        assertThat(after.statuses()).containsOnly(200);
        assertThat(after.texts()).doesNotContain("v1");
    }

    @OnEveryFleet
    void aWaiterGets503AtMaxWait(Stage stage) {
        stage.defaults("consistency: strict, ttl: 1m, max_wait: 100ms");
        var gate = stage.origin().holding("/stock", numbered());
        stage.connect().send(ClientRequest.get("/stock"));
        gate.awaitArrivals(1);

        var waiters = stage.sendAtOnce(3, ClientRequest.get("/stock"));

        assertThat(waiters.statuses()).containsOnly(503);
        assertThat(waiters.headers("Retry-After")).hasSize(3);
        gate.open();
        stage.settle();
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnOneNode
    void withNoTtlRequestsShareOnlyAFetchThatBeganAfterTheyArrived(Stage stage) {
        stage.defaults("consistency: strict, ttl: 0s, max_wait: 1m");

        assertOnlyLaterFetchesAreShared(stage);
    }

    @Test
    void withoutRedisNothingIsReusedAndAWriteSaysSo() throws Exception {
        try (RedisServer redis = RedisServer.start();
                Stage stage = Stage.threeNodes(redis)) {
            stage.defaults(STRICT).origin().on("/held", numbered());
            stage.fill("/held");
            assertThat(stage.send(ClientRequest.post("/other", "{}")).cacheStatus())
                    .isEqualTo("herdless; fwd=bypass; detail=method");

            redis.kill();

            assertThat(stage.fill("/held")).extracting(Response::text).containsExactly("v2", "v3", "v4");
            assertThat(stage.get("/held").cacheStatus()).endsWith("detail=redis-down");
            assertThat(stage.send(ClientRequest.post("/held", "{}")).cacheStatus())
                    .endsWith("detail=invalidation-unconfirmed");
            assertOnlyLaterFetchesAreShared(stage);
        }
    }

    /** In each round a second client reads while the write is in progress, on the reader's node or on the third. */
    @Test
    @Timeout(value = 10, unit = MINUTES)
    void tenThousandWritesAreEachSeenByTheNextReadOnAnotherNode() throws Exception {
        AtomicInteger stock = new AtomicInteger();
        ResourceLeakDetector.Level usual = ResourceLeakDetector.getLevel();
        // A stack trace for each buffer would make this many times slower.
        ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.SIMPLE);
        try (Stage stage = Stage.threeNodes()) {
            stage.defaults(STRICT)
                    .origin()
                    .on(
                            "/stock",
                            call -> ok().body(""
                                    + (call.method().equals("GET") ? stock.get() : stock.incrementAndGet())));
            List<Client> clients = stage.nodes().stream().map(stage::connect).toList();
            List<Client> readers = stage.nodes().stream().map(stage::connect).toList();

            for (int round = 1; round <= 10_000; round++) {
                Client writer = clients.get(round % 3).send(ClientRequest.of("POST", "/stock"));
                Client concurrentReader =
                        readers.get((round + 1 + round / 3 % 2) % 3).send(ClientRequest.get("/stock"));
                assertThat(writer.read().cacheStatus()).endsWith("detail=method");

                assertThat(clients.get((round + 1) % 3)
                                .exchange(ClientRequest.get("/stock"))
                                .text())
                        .isEqualTo("" + round);
                assertThat(Integer.parseInt(concurrentReader.read().text())).isBetween(round - 1, round);
            }
        } finally {
            ResourceLeakDetector.setLevel(usual);
        }
    }

    private static void assertOnlyLaterFetchesAreShared(Stage stage) {
        var node = stage.node(0);
        var gate = stage.origin().holding("/stock", numbered());
        Client first = stage.connect(node).send(ClientRequest.get("/stock"));
        gate.awaitArrivals(1);
        List<Client> later = Stream.generate(() -> stage.connect(node).send(ClientRequest.get("/stock")))
                .limit(5)
                .toList();
        stage.awaitWaiting(5);

        gate.let(1).awaitArrivals(2);
        assertThat(first.read().text()).isEqualTo("v1");
        stage.openOnceWaiting(gate, 4);

        assertThat(later).extracting(client -> client.read().text()).containsOnly("v2");
        assertThat(stage.get(node, "/stock").text()).isEqualTo("v3");
    }
}
