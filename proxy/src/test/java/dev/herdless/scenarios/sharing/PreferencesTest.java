package dev.herdless.scenarios.sharing;

import static dev.herdless.scenarios.Operator.getAndExplain;
import static dev.herdless.scenarios.Operator.warm;
import static dev.herdless.scenarios.OriginHandlers.echoing;
import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.testing.Given.lines;
import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.OriginResponse;
import dev.herdless.testing.ReceivedRequest;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import java.net.URL;
import java.util.Objects;
import java.util.function.Function;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An origin that picks its response by {@code Accept} or {@code Accept-Language}, and sends no {@code Vary}. */
@ExtendWith(StageExtension.class)
class PreferencesTest {
    private static final String URL = "http://shop.test/a";
    private static final String ANY = "Accept: */*";
    private static final String JSON = "Accept: application/json";
    private static final String AXIOS = "Accept: application/json, text/plain, */*";
    private static final String[] BROWSER = {"Accept: text/html,*/*;q=0.8", "Accept-Language: ko-KR,ko;q=0.9"};

    /** Responds with the first type in {@code Accept}, or with the default type if any is accepted. */
    private static Function<ReceivedRequest, OriginResponse> negotiating(String defaultType) {
        return call -> {
            String first = Objects.toString(call.header("Accept"), "*/*").split("[,;]", -1)[0];
            String type = first.equals("*/*") ? defaultType : first;
            return ok().header("Content-Type", type + "; charset=utf-8").body(type + " " + call.number());
        };
    }

    @OnEveryFleet
    void eachTypeHasItsOwnEntry(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", negotiating("text/html"));

        for (int round = 0; round < 2; round++) {
            assertThat(getAndExplain(stage, "/a", JSON).text()).isEqualTo("application/json 1");
            assertThat(stage.get("/a", ANY).text()).isEqualTo("text/html 2");
            assertThat(stage.get("/a", "Accept: text/csv").text()).isEqualTo("text/csv 3");
            assertThat(stage.get("/a", AXIOS).text()).isEqualTo("application/json 4");
        }
    }

    @OnEveryFleet
    void aGeneralEntryServesRequestsThatPreferItsType(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", negotiating("application/json"));
        stage.get(stage.node(0), "/a", ANY);

        assertThat(stage.get(stage.node(1), "/a", JSON).cacheStatus()).contains("hit");
        assertThat(stage.get(stage.node(2), "/a", AXIOS).cacheStatus()).contains("hit");
        assertThat(getAndExplain(stage, "/a", AXIOS).text()).isEqualTo("application/json 1");
        assertThat(stage.get("/a").text()).isEqualTo("application/json 1");
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Accept: text/html, application/json  |
            Accept: application/json;q=0.5, */*  |
            Accept: application/json; version=2  |
            Accept: application/js               |
            Accept: application/*                |
            Accept: application/json & Accept-Language: ko |
            Accept: application/json             | Vary: Accept
            """)
    void aGeneralEntryDoesNotServeOtherPreferences(String requestHeaders, String responseHeaders, Stage stage) {
        String type = "Content-Type: application/json";
        stage.defaults("ttl: 1m")
                .origin()
                .on("/a", numbered(lines(responseHeaders == null ? type : type + " & " + responseHeaders)));
        stage.fill("/a", ANY);

        assertThat(stage.get("/a", lines(requestHeaders)).text()).isEqualTo("v2");
    }

    @OnEveryFleet
    void aGeneralEntryIsRefreshedWithItsOriginalAcceptAndServedStaleOnError(Stage stage) {
        stage.defaults("ttl: 10s, stale_while_revalidate: 0s").origin().on("/a", negotiating("application/json"));
        stage.fill("/a", ANY);
        stage.clock().advanceMillis(9_500);

        stage.fill("/a", JSON);

        assertThat(stage.origin().calls())
                .extracting(call -> call.header("Accept"))
                .containsExactly("*/*", "*/*");
        stage.origin().on("/a", numbered(503));
        stage.clock().advanceSeconds(11);
        assertThat(stage.fill("/a", JSON)).extracting(Response::text).containsOnly("application/json 2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # route                                            | header          | share
            ttl: 1m                                            | Accept-Language | false
            ttl: 1m, consistency: strict                       | Accept-Language | false
            ttl: 1m, key: {ignore_headers: ['*']}              | Accept-Language | false
            ttl: 1m, key: {ignore_headers: [Accept]}           | Accept-Language | false
            ttl: 1m, key: {ignore_headers: [Accept-Language]}  | Accept-Language | true
            ttl: 1m, key: {ignore_headers: [Accept]}           | Accept          | true
            ttl: 1m, key: {ignore_headers: [Accept*]}          | Accept          | true
            beta: 1                                            | Accept          | true
            """)
    void aRouteCanIgnoreAcceptOrAcceptLanguage(String route, String header, boolean share, Stage stage) {
        stage.defaults(route).origin().on("/a", echoing(header, "Cache-Control: max-age=60"));
        stage.fill("/a", header + ": en");

        assertThat(getAndExplain(stage, "/a", header + ": ko").text()).isEqualTo(share ? "for en" : "for ko");
    }

    @OnOneNode
    void anEntryServesEveryRequestThatPrefersItsLanguage(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", numbered("Content-Language: ko"));
        stage.fill("/a", "Accept-Language: ko, en;q=0.5");

        assertThat(stage.get("/a", "Accept-Language: ko, fr;q=0.5").text()).isEqualTo("v1");
        assertThat(stage.get("/a", "Accept-Language: fr, ko;q=0.5").text()).isEqualTo("v2");
    }

    @OnEveryFleet
    void aWarmedEntryServesEveryPreferenceAndReplacesOlderEntries(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", numbered("Vary: Origin"));
        stage.fill("/a", BROWSER);

        warm(stage.node(0), URL, false);

        Stage.until(
                "every node has it",
                () -> stage.fill("/a", BROWSER).stream()
                        .allMatch(response -> response.text().equals("v2")));
        assertThat(stage.fill("/a", JSON)).extracting(Response::text).containsOnly("v2");
        assertThat(getAndExplain(stage, "/a", BROWSER).cacheStatus()).contains("hit");
        assertThat(stage.origin().calls()).hasSize(2);
    }

    @OnOneNode
    void aFetchThatBeganBeforeWarmingDoesNotHideTheWarmedEntry(Stage stage) {
        stage.defaults("ttl: 1m");
        var gate = stage.origin().holding("/a", numbered());
        Client early = stage.connect().send(ClientRequest.get("/a", BROWSER));
        gate.awaitArrivals(1);
        stage.origin().on("/a", numbered());

        warm(stage.node(0), URL, true);
        gate.open();

        assertThat(early.read().text()).isEqualTo("v1");
        assertThat(stage.get("/a", BROWSER).text()).isEqualTo("v2");
    }

    @OnEveryFleet
    void clientsFetchTheirOwnEntryBeforeAWarmedOneExpires(Stage stage) {
        stage.defaults("ttl: 10s").origin().on("/a", negotiating("application/json"));
        stage.fill("/a", BROWSER);
        stage.clock().advanceSeconds(1);
        warm(stage.node(0), URL, false);
        Stage.until(
                "every node has it",
                () -> stage.fill("/a", BROWSER).stream()
                        .allMatch(response -> response.text().endsWith(" 2")));

        stage.clock().advanceMillis(9_500);
        assertThat(stage.fill("/a", BROWSER)).extracting(Response::text).containsOnly("application/json 2");

        assertThat(stage.fill("/a", BROWSER)).extracting(Response::text).containsOnly("text/html 3");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # route                                   | response              | warmed with         | serves
            ttl: 1m                                   |                       |                     | true
            ttl: 1m                                   | Vary: Accept          |                     | false
            ttl: 1m                                   | Content-Language: en  |                     | false
            ttl: 1m, key: {headers: [Accept-Language]}|                       |                     | false
            ttl: 1m                                   |                       | Accept-Language: en | true
            ttl: 1m                                   | Vary: Accept-Language | Accept-Language: ko-KR, ko;q=0.9 | true
            """)
    void whenAWarmedEntryServesABrowser(
            String route, String responseHeaders, String requestHeaders, boolean serves, Stage stage) {
        stage.defaults(route).origin().on("/a", numbered(lines(responseHeaders)));

        warm(stage.node(0), URL, true, lines(requestHeaders));

        assertThat(stage.get("/a", BROWSER).text()).isEqualTo(serves ? "v1" : "v2");
    }
}
