package dev.herdless.scenarios.sharing;

import static dev.herdless.scenarios.OriginHandlers.echoing;
import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.LogWatcher;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.RedisServer;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith(StageExtension.class)
class CredentialsTest {
    @OnEveryFleet
    void concurrentCallersOfOneUrlEachGetTheirOwnResponse(Stage stage) {
        stage.defaults("ttl: 1m");
        var gate = stage.origin()
                .holding(
                        "/me",
                        call -> ok().body(Stream.of("Authorization", "Cookie", "X-Api-Key")
                                .map(call::header)
                                .filter(Objects::nonNull)
                                .findFirst()
                                .orElse("anyone")));
        List<String> callers =
                List.of("Authorization: ann", "Authorization: bob", "Cookie: cy", "Cookie: di", "X-Api-Key: ed");
        var anonymous = stage.sendAtOnce(6, ClientRequest.get("/me"));
        var signedIn = stage.sendAtOnce(5, i -> ClientRequest.get("/me", callers.get(i)));

        stage.openOnceWaiting(gate.awaitArrivals(6), 5);

        assertThat(anonymous.texts()).containsOnly("anyone");
        assertThat(signedIn.texts()).containsExactly("ann", "bob", "cy", "di", "ed");
        assertThat(signedIn.headers("Cache-Status")).containsOnly("herdless; fwd=bypass; detail=credentials");
        assertThat(stage.fill("/me")).extracting(Response::text).containsOnly("anyone");
        assertThat(stage.fill("/me", "Cookie: flo")).extracting(Response::text).containsOnly("flo");
    }

    @OnOneNode
    void aHeaderIsACredentialIfItsNameSuggestsItOrTheRouteListsIt(Stage stage) {
        stage.defaults("credential_headers: [X-Who]").origin().on("/a", numbered("Cache-Control: public, max-age=60"));
        stage.fill("/a");

        for (String name : List.of(
                "X-Auth",
                "X-CSRF-Token",
                "X-Api-Key",
                "apikey",
                "X_API_KEY",
                "Client-Secret",
                "X-Session-Id",
                "X-Hub-Signature",
                "X-JWT",
                "X-User-Id",
                "X-Tenant",
                "X-Account-Id",
                "x-who",
                "X_Who")) {
            assertThat(stage.get("/a", name + ": 1").cacheStatus())
                    .as(name)
                    .isEqualTo("herdless; fwd=bypass; detail=credentials");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Authorization | public, max-age=60
            Authorization | s-maxage=60
            Cookie        | public
            Cookie        | public, max-age=0
            Authorization | max-age=60
            Authorization | max-age=60, must-revalidate
            Cookie        | public, private
            X-Api-Key     | public, max-age=60
            """)
    void noDirectiveSharesTheResponseToARequestWithCredentials(String credential, String directives, Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", numbered("Cache-Control: " + directives));

        stage.fill("/a", credential + ": ann");

        assertThat(stage.get("/a", credential + ": bob").text()).isEqualTo("v2");
        assertThat(stage.get("/a").text()).isEqualTo("v3");
    }

    @OnEveryFleet
    void aPublicResponseThatTurnsPersonalReachesNoOtherCaller(Stage stage) {
        stage.defaults("ttl: 10s").origin().on("/a", numbered("Cache-Control: public"));
        stage.fill("/a", "Cookie: ann");
        stage.origin().on("/a", echoing("Cookie"));
        stage.clock().advanceSeconds(11);

        stage.fill("/a", "Cookie: ann");

        assertThat(stage.fill("/a", "Cookie: bob")).extracting(Response::text).containsOnly("for bob");
    }

    @OnEveryFleet
    void perCredentialGivesEachCallerTheirOwnEntry(Stage stage) {
        stage.defaults("credentials: per_credential");
        var gate = stage.origin().holding("/me", echoing("Authorization", "Cache-Control: private, max-age=60"));
        var clients = stage.sendAtOnce(8, i -> ClientRequest.get("/me", "Authorization: " + (i < 4 ? "ann" : "bob")));

        stage.openOnceWaiting(gate, 6);

        assertThat(clients.texts().subList(0, 4)).containsOnly("for ann");
        assertThat(clients.texts().subList(4, 8)).containsOnly("for bob");
        assertThat(stage.fill("/me", "Authorization: ann"))
                .extracting(Response::text)
                .containsOnly("for ann");
        assertThat(stage.origin().calls()).hasSize(2);
        assertThat(stage.get("/me", "Authorization: ann", "X-Tenant: 2").cacheStatus())
                .endsWith("stored");
        assertThat(stage.get("/me").cacheStatus()).endsWith("detail=private");
    }

    @OnOneNode
    void sharedIgnoresCredentialsButNotPrivate(Stage stage) {
        stage.defaults("ttl: 1m, credentials: shared");
        stage.origin().on("/a", echoing("Authorization")).on("/me", numbered("Cache-Control: private"));

        stage.fill("/a", "Authorization: ann");
        stage.fill("/me", "Authorization: ann");

        assertThat(stage.get("/a", "X-Api-Key: bob").text()).isEqualTo("for ann");
        assertThat(stage.get("/a").text()).isEqualTo("for ann");
        assertThat(stage.get("/me", "Authorization: ann").text()).isEqualTo("v2");
    }

    @OnOneNode
    void ignoredCookiesAreNotCredentialsAndAreLeftOutOfFetches(Stage stage) {
        stage.defaults("ttl: 1m, ignore_cookies: [_ga*, theme]").origin().on("/a", echoing("Cookie"));

        assertThat(stage.fill("/a", "Cookie: _ga=1; _ga_X=2", "Cookie: theme=dark")
                        .get(0)
                        .text())
                .isEqualTo("for null");
        assertThat(stage.get("/a").cacheStatus()).contains("hit");
        assertThat(stage.get("/a", "Cookie: _ga=1; sid=7").text()).isEqualTo("for _ga=1; sid=7");
        assertThat(stage.get("/a", "Cookie: _ga=1, sid=7").text()).isEqualTo("for null");
    }

    @OnOneNode
    void ignoringTheOriginsDirectivesNeverLiftsTheRulesOnCredentialsOrCookies(Stage stage) {
        stage.defaults("ttl: 1m, ignore_origin_cache_control: true");
        stage.origin().on("/a", numbered("Cache-Control: no-store, private")).on("/login", numbered("Set-Cookie: a=1"));

        stage.fill("/a");
        stage.fill("/a", "Authorization: ann");
        stage.fill("/login");

        assertThat(stage.get("/a").text()).isEqualTo("v1");
        assertThat(stage.get("/a", "Authorization: bob").text()).isEqualTo("v3");
        assertThat(stage.get("/login").text()).isEqualTo("v2");
    }

    @Test
    void noCredentialReachesRedisOrTheLog() throws Exception {
        try (RedisServer redis = RedisServer.start("rdbcompression no");
                Stage stage = Stage.threeNodes(redis)) {
            stage.defaults("ttl: 1m, credentials: per_credential")
                    .origin()
                    .on("/me", ok().header("Vary", "Cookie").body("hello"));

            stage.fill(
                    "/me?access_token=hunter2", "Authorization: hunter2", "Cookie: sid=hunter2", "X-Api-Key: hunter2");
            stage.send(ClientRequest.post("/me?token=hunter2", "hunter2", "Authorization: hunter2"));
            String everything = redis.call("EVAL", """
                    local all = {}
                    for _, key in ipairs(redis.call('KEYS', '*')) do all[#all + 1] = key .. redis.call('DUMP', key) end
                    return all""", "0");

            assertThat(everything).contains("hello").doesNotContain("hunter2");
            assertThat(LogWatcher.lines()).noneMatch(line -> line.contains("hunter2"));
        }
    }
}
