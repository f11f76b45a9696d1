package dev.herdless.fleet.redis;

import static dev.herdless.fleet.redis.Node.eventually;
import static dev.herdless.fleet.redis.Node.result;
import static dev.herdless.fleet.redis.Samples.KEY;
import static dev.herdless.fleet.redis.Samples.tag;
import static dev.herdless.fleet.redis.Samples.url;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.fleet.Receipt;
import dev.herdless.fleet.protocol.Notice;
import dev.herdless.store.Purge;
import dev.herdless.testing.RedisServer;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Beside a node of release 0.1.0, which the test plays with the commands that such a node sends. */
class RollingUpgradeTest {
    /** As 0.1.0 appends a notice from node 7 that asks for receipt 9. */
    private static final String APPEND = """
            local time = redis.call('TIME')
            local notice = ARGV[2]:gsub('..', function(hex) return string.char(tonumber(hex, 16)) end)
            redis.call('XADD', KEYS[2], redis.call('HINCRBY', KEYS[1], ARGV[1], 1) .. '-0',
              'at', time[1] * 1000 + 999, 'from', 7, 'receipt', 9, 'notice', notice)
            """;

    private static final Purge ALL = new Purge(Set.of(), Set.of(), Set.of(), true, false);

    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final RedisServer redis = nodes.own(RedisServer.start());
    private final RedisKeys keys = new RedisKeys(nodes.prefix);
    private final Node node = nodes.join("new", redis.url());

    @Test
    void itsPurgesAreAppliedButOnlyOneOfEverythingIsConfirmed() {
        assertThat(node.fleet.mayHoldFormat1()).isFalse();
        redis.call("CONFIG", "RESETSTAT");

        append("narrow", url(KEY));
        append("broad", tag("shop"));
        eventually(() -> assertThat(node.purges()).containsExactlyInAnyOrder(url(KEY), tag("shop")));
        append("broad", ALL);

        eventually(() -> assertThat(node.purges()).contains(ALL));
        result(node.fleet.currentNonce(KEY));
        assertThat(redis.call("INFO", "commandstats")).contains("cmdstat_publish:calls=1,");
        assertThat(node.fleet.mayHoldFormat1()).isTrue();
        assertThat(nodes.join("later", redis.url()).fleet.mayHoldFormat1()).isTrue();
    }

    @Test
    void itsConfirmationCountsOnlyForAPurgeOfEverything() {
        long now = Long.parseLong(redis.call("TIME").lines().findFirst().orElseThrow()) * 1000;
        redis.call("HSET", fleetKey("members"), "7", now + " old");

        assertThat(confirmedByOldNode(tag("shop"))).isEqualTo(new Receipt(2, 1, List.of("old")));
        assertThat(confirmedByOldNode(ALL)).isEqualTo(new Receipt(2, 2, List.of()));
    }

    @Test
    void aFleetWithoutOldNodesLooksForNoOldPins() {
        result(node.fleet.purge(url(KEY)));

        assertThat(nodes.join("later", redis.url()).fleet.mayHoldFormat1()).isFalse();
    }

    private Receipt confirmedByOldNode(Purge purge) {
        var receipt = node.fleet.purge(purge);
        eventually(() -> assertThat(node.purges()).contains(purge));
        redis.call("EVAL", """
                local entry = redis.call('XREVRANGE', KEYS[1], '+', '-', 'COUNT', 1)[1][2]
                redis.call('PUBLISH', ARGV[1] .. ':confirm:' .. entry[4], entry[6] .. ' 7')
                """, "1", fleetKey("broad"), nodes.prefix);
        return result(receipt);
    }

    private void append(String stream, Purge purge) {
        String notice = HexFormat.of().formatHex(NoticeCodec.encode(new Notice.Purged(purge)));
        assertThat(redis.call("EVAL", APPEND, "2", keys.state(), fleetKey(stream), stream, notice))
                .isEmpty();
    }

    private String fleetKey(String name) {
        return nodes.prefix + ":{fleet}:" + name;
    }
}
