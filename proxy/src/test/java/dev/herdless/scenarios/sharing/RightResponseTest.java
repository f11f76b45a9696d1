package dev.herdless.scenarios.sharing;

import static dev.herdless.scenarios.Operator.explain;
import static dev.herdless.scenarios.Operator.getAndExplain;
import static dev.herdless.scenarios.Operator.warm;
import static dev.herdless.scenarios.OriginHandlers.echoing;
import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.testing.Given.lines;
import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OriginResponse;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import java.util.List;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Responses that are right for one request, and would be wrong for another with the same key. */
@ExtendWith(StageExtension.class)
class RightResponseTest {
    private static final String IGNORING = "ttl: 1m, key: {ignore_query: [utm_*], sort_query: true}";

    @OnEveryFleet
    void aRedirectThatDropsAnIgnoredParameterIsNotStoredForThePlainUrl(Stage stage) {
        stage.defaults(IGNORING)
                .origin()
                .on("/page", call -> call.target().equals("/page") ? numbered().apply(call) : movedTo("/page"));

        assertThat(getAndExplain(stage, "/page?utm_source=x").header("Location"))
                .isEqualTo("/page");
        assertThat(explain(stage.node(0), "/page").cacheable()).isTrue();
        assertThat(stage.fill("/page")).extracting(Response::text).containsOnly("v2");

        stage.clock().advanceMillis(59_500);
        stage.fill("/page?utm_source=y");
        assertThat(stage.fill("/page")).extracting(Response::text).containsOnly("v3");
    }

    @OnEveryFleet
    void aRedirectThatRepeatsTheQueryHasEachClientsOwnQuery(Stage stage) {
        stage.defaults(IGNORING)
                .origin()
                .on("/old", call -> movedTo(call.target().replace("old", "new")));

        for (String query : List.of("?b=1&a=2", "?a=2&b=1", "?b=1&a=2", "?utm_id=1", "", "?utm_id=2")) {
            assertThat(getAndExplain(stage, "/old" + query).header("Location")).isEqualTo("/new" + query);
        }
        assertThat(stage.fill("/old"))
                .allMatch(response -> response.cacheStatus().contains("hit"));
    }

    @OnEveryFleet
    void aRedirectThatRepeatsTheQueryHasEachWaitersOwnQuery(Stage stage) {
        stage.defaults(IGNORING);
        var gate = stage.origin().holding("/old", call -> movedTo(call.target().replace("old", "new")));
        List<String> queries = List.of("?utm_id=1", "", "?utm_id=2", "");
        var clients = stage.sendAtOnce(4, i -> ClientRequest.get("/old" + queries.get(i)));

        stage.openOnceWaiting(gate, 3);

        assertThat(clients.headers("Location")).containsExactly("/new?utm_id=1", "/new", "/new?utm_id=2", "/new");
    }

    @ParameterizedTest
    @CsvSource({"/a, false", "http://shop.test/a, false", "https://shop.test/a, true", "/a/, true"})
    void aRedirectToItsOwnUrlIsNotStored(String location, boolean stored, Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", movedTo(location));

        assertThat(getAndExplain(stage, "/a").cacheStatus()).endsWith(stored ? "stored" : "detail=redirect");
    }

    @ParameterizedTest
    @ValueSource(strings = {"\"v1\"", "W/\"v1\"", "v1", "\"a,b\""})
    void theOriginGetsItsOwnEntityTagBackFromAClientThatGotACompressedBody(String etag, Stage stage) {
        stage.defaults("ttl: 1m")
                .origin()
                .on(
                        "/a",
                        ok().header("ETag", etag)
                                .header("Content-Type", "text/plain")
                                .body("text ".repeat(999)))
                .on("/other", echoing("If-Match"));
        Response compressed = stage.get("/a", "Accept-Encoding: gzip");
        String got = compressed.header("ETag");

        assertThat(compressed.header("Content-Encoding")).isEqualTo("gzip");
        assertThat(got).startsWith("W/");
        assertThat(stage.send(ClientRequest.of("PUT", "/other", "If-Match: W/\"x\", " + got))
                        .text())
                .isEqualTo("for W/\"x\", " + etag);
        assertThat(stage.get("/a", "If-None-Match: " + got).status()).isEqualTo(304);
    }

    @ParameterizedTest
    @ValueSource(strings = {"Content-Security-Policy", "Content-Security-Policy-Report-Only"})
    void aNonceInThePolicyIsAlwaysTheOneInTheBody(String policy, Stage stage) {
        stage.defaults("ttl: 10s, stale_while_revalidate: 0s")
                .origin()
                .on(
                        "/a",
                        call -> OriginResponse.status(call.header("If-None-Match") == null ? 200 : 304)
                                .header("ETag", "\"1\"")
                                .header(policy, "script-src 'nonce-n" + call.number() + "'")
                                .body("n" + call.number()));
        stage.fill("/a");
        stage.clock().advanceSeconds(11);

        Response renewed = stage.get("/a");
        Response notModified = stage.get("/a", "If-None-Match: \"1\"");

        assertThat(renewed.header(policy)).isEqualTo("script-src 'nonce-" + renewed.text() + "'");
        assertThat(notModified.status()).isEqualTo(304);
        assertThat(notModified.header(policy)).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"items=10-19", "20-29"})
    void aRangeThatIsNotInBytesIsLeftToTheOrigin(String range, Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/rows", echoing("Range"));

        for (int round = 0; round < 2; round++) {
            assertThat(getAndExplain(stage, "/rows", "Range: " + range).text()).isEqualTo("for " + range);
            assertThat(stage.get("/rows").text()).isEqualTo("for null");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # route | response                                                         | Cache-Status of the second request
            ttl: 1m | Surrogate-Control: no-store                                      | detail=no-store
            ttl: 1m | Surrogate-Control: no-store & CDN-Cache-Control: max-age=9       | detail=no-store
            ttl: 1m | X-Accel-Expires: 0 & Cache-Control: max-age=9                    | detail=no-store
            ttl: 1m | Surrogate-Control: no-store & Cache-Control: must-understand     | detail=no-store
            ttl: 1m | Surrogate-Control: content="ESI/1.0" & Pragma: no-cache          | detail=no-cache
            ttl: 1m | X-Accel-Expires: off                                             | detail=no-store
            ttl: 1m | X-Accel-Expires: @1                                              | detail=no-store
            ttl: 1m | Surrogate-Control: max-age=0                                     | detail=expired
            ttl: 1m | Surrogate-Control: max-age=9 & Cache-Control: private            | detail=private
            ttl: 1m | X-Accel-Redirect: /files/1                                       | detail=internal-redirect
            ttl: 1m, ignore_origin_cache_control: true | X-Sendfile: /files/1          | detail=internal-redirect
            ttl: 1m, ignore_origin_cache_control: true | Surrogate-Control: no-store   | ttl=60; detail=memory
            ttl: 1m | Surrogate-Control: max-age=9+5, content="ESI/1.0"                | ttl=9; detail=memory
            ttl: 1m | Surrogate-Control: max-age=9;other                               | ttl=60; detail=memory
            ttl: 1m | X-Accel-Expires: @1893456008                                     | ttl=8; detail=memory
            beta: 1 | X-Accel-Expires: 7 & Cache-Control: no-cache, s-maxage=1         | ttl=7; detail=memory
            beta: 1 | X-Accel-Expires: 7 & Surrogate-Control: max-age=9                | ttl=9; detail=memory
            beta: 1 | Surrogate-Control: max-age=9 & CDN-Cache-Control: max-age=5      | ttl=5; detail=memory
            """)
    void cachingHeadersMeantForOtherProxiesAreHonoured(
            String route, String responseHeaders, String status, Stage stage) {
        stage.defaults(route).origin().on("/a", numbered(lines(responseHeaders)));
        stage.fill("/a");

        assertThat(getAndExplain(stage, "/a").cacheStatus()).endsWith(status);
    }

    @OnEveryFleet
    void longPollsStayUncollapsedForMinutesAfterAnUncacheableResponse(Stage stage) {
        stage.origin().on("/poll", numbered("Cache-Control: no-store"));
        stage.get(stage.node(0), "/poll");
        stage.settleFleet();
        stage.clock().advanceSeconds(200);
        var gate = stage.origin().holding("/poll", numbered("Cache-Control: no-store"));

        var polls = stage.sendAtOnce(6, ClientRequest.get("/poll"));

        gate.awaitArrivals(6).open();
        assertThat(polls.texts()).doesNotHaveDuplicates();
    }

    @OnEveryFleet
    void aPageThatWasNotFoundCollapsesAgainWithinSeconds(Stage stage) {
        stage.origin().on("/launch", numbered(404, "Cache-Control: no-store"));
        stage.get(stage.node(0), "/launch");
        stage.settleFleet();
        stage.clock().advanceSeconds(10);
        var gate = stage.origin().holding("/launch", numbered("Cache-Control: max-age=60"));
        var clients = stage.sendAtOnce(6, ClientRequest.get("/launch"));

        stage.openOnceWaiting(gate, 5);

        assertThat(clients.texts()).containsOnly("v2");
    }

    @OnEveryFleet
    void aUrlThatWasNotStoredCanBeWarmedAtOnce(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", numbered("Cache-Control: no-store"));
        stage.get(stage.node(0), "/a");
        stage.settleFleet();
        stage.origin().on("/a", numbered());

        assertThat(warm(stage.node(1), "http://shop.test/a", false).isStored()).isTrue();
        assertThat(stage.get(stage.node(2), "/a").text()).isEqualTo("v2");
    }

    private static OriginResponse movedTo(String location) {
        return OriginResponse.status(301).header("Location", location);
    }
}
