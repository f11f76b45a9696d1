package dev.herdless.scenarios.freshness;

import static dev.herdless.scenarios.OriginHandlers.echoing;
import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.scenarios.OriginHandlers.unchanging;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.OriginResponse;
import dev.herdless.testing.ReceivedRequest;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import java.util.function.Function;

/** Refreshing an entry before it expires (XFetch). {@code ServingPolicyTest} covers the formula itself. */
class EarlyRefreshTest {
    /** With this draw the formula refreshes ten times {@code delta} before expiry. */
    private static final double TEN_DELTAS = Math.exp(-10);

    @OnEveryFleet
    void aHotKeyIsRefreshedOnceForTheFleetAndNobodyWaitsOrGetsItStale(Stage stage) {
        stage.defaults("ttl: 100s");
        fillInSeconds(stage, 2, numbered());
        var gate = stage.origin().holding("/a", numbered());
        stage.setRandomDraw(TEN_DELTAS);
        stage.clock().advanceSeconds(81);

        var clients = stage.sendAtOnce(30, ClientRequest.get("/a"));
        assertThat(clients.texts()).containsOnly("v1");
        assertThat(clients.headers("Cache-Status"))
                .allMatch(status -> status.matches("herdless; hit; ttl=\\d+; detail=memory"));
        gate.open();
        stage.settle();

        assertThat(stage.fill("/a")).extracting(Response::text).containsOnly("v2");
        assertThat(stage.origin().calls()).hasSize(2);
    }

    @OnEveryFleet
    void aNodeThatRefreshesLaterReusesAnotherNodesFetch(Stage stage) {
        stage.defaults("ttl: 100s");
        fillInSeconds(stage, 2, numbered());
        stage.setRandomDraw(TEN_DELTAS);
        stage.clock().advanceSeconds(81);

        stage.fill("/a");

        assertThat(stage.fill("/a")).extracting(Response::text).containsOnly("v2");
        assertThat(stage.origin().calls()).hasSize(2);
    }

    @OnOneNode
    void theFetchDurationDecidesHowEarlyTheRefreshIs(Stage stage) {
        stage.defaults("ttl: 100s");
        fillInSeconds(stage, 2, numbered());
        stage.setRandomDraw(TEN_DELTAS);

        assertThat(fetchesAfterAHitIn(stage, 79_000)).isEqualTo(1);
        assertThat(fetchesAfterAHitIn(stage, 2_000)).isEqualTo(2);
    }

    @OnOneNode
    void aCheap304DoesNotShrinkDelta(Stage stage) {
        stage.defaults("ttl: 100s");
        fillInSeconds(stage, 2, unchanging());
        stage.setRandomDraw(TEN_DELTAS);

        assertThat(fetchesAfterAHitIn(stage, 81_000)).isEqualTo(2);
        assertThat(fetchesAfterAHitIn(stage, 81_000)).isEqualTo(3);
    }

    @OnOneNode
    void evenASlowFetchIsNotRefreshedInTheFirstHalfOfItsLifetime(Stage stage) {
        stage.defaults("ttl: 10s");
        fillInSeconds(stage, 30, numbered());
        stage.setRandomDraw(TEN_DELTAS);

        assertThat(fetchesAfterAHitIn(stage, 4_999)).isEqualTo(1);
        assertThat(fetchesAfterAHitIn(stage, 1)).isEqualTo(2);
    }

    @OnOneNode
    void aQuickFetchIsStillRefreshedInTheLastSecond(Stage stage) {
        stage.defaults("ttl: 100s");
        fillInSeconds(stage, 0, numbered());

        assertThat(fetchesAfterAHitIn(stage, 98_999)).isEqualTo(1);
        assertThat(fetchesAfterAHitIn(stage, 1)).isEqualTo(2);
    }

    @OnOneNode
    void aFailedRefreshBacksOffForLongerEachTime(Stage stage) {
        stage.defaults("ttl: 100s");
        fillInSeconds(stage, 0, numbered());
        stage.origin().on("/a", numbered(500));

        assertThat(fetchesAfterAHitIn(stage, 99_000)).isEqualTo(2);
        assertThat(fetchesAfterAHitIn(stage, 99)).isEqualTo(2);
        assertThat(fetchesAfterAHitIn(stage, 1)).isEqualTo(3);
        assertThat(fetchesAfterAHitIn(stage, 199)).isEqualTo(3);
        stage.setRandomDraw(0.01);
        assertThat(fetchesAfterAHitIn(stage, 1)).isEqualTo(4);
        assertThat(fetchesAfterAHitIn(stage, 210))
                .as("jitter has halved 400 ms")
                .isEqualTo(5);
        assertThat(stage.get("/a").text()).isEqualTo("v1");
    }

    @OnOneNode
    void aRefreshAsksForTheWholeOfItsOwnVariant(Stage stage) {
        stage.defaults("ttl: 100s").origin().on("/a", echoing("Accept", "Vary: Accept"));
        stage.fill("/a", "Accept: a/b");
        stage.clock().advanceSeconds(99);

        stage.fill(ClientRequest.of("HEAD", "/a", "Accept: a/b", "Range: bytes=0-0", "If-None-Match: \"old\""));

        ReceivedRequest refresh = stage.origin().calls().get(1);
        assertThat(refresh.method()).isEqualTo("GET");
        assertThat(refresh.headerLines()).contains("Accept: a/b").noneMatch(line -> line.matches("(If-|Range).*"));
    }

    private static void fillInSeconds(Stage stage, int seconds, Function<ReceivedRequest, OriginResponse> handler) {
        var gate = stage.origin().holding("/a", handler);
        Client client = stage.connect().send(ClientRequest.get("/a"));
        gate.awaitArrivals(1);
        stage.clock().advanceSeconds(seconds);
        gate.open();
        client.read();
        stage.fill("/a");
    }

    private static int fetchesAfterAHitIn(Stage stage, long millis) {
        stage.clock().advanceMillis(millis);
        assertThat(stage.fill("/a").get(0).cacheStatus()).contains("hit");
        return stage.origin().calls().size();
    }
}
