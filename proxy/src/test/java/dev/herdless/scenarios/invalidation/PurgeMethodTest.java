package dev.herdless.scenarios.invalidation;

import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.testing.OriginResponse.ok;
import static dev.herdless.testing.OriginResponse.status;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Syntax;
import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.Gate;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** PURGE and BAN on the proxy's port, and purges that are limited to a host. */
@ExtendWith(StageExtension.class)
class PurgeMethodTest {
    private static final String OPEN = "purge_from: [127.0.0.1]\ndefaults: {ttl: 1h}";

    /** Each page's host, target and tag header, by its name. */
    private static final Map<String, List<String>> PAGES = new TreeMap<>(Map.of(
            "one", List.of("shop.test", "/p/1", "X-Magento-Tags: cat_p_1,cat_c"),
            "query", List.of("shop.test", "/p/1?x=1", "Purge-Cache-Tags: node:1 config:system.site"),
            "ten", List.of("shop.test:8080", "/p/10", "X-Cache-Tags: cat_p_10,post-1"),
            "home", List.of("shop.test", "/", "Cache-Tags: /books/1,/books"),
            "other", List.of("other.test", "/p/1", "X-Magento-Tags: cat_p_1,cat_c")));

    @ParameterizedTest
    @CsvSource(delimiter = '!', textBlock = """
            PURGE /p/1         !                                                                  ! one
            BAN /p/1           !                                                                  ! one
            PURGE /p/1         ! X-Purge-Method: default                                          ! one
            PURGE /p/1*        !                                                                  ! one query ten
            PURGE /p/.*        ! X-Purge-Method: regex                                            ! one query ten
            PURGE /.*          ! X-Purge-Method: regex                                            ! one query ten home
            PURGE /            ! X-Purge-Method: regex                                            ! one query ten home
            PURGE /p/[0-9]+    !                                                                  ! one query ten
            PURGE /            ! Surrogate-Key: cat_p_1 node:1                                    ! one other query
            PURGE /            ! xkey: /books/1                                                   ! home
            PURGE /            ! X-Purge-Method: tags & X-Cache-Tags-Pattern: post-1|post-2       ! ten
            BAN /              ! Cache-Tags: config:system.site|cat_p_10                          ! query ten
            BAN /tags          ! Purge-Cache-Tags: node:1 node:2                                  ! query
            PURGE /            ! X-Magento-Tags-Pattern: ((^|,)cat_p_1(,|$))|((^|,)cat_p_2(,|$))  ! one other
            PURGE /            ! X-Magento-Tags-Pattern: .*                                       ! one query ten home other
            BAN /              ! X-Host: .* & X-Url: .* & X-Cache-Tags: (^|,)(post\\-1|b)(,|$)      ! ten
            BAN /              ! X-Host: .* & X-Url: .* & X-Cache-Tags: (post\\-1|b)(,.+)?$         ! ten
            BAN /              ! X-Host: ^(other\\.test|b)$ & X-Url: ^/p/.* & X-Content-Type: .*   ! other
            BAN /              ! X-Host: .*\\.test & X-Url: ^/p/10$                                ! ten
            BAN /              ! ApiPlatform-Ban-Regex: (/books/1|/books/2)($|\\,)                 ! home
            PURGE /            ! X-Magento-Tags-Pattern: cat_p_\\d+                                ! 400
            BAN /              ! X-Cache-Tags: cat_p_(1|10)                                       ! 400
            BAN /              ! Cache-Tags:                                                      ! 400
            PURGE /p/[0-9]     !                                                                  ! one query ten
            PURGE /p/(1)       !                                                                  ! one query ten
            PURGE /            ! X-Surrogate-Key: node:1                                          ! query
            BAN /              ! X-Host: ^shop & X-Url: ^/p/1                                     ! one query ten other
            BAN /              ! X-Host: test$ & X-Url: ^/p/1                                     ! one query ten other
            BAN /              ! X-Cache-Tags: ^cat_p_                                            ! 400
            PURGE /            ! X-Magento-Tags-Pattern: (^|,)cat_p_                              ! 400
            PURGE /            ! Cache-Groups: "a"                                                ! 400
            BAN /              ! X-Url: /p/                                                       ! 400
            BAN /              ! X-Ban-Url: ^/p/                                                  ! 400
            PURGE /            ! X-Pool: blue                                                     ! 400
            PURGE /p/(1|10)    !                                                                  ! 400
            PURGE /*/1         !                                                                  ! 400
            """)
    void whatAPlugInsRequestPurges(String line, String headers, String expected, Stage stage) {
        fill(stage.start(OPEN));

        Response response = stage.send(ClientRequest.of(
                Syntax.before(line, ' '),
                Syntax.after(line, ' '),
                headers == null ? new String[0] : headers.split(" & ")));

        assertThat(response.status()).as(response.text()).isEqualTo(expected.equals("400") ? 400 : 200);
        assertThat(missing(stage))
                .containsExactlyInAnyOrderElementsOf(expected.equals("400") ? List.of() : Syntax.split(expected, ' '));
    }

    @OnOneNode
    void anExpressionWithRawUtf8PurgesItsUrls(Stage stage) {
        stage.start(OPEN).origin().on("/*", numbered());
        stage.get("/caf%C3%A9s");

        stage.send(ClientRequest.of("BAN", "/", "X-Url: ^/caf\u00c3\u00a9"));

        assertThat(stage.get("/caf%C3%A9s").text()).isEqualTo("v2");
    }

    @OnOneNode
    void anEscapedBackslashBeforeABIsPartOfATag(Stage stage) {
        stage.start(OPEN).origin().on("/a", numbered("X-Cache-Tags: app\\book"));
        stage.get("/a");

        stage.send(ClientRequest.of("BAN", "/", "X-Cache-Tags: \\bapp\\\\book\\b"));

        assertThat(stage.get("/a").text()).isEqualTo("v2");
    }

    @OnEveryFleet
    void theResponseIsTheReceiptOfEveryNode(Stage stage) {
        fill(stage.start(OPEN));

        Response response = stage.send(stage.node(0), ClientRequest.of("PURGE", "/p/1"));

        assertThat(response.text())
                .startsWith("{\"nodes\":%d,\"applied\":%1$d,\"missing\":[],"
                        .formatted(stage.nodes().size()))
                .contains("\"urls\":[\"/p/1\"]", "\"hosts\":[\"shop.test\"]");
        assertThat(missing(stage)).containsExactly("one");
    }

    @OnEveryFleet
    void aPurgeOnOneHostStopsAFetchThatIsUnderWay(Stage stage) {
        Gate gate = stage.start(OPEN).origin().holding("/a", numbered());
        Client client = stage.connect(stage.node(stage.nodes().size() - 1)).send(ClientRequest.get("/a"));
        gate.awaitArrivals(1);

        stage.send(stage.node(0), ClientRequest.of("PURGE", "/a"));
        gate.open();

        assertThat(client.read().text()).isEqualTo("v1");
        assertThat(stage.fill("/a")).extracting(Response::text).containsOnly("v2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            10.0.0.0/8  | ''        | X-Forwarded-For: 10.0.0.1                          | 403
            10.0.0.0/8  | 127.0.0.1 | X-Forwarded-For: 8.8.8.8, 10.0.0.1:443             | 200
            10.0.0.0/8  | 127.0.0.1 | X-Forwarded-For: 10.0.0.1, 8.8.8.8                 | 403
            127.0.0.1   | 127.0.0.1 | X-Forwarded-For: 8.8.8.8                           | 403
            127.0.0.1   | 127.0.0.1 | X-Forwarded-For: unknown                           | 403
            127.0.0.1   | 127.0.0.1 | Accept: */*                                        | 200
            fd00::/8    | 127.0.0.1 | Forwarded: proto=http;for="[fd00::1]:80"           | 200
            10.0.0.0/8  | 127.0.0.1 | Forwarded: for=10.0.0.1 & X-Forwarded-For: 8.8.8.8 | 403
            10.0.0.0/8  | 127.0.0.1 | Forwarded: for=10.0.0.1;a=", for=8.8.8.8           | 403
            """)
    void theRealClientsAddressDecides(String allowed, String trusted, String headers, int status, Stage stage) {
        stage.start("purge_from: '%s'\ntrusted_proxies: '%s'".formatted(allowed, trusted));

        assertThat(stage.send(ClientRequest.of("PURGE", "/a", headers.split(" & ")))
                        .status())
                .isEqualTo(status);
        assertThat(stage.origin().calls()).isEmpty();
    }

    @OnOneNode
    void withoutPurgeFromTheOriginGetsTheRequest(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", status(418));

        assertThat(stage.send(ClientRequest.of("BAN", "/a")).status()).isEqualTo(418);
    }

    @OnEveryFleet
    void aWriteInvalidatesTheEntriesOfARouteThatMatchesOnlyGet(Stage stage) {
        stage.start("routes: [{path: /a, methods: [GET], ttl: 1h, consistency: strict, key: {ignore_query: [utm]}}]");
        stage.origin()
                .on(
                        "/a",
                        request -> status(request.method().equals("GET") ? 200 : 500)
                                .body("v" + request.number()));
        stage.fill("/a?page=1&utm=x");

        stage.send(stage.node(0), ClientRequest.post("/a", "1"));

        assertThat(stage.fill("/a?page=1")).extracting(Response::text).containsOnly("v3");
    }

    private static void fill(Stage stage) {
        stage.origin().on("*", request -> {
            String tags = PAGES.values().stream()
                    .filter(page -> page.get(1).equals(request.target()))
                    .findFirst()
                    .orElseThrow()
                    .get(2);
            return ok().header(Syntax.before(tags, ':'), Syntax.after(tags, ' '));
        });
        PAGES.values().forEach(page -> stage.fill(page.get(1), "Host: " + page.get(0)));
    }

    private static List<String> missing(Stage stage) {
        var last = stage.node(stage.nodes().size() - 1);
        return PAGES.keySet().stream()
                .filter(name -> !stage.get(
                                last,
                                PAGES.get(name).get(1),
                                "Host: " + PAGES.get(name).get(0))
                        .cacheStatus()
                        .contains("hit"))
                .toList();
    }
}
