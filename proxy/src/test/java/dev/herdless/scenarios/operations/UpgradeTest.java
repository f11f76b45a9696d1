package dev.herdless.scenarios.operations;

import static dev.herdless.scenarios.Operator.purgeUrl;
import static dev.herdless.scenarios.Operator.warm;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Digest;
import dev.herdless.testing.RedisServer;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Starts nodes on the data that release 0.1.0 left in Redis: pins, an override, purges by URL, prefix and tag, and one
 * ordinary entry.
 */
class UpgradeTest {
    private static final List<String> PINNED = List.of("/chart", "/list?b=2&a=1", "/u/a%40b", "/varies");
    private static final String[] BROWSER = {"Accept: text/html", "Accept-Language: ko"};

    @AutoClose
    final RedisServer redis = RedisServer.start();

    @AutoClose
    final Stage stage = Stage.threeNodes(redis);

    private void start(String moreSettings) throws IOException {
        long now = Long.parseLong(redis.call("TIME").lines().findFirst().orElseThrow()) * 1000;
        String replicationId = redis.call("INFO", "replication").replaceFirst("(?s).*master_replid:(\\w+).*", "$1");
        assertThat(redis.load(sample("redis.txt")
                        .replace("${NOW}", Long.toString(now))
                        .replace("${IN_AN_HOUR}", Long.toString(now + 3_600_000))
                        .replace("${SHARDS}", Digest.of(replicationId).toString())))
                .doesNotContain("ERR");
        stage.start(sample("herdless.yaml") + moreSettings + "\nredis: {url: '" + redis.url() + "', timeout: 5s}");
    }

    @Test
    void oldPinsServeEveryNodeAndEveryBrowser() throws IOException {
        start("preserve_host: false\ntrusted_proxies: [127.0.0.1]");

        for (String target : PINNED) {
            for (List<Response> responses : List.of(stage.fill(target, BROWSER), stage.fill(target))) {
                assertThat(responses).allSatisfy(response -> {
                    assertThat(response.text()).isEqualTo("stored " + target);
                    assertThat(response.cacheStatus()).matches("herdless; hit; detail=\\w+");
                    assertThat(response.header("X-Request-Id")).isNull();
                });
            }
            assertThat(stage.get(stage.addNode(), target).text()).isEqualTo("stored " + target);
        }
        assertThat(stage.get("/behind-proxy", "X-Forwarded-Proto: https").text())
                .isEqualTo("stored /behind-proxy");
    }

    @Test
    void oldPurgesAndOverridesStillApplyAndUnpinnedEntriesStartCold() throws IOException {
        start("preserve_host: false");

        for (String target : List.of("/tagged", "/old/1", "/by-url", "/unpinned")) {
            assertThat(stage.fill(target)).as(target).allMatch(response -> response.status() >= 502);
        }
        assertThat(stage.fill("/passed/1"))
                .allMatch(response -> response.cacheStatus().endsWith("detail=override"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPurgeRemovesOldPins(boolean requestedBefore) throws IOException {
        start("preserve_host: false");

        for (String target : PINNED) {
            if (requestedBefore) {
                stage.get(target);
            }
            assertThat(purgeUrl(stage.node(0), target).isComplete()).isTrue();

            assertThat(stage.fill(target)).as(target).allMatch(response -> response.status() >= 502);
        }
    }

    @Test
    void aPurgeInAnotherSpellingRemovesOldPins() throws IOException {
        start("preserve_host: false");

        purgeUrl(stage.node(0), "/u/a@b");
        purgeUrl(stage.node(0), "/list?a=1&b=2");

        assertThat(stage.fill("/u/a%40b")).allMatch(response -> response.status() >= 502);
        assertThat(stage.fill("/list?b=2&a=1")).allMatch(response -> response.status() >= 502);
    }

    @Test
    void anOldPinIsDroppedWhenASettingItMayDependOnChanges() throws IOException {
        start("preserve_host: false");
        stage.fill("/chart");

        stage.reload(sample("herdless.yaml").replace("utm_*", "other") + "preserve_host: false");

        assertThat(stage.fill("/chart")).allMatch(response -> response.status() >= 502);
    }

    @Test
    void aFailedWarmingKeepsAnOldPinButOnlyInTheCurrentFormat() throws IOException {
        start("preserve_host: false");
        int entries = redis.keys("*:entry:*").size();

        assertThat(warm(stage.node(0), "http://shop.test/chart", true).isStored())
                .isFalse();

        assertThat(redis.keys("*:entry:*")).hasSize(entries);
        assertThat(stage.fill("/chart")).extracting(Response::text).containsOnly("stored /chart");
    }

    @Test
    void aPinThatWasFetchedWithAnotherHostStartsCold() throws IOException {
        start("");

        assertThat(stage.get("/chart").status()).isEqualTo(502);
    }

    private static String sample(String name) throws IOException {
        try (InputStream in = UpgradeTest.class.getResourceAsStream("/format-1/" + name)) {
            return new String(in.readAllBytes(), ISO_8859_1);
        }
    }
}
