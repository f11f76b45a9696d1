package dev.herdless.scenarios.operations;

import static dev.herdless.scenarios.OriginHandlers.numbered;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.herdless.policy.route.RouteOverride;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import java.time.Duration;

class OverridesTest {
    @OnEveryFleet
    void freezeServesEntriesOfAnyAgeUntilTheOverrideExpires(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/*", numbered());
        stage.fill("/a");

        override(stage, RouteOverride.Mode.FREEZE);
        stage.clock().advance(Duration.ofMinutes(59));
        stage.nodes().forEach(node -> node.cache().sweep());

        assertThat(stage.fill("/a")).extracting(Response::text).containsOnly("v1");
        assertThat(stage.origin().calls()).hasSize(1);
        assertThat(stage.get("/never-held").text()).isEqualTo("v1");
        stage.clock().advance(Duration.ofMinutes(1));
        assertThat(stage.fill("/a")).extracting(Response::text).containsOnly("v2");
    }

    @OnEveryFleet
    void anEntryThatIsOnlyInRedisIsFrozenToo(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", numbered());
        stage.get(stage.node(0), "/a");
        stage.settle();

        override(stage, RouteOverride.Mode.FREEZE);
        stage.clock().advance(Duration.ofMinutes(5));

        assertThat(stage.fill("/a")).extracting(Response::text).containsOnly("v1");
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnEveryFleet
    void passBypassesTheCacheAndWritesStillInvalidate(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/*", numbered());
        stage.fill("/kept");
        stage.fill("/written");

        override(stage, RouteOverride.Mode.PASS);
        assertThat(stage.fill("/kept"))
                .extracting(Response::cacheStatus)
                .containsOnly("herdless; fwd=bypass; detail=override");
        stage.send(ClientRequest.post("/written", "{}"));
        override(stage, RouteOverride.Mode.OFF);

        assertThat(stage.fill("/kept")).extracting(Response::text).containsOnly("v1");
        assertThat(stage.get(stage.node(0), "/written").text()).isEqualTo("v3");
    }

    @OnOneNode
    void aStrictRouteCannotBeFrozen(Stage stage) {
        stage.defaults("ttl: 1m, consistency: strict");

        assertThatThrownBy(() -> override(stage, RouteOverride.Mode.FREEZE)).hasMessageContaining("is strict");
    }

    private static void override(Stage stage, RouteOverride.Mode mode) {
        RouteOverride override = new RouteOverride("default", mode, Duration.ofHours(1));
        assertThat(stage.node(0)
                        .cache()
                        .override(override)
                        .toCompletableFuture()
                        .join()
                        .missing())
                .isEmpty();
    }
}
