package dev.herdless.scenarios.sharing;

import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.Stage;

class UnstoredResponsesTest {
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
}
