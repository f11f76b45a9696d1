package dev.herdless.scenarios.invalidation;

import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.testing.Given.lines;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.store.MemoryStore;
import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.OriginResponse;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a write invalidates on routes with eventual consistency. */
@ExtendWith(StageExtension.class)
class WritesTest {
    @OnEveryFleet
    void aWriteInvalidatesItsUrlItsLocationsAndItsGroupsOnEveryNode(Stage stage) {
        stage.defaults("ttl: 1h").origin().on("/*", numbered()).on("/list", numbered("Cache-Groups: \"orders\""));
        List<String> invalidated = List.of("/orders", "/orders/7", "/status", "/list");
        invalidated.forEach(stage::fill);
        stage.fill("/other");
        stage.origin()
                .on(
                        "/orders",
                        numbered(
                                201,
                                "Location: /orders/7",
                                "Content-Location: http://shop.test/status",
                                "Cache-Group-Invalidation: \"orders\""));

        stage.send(stage.node(0), ClientRequest.post("/orders", "{}"));

        for (String target : invalidated) {
            assertThat(stage.get(stage.node(0), target).text()).as(target).isNotEqualTo("v1");
            Stage.until(
                    "the other nodes have invalidated it",
                    () -> stage.fill(target).stream()
                            .noneMatch(response -> response.text().equals("v1")));
        }
        assertThat(stage.fill("/other")).extracting(Response::text).containsOnly("v1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # method | target | request header              | status | response header                      | invalidates /a/1
            PUT      | /a/1   |                             | 204    |                                      | true
            DELETE   | /a/1   | Authorization: ann          | 200    |                                      | true
            PATCH    | /a/1   | Host: other.test            | 303    |                                      | true
            MKCOL    | /a/%31 |                             | 201    |                                      | true
            GET      | /a/1   | X-HTTP-Method-Override: PUT | 200    |                                      | true
            POST     | /a/1   |                             | 403    |                                      | false
            POST     | /a/1   |                             | 500    |                                      | false
            OPTIONS  | /a/1   |                             | 200    |                                      | false
            POST     | /a/1?x |                             | 200    |                                      | true
            POST     | /a/new |                             | 201    | Location: 1                          | true
            POST     | /b/c   |                             | 201    | Location: ../a/1#top                 | true
            POST     | /b     |                             | 201    | Location: https://shop.test/a/1      | true
            POST     | /b     |                             | 201    | Location: http://elsewhere.test/a/1  | false
            POST     | /b     |                             | 409    | Location: /a/1                       | false
            GET      | /b     |                             | 200    | Cache-Group-Invalidation: "g"        | false
            """)
    void whichWritesInvalidate(
            String method,
            String target,
            String requestHeaders,
            int status,
            String responseHeaders,
            boolean invalidates,
            Stage stage) {
        stage.defaults("ttl: 1h").origin().on("/*", numbered("Cache-Groups: \"g\""));
        stage.fill("/a/1");
        stage.origin().on("/*", numbered(status, lines(responseHeaders)));

        stage.send(ClientRequest.of(method, target, lines(requestHeaders)));

        assertThat(stage.get("/a/1").cacheStatus().contains("hit")).isEqualTo(!invalidates);
    }

    @OnOneNode
    void aLocationMayNameTheOriginItself(Stage stage) {
        stage.defaults("ttl: 1h")
                .origin()
                .on("/a", numbered())
                .on("/new", numbered(201, "Location: " + stage.origin().url() + "/a"));
        stage.fill("/a");

        stage.send(ClientRequest.post("/new", "{}"));

        assertThat(stage.get("/a").text()).isEqualTo("v2");
    }

    @OnOneNode
    void aWriteWhoseClientDisconnectsStillInvalidates(Stage stage) {
        stage.defaults("ttl: 1h").origin().on("/a", numbered());
        stage.fill("/a");
        var gate = stage.origin().holding("/a", numbered());
        Client writer = stage.connect().send(ClientRequest.post("/a", "{}"));
        gate.awaitArrivals(1);

        writer.hangUp();
        Stage.until("the connection is closed", () -> stage.node(0).server().openConnections() == 0);
        gate.open();

        Stage.until("the entry is invalidated", () -> stage.stored(MemoryStore.Usage::entries) == 0);
    }

    @OnEveryFleet
    void aReadThatBeganBeforeAWriteIsNotStoredAfterIt(Stage stage) {
        stage.defaults("ttl: 1h");
        var gate = stage.origin().holding("/a", numbered());
        Client reader = stage.connect(stage.node(0)).send(ClientRequest.get("/a"));
        gate.awaitArrivals(1);
        stage.origin().on("/a", numbered());

        stage.send(stage.node(1), ClientRequest.post("/a", "{}"));
        gate.open();

        assertThat(reader.read().text()).isEqualTo("v1");
        assertThat(stage.fill("/a")).extracting(Response::text).allMatch(text -> text.matches("v[3-9]"));
    }

    @OnEveryFleet
    void aPostResponseIsStoredOnceItsOwnInvalidationHasFinished(Stage stage) {
        stage.origin().on("/a", numbered("Cache-Control: max-age=60", "Content-Location: /a"));

        stage.send(stage.node(0), ClientRequest.post("/a", "{}"));

        assertThat(stage.get(stage.node(0), "/a").text()).isEqualTo("v1");
    }

    @ParameterizedTest
    @CsvSource({"/other, v1", "/a, v3"})
    void aPostResponseIsDiscardedOnlyByAConcurrentWriteToItsUrl(String written, String served, Stage stage) {
        var gate = stage.origin().holding("/a", numbered("Cache-Control: max-age=60", "Content-Location: /a"));
        Client poster = stage.connect(stage.node(0)).send(ClientRequest.post("/a", "{}"));
        gate.awaitArrivals(1);
        stage.origin().on("/a", numbered()).on("/other", numbered());

        stage.send(ClientRequest.post(written, "{}"));
        gate.open();
        poster.read();

        assertThat(stage.get("/a").text()).isEqualTo(served);
    }

    @OnOneNode
    void aPostResponseIsNotStoredIfTheOriginSawAnIgnoredCookie(Stage stage) {
        stage.origin().on("/a", numbered("Cache-Control: max-age=60", "Content-Location: /a", "Vary: Cookie"));

        stage.send(ClientRequest.post("/a", "{}", "Cookie: _ga=ann"));

        assertThat(stage.get("/a").text()).isEqualTo("v2");
    }

    @OnOneNode
    void aPostResponseWithTrailersIsNotStored(Stage stage) {
        var response = numbered("Cache-Control: max-age=60", "Content-Location: /a");
        stage.origin().on("/a", call -> response.apply(call).trailer("X-Status", "failed"));

        stage.send(ClientRequest.post("/a", "{}"));

        assertThat(stage.get("/a").text()).isEqualTo("v2");
    }

    @OnOneNode
    void aPostResponseServesGetsOnlyIfContentLocationIsItsUrl(Stage stage) {
        stage.origin().on("/*", numbered("Cache-Control: max-age=60", "Content-Location: /a"));

        stage.send(ClientRequest.post("/b", "{}"));
        stage.send(ClientRequest.post("/a", "{}"));
        assertThat(stage.get("/a").text()).isEqualTo("v1");
        assertThat(stage.get("/b").text()).isEqualTo("v2");

        stage.send(ClientRequest.post("/a", "{}", "Authorization: ann"));
        assertThat(stage.get("/a").text()).isEqualTo("v3");
    }

    @ParameterizedTest
    @CsvSource({"0, true", "502, true", "504, true", "503, false"})
    void aWriteWhoseOutcomeIsUnknownInvalidates(int status, boolean invalidates, Stage stage) {
        stage.defaults("ttl: 1h").origin().on("/a", numbered());
        stage.fill("/a");
        stage.origin().on("/a", status == 0 ? OriginResponse.none() : OriginResponse.status(status));

        stage.send(ClientRequest.post("/a", "{}"));

        assertThat(stage.stored(MemoryStore.Usage::entries)).isEqualTo(invalidates ? 0 : 1);
    }

    @OnOneNode
    void aWriteThatNeverReachedTheOriginLeavesTheEntry(Stage stage) {
        stage.defaults("ttl: 1h").origin().on("/a", numbered("Connection: close"));
        stage.fill("/a");
        stage.origin().stop();

        assertThat(stage.send(ClientRequest.post("/a", "{}")).status()).isEqualTo(502);

        assertThat(stage.get("/a").text()).isEqualTo("v1");
    }

    @OnOneNode
    void aWriteToAnAmbiguousPathInvalidatesEachOfItsReadings(Stage stage) {
        stage.start("routes: [{path: /stock/*, ttl: 1h}]").origin().on("/*", numbered());
        stage.fill("/stock/7");

        stage.send(ClientRequest.post("/Stock/7;v=1", "{}"));

        assertThat(stage.get("/stock/7").text()).isEqualTo("v2");
    }

    @Test
    void aReadThatWaitsForAnotherNodeIsNotRestartedByEachWrite() throws Exception {
        try (Stage stage = Stage.threeNodes()) {
            stage.defaults("ttl: 1h");
            var gate = stage.origin().holding("/a", numbered());
            stage.origin().on("/write", numbered(201, "Location: /a"));
            stage.connect(stage.node(0)).send(ClientRequest.get("/a"));
            gate.awaitArrivals(1);
            Client reader = stage.connect(stage.node(1)).send(ClientRequest.get("/a"));
            stage.awaitWaiting(1);

            stage.send(stage.node(2), ClientRequest.post("/write", "{}"));
            stage.connect(stage.node(2)).send(ClientRequest.get("/a"));

            // The reader's node fetches in parallel with the node that took over the lease. The reader gets that
            // response even though another write arrives.
            gate.awaitArrivals(3);
            stage.send(stage.node(2), ClientRequest.post("/write", "{}"));
            gate.open();
            assertThat(reader.read().text()).isIn("v2", "v3");
            assertThat(stage.origin().calls("/a")).hasSize(3);
        }
    }
}
