package dev.herdless.scenarios.operations;

import static dev.herdless.scenarios.OriginHandlers.numbered;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.RedisServer;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What clients see while Redis comes and goes. The tests of {@code fleet.redis} cover each way in which it fails. */
class RedisOutageTest {
    @Test
    void eachNodeCachesAndCollapsesAloneUntilRedisStarts() throws Exception {
        try (RedisServer redis = RedisServer.stopped();
                Stage stage = Stage.threeNodes(redis)) {
            stage.defaults("ttl: 1m");
            var gate = stage.origin().holding("/*", numbered());
            var clients = stage.sendAtOnce(12, ClientRequest.get("/alone"));

            stage.openOnceWaiting(gate, 9);
            assertThat(Set.copyOf(clients.texts())).containsOnly("v1", "v2", "v3");
            assertThat(stage.fill("/alone"))
                    .allMatch(response -> response.cacheStatus().endsWith("detail=memory"));

            redis.resume();
            stage.awaitFleet();
            assertThat(stage.fill("/shared")).extracting(Response::text).containsOnly("v1");
        }
    }

    @Test
    void afterRedisIsFlushedAnEntryIsRefreshedInTheBackgroundAndNeverServedStale() throws Exception {
        try (RedisServer redis = RedisServer.start();
                Stage stage = Stage.threeNodes(redis)) {
            stage.defaults("ttl: 1m").origin().on("/*", numbered());
            stage.fill("/hot");
            stage.fill("/cold");
            var node = stage.node(0);
            long position = node.cache().member().position();

            redis.call("FLUSHALL");
            Stage.until("the gap is noticed", () -> node.cache().member().position() > position);

            assertThat(stage.get(node, "/hot").text()).isEqualTo("v1");
            Stage.until("it is refreshed", () -> !stage.get(node, "/hot").text().equals("v1"));
            stage.origin().on("/cold", numbered(500));
            stage.clock().advanceSeconds(60);
            assertThat(stage.get(node, "/cold").status()).isEqualTo(500);
        }
    }

    @Test
    void whenALeaseHolderStopsOneOtherNodeTakesOverTheFetch() throws Exception {
        try (Stage stage = Stage.threeNodes()) {
            stage.defaults("ttl: 1m");
            var gate = stage.origin().holding("/a", numbered());
            stage.connect(stage.node(0)).send(ClientRequest.get("/a"));
            gate.awaitArrivals(1);
            List<Client> waiters = IntStream.range(0, 10)
                    .mapToObj(i -> stage.connect(stage.node(1 + i % 2)).send(ClientRequest.get("/a")))
                    .toList();
            stage.awaitWaiting(10);

            stage.stop(stage.node(0));
            gate.awaitArrivals(2).open();

            assertThat(waiters).extracting(waiter -> waiter.read().text()).containsOnly("v2");
        }
    }
}
