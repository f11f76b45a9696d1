package dev.herdless.scenarios.invalidation;

import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.scenarios.OriginHandlers.unchanging;
import static dev.herdless.testing.Given.lines;
import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.herdless.config.Settings;
import dev.herdless.fleet.Receipt;
import dev.herdless.policy.PurgeRequest;
import dev.herdless.store.MemoryStore;
import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(StageExtension.class)
class PurgeTest {
    /** Each way to name {@code /shop/7}, whose responses have the tag {@code shop}. */
    private enum By {
        URL,
        PREFIX,
        TAG,
        ALL;

        void purge(Stage stage, boolean soft) {
            purgeOnAllNodes(stage, only(URL, "/shop/7"), only(PREFIX, "/shop/"), only(TAG, "shop"), this == ALL, soft);
        }

        private List<String> only(By way, String name) {
            return this == way ? List.of(name) : List.of();
        }
    }

    private static final String TAGGED = "Cache-Tag: shop";

    @OnEveryFleet
    void aPurgeReachesEveryNodeHostVariantAndCredential(Stage stage) {
        stage.defaults("ttl: 1m, credentials: per_credential").origin().on("/shop/7", numbered(TAGGED, "Vary: Accept"));
        List<String> callers =
                List.of("Accept: a/a", "Accept: b/b", "Host: other.test", "Authorization: ann", "X-Api-Version: 2");
        Set<String> seen = new HashSet<>();
        callers.forEach(caller -> seen.add(stage.fill("/shop/7", caller).get(0).text()));

        for (By way : By.values()) {
            way.purge(stage, false);

            for (String caller : callers) {
                List<Response> after = stage.fill("/shop/7", caller);
                assertThat(seen.add(after.get(0).text()))
                        .as("%s gets a new response after a purge by %s", caller, way)
                        .isTrue();
                assertThat(after)
                        .extracting(Response::text)
                        .containsOnly(after.get(0).text());
            }
        }
    }

    @OnEveryFleet
    void aPurgeLeavesWhatItDoesNotName(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/*", numbered("Cache-Tag: shop-7, Shop"));
        List<String> others = List.of("/shop", "/shopping/7", "/a/shop/7");
        others.forEach(stage::fill);

        Stream.of(By.URL, By.PREFIX, By.TAG).forEach(way -> way.purge(stage, false));

        others.forEach(other ->
                assertThat(stage.fill(other)).extracting(Response::text).containsOnly("v1"));
    }

    @OnEveryFleet
    void noStaleEntrySurvivesInAnyTier(Stage stage) {
        stage.defaults("ttl: 1m");
        for (By way : By.values()) {
            stage.origin().on("/shop/7", numbered(TAGGED));
            stage.get(stage.node(0), "/shop/7");
            stage.get(stage.node(1), "/shop/7");
            stage.settle();
            stage.clock().advanceSeconds(61);
            stage.origin().on("/shop/7", numbered(500));

            way.purge(stage, false);

            assertThat(stage.fill("/shop/7"))
                    .as("by %s", way)
                    .extracting(Response::status)
                    .containsOnly(500);
        }
    }

    @OnEveryFleet
    void aFetchThatBeganBeforeAPurgeServesOnlyEarlierRequests(Stage stage) {
        stage.defaults("ttl: 1m");
        for (By way : By.values()) {
            By.ALL.purge(stage, false);
            int old = stage.origin().calls().size() + 1;
            var gate = stage.origin().holding("/shop/7", numbered(TAGGED));
            Client before = stage.connect().send(ClientRequest.get("/shop/7"));
            gate.awaitArrivals(1);

            way.purge(stage, false);
            var after = stage.sendAtOnce(6, ClientRequest.get("/shop/7"));
            Stage.until("all have arrived", () -> stage.total(stats -> stats.flights() + stats.waiters()) == 7);
            gate.open();

            assertThat(before.read().text()).isEqualTo("v" + old);
            assertThat(after.statuses()).containsOnly(200);
            assertThat(after.texts()).as("by %s", way).doesNotContain("v" + old);
            assertThat(stage.fill("/shop/7"))
                    .as("by %s", way)
                    .extracting(Response::text)
                    .containsOnly("v" + (old + 1));
        }
    }

    @OnEveryFleet
    void a304ThatArrivesAfterAPurgeDoesNotRestoreTheEntry(Stage stage) {
        stage.defaults("ttl: 1m");
        for (By way : By.values()) {
            By.ALL.purge(stage, false);
            stage.origin().on("/shop/7", unchanging(TAGGED));
            stage.fill("/shop/7");
            var gate = stage.origin().holding("/shop/7", unchanging());
            stage.clock().advanceSeconds(61);
            stage.get("/shop/7");
            gate.awaitArrivals(1);

            way.purge(stage, false);
            stage.origin().on("/shop/7", ok().body("new"));
            gate.open();
            stage.settle();

            assertThat(stage.fill("/shop/7"))
                    .as("by %s", way)
                    .extracting(Response::text)
                    .containsOnly("new");
        }
    }

    @OnOneNode
    void aRequestAfterAPurgeByUrlDoesNotWaitForAnEarlierFetch(Stage stage) {
        stage.defaults("ttl: 1m");
        var gate = stage.origin().holding("/shop/7", numbered());
        Client before = stage.connect().send(ClientRequest.get("/shop/7"));
        gate.awaitArrivals(1);
        By.URL.purge(stage, false);
        stage.origin().on("/shop/7", numbered());

        assertThat(stage.get("/shop/7").text()).isEqualTo("v2");
        gate.open();

        assertThat(before.read().cacheStatus()).isEqualTo("herdless; fwd=uri-miss; detail=purged");
        assertThat(stage.get("/shop/7").text()).isEqualTo("v2");
    }

    @OnEveryFleet
    void aSoftPurgeMakesEntriesStaleWithTheirWindowsCountedFromThen(Stage stage) {
        stage.defaults("ttl: 1h, stale_while_revalidate: 1m, stale_if_error: 2m");
        for (By way : By.values()) {
            stage.origin().on("/shop/7", numbered(TAGGED));
            String old = stage.fill("/shop/7").get(0).text();
            stage.origin().on("/shop/7", numbered(500));

            way.purge(stage, true);
            assertThat(stage.fill("/shop/7")).as("by %s", way).allSatisfy(response -> {
                assertThat(response.text()).isEqualTo(old);
                assertThat(response.cacheStatus()).contains("hit; ttl=-");
            });
            stage.clock().advanceSeconds(90);
            assertThat(stage.fill("/shop/7"))
                    .allMatch(response -> response.cacheStatus().contains("fwd-status=500"));
            stage.clock().advanceSeconds(30);
            assertThat(stage.fill("/shop/7")).extracting(Response::status).containsOnly(500);
            stage.settleFleet();
        }
    }

    @OnEveryFleet
    void aSoftPurgeCostsOneRefresh(Stage stage) {
        stage.defaults("ttl: 1h").origin().on("/shop/7", numbered(TAGGED));
        stage.fill("/shop/7");
        for (By way : By.values()) {
            int next = stage.origin().calls().size() + 1;
            stage.clock().advanceSeconds(60);

            way.purge(stage, true);
            stage.fill("/shop/7");

            assertThat(stage.fill("/shop/7"))
                    .as("by %s", way)
                    .extracting(Response::text)
                    .containsOnly("v" + next);
        }
    }

    @OnEveryFleet
    void aNodeThatStartsLaterKnowsOfThePurge(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/shop/7", numbered(TAGGED));
        stage.fill("/shop/7");

        By.TAG.purge(stage, false);

        assertThat(stage.get(stage.addNode(), "/shop/7").text()).isEqualTo("v2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Cache-Groups: \"a\", \"shop\"",
                "Surrogate-Key: a  shop",
                "Cache-Tag: a,shop",
                "cache-tag: a & Cache-Tag: shop"
            })
    void tagsComeFromThreeFields(String headers, Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", numbered(lines(headers)));
        stage.fill("/a");

        By.TAG.purge(stage, false);

        assertThat(stage.get("/a").text()).isEqualTo("v2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # route                     | asked for          | URL                          | prefix          | gone
            beta: 1                     | /a?x=1             | https://any.test/a?x=1#top   |                 | true
            beta: 1                     | /a?x=1             | /a                           |                 | false
            beta: 1                     | /b/../%61          | /a                           |                 | true
            beta: 1                     | /caf%c3%a9         | /café                        |                 | true
            beta: 1                     | /a?q=caf%C3%A9     | /a?q=café                    |                 | true
            key: {sort_query: true}     | /a?x=1&y=2         | /a?y=2&x=1                   |                 | true
            key: {ignore_query: [utm*]} | /a?utm=1           | /a                           |                 | true
            consistency: strict         | /a?x=1             | /a?x=2                       |                 | true
            beta: 1                     | /a?x=1             |                              | /a              | true
            beta: 1                     | /a/1               |                              | http://a.test/a/* | true
            beta: 1                     | /a?x=12            |                              | /a?x=1          | true
            beta: 1                     | /ab?x=1            |                              | /a?x=1          | false
            consistency: strict         | /a?x=12            |                              | /a?x=1          | true
            """)
    void aUrlOrPrefixMayBeSpelledAsPeopleDo(
            String route, String target, String url, String prefix, boolean gone, Stage stage) {
        stage.defaults("ttl: 1m, " + route).origin().on("/*", numbered());
        stage.fill(target);

        purgeOnAllNodes(
                stage,
                Stream.ofNullable(url).toList(),
                Stream.ofNullable(prefix).toList(),
                List.of(),
                false,
                false);

        assertThat(stage.get(target).text()).isEqualTo(gone ? "v2" : "v1");
    }

    @OnOneNode
    void anEmptyPurgeOrAMalformedUrlIsRefused(Stage stage) {
        assertThatThrownBy(() -> purgeOnAllNodes(stage, List.of(), List.of(), List.of(), false, true))
                .hasMessageContaining("nothing to purge");
        assertThatThrownBy(() -> purgeOnAllNodes(stage, List.of("shop/7?token=x"), List.of(), List.of(), false, false))
                .hasMessageContaining("\"shop/7?token=REDACTED\" is not a path");
    }

    @OnOneNode
    void theSweepFreesEntriesThatWerePurgedByTag(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/shop/7", numbered(TAGGED, "Vary: Accept"));
        stage.fill("/shop/7");

        By.TAG.purge(stage, false);
        for (int sweeps = 0; sweeps < 3; sweeps++) {
            stage.node(0).cache().sweep();
        }

        assertThat(stage.stored(MemoryStore.Usage::bytes)).isZero();
    }

    private static void purgeOnAllNodes(
            Stage stage, List<String> urls, List<String> prefixes, List<String> tags, boolean all, boolean soft) {
        Receipt receipt = stage.node(2)
                .cache()
                .purge(new PurgeRequest(urls, prefixes, List.of(), tags, all, soft))
                .toCompletableFuture()
                .join();
        assertThat(receipt)
                .isEqualTo(new Receipt(stage.nodes().size(), stage.nodes().size(), List.of()));
    }

    @OnEveryFleet
    void aPurgeAppliesWhileItsRouteIsInPassMode(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", numbered());
        stage.fill("/a");
        Settings passing = Settings.parse(stage.complete("defaults: {ttl: 1m, mode: pass}"));
        Settings caching = Settings.parse(stage.complete("defaults: {ttl: 1m}"));

        stage.nodes().forEach(node -> node.configure(passing));
        stage.node(0)
                .cache()
                .purge(new PurgeRequest(List.of("/a"), List.of(), List.of(), List.of(), false, false))
                .toCompletableFuture()
                .join();
        stage.nodes().forEach(node -> node.configure(caching));

        assertThat(stage.fill("/a")).allMatch(response -> response.text().equals("v2"));
    }
}
