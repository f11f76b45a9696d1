package dev.herdless.scenarios.sharing;

import static dev.herdless.scenarios.Operator.explain;
import static dev.herdless.scenarios.Operator.getAndExplain;
import static dev.herdless.scenarios.OriginHandlers.echoing;
import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.testing.Given.lines;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.policy.route.RouteOverride;
import dev.herdless.store.MemoryStore;
import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.ReceivedRequest;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways in which one caller could get another's response. */
@ExtendWith(StageExtension.class)
class LeaksTest {
    private static final String PERSONAL_INSIDE_SHARED = """
            defaults: {ttl: 1m}
            routes:
              - {path: /api/me, credentials: per_credential}
              - {path: /api/account/*, credentials: per_credential}
              - {path: /api/files/**, credentials: per_credential}
              - {path: /api/myOrders, credentials: per_credential}
              - {path: /api/me.css, credentials: shared}
              - {path: /api/**, credentials: shared}
              - {path: /keys/me, credentials: per_credential}
              - {path: /keys/**, key: {ignore_headers: [Authorization]}}
            """;

    @OnEveryFleet
    void aDownloadBehindALoginIsNotShared(Stage stage) {
        stage.defaults("ttl: 1m")
                .origin()
                .on("/report", echoing("Cookie", "Cache-Control: public, max-age=0, s-maxage=60", "ETag: \"1\""));

        for (String cookie : List.of("sid=ann", "sid=bob", "theme=1")) {
            assertThat(getAndExplain(stage, "/report", "Cookie: " + cookie).text())
                    .isEqualTo("for " + cookie);
        }
        assertThat(stage.stored(MemoryStore.Usage::entries)).isZero();
        assertThat(stage.get("/report", "Cookie: _ga=1").text()).isEqualTo("for null");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/api/Me",
                "/API/me/",
                "/api/%4De",
                "/api/myorders",
                "/api/me;jsessionid=1",
                "/api/me%3Bx",
                "/api/Me;x",
                "/api/x/..;/me",
                "/api/account%2F1",
                "/api/account%2f1",
                "/api/account\\1",
                "/api/account%5C1",
                "/api/x%2F..%2Fme",
                "/api/files/../news",
                "/api/files/%2e%2e/news",
                "/api/account/a%2Fb",
                "/api/me%00.png",
                "/api/me%3Fx",
                "/api/me%20",
                "/api/me.",
                "/api/me.json",
                "/api/me.json/",
                "/keys/me.json"
            })
    void aPathThatAnOriginCouldReadAsAnotherRouteIsNotCached(String target, Stage stage) {
        stage.start(PERSONAL_INSIDE_SHARED).origin().on("/*", echoing("Authorization"));

        Response first = getAndExplain(stage, target, "Authorization: ann");

        assertThat(first.cacheStatus()).isEqualTo("herdless; fwd=bypass; detail=ambiguous-path");
        assertThat(stage.get(target).text()).isEqualTo("for null");
        assertThat(stage.origin().calls()).extracting(ReceivedRequest::target).containsOnly(target);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/api/me",
                "/api/%6De",
                "/api/myOrders",
                "/api/News/AB-7",
                "/api/news;v=1",
                "/api/news/a%2Fb",
                "/api/caf%C3%A9%20noir",
                "/api/news.json",
                "/api/me.css",
                "/api/account/a@b.test",
                "/api/news?Path=/api/Me;x"
            })
    void aPathThatMatchesOneRouteHoweverItIsReadIsCached(String target, Stage stage) {
        stage.start(PERSONAL_INSIDE_SHARED).origin().on("/*", numbered());
        stage.fill(target, "Authorization: ann");

        assertThat(getAndExplain(stage, target, "Authorization: ann").cacheStatus())
                .contains("hit");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # route                                            | header
            ttl: 1m, credentials: shared                       | X-Tenant-Id
            ttl: 1m, credentials: shared                       | X_Tenant_Id
            ttl: 1m, credentials: shared                       | Stripe-Account
            ttl: 1m, credentials: shared                       | X-Org-Token
            credentials: shared                                | X-Tenant-Id
            beta: 1                                            | X-Scope-OrgID
            beta: 1                                            | OpenAI-Organization
            ttl: 1m, key: {ignore_headers: [X-*]}              | X-Organisation
            ttl: 1m, key: {ignore_headers: [X-Tenant-Id]}      | X-Tenant-Id
            ttl: 1m                                            | X-Org-Request-Id
            ttl: 1m                                            | x-envoy-internal
            ttl: 1m                                            | x-envoy-peer-metadata
            ttl: 1m                                            | sec-role
            ttl: 1m                                            | sec-ch-role
            ttl: 1m                                            | x-datadog-view
            ttl: 1m                                            | X-Azure-FDID
            ttl: 1m                                            | X-Pull-Request-Id
            ttl: 1m                                            | X-Blog-Id
            ttl: 1m                                            | Accept-Charset
            ttl: 1m                                            | Accept-Datetime
            ttl: 1m                                            | Last-Event-ID
            ttl: 1m                                            | Content-Type
            ttl: 1m                                            | Content-Language
            ttl: 1m                                            | X-Forwarded-Client-Cert
            ttl: 1m, credentials: shared                       | X-Forwarded-Client-Cert
            credentials: shared                                | Client-Cert
            ttl: 1m, key: {ignore_headers: [X-*]}              | X-SSL-Client-S-DN
            ttl: 1m, credentials: per_credential               | X-ARR-ClientCert
            """)
    void theseHeadersSeparateEntries(String route, String header, Stage stage) {
        stage.defaults(route).origin().on("/a", echoing(header, "Cache-Control: max-age=60"));

        for (String value : List.of("a", "b", "a", "b")) {
            assertThat(getAndExplain(stage, "/a", header + ": " + value).text()).isEqualTo("for " + value);
        }

        assertThat(stage.origin().calls()).hasSize(2);
        assertThat(explain(stage.node(0), "/a", header + ": a").key().headers())
                .containsExactly(header.toLowerCase(Locale.ROOT));
    }

    @OnOneNode
    void aCookieThatNamesATenantSeparatesEntriesOnASharedRoute(Stage stage) {
        stage.defaults("ttl: 1m, credentials: shared").origin().on("/a", numbered());

        assertThat(stage.get("/a", "Cookie: sid=1; tenant=a").text()).isEqualTo("v1");
        assertThat(stage.get("/a", "Cookie: sid=2; tenant=a").text()).isEqualTo("v1");
        assertThat(stage.get("/a", "Cookie: sid=1; tenant=b").text()).isEqualTo("v2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # key                            | target                                  | header            | cause
                                             | /a                                      | sec-username: ann | sec-username
            ignore_headers: [X-*]            | /a                                      | X-Api-Key: 1      | X-Api-Key
                                             | /a?Expires=1893456060&Signature=x       |                   | Expires
                                             | /a?X-Amz-Signature=x                    |                   | X-Amz-Signature
                                             | /a?sv=1&sig=x                           |                   | sig
                                             | /a?md5=x&expires=1893456060             |                   | expires
                                             | /a?access_token=x                       |                   | access_token
                                             | /a?access%5Ftoken=x                     |                   | access%5Ftoken
                                             | /a?page=1;apiKey=x                      |                   | apiKey
                                             | /a?filter=a=b&token=x                   |                   | token
                                             | /a;jsessionid=1                         |                   | jsessionid
            ignore_query: ['*_token']        | /a?access_token=x                       |                   | access_token
                                             | /a?page_token=x&user_id=7&author=me     |                   |
                                             | /a?nextPageToken=x&sort_key=a&expires=1 |                   |
                                             | /a?q=token&next=/b%3Ftoken%3Dx          |                   |
            ignore_query: [api_key]          | /a?api_key=x                            |                   |
            ignore_headers: [X-Session-Hint] | /a                                      | X-Session-Hint: 1 |
            """)
    void whatIsACredential(String key, String target, String header, String cause, Stage stage) {
        stage.defaults("ttl: 1m, key: {" + Objects.toString(key, "") + "}")
                .origin()
                .on("/*", numbered());
        stage.fill(target, lines(header));

        assertThat(getAndExplain(stage, target, lines(header)).text()).isEqualTo(cause == null ? "v1" : "v2");
        assertThat(explain(stage.node(0), target, lines(header)).header()).isEqualTo(Objects.toString(cause, ""));
    }

    /** The fake clock starts at 1893456000, which is 2030-01-01T00:00:00Z. Each credential ends 30 s later. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /a                                                                  | Authorization: Bearer JWT
            /a                                                                  | Cookie: a=1; id=Bearer%20JWT
            /a                                                                  | Cf-Access-Jwt-Assertion: JWT
            /a                                                                  | X-Amzn-Oidc-Data: PADDED
            /a?expires=1893456030000&signature=x                                |
            /a?access_token=JWT                                                 |
            /a?Expires=1893456030&Signature=x                                   |
            /a?X-Amz-Date=20300101T000000Z&X-Amz-Expires=30&X-Amz-Signature=x   |
            /a?se=2030-01-01T00%3A00%3A30Z&sig=x                                |
            """)
    void aCallersEntryAndItsStaleWindowsEndWhenItsCredentialExpires(String url, String header, Stage stage) {
        String token = jwt("{\"sub\":\"ann\",\"exp\":1893456030}");
        String target = url.replace("JWT", token);
        String[] headers = lines(
                header == null ? null : header.replace("JWT", token).replace("PADDED", token.replace(".", "==.")));
        stage.defaults("ttl: 20s, beta: 0, credentials: per_credential")
                .origin()
                .on("/a", numbered());
        stage.fill(target, headers);
        stage.origin().on("/a", numbered(503));

        stage.clock().advanceMillis(29_999);
        assertThat(stage.get(target, headers).text()).isEqualTo("v1");
        stage.settle();
        stage.clock().advanceMillis(1);
        assertThat(stage.get(target, headers).status()).isEqualTo(503);

        stage.origin().on("/a", numbered());
        assertThat(getAndExplain(stage, target, headers).cacheStatus()).endsWith("detail=credential-expired");
    }

    @ParameterizedTest
    @CsvSource({"/a?key=shoes,", "/a, X-Forwarded-Client-Cert: mesh"})
    void aCredentialThatManyCallersMayShareDoesNotAllowStoringAPrivateResponse(
            String target, String header, Stage stage) {
        stage.defaults("ttl: 1m, credentials: per_credential").origin().on("/a", numbered("Cache-Control: private"));

        assertThat(getAndExplain(stage, target, lines(header)).cacheStatus()).endsWith("detail=private");
    }

    @OnEveryFleet
    void aFrozenRouteServesNoEntryOfAnExpiredToken(Stage stage) {
        String header = "Authorization: Bearer " + jwt("{\"exp\":1893456030.5}");
        stage.defaults("ttl: 1h, credentials: per_credential").origin().on("/a", numbered());
        stage.fill("/a", header);
        stage.node(0)
                .cache()
                .override(new RouteOverride("default", RouteOverride.Mode.FREEZE, Duration.ofHours(1)))
                .toCompletableFuture()
                .join();
        stage.origin().on("/a", numbered(401));

        stage.clock().advanceSeconds(31);

        assertThat(stage.fill("/a", header)).extracting(Response::status).containsOnly(401);
    }

    @OnEveryFleet
    void headersThatDescribeOneRequestGoOnlyToItsClient(Stage stage) {
        List<String> own = List.of(
                "X-Request-Id: request-of-ann",
                "X-RateLimit-Remaining: 0",
                "RateLimit: limit=1",
                "x-ms-ratelimit-remaining-reads: 3",
                "Server-Timing: db;dur=1",
                "X-Ticket: request-of-ann",
                "X-CSRF-Token: ann",
                "X-App-Build: 7");
        List<String> shared = List.of(
                "Content-Type: text/plain",
                "X-Total-Count: 7",
                "X-Next-Page-Token: 2",
                "Access-Control-Allow-Credentials: true",
                "X-Api-Version: 2");
        stage.defaults("ttl: 1m, key: {ignore_headers: [X-App-Build]}");
        var gate = stage.origin()
                .holding(
                        "/a",
                        call -> numbered(Stream.concat(own.stream(), shared.stream())
                                        .toArray(String[]::new))
                                .apply(call)
                                .body("text ".repeat(999)));
        Client requester = stage.connect()
                .send(ClientRequest.get(
                        "/a",
                        "X-Request-Id: request-of-ann",
                        "X-App-Build: 7",
                        "X-Api-Version: 2",
                        "Accept-Encoding: gzip"));
        gate.awaitArrivals(1);
        var waiters = stage.sendAtOnce(3, ClientRequest.get("/a", "X-Api-Version: 2"));

        stage.openOnceWaiting(gate, 3);

        assertThat(requester.read().headerLines())
                .containsSequence(own)
                .containsAll(shared)
                .contains("Content-Encoding: gzip");
        for (List<Response> others : List.of(waiters.responses(), stage.fill("/a", "X-Api-Version: 2"))) {
            assertThat(others)
                    .allSatisfy(response -> assertThat(response.headerLines())
                            .containsAll(shared)
                            .doesNotContainAnyElementsOf(own));
        }
    }

    private static String jwt(String claims) {
        Base64.Encoder base64 = Base64.getUrlEncoder().withoutPadding();
        return base64.encodeToString("{\"alg\":\"HS256\"}".getBytes(UTF_8)) + "."
                + base64.encodeToString(claims.getBytes(UTF_8)) + ".c2ln";
    }
}
