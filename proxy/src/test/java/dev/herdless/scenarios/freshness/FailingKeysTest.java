package dev.herdless.scenarios.freshness;

import static dev.herdless.scenarios.Operator.getAndExplain;
import static dev.herdless.scenarios.OriginHandlers.numbered;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import java.util.stream.IntStream;

/** A key with no entry, whose origin fails at once. */
class FailingKeysTest {
    @OnOneNode
    void afterThreeFailuresTheBackoffGrowsToASecond(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", numbered(500)).on("/b", numbered());
        IntStream.range(0, 3).forEach(each -> stage.fill("/a"));

        for (long pauseMillis : new long[] {100, 200, 400, 800, 1000, 1000}) {
            int calls = stage.origin().calls().size();
            stage.clock().advanceMillis(pauseMillis - 1);
            Response refused = getAndExplain(stage, "/a");
            assertThat(refused.status()).isEqualTo(500);
            assertThat(refused.header("Retry-After")).isEqualTo("1");
            assertThat(stage.origin().calls()).hasSize(calls);
            stage.clock().advanceMillis(1);
            assertThat(stage.fill("/a")).extracting(Response::text).containsExactly("v" + (calls + 1));
        }
        assertThat(stage.get("/b").status()).isEqualTo(200);
    }

    @OnEveryFleet
    void theOriginsRetryAfterIsHonouredAndASuccessResetsTheBackoff(Stage stage) {
        stage.defaults("ttl: 1s, stale_while_revalidate: 0s, stale_if_error: 0s")
                .origin()
                .on("/a", numbered(503, "Retry-After: 20"));
        IntStream.range(0, 10).forEach(each -> stage.fill("/a"));
        int calls = stage.origin().calls().size();
        assertThat(calls).isLessThanOrEqualTo(3 * stage.nodes().size());
        stage.origin().on("/a", numbered());

        stage.clock().advanceSeconds(19);
        assertThat(stage.get(stage.node(0), "/a").status()).isEqualTo(503);
        stage.clock().advanceSeconds(1);
        assertThat(stage.fill("/a")).extracting(Response::status).containsOnly(200);

        stage.clock().advanceSeconds(2);
        stage.origin().on("/a", numbered(503));
        stage.get(stage.node(0), "/a");
        stage.settleFleet();
        stage.origin().on("/a", numbered());
        assertThat(stage.get(stage.node(0), "/a").status()).isEqualTo(200);
    }

    @OnOneNode
    void a429BacksOffOnlyItsCallerUntilASecondCallerGetsOne(Stage stage) {
        stage.defaults("ttl: 1m, credentials: shared").origin().on("/a", numbered(429, "Retry-After: 60"));

        IntStream.range(0, 5).forEach(each -> stage.fill("/a", "Authorization: ann"));
        assertThat(stage.origin().calls()).hasSize(3);

        assertThat(stage.fill("/a", "Authorization: bob"))
                .extracting(Response::text)
                .containsExactly("v4");
        assertThat(stage.get("/a", "Authorization: cy").status()).isEqualTo(429);
        assertThat(stage.origin().calls()).hasSize(4);
    }
}
