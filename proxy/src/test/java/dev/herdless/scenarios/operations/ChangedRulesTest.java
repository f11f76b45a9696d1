package dev.herdless.scenarios.operations;

import static dev.herdless.scenarios.Operator.getAndExplain;
import static dev.herdless.scenarios.Operator.purge;
import static dev.herdless.scenarios.Operator.purgeUrl;
import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.testing.Given.lines;
import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.Response;
import dev.herdless.testing.ScriptedOrigin;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Entries and purges across reloads, and among nodes whose settings differ. */
@ExtendWith(StageExtension.class)
class ChangedRulesTest {
    private static final List<String> RULES = List.of(
            "beta: 1",
            "key: {sort_query: true}",
            "key: {ignore_query: [b]}",
            "key: {ignore_query: ['*']}",
            "consistency: strict",
            "cache_post: graphql",
            "mode: pass",
            "mode: shadow");

    @OnEveryFleet
    void aPurgeOrAWriteAppliesWhateverSettingsAnyNodeHasOrHad(Stage stage) {
        stage.start(route("beta: 1")).origin().on("/*", numbered());
        int paths = 0;
        for (String filled : RULES.subList(0, 6)) {
            for (String purging : RULES) {
                for (boolean byWrite : List.of(false, true)) {
                    String target = "/p" + paths++ + "?c=3&b=2&a=1";
                    stage.reload(route(filled));
                    stage.fill(target);
                    stage.reload(stage.node(0), route(purging));

                    if (byWrite) {
                        stage.send(stage.node(0), ClientRequest.of("PUT", target));
                    }
                    // A complete receipt also shows that the write's invalidation has reached every node.
                    assertThat(purgeUrl(stage.node(0), byWrite ? "/other" : target)
                                    .isComplete())
                            .isTrue();

                    stage.reload(stage.node(0), route(filled));
                    assertThat(stage.fill(target))
                            .as("filled with %s, purged with %s, by a write: %s", filled, purging, byWrite)
                            .extracting(Response::text)
                            .doesNotContain("v1");
                }
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # route                     | asked for        | URL                          | prefix      | gone
            beta: 1                     | /u/a%40b         | /u/a@b                       |             | true
            beta: 1                     | /u/a@b:c         | /u/a%40b%3ac                 |             | true
            beta: 1                     | /u/a%40b/1       |                              | /u/a@       | true
            beta: 1                     | /u/a@b/1         |                              | /u/a%40     | true
            beta: 1                     | /u/a%40b         |                              | /u/a%4      | true
            beta: 1                     | /s?q=a+b&f%5B%5D=1 | /s?f[]=1&q=a b             |             | true
            beta: 1                     | /s?              | /s                           |             | true
            key: {sort_query: true}     | /s?post=7&a=1    |                              | /s?post=7   | true
            key: {ignore_query: [g]}    | /s?a=1&b=1&c=1&d=1&e=1&f=1 | /s?g=1&f=1&e=1&d=1&c=1&b=1&a=1 |  | true
            beta: 1                     | /s?a=1&b=3       | /s?a=1&b=2                   |             | false
            beta: 1                     | /s?a=1&b=2&c=3   | /s?a=1&b=2                   |             | false
            beta: 1                     | /s?a=1%26b=2     | /s?a=1&b=2                   |             | false
            beta: 1                     | /s%3Fa=1         | /s?a=1                       |             | false
            """)
    void aPurgeReachesEverySpellingOfItsUrl(
            String route, String target, String url, String prefix, boolean gone, Stage stage) {
        stage.start(route(route)).origin().on("/*", numbered());
        stage.fill(target);

        purge(
                stage.node(0),
                Stream.ofNullable(url).toList(),
                Stream.ofNullable(prefix).toList(),
                List.of(),
                false);

        assertThat(stage.get(target).text()).isEqualTo(gone ? "v2" : "v1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # before                           | after                                  | filled by  | its header     | kept
            beta: 1                            | ignore_cookies: [_ga]                  | /a         |                | true
            beta: 1                            | key: {ignore_query: [utm_*]}           | /a         |                | true
            beta: 1                            | key: {ignore_headers: [X-A]}           | /a         |                | true
            beta: 1                            | key: {sort_query: true}                | /a         |                | true
            beta: 1                            | credentials: per_credential            | /a         |                | true
            ignore_cookies: [_ga]              | beta: 1                                | /a         | Cookie: _ga=1  | true
            key: {ignore_query: [x]}           | key: {ignore_query: [x, y]}            | /a?x=1     |                | true
            key: {ignore_query: [x, y]}        | key: {ignore_query: [x]}               | /a?x=1     |                | true
            credentials: shared                | beta: 1                                | /a         |                | true
            key: {ignore_query: [x, y]}        | key: {ignore_query: [y]}               | /a?x=1     |                | false
            key: {ignore_headers: [X-*]}       | beta: 1                                | /a         | X-A: 1         | false
            key: {ignore_headers: [Accept]}    | beta: 1                                | /a         | Accept: a/b    | false
            key: {ignore_headers: [X-Api-Key]} | beta: 1                                | /a         | X-Api-Key: ann | false
            credentials: shared                | credentials: per_credential            | /a         | Cookie: ann    | false
            beta: 1                            | key: {headers: [User-Agent]}           | /a         | User-Agent: a  | false
            """)
    void aReloadKeepsEachEntryThatIsStillRight(
            String before, String after, String target, String header, boolean kept, Stage stage) {
        stage.start(route(before)).origin().on("/a", numbered());
        stage.fill(target, lines(header));

        stage.reload(route(after));

        assertThat(getAndExplain(stage, "/a").text()).isEqualTo(kept ? "v1" : "v2");
    }

    @OnEveryFleet
    void entriesLastWhileTheirOriginKeepsOneOfItsServers(Stage stage) {
        String other =
                stage.own(new ScriptedOrigin().on("/*", ok().body("other"))).url();
        String settings = "origin: api\ndefaults: {ttl: 1m}\norigins: {api: {servers: [%s]}}";
        stage.start(settings.formatted("'${ORIGIN}'")).origin().on("/*", numbered());
        stage.get(stage.node(0), "/a");
        stage.get(stage.node(0), "/b");

        stage.reload(settings.formatted("'" + other + "', '${ORIGIN}'"));
        assertThat(stage.fill("/a")).allMatch(response -> response.cacheStatus().contains("hit"));

        stage.reload(settings.formatted("'" + other + "'"));
        assertThat(stage.fill("/a")).extracting(Response::text).containsOnly("other");
        assertThat(stage.get(stage.node(1), "/b").text()).isEqualTo("other");
    }

    @OnEveryFleet
    void aSecondSoftPurgeDoesNotReopenTheStaleWindow(Stage stage) {
        stage.start(route("stale_while_revalidate: 3s, stale_if_error: 3s"))
                .origin()
                .on("/*", numbered("Cache-Tag: t"));
        stage.fill("/early");
        purge(stage.node(0), List.of(), List.of(), List.of("t"), true);
        stage.fill("/late");

        stage.clock().advanceSeconds(8);
        purge(stage.node(0), List.of(), List.of(), List.of("t"), true);

        assertThat(stage.fill("/early")).extracting(Response::text).containsOnly("v2");
        assertThat(stage.get("/late").text()).isEqualTo("v1");
    }

    @ParameterizedTest
    @CsvSource({
        "beta: 1, Content-Length: 307200",
        "beta: 1, Transfer-Encoding: chunked",
        "mode: pass, Content-Length: 307200"
    })
    void aPostThatIsTooLargeToCacheIsStillARead(String mode, String framing, Stage stage) {
        String cached = route("cache_post: body");
        stage.start(cached).origin().on("/search", numbered());
        stage.fill(ClientRequest.post("/search", "small"));
        String large = "x".repeat(307_200);
        stage.reload(route("cache_post: body, " + mode));

        stage.send(ClientRequest.post(
                "/search", framing.contains("chunked") ? "4b000\r\n" + large + "\r\n0\r\n\r\n" : large, framing));

        stage.reload(cached);
        assertThat(stage.send(ClientRequest.post("/search", "small")).text()).isEqualTo("v1");
    }

    @OnOneNode
    void aGraphQlQueryInPassModeIsStillARead(Stage stage) {
        ClientRequest query = ClientRequest.post("/graphql", "{\"query\":\"{a}\"}", "Content-Type: application/json");
        stage.start(route("cache_post: graphql")).origin().on("/graphql", ok().body("{\"data\":{}}"));
        stage.fill(query);

        stage.reload(route("cache_post: graphql, mode: pass"));
        assertThat(stage.send(query).cacheStatus()).endsWith("detail=pass");

        stage.reload(route("cache_post: graphql"));
        assertThat(stage.send(query).cacheStatus()).contains("hit");
    }

    @OnOneNode
    void aGraphQlMutationByGetInPassModeIsStillAWrite(Stage stage) {
        ClientRequest query = ClientRequest.post("/graphql", "{\"query\":\"{a}\"}", "Content-Type: application/json");
        stage.start(route("cache_post: graphql")).origin().on("/graphql", ok().body("{\"data\":{}}"));
        stage.fill(query);

        stage.reload(route("cache_post: graphql, mode: pass"));
        assertThat(stage.get("/graphql?query=mutation%7Bm%7D").cacheStatus()).endsWith("detail=pass");

        stage.reload(route("cache_post: graphql"));
        assertThat(stage.send(query).cacheStatus()).contains("stored");
    }

    private static String route(String settings) {
        return "defaults: {ttl: 1m, " + settings + "}";
    }
}
