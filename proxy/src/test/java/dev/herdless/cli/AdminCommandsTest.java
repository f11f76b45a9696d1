package dev.herdless.cli;

import static dev.herdless.cli.Calls.cacheStatus;
import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.config.AddressSyntax;
import dev.herdless.config.Inputs;
import dev.herdless.testing.OriginResponse;
import dev.herdless.testing.ScriptedOrigin;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands that call a node, against a real one. */
class AdminCommandsTest {
    private final ScriptedOrigin origin = new ScriptedOrigin()
            .on("/a", ok().header("Cache-Tag", "@shop").body("a"))
            .on("/login", ok().header("Set-Cookie", "id=1"));
    private final Service service = Service.start(new Inputs(null, Map.of(), Map.of()), """
            listen: 127.0.0.1:0
            admin: {listen: 0, token: hunter2}
            origin: %s
            defaults: {ttl: 1h}
            """.formatted(origin.url()));
    private final String proxy =
            "http://" + AddressSyntax.format(service.node().server().address());
    private final String admin = AdminAddress.url(service.adminAddress());

    @AfterEach
    void stop() {
        service.close();
        origin.close();
    }

    @Test
    void purgeRemovesWhatItNamesAndNothingElse() {
        cacheStatus(proxy + "/a");

        assertThat(herdless("purge", "--url", "/b", "--prefix", "/c")).isEqualTo(Outcome.done("Purged on 1 of 1 node"));
        assertThat(cacheStatus(proxy + "/a")).contains("hit");
        assertThat(herdless("purge", "--tag", "@shop").status()).isZero();
        assertThat(cacheStatus(proxy + "/a")).contains("stored");
    }

    @Test
    void lsListsTheEntriesThatMatchAndSaysWhenThereAreMore() {
        cacheStatus(proxy + "/a");
        cacheStatus(proxy + "/a?b=c&d");

        assertThat(herdless("ls", "--tag", "@shop", "--prefix", "/a?b=c").out().lines())
                .hasSize(2)
                .last()
                .asString()
                .startsWith("200")
                .endsWith(proxy + "/a?b=c&d  @shop");
        assertThat(herdless("ls", "--limit", "1").err()).contains("--limit");
        assertThat(herdless("ls", "--limit", "0")).isEqualTo(new Outcome(2, "", "--limit is at least 1."));
        assertThat(herdless("ls").err()).isEmpty();
        assertThat(herdless("ls", "--tag", "none")).isEqualTo(new Outcome(0, "", "This node has no such entry."));
    }

    @Test
    void warmPrintsEachOutcomeAndFailsIfOneIsNotStored() {
        Outcome outcome = herdless("warm", proxy + "/a", proxy + "/login");

        assertThat(outcome.out().lines())
                .containsExactly(proxy + "/a: stored", proxy + "/login: not stored (set-cookie)");
        assertThat(outcome.status()).isEqualTo(1);
        assertThat(cacheStatus(proxy + "/a")).contains("hit");
    }

    @Test
    void anOverrideAppliesUntilItIsEnded() {
        assertThat(herdless("override", "--route", "default", "--mode", "pass", "--for", "1h"))
                .isEqualTo(Outcome.done("Set default to pass for 1h on 1 of 1 node"));
        assertThat(cacheStatus(proxy + "/a")).contains("bypass");

        herdless("override", "--route", "default", "--mode", "off");

        assertThat(cacheStatus(proxy + "/a")).contains("stored");
    }

    @Test
    void aBadRequestToTheNodeIsAUsageError() {
        assertThat(herdless("override", "--route", "nope", "--mode", "freeze"))
                .isEqualTo(new Outcome(2, "", "no route is named \"nope\""));
    }

    @Test
    void explainShowsTheNodesEntry() {
        cacheStatus(proxy + "/a");

        assertThat(herdless("explain", proxy + "/a").out()).containsPattern("Entry +fresh");
    }

    @Test
    void aNodeOfAnEarlierReleaseIsUnderstoodOrNamedAsTheCause() {
        origin.on("/explain", ok().body("""
            {"route": "r", "origin": "o", "cacheable": true, "reason": "", "header": "", "why": "Fine.", "fix": "",
             "key": {"url": "http://a/b", "shared_by": "everyone", "headers": []}, "entry": {"state": "absent"}}"""))
                .on(
                        "/entries",
                        OriginResponse.status(404)
                                .header("Content-Type", "application/problem+json")
                                .body("{}"));

        assertThat(herdless("explain", "/b", "--admin", origin.url()).out().lines())
                .containsExactly(
                        "Route      r",
                        "Origin     o",
                        "Key        http://a/b",
                        "Cacheable  yes",
                        "Why        Fine.",
                        "Entry      absent");
        assertThat(herdless("ls", "--admin", origin.url()).err()).contains("earlier release");
    }

    @Test
    void healthcheckNeedsNoTokenAndFailsWhileDraining() throws InterruptedException {
        assertThat(Outcome.of(Map.of(), "healthcheck", "--admin", admin)).isEqualTo(Outcome.done("Ready"));

        service.drain(Duration.ZERO, () -> false);

        assertThat(herdless("healthcheck"))
                .isEqualTo(new Outcome(1, "", "Not ready: " + admin + "/readyz returned 503"));
    }

    @Test
    void theAddressAndTokenMayComeFromAFileWithOtherMistakes(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(
                directory.resolve("herdless.yaml"),
                "orign: a\nadmin: {listen: " + service.adminAddress().getPort() + ", token: hunter2}");

        assertThat(Outcome.of(Map.of("HERDLESS_CONFIG", file.toString()), "purge", "--all")
                        .status())
                .isZero();
    }

    @Test
    void aMissingTokenIsNamed() {
        Outcome outcome = Outcome.of(Map.of(), "purge", "--all", "--admin", admin);

        assertThat(outcome.status()).isEqualTo(1);
        assertThat(outcome.err()).contains("HERDLESS_ADMIN_TOKEN");
    }

    @Test
    void theProxysPortIsNotMistakenForTheAdminApi() {
        origin.on("/purge", ok().body("{}")).on("/readyz", ok());

        for (Outcome outcome : new Outcome[] {
            herdless("purge", "--all", "--admin", proxy),
            herdless("purge", "--all", "--admin", origin.url()),
            herdless("healthcheck", "--admin", proxy)
        }) {
            assertThat(outcome.status()).isEqualTo(1);
            assertThat(outcome.err()).contains("is not Herdless's admin API");
        }
    }

    @Test
    void aReceiptWithANodeMissingIsAFailure() {
        origin.on(
                "/purge", OriginResponse.status(503).body("{\"nodes\":3,\"applied\":2,\"missing\":[\"node3:8080\"]}"));

        assertThat(herdless("purge", "--all", "--admin", origin.url()))
                .isEqualTo(new Outcome(1, "", "Purged on 2 of 3 nodes. Not confirmed by: node3:8080"));
    }

    @Test
    void anUnreachableNodeIsReportedInOneLine() {
        origin.on("/readyz", OriginResponse.none());

        Outcome outcome = herdless("healthcheck", "--admin", origin.url());

        assertThat(outcome.status()).isEqualTo(1);
        assertThat(outcome.err())
                .startsWith("No response from the admin API at " + origin.url())
                .hasLineCount(1);
    }

    private Outcome herdless(Object... arguments) {
        return Outcome.of(Map.of("HERDLESS_ADMIN", admin, "HERDLESS_ADMIN_TOKEN", "hunter2"), arguments);
    }
}
