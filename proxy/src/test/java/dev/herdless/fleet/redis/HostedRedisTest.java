package dev.herdless.fleet.redis;

import static dev.herdless.fleet.redis.Node.eventually;
import static dev.herdless.fleet.redis.Node.result;
import static dev.herdless.fleet.redis.Samples.KEY;
import static dev.herdless.fleet.redis.Samples.tag;
import static dev.herdless.fleet.redis.Samples.url;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.store.Envelope;
import dev.herdless.testing.RedisRelay;
import dev.herdless.testing.RedisServer;
import java.util.Locale;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A Redis whose {@code INFO} gives no replication id, as Redis Enterprise's. */
class HostedRedisTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final RedisServer redis = nodes.own(RedisServer.start());
    private final RedisRelay relay = nodes.own(new RedisRelay(redis));

    @ParameterizedTest
    @CsvSource({
        "master_replid, true",
        "master_replid, false",
        "master_replid|run_id, true",
        "master_replid|run_id, false"
    })
    void aSnapshotDoesNotBringBackWhatWasPurged(String hidden, boolean nodeStays) {
        hide(hidden);
        Node a = nodes.join("a", relay.url());
        long nonce = a.fill(KEY).nonce();
        redis.call("SAVE");
        result(a.fleet.purge(url(KEY)));
        if (!nodeStays) {
            a.fleet.close();
        }

        redis.kill();
        redis.resume();

        assertThat(redis.keys("*:entry:*")).hasSize(1);
        if (nodeStays) {
            eventually(() -> assertThat(a.gaps).hasSize(2));
        }
        Node asking = nodeStays ? a.awaitUp() : nodes.join("b", relay.url());
        assertThat(result(asking.fleet.currentNonce(KEY))).isNotIn(nonce, Envelope.NO_NONCE);
        asking.lease(KEY);
    }

    @Test
    void aNodeThatJoinsTheSameProcessFindsWhatIsThere() {
        hide("master_replid");
        nodes.join("a", relay.url()).fill(KEY);

        nodes.join("b", relay.url()).find(KEY);
    }

    /** A proxy in front of Redis keeps its clients' connections through a failover. */
    @Test
    void aRollbackWithoutADisconnectIsDetectedByTheStreams() {
        Node a = nodes.join("a", redis.url());
        a.fill(KEY);
        result(a.fleet.purge(tag("other")));
        String epoch = redis.call("HGET", nodes.prefix + ":{fleet}:state", "epoch");

        redis.call(
                "EVAL",
                "redis.call('DEL', KEYS[1]) redis.call('HSET', KEYS[2], 'broad', 0)",
                "2",
                nodes.prefix + ":{fleet}:broad",
                nodes.prefix + ":{fleet}:state");

        eventually(() -> assertThat(redis.call("HGET", nodes.prefix + ":{fleet}:state", "epoch"))
                .isNotEqualTo(epoch));
        nodes.join("b", redis.url()).lease(KEY);
    }

    /** The name keeps its length, which the reply has announced. */
    private void hide(String fields) {
        relay.rewriteReplies(reply -> Pattern.compile("(" + fields + "):")
                .matcher(reply)
                .replaceAll(name -> name.group().toUpperCase(Locale.ROOT)));
    }
}
