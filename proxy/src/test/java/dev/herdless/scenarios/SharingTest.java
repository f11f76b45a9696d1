package dev.herdless.scenarios;

import static dev.herdless.testing.Answer.ok;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.cache.Cache;
import dev.herdless.testing.Ask;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.Stage;

class SharingTest {
    @OnEveryFleet
    void waitersNeverGetAnotherClientsCookie(Stage stage) {
        stage.defaults("ttl: 1m");
        var gate = stage.origin().holding("/login", call -> ok().header("Set-Cookie", "id=" + call.number()));
        var crowd = stage.crowd(20, Ask.get("/login"));

        stage.openOnceWaiting(gate, 19);

        assertThat(crowd.headers("Set-Cookie")).hasSize(20).doesNotHaveDuplicates();
        stage.settle();
        assertThat(stage.total(Cache.Stats::entries)).isZero();
    }

    @OnEveryFleet
    void aCrowdOnAColdKeyCostsOneFetch(Stage stage) {
        stage.defaults("ttl: 1m");
        var gate = stage.origin().holding("/a", call -> ok().body("v" + call.number()));
        var crowd = stage.crowd(60, Ask.get("/a"));

        stage.openOnceWaiting(gate, 59);

        assertThat(crowd.texts()).containsOnly("v1");
        assertThat(stage.origin().calls()).hasSize(1);
    }
}
