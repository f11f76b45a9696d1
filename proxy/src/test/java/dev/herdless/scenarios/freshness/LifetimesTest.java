package dev.herdless.scenarios.freshness;

import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.scenarios.OriginHandlers.unchanging;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.RedisServer;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * How long an entry is served, and what {@code Age} and {@code Cache-Status} say about it. {@code StoragePolicyTest}
 * covers how a lifetime is computed.
 */
@ExtendWith(StageExtension.class)
class LifetimesTest {
    @OnEveryFleet
    void anEntryAgesAlikeOnEveryNodeUntilItsLifetimeEnds(Stage stage) {
        stage.defaults("beta: 0").origin().on("/a", numbered("Cache-Control: max-age=60", "Age: 10"));
        Response miss = stage.get(stage.node(0), "/a");
        assertThat(miss.cacheStatus()).isEqualTo("herdless; fwd=uri-miss; stored");
        assertThat(miss.headers("Age")).containsExactly("10");
        stage.settle();

        stage.clock().advanceSeconds(8);
        assertThat(stage.get(stage.node(0), "/a").cacheStatus()).isEqualTo("herdless; hit; ttl=42; detail=memory");
        for (Response hit : stage.fill("/a")) {
            assertThat(Integer.parseInt(hit.header("Age")))
                    .as("Redis's clock also runs")
                    .isBetween(18, 28);
            assertThat(hit.header("Date")).isEqualTo(miss.header("Date"));
        }

        stage.clock().advanceSeconds(42);
        List<Response> expired = stage.fill("/a");
        assertThat(expired).extracting(Response::text).containsOnly("v2");
        assertThat(expired.get(0).cacheStatus()).isEqualTo("herdless; fwd=stale; stored");
    }

    @Test
    void aNodeWithoutAnEntryGetsItFromRedisOnceAndThenNeedsNoRedis() throws Exception {
        try (RedisServer redis = RedisServer.start();
                Stage stage = Stage.threeNodes(redis)) {
            stage.defaults("ttl: 1m").origin().on("/a", numbered());

            assertThat(stage.fill("/a").get(1).cacheStatus()).matches("herdless; hit; ttl=\\d+; detail=redis");
            redis.kill();

            assertThat(stage.fill("/a")).allMatch(hit -> hit.cacheStatus().endsWith("detail=memory"));
        }
    }

    @OnOneNode
    void theLifetimeCountsFromTheResponsesArrivalWhateverItsDateSays(Stage stage) {
        String longAgo = stage.clock().date(-1000);
        var gate = stage.origin().holding("/a", numbered("Cache-Control: max-age=10", "Date: " + longAgo));
        Client client = stage.connect().send(ClientRequest.get("/a"));

        gate.awaitArrivals(1);
        stage.clock().advanceSeconds(30);
        gate.open();
        client.read();

        assertThat(stage.get("/a").cacheStatus()).isEqualTo("herdless; hit; ttl=10; detail=memory");
    }

    @OnOneNode
    void noLifetimeIsGuessed(Stage stage) {
        stage.origin().on("/a", numbered("Last-Modified: " + stage.clock().date(-1_000_000), "Cache-Control: public"));

        assertThat(stage.get("/a").cacheStatus()).isEqualTo("herdless; fwd=uri-miss; detail=no-lifetime");
        assertThat(stage.get("/a").text()).isEqualTo("v2");
    }

    @OnEveryFleet
    void aMissingResourceIsRememberedForTheNegativeTtl(Stage stage) {
        stage.defaults("ttl: 1m, negative_ttl: 30s").origin().on("/a", numbered(404));

        assertThat(stage.fill("/a")).extracting(Response::text).containsOnly("v1");
        stage.origin().on("/a", numbered());
        assertThat(stage.get("/a").status()).isEqualTo(404);
        stage.clock().advanceSeconds(30);

        assertThat(stage.fill("/a")).extracting(Response::text).containsOnly("v2");
    }

    @OnEveryFleet
    void noCacheAsksTheOriginEveryTimeWithTheStoredValidator(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", unchanging("Cache-Control: no-cache"));
        var node = stage.node(0);

        for (int i = 0; i < 3; i++) {
            assertThat(stage.get(node, "/a").text()).isEqualTo("same");
        }

        assertThat(stage.origin().calls())
                .extracting(call -> call.header("If-None-Match"))
                .containsExactly(null, "\"1\"", "\"1\"");
    }

    @OnOneNode
    void cacheStatusFollowsTheOriginsOwnAndNamesAVaryMiss(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", numbered("Cache-Status: inner; hit", "Vary: Accept"));

        assertThat(stage.get("/a").cacheStatus()).isEqualTo("inner; hit, herdless; fwd=uri-miss; stored");
        assertThat(stage.get("/a").cacheStatus()).isEqualTo("inner; hit, herdless; hit; ttl=60; detail=memory");
        assertThat(stage.get("/a", "Accept: a/b").cacheStatus())
                .isEqualTo("inner; hit, herdless; fwd=vary-miss; stored");
    }

    @ParameterizedTest
    @CsvSource({"mode: pass, pass", "mode: shadow, shadow"})
    void aRouteMayCacheNothing(String mode, String reason, Stage stage) {
        stage.defaults(mode).origin().on("/a", numbered("Cache-Control: max-age=60"));

        assertThat(stage.get("/a").cacheStatus()).isEqualTo("herdless; fwd=bypass; detail=" + reason);
        assertThat(stage.get("/a").text()).isEqualTo("v2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            false | Cache-Control: no-cache, no-store, max-age=0 | v1 | v1
            false | Pragma: no-cache                             | v1 | v1
            true  | Cache-Control: no-cache                      | v2 | v2
            true  | Pragma: no-cache                             | v2 | v2
            true  | Cache-Control: no-store                      | v2 | v1
            true  | Cache-Control: max-age=5                     | v2 | v2
            true  | Cache-Control: max-age=15                    | v1 | v1
            true  | Cache-Control: min-fresh=55                  | v2 | v2
            true  | Cache-Control: only-if-cached                | v1 | v1
            """)
    void aClientsDirectivesCountOnlyIfTheRouteSaysSo(
            boolean honour, String header, String gets, String nextGets, Stage stage) {
        stage.defaults("ttl: 1m, honor_client_cache_control: " + honour)
                .origin()
                .on("/a", numbered());
        stage.fill("/a");
        stage.clock().advanceSeconds(10);

        assertThat(stage.fill("/a", header).get(0).text()).isEqualTo(gets);
        assertThat(stage.get("/a").text()).isEqualTo(nextGets);
    }

    @OnOneNode
    void onlyIfCachedNeverReachesTheOrigin(Stage stage) {
        stage.defaults("ttl: 1m, honor_client_cache_control: true");

        assertThat(stage.get("/a", "Cache-Control: only-if-cached").status()).isEqualTo(504);
        assertThat(stage.origin().calls()).isEmpty();
    }
}
