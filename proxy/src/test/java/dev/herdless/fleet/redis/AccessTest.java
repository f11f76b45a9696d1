package dev.herdless.fleet.redis;

import static dev.herdless.fleet.redis.FleetContract.waiting;
import static dev.herdless.fleet.redis.Node.envelope;
import static dev.herdless.fleet.redis.Node.lease;
import static dev.herdless.fleet.redis.Node.result;
import static dev.herdless.fleet.redis.Samples.KEY;
import static dev.herdless.fleet.redis.Samples.key;
import static dev.herdless.fleet.redis.Samples.url;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.fleet.Lease;
import dev.herdless.fleet.Receipt;
import dev.herdless.testing.LogWatcher;
import dev.herdless.testing.RedisRelay;
import dev.herdless.testing.RedisServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Logging in, and the one log line that says why it failed. */
class AccessTest {
    /** As {@code docs/fleet.md} gives them. */
    private static final String COMMANDS = "+@connection +info +script|load +evalsha +subscribe +publish +time"
            + " +@string +@hash +xadd +xrange +unlink +pexpire +persist +pttl +cluster|slots +slowlog|len";

    @RegisterExtension
    final Nodes nodes = new Nodes();

    private static List<String> warnings() {
        assertThat(LogWatcher.lines()).noneMatch(line -> line.contains("s3cr"));
        return LogWatcher.lines().stream()
                .filter(line -> !line.contains(" INFO "))
                .toList();
    }

    private RedisServer withUser(String moreRules) {
        return nodes.own(RedisServer.start(
                "user herdless on >s3cr@t/+ ~%1$s:* &%1$s:* %2$s %3$s".formatted(nodes.prefix, COMMANDS, moreRules)));
    }

    private static String as(String login, RedisServer redis) {
        return redis.url().replace("//", "//" + login + "@");
    }

    private void assertShares(String url) {
        Node a = nodes.join("a", url);
        Node b = nodes.join("b", url);
        Lease lease = a.lease(KEY);
        var waiter = waiting(b, KEY);
        lease.store(Samples.envelope(
                KEY, Samples.randomBody(100_000), a.freshness().pinned(), lease.nonce(), a.position()));
        envelope(result(waiter));
        assertThat(result(a.fleet.purge(url(KEY)))).isEqualTo(new Receipt(2, 2, List.of()));
        SlowFetch fetch = new SlowFetch(a, KEY).stream().receive(10);
        SlowFetch.Follower follower = new SlowFetch.Follower(b.ask(KEY));
        long id = fetch.storeAndComplete().id();
        assertThat(follower.readToEnd()).extracting("stored.id").isEqualTo(id);
        assertThat(warnings()).isEmpty();
    }

    /** It leaves time for several more attempts. */
    private void assertOneLine(String url, String cause) {
        Node node = nodes.start("a", url);
        assertThat(new CompletableFuture<>()).failsWithin(Duration.ofMillis(200));

        assertThat(node.claim(KEY)).isEqualTo(Node.ALONE);
        assertThat(node.redis().trouble()).contains(cause);
        assertThat(warnings()).singleElement().asString().contains(cause);
    }

    @Test
    void aUserWithTheDocumentedRules() {
        assertShares(as("herdless:s3cr%40t%2F+", withUser("")));
    }

    @Test
    void aPasswordAloneAndAnotherDatabase() {
        RedisServer redis = nodes.own(RedisServer.start("requirepass s3cr@t"));

        assertShares(as(":s3cr@t", redis) + "/3");

        assertThat(redis.call("-a", "s3cr@t", "INFO", "keyspace"))
                .contains("db3")
                .doesNotContain("db0");
    }

    @Test
    void sentinelsWithAPasswordOfTheirOwn() {
        RedisServer master = withUser("");
        RedisServer sentinel = nodes.own(RedisServer.sentinel(
                "requirepass other-s3cret", "sentinel monitor cache 127.0.0.1 " + master.port() + " 1"));
        String seeds = "redis-sentinel://herdless:s3cr@t/+@127.0.0.1:%d,127.0.0.1:%d"
                .formatted(sentinel.port(), RedisServer.freePort());

        assertShares(seeds + "/cache?sentinel_password=other-s3cret");

        assertOneLine(seeds + "/cache", "the sentinels' own password");
        assertThat(nodes.start("c", seeds + "/typo?sentinel_password=other-s3cret")
                        .redis()
                        .trouble())
                .contains("no master named typo");
    }

    @Test
    void aWrongPassword() {
        assertOneLine(as("herdless:s3cret", withUser("")), "the user or password is wrong");
    }

    @Test
    void aMissingPassword() {
        assertOneLine(nodes.own(RedisServer.start("requirepass s3cret")).url(), "it needs a password");
    }

    @ParameterizedTest
    @CsvSource({"-xadd, XADD", "-evalsha, evalsha", "-info, info", "-subscribe, subscribe", "resetchannels, PUBLISH"})
    void aMissingPermission(String rule, String named) {
        assertOneLine(as("herdless:s3cr@t/+", withUser(rule)), named);
        assertThat(warnings().get(0)).contains("a permission is missing");
    }

    @Test
    void anOldVersion() {
        RedisRelay relay = nodes.own(new RedisRelay(nodes.own(RedisServer.start())));
        relay.rewriteReplies(reply -> reply.replaceFirst("redis_version:\\d", "redis_version:6"));

        assertOneLine(relay.url(), "is too old: Redis 7 or later");
    }

    @Test
    void aVersionFromBeforeHello() {
        RedisServer redis = nodes.own(RedisServer.start("rename-command HELLO \"\""));

        assertOneLine(as(":s3cret", redis), "is too old: Redis 7 or later");
    }

    @Test
    void aClusterNamedAsOneServer() {
        RedisServer redis =
                nodes.own(RedisServer.start("cluster-enabled yes", "cluster-port " + RedisServer.freePort()));

        assertOneLine(redis.url(), "start the URL with redis-cluster://");
    }

    @Test
    void tlsWithAPrivateCaAndAClientCertificate(@TempDir Path folder) throws Exception {
        makeCertificate(folder);
        Path certificate = folder.resolve("cert.pem");
        Path key = folder.resolve("key.pem");
        int port = RedisServer.freePort();
        nodes.own(RedisServer.start(
                "tls-port " + port,
                "tls-cert-file " + certificate,
                "tls-key-file " + key,
                "tls-ca-cert-file " + certificate));
        String files = "?ca=" + certificate + "&cert=" + certificate + "&key=" + key;

        assertShares("rediss://127.0.0.1:" + port + files);

        assertThat(nodes.start("untrusting", "rediss://127.0.0.1:" + port)
                        .redis()
                        .trouble())
                .contains("TLS failed", "?ca=FILE");
        assertThat(nodes.start("misnamed", "rediss://localhost:" + port + files)
                        .redis()
                        .trouble())
                .contains("TLS failed", "localhost");
    }

    private static void makeCertificate(Path folder) throws Exception {
        Path file = folder.resolve("store.p12");
        List<String> keytool = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString()));
        keytool.addAll(
                List.of("-genkeypair -alias redis -keyalg EC -dname CN=redis -ext san=ip:127.0.0.1 -storepass changeit"
                        .split(" ")));
        keytool.addAll(List.of("-keystore", file.toString()));
        assertThat(new ProcessBuilder(keytool).start().waitFor()).isZero();
        KeyStore store = KeyStore.getInstance(file.toFile(), "changeit".toCharArray());
        Files.writeString(
                folder.resolve("cert.pem"),
                pem("CERTIFICATE", store.getCertificate("redis").getEncoded()));
        Files.writeString(
                folder.resolve("key.pem"),
                pem(
                        "PRIVATE KEY",
                        store.getKey("redis", "changeit".toCharArray()).getEncoded()));
    }

    private static String pem(String kind, byte[] bytes) {
        return "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
                .formatted(kind, Base64.getMimeEncoder().encodeToString(bytes));
    }
}
