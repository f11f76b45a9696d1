package dev.herdless.scenarios.freshness;

import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.scenarios.OriginHandlers.unchanging;
import static dev.herdless.testing.Given.lines;
import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.store.MemoryStore;
import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Revalidation with the origin, and clients' conditional and range requests served from the cache. */
@ExtendWith(StageExtension.class)
class ValidatorsTest {
    private static final String MODIFIED = "Sat, 01 Dec 2029 00:00:00 GMT";

    @OnEveryFleet
    void a304RenewsTheEntryUpdatesItsHeadersAndStartsItsAgeAgain(Stage stage) {
        stage.origin()
                .on(
                        "/a",
                        unchanging(
                                "Cache-Control: max-age=10",
                                "Last-Modified: " + MODIFIED,
                                "X-Kept: 1",
                                "X-New: 1",
                                "X-New: 2"));
        stage.fill("/a");
        stage.origin().on("/a", unchanging("Cache-Control: max-age=500", "x-new: 3", "Content-Length: 0"));
        stage.clock().advanceSeconds(11);

        List<Response> renewed = stage.fill("/a");

        assertThat(renewed).allSatisfy(response -> {
            assertThat(response.status()).isEqualTo(200);
            assertThat(response.text()).isEqualTo("same");
            assertThat(response.headerLines())
                    .contains("X-Kept: 1", "Date: " + stage.clock().date(0));
            assertThat(response.headers("X-New")).containsExactly("3");
        });
        assertThat(renewed.get(0).header("Age")).isEqualTo("0");
        assertThat(stage.get(stage.node(0), "/a").cacheStatus()).contains("ttl=500");
        assertThat(stage.origin().calls()).hasSize(2);
        assertThat(stage.origin().calls().get(1).headerLines())
                .contains("If-None-Match: \"1\"", "If-Modified-Since: " + MODIFIED);
    }

    @OnOneNode
    void a304AboutAnotherResponseIsFollowedByAFullFetch(Stage stage) {
        stage.origin().on("/a", unchanging("Cache-Control: max-age=10"));
        stage.fill("/a");
        stage.origin()
                .on(
                        "/a",
                        call -> numbered(call.header("If-None-Match") == null ? 200 : 304, "ETag: \"2\"")
                                .apply(call));
        stage.clock().advanceSeconds(11);

        assertThat(stage.get("/a").text()).isEqualTo("v3");
    }

    @OnOneNode
    void a304NeverMakesAWeakTagStrong(Stage stage) {
        stage.origin().on("/a", numbered("Cache-Control: max-age=10", "ETag: W/\"1\""));
        stage.fill("/a");
        stage.origin().on("/a", numbered(304, "ETag: \"1\""));
        stage.clock().advanceSeconds(11);

        Response resumed = stage.get("/a", "Range: bytes=1-", "If-Range: \"1\"");

        assertThat(resumed.text()).isEqualTo("v1");
        assertThat(resumed.header("ETag")).isEqualTo("W/\"1\"");
    }

    @OnOneNode
    void a304ThatForbidsStoringRemovesTheEntry(Stage stage) {
        stage.origin().on("/a", unchanging("Cache-Control: max-age=10"));
        stage.fill("/a");
        stage.origin().on("/a", unchanging("Cache-Control: private"));
        stage.clock().advanceSeconds(11);

        assertThat(stage.fill("/a").get(0).text()).isEqualTo("same");
        assertThat(stage.stored(MemoryStore.Usage::entries)).isZero();
    }

    @OnOneNode
    void aClientsOldValidatorIsNotConfirmedByTheCachesOwn304(Stage stage) {
        stage.origin().on("/a", unchanging("Cache-Control: max-age=10"));
        stage.fill("/a");
        stage.clock().advanceSeconds(11);

        assertThat(stage.get("/a", "If-None-Match: \"0\"").text()).isEqualTo("same");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            If-None-Match: "1"                                                     | 304 |            |
            If-None-Match: W/"1"                                                   | 304 |            |
            If-None-Match: "0" & if-none-match: "2", "1"                           | 304 |            |
            If-None-Match: *                                                       | 304 |            |
            If-None-Match: "0" & If-Modified-Since: Sun, 02 Dec 2029 00:00:00 GMT  | 200 | 0123456789 |
            If-Modified-Since: Sat, 01 Dec 2029 00:00:00 GMT                       | 304 |            |
            If-Modified-Since: Fri, 30 Nov 2029 23:59:59 GMT                       | 200 | 0123456789 |
            If-Modified-Since: tomorrow                                            | 200 | 0123456789 |
            If-None-Match: "1" & Range: bytes=2-4                                  | 304 |            |
            Range: bytes=2-4                                                       | 206 | 234        | bytes 2-4/10
            Range: bytes=-3                                                        | 206 | 789        | bytes 7-9/10
            Range: bytes=8-99                                                      | 206 | 89         | bytes 8-9/10
            Range: bytes=10-                                                       | 416 |            | bytes */10
            Range: bytes=0-1,4-5                                                   | 200 | 0123456789 |
            Range: bytes=2-4 & If-Range: "1"                                       | 206 | 234        | bytes 2-4/10
            Range: bytes=2-4 & If-Range: "0"                                       | 200 | 0123456789 |
            Range: bytes=2-4 & If-Range: W/"1"                                     | 200 | 0123456789 |
            Range: bytes=2-4 & If-Range: Sat, 01 Dec 2029 00:00:00 GMT             | 206 | 234        | bytes 2-4/10
            Range: bytes=2-4 & If-Range: Sun, 02 Dec 2029 00:00:00 GMT             | 200 | 0123456789 |
            """)
    void aClientsConditionsAreEvaluatedAgainstTheEntry(
            String headers, int status, String body, String range, Stage stage) {
        stage.defaults("ttl: 1m")
                .origin()
                .on(
                        "/a",
                        ok().header("ETag", "\"1\"")
                                .header("Last-Modified", MODIFIED)
                                .body("0123456789"));
        stage.fill("/a");
        Client client = stage.connect();

        Response response = client.exchange(ClientRequest.get("/a", lines(headers)));

        assertThat(response.status()).isEqualTo(status);
        assertThat(response.text()).isEqualTo(Objects.toString(body, ""));
        assertThat(response.header("Content-Range")).isEqualTo(range);
        assertThat(response.header("ETag")).isEqualTo("\"1\"");
        assertThat(client.exchange(ClientRequest.get("/a")).text())
                .as("the next on that connection")
                .isEqualTo("0123456789");
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnOneNode
    void headGetsTheSameHeadersAsGet(Stage stage) {
        stage.defaults("ttl: 1m")
                .origin()
                .on("/a", ok().chunked().header("X-A", 1).body("x".repeat(100_000)));
        stage.fill("/a");
        Client client = stage.connect();

        Response head = client.exchange(ClientRequest.of("HEAD", "/a"));

        assertThat(head.headerLines())
                .contains("Content-Length: 100000")
                .isEqualTo(client.exchange(ClientRequest.get("/a")).headerLines());
    }

    @OnOneNode
    void conditionsDoNotApplyToAStoredError(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", numbered(404, "ETag: \"1\""));
        stage.fill("/a");

        assertThat(stage.get("/a", "If-None-Match: \"1\"", "Range: bytes=0-0").toString())
                .startsWith("HTTP/1.1 404")
                .endsWith("v1");
    }
}
