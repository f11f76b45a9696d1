package dev.herdless.scenarios.sharing;

import static dev.herdless.scenarios.OriginHandlers.echoing;
import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.scenarios.OriginHandlers.unchanging;
import static dev.herdless.testing.Given.lines;
import static dev.herdless.testing.OriginResponse.ok;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.store.MemoryStore;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.ReceivedRequest;
import dev.herdless.testing.Response;
import dev.herdless.testing.ScriptedOrigin;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** No client gets a response that was meant for another, whether from an entry or from a shared fetch. */
@ExtendWith(StageExtension.class)
class SharingTest {
    @OnEveryFleet
    void waitersNeverGetAnotherClientsCookie(Stage stage) {
        stage.defaults("ttl: 1m");
        var gate = stage.origin().holding("/login", call -> ok().header("Set-Cookie", "id=" + call.number()));
        var clients = stage.sendAtOnce(20, ClientRequest.get("/login"));

        stage.openOnceWaiting(gate, 19);

        assertThat(clients.headers("Set-Cookie")).hasSize(20).doesNotHaveDuplicates();
        assertThat(clients.headers("Cache-Status")).containsOnly("herdless; fwd=uri-miss; detail=set-cookie");
        stage.settle();
        assertThat(stage.stored(MemoryStore.Usage::entries)).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Cache-Control: private                              | private
            Cache-Control: max-age=60 & cache-control: PRIVATE  | private
            Cache-Control: private="X-Name", max-age=60         | private
            Cache-Control: no-store                             | no-store
            Cache-Control: no-cache                             | no-cache
            Pragma: no-cache                                    | no-cache
            Cache-Control: max-age=0                            | expired
            CDN-Cache-Control: no-store & Cache-Control: public | no-store
            Vary: *                                             | vary-star
            Vary: Accept & Vary: *                              | vary-star
            set-cookie: a=1 & Cache-Control: public, max-age=60 | set-cookie
            """)
    void anUnshareableResponseGoesOnlyToItsRequester(String headers, String reason, Stage stage) {
        stage.defaults("ttl: 1m");
        var gate = stage.origin().holding("/a", numbered(lines(headers)));
        var clients = stage.sendAtOnce(4, ClientRequest.get("/a"));

        stage.openOnceWaiting(gate, 3);

        assertThat(clients.texts()).doesNotHaveDuplicates();
        assertThat(clients.headers("Cache-Status")).containsOnly("herdless; fwd=uri-miss; detail=" + reason);
    }

    @OnEveryFleet
    void aCookieThatComesWithA304IsForThatRequesterAlone(Stage stage) {
        stage.defaults("ttl: 10s, stale_while_revalidate: 0s");
        stage.origin().on("/a", unchanging());
        stage.fill("/a");
        var gate = stage.origin()
                .holding("/a", call -> unchanging().apply(call).header("Set-Cookie", "id=" + call.number()));
        stage.clock().advanceSeconds(11);
        var clients = stage.sendAtOnce(6, ClientRequest.get("/a"));

        stage.openOnceWaiting(gate, 5);

        assertThat(clients.texts()).containsOnly("same");
        assertThat(clients.headers("Set-Cookie")).hasSize(6).doesNotHaveDuplicates();
    }

    @OnOneNode
    void aCookieFromABackgroundRefreshReachesNobody(Stage stage) {
        stage.defaults("ttl: 10s").origin().on("/a", numbered());
        stage.fill("/a");
        stage.origin().on("/a", call -> ok().header("Set-Cookie", "id=" + call.number()));
        stage.clock().advanceSeconds(11);

        assertThat(stage.fill("/a").get(0).header("Set-Cookie")).isNull();
        assertThat(stage.get("/a").header("Set-Cookie")).isEqualTo("id=3");
    }

    @OnEveryFleet
    void dropSetCookieSharesTheResponseWithoutIt(Stage stage) {
        stage.defaults("ttl: 1m, drop_set_cookie: true");
        var gate = stage.origin().holding("/a", numbered("Set-Cookie: a=1", "Set-Cookie: b=2"));
        var clients = stage.sendAtOnce(6, ClientRequest.get("/a"));

        stage.openOnceWaiting(gate, 5);

        assertThat(clients.texts()).containsOnly("v1");
        assertThat(clients.headers("Set-Cookie")).isEmpty();
    }

    @OnOneNode
    void aFieldNamedByNoCacheIsForTheRequesterAlone(Stage stage) {
        stage.origin().on("/a", numbered("Cache-Control: max-age=60, no-cache=\"X-Nonce\"", "X-Nonce: 7"));

        assertThat(stage.fill("/a").get(0).header("X-Nonce")).isEqualTo("7");
        assertThat(stage.get("/a").text()).isEqualTo("v1");
        assertThat(stage.get("/a").header("X-Nonce")).isNull();
    }

    @OnEveryFleet
    void waitersForOtherVariantsRetryWithOneConcurrentFetchPerVariant(Stage stage) {
        stage.defaults("");
        var gate = stage.origin().holding("/a", echoing("X-Region", "Cache-Control: max-age=60", "Vary: X-Region"));
        var clients = stage.sendAtOnce(30, i -> ClientRequest.get("/a", "X-Region: r" + i / 10));
        stage.awaitWaiting(29);

        gate.let(1).awaitArrivals(3).open();

        assertThat(clients.texts())
                .isEqualTo(
                        IntStream.range(0, 30).mapToObj(i -> "for r" + i / 10).toList());
        assertThat(stage.origin().calls()).hasSize(3);
    }

    @OnEveryFleet
    void aResponseMayGainAndLoseVary(Stage stage) {
        stage.origin().on("/a", numbered("Cache-Control: max-age=10"));
        stage.fill("/a", "X-Region: eu");

        stage.origin().on("/a", echoing("X-Region", "Cache-Control: max-age=10", "Vary: X-Region"));
        stage.clock().advanceSeconds(11);
        assertThat(stage.fill("/a", "X-Region: eu")).extracting(Response::text).containsOnly("for eu");
        assertThat(stage.fill("/a", "X-Region: us")).extracting(Response::text).containsOnly("for us");
        assertThat(stage.fill("/a")).extracting(Response::text).containsOnly("for null");

        stage.origin().on("/a", numbered("Cache-Control: max-age=10"));
        stage.clock().advanceSeconds(11);
        assertThat(stage.fill("/a", "X-Region: eu")).extracting(Response::text).containsOnly("v5");
        assertThat(stage.fill("/a", "X-Region: us")).extracting(Response::text).containsOnly("v5");
    }

    @OnEveryFleet
    void routesWithDifferentOriginsNeverShareAPath(Stage stage) {
        var other = stage.own(new ScriptedOrigin()).on("/a", ok().body("other"));
        stage.origin().on("/a", ok().body("usual"));
        stage.start("""
                defaults: {ttl: 1m}
                routes:
                  - {host: other.test, origin: '%s'}
                """.formatted(other.url()));

        assertThat(stage.fill("/a")).extracting(Response::text).containsOnly("usual");
        assertThat(stage.fill("/a", "Host: other.test"))
                .extracting(Response::text)
                .containsOnly("other");
    }

    @OnEveryFleet
    void eachSpellingOfATargetArrivesUnchangedAndHasItsOwnEntry(Stage stage) {
        stage.defaults("ttl: 1m")
                .origin()
                .on("/*", call -> ok().body(call.target().getBytes(ISO_8859_1)));
        List<String> targets = List.of(
                "/s?q=a%2Bb",
                "/s?q=a+b",
                "/s?q=a%2bb",
                "/s?q=a%20b",
                "/s",
                "/s?",
                "/s?a=1&b=2",
                "/s?b=2&a=1",
                "/s?f={\"a\":[1]}|^",
                "/a%2Fb",
                "/a%2fb",
                "/a/b",
                "/a//b",
                "/a/./b",
                "/a/x/../b",
                "/a/%62",
                "/a/b/",
                "/A/b",
                "/a/b;v=1",
                "/%",
                "/%zz",
                "/caf\u00c3\u00a9",
                "/caf%C3%A9",
                "/s?q=\u00ff");

        for (String target : targets) {
            assertThat(stage.fill(target))
                    .extracting(response -> new String(response.body(), ISO_8859_1))
                    .containsOnly(target);
        }

        assertThat(stage.origin().calls()).extracting(ReceivedRequest::target).isEqualTo(targets);
    }

    @OnOneNode
    void routesMatchTheNormalisedPath(Stage stage) {
        stage.start("""
                defaults: {ttl: 1m}
                routes:
                  - {path: /account/**, mode: pass}
                """);

        for (String target :
                List.of("/account", "/%61ccount/1", "//account/1", "/a/../account/1", "/a/%2E%2e/account")) {
            assertThat(stage.get(target).cacheStatus()).as(target).isEqualTo("herdless; fwd=bypass; detail=pass");
        }
    }

    @OnOneNode
    void aHostThatEndsInADotIsOnThatHostsRoute(Stage stage) {
        stage.start("""
                defaults: {ttl: 1m}
                routes:
                  - {host: account.test, mode: pass}
                  - {host: '*.staff.test', mode: pass}
                  - {host: 'shop.test:8443', mode: pass}
                """);

        for (String host :
                List.of("ACCOUNT.test", "account.test.", "account.test.:80", "a.staff.test.", "shop.test.:8443")) {
            assertThat(stage.get("/a", "Host: " + host).cacheStatus()).as(host).endsWith("detail=pass");
        }
    }
}
