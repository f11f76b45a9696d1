package dev.herdless.warm;

import static dev.herdless.testing.OriginResponse.ok;
import static dev.herdless.testing.OriginResponse.status;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.cli.Node;
import dev.herdless.config.Settings;
import dev.herdless.testing.FakeClock;
import dev.herdless.testing.LogWatcher;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.RedisServer;
import dev.herdless.testing.Stage;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The stage's clock starts at midnight UTC, which is 09:00 in Seoul. */
class WarmerTest {
    private static final String DEFAULTS = "defaults: {ttl: 10s, stale_while_revalidate: 0s}\n";

    @OnEveryFleet
    void warmsOnceAtStart(Stage stage) {
        start(stage, "{url: 'http://shop.test/a'}");

        stage.clock().advanceSeconds(11);
        work(stage, stage.nodes());

        assertThat(calls(stage)).isEqualTo(1);
    }

    @OnEveryFleet
    void eachIntervalReplacesEveryNodesEntry(Stage stage) {
        start(stage, "{url: 'http://shop.test/a', every: 5m, pin: true}");
        assertThat(stage.fill("/a")).allMatch(response -> response.text().equals("1"));

        advance(stage, Duration.ofSeconds(299));
        assertThat(calls(stage)).isEqualTo(1);
        advance(stage, Duration.ofSeconds(1));

        Stage.until(
                "all have the new one",
                () -> stage.fill("/a").stream()
                        .allMatch(response -> response.text().equals("2")));
        assertThat(calls(stage)).isEqualTo(2);
    }

    @OnEveryFleet
    void cronRunsAtItsTimeInItsZone(Stage stage) {
        start(stage, "{url: 'http://shop.test/a', cron: '30 9 * * *', zone: Asia/Seoul, headers: {X-Team: b}}");

        advance(stage, Duration.ofMinutes(29));
        assertThat(calls(stage)).isZero();
        advance(stage, Duration.ofMinutes(1));

        assertThat(stage.origin().calls())
                .singleElement()
                .satisfies(call -> assertThat(call.header("X-Team")).isEqualTo("b"));
    }

    @Test
    void aNodeWhoseClockIsBehindDoesNotRepeatARunAndRedisLearnsNoSecret() throws Exception {
        try (RedisServer redis = RedisServer.start();
                Stage stage = Stage.threeNodes(redis)) {
            String job = "{url: 'http://shop.test/a?q=secret', cron: '1 0 * * *'}";
            start(stage, job);
            FakeClock behind = new FakeClock();
            Node late = stage.own(Node.start(settings(stage, job), behind, () -> 1));
            Stage.until("it has joined", () -> late.fleet().status().redis().up());

            advance(stage, Duration.ofSeconds(75));
            behind.advanceSeconds(60);
            work(stage, List.of(late));

            assertThat(calls(stage)).isEqualTo(1);
            assertThat(redis.keys("*turn*")).singleElement().asString().matches(".*:turn:[0-9a-f]{32}");
        }
    }

    @Test
    void aNodeThatStartsLaterTakesThePinnedEntryFromRedis() throws Exception {
        try (Stage stage = Stage.threeNodes()) {
            start(stage, "{url: 'http://shop.test/a', pin: true}, {url: 'http://shop.test/b'}");
            stage.clock().advance(Duration.ofSeconds(30));

            Node late = stage.addNode();
            work(stage, List.of(late));

            assertThat(stage.get(late, "/a").cacheStatus()).contains("hit", "detail=memory");
            assertThat(calls(stage)).isEqualTo(1);
            assertThat(stage.origin().calls("/b")).hasSize(1);
        }
    }

    @OnOneNode
    void aFailureKeepsTheOldEntryAndIsRetriedWithBackoff(Stage stage) {
        start(stage, "{url: 'http://shop.test/a?user=secret', every: 1h, pin: true}");
        stage.origin().on("/a", call -> call.number() <= 4 ? status(500) : ok().body("new"));

        advance(stage, Duration.ofHours(1));
        for (int backoffSeconds : List.of(1, 2, 4)) {
            assertThat(stage.get("/a?user=secret").text()).isEqualTo("1");
            int before = calls(stage);
            advance(stage, Duration.ofSeconds(backoffSeconds).minusMillis(1));
            assertThat(calls(stage)).isEqualTo(before);
            advance(stage, Duration.ofMillis(1));
            assertThat(calls(stage)).isEqualTo(before + 1);
        }

        assertThat(stage.get("/a?user=secret").text()).isEqualTo("new");
        assertThat(LogWatcher.lines())
                .filteredOn(line -> line.contains("Warming"))
                .noneMatch(line -> line.contains("secret"))
                .satisfiesExactly(
                        line -> assertThat(line).contains("stored nothing (origin-error, status 500)"),
                        line -> assertThat(line).contains("works again"));
    }

    @OnOneNode
    void aReloadRunsOnlyTheNewJobs(Stage stage) {
        start(stage, "{url: 'http://shop.test/a'}, {url: 'http://shop.test/b', every: 1m}");
        advance(stage, Duration.ofSeconds(30));

        stage.node(0).configure(settings(stage, "{url: 'http://shop.test/c'}, {url: 'http://shop.test/a'}"));
        advance(stage, Duration.ofMinutes(1));

        assertThat(stage.origin().calls()).map(call -> call.path()).containsExactlyInAnyOrder("/a", "/b", "/c");
    }

    private static void start(Stage stage, String jobs) {
        for (String path : List.of("/a", "/b", "/c")) {
            stage.origin().on(path, call -> ok().body(Integer.toString(call.number())));
        }
        stage.start(yaml(jobs));
        work(stage, stage.nodes());
    }

    private static String yaml(String jobs) {
        return DEFAULTS + "warm: [" + jobs + "]";
    }

    private static Settings settings(Stage stage, String jobs) {
        return Settings.parse(stage.complete(yaml(jobs)));
    }

    private static void advance(Stage stage, Duration time) {
        stage.clock().advance(time);
        work(stage, stage.nodes());
    }

    /** Runs the nodes until they have done all that is due. */
    private static void work(Stage stage, List<Node> nodes) {
        Stage.until(
                "no job runs",
                () -> nodes.stream().map(Node::warmer).allMatch(warmer -> {
                    warmer.tick();
                    return warmer.isIdle();
                }));
        stage.settle();
    }

    private static int calls(Stage stage) {
        return stage.origin().calls("/a").size();
    }
}
