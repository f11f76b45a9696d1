package dev.herdless.scenarios.operations;

import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.cache.WarmOutcome;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.policy.PurgeRequest;
import dev.herdless.store.MemoryStore;
import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import io.netty.handler.codec.http.HttpMethod;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WarmingTest {
    private static final WarmOutcome STORED = new WarmOutcome(200, null);

    @OnEveryFleet
    void oneFetchWarmsEveryNodeForRequestsWithTheSameHeaders(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/chart", numbered("Vary: Accept"));

        assertThat(warm(stage, false, Map.of("Accept", "a/b"))).isEqualTo(STORED);

        assertThat(stage.fill("/chart", "Accept: a/b"))
                .allMatch(response -> response.cacheStatus().contains("hit"));
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnEveryFleet
    void warmingReplacesEntriesThatAreStillFresh(Stage stage) {
        stage.defaults("ttl: 1h").origin().on("/chart", numbered());
        stage.fill("/chart");

        warm(stage, false, Map.of());

        Stage.until(
                "every node has it",
                () -> stage.fill("/chart").stream()
                        .allMatch(response -> response.text().equals("v2")));
        assertThat(stage.origin().calls()).hasSize(2);
    }

    @OnEveryFleet
    void aPinStaysFreshUntilItIsWarmedAgainOrPurged(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/chart", numbered());
        stage.setRandomDraw(Double.MIN_VALUE);

        warm(stage, true, Map.of());
        stage.clock().advance(Duration.ofDays(400));
        stage.nodes().forEach(node -> node.cache().sweep());
        assertThat(stage.fill("/chart")).extracting(Response::text).containsOnly("v1");
        assertThat(stage.get("/chart").cacheStatus()).isEqualTo("herdless; hit; detail=memory");

        warm(stage, true, Map.of());
        Stage.until(
                "every node has it",
                () -> stage.fill("/chart").stream()
                        .allMatch(response -> response.text().equals("v2")));

        stage.node(0)
                .cache()
                .purge(new PurgeRequest(List.of("/chart"), List.of(), List.of(), List.of(), false, false))
                .toCompletableFuture()
                .join();
        assertThat(stage.fill("/chart")).extracting(Response::text).containsOnly("v3");
        assertThat(stage.get("/chart").cacheStatus()).contains("ttl=");
    }

    @Test
    void aNodeThatStartsLaterHasThePin() throws Exception {
        try (Stage stage = Stage.threeNodes()) {
            stage.origin().on("/chart", numbered("Vary: Accept"));
            warm(stage, true, Map.of());
            stage.clock().advance(Duration.ofDays(30));

            Response response = stage.get(stage.addNode(), "/chart");

            assertThat(response.cacheStatus()).isEqualTo("herdless; hit; detail=redis");
            assertThat(stage.origin().calls()).hasSize(1);
        }
    }

    @OnOneNode
    void aPinIsHeldWhileEverythingElseIsEvicted(Stage stage) {
        stage.start("memory: 1MiB\ndefaults: {ttl: 1m}").origin().on("/*", ok().body(new byte[30_000]));
        warm(stage, true, Map.of());
        Client client = stage.connect();

        IntStream.range(0, 400).forEach(i -> client.exchange(ClientRequest.get("/other?" + i / 4)));

        assertThat(stage.get("/chart").cacheStatus()).contains("hit");
        assertThat(stage.stored(MemoryStore.Usage::bytes)).isLessThanOrEqualTo(1 << 20);
    }

    @OnEveryFleet
    void aFailedWarmingKeepsTheOldEntry(Stage stage) {
        stage.origin().on("/chart", numbered());
        warm(stage, true, Map.of());
        stage.origin().on("/chart", numbered(500, "Cache-Control: max-age=60"));

        assertThat(warm(stage, true, Map.of())).isEqualTo(new WarmOutcome(500, Reason.ORIGIN_ERROR));

        assertThat(stage.fill("/chart")).extracting(Response::text).containsOnly("v1");
    }

    @OnOneNode
    void anUnshareableResponseIsNotWarmed(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/chart", numbered("Set-Cookie: a=1"));

        assertThat(warm(stage, true, Map.of()).reason()).isEqualTo(Reason.SET_COOKIE);
        assertThat(warm(stage, true, Map.of("X-Api-Key", "k")).reason()).isEqualTo(Reason.CREDENTIALS);
        assertThat(stage.stored(MemoryStore.Usage::entries)).isZero();
    }

    private static WarmOutcome warm(Stage stage, boolean pin, Map<String, String> headers) {
        Request request = Request.of(HttpMethod.GET, "http://" + ClientRequest.HOST + "/chart", headers);
        return stage.node(0).cache().warm(request, pin).toCompletableFuture().join();
    }
}
