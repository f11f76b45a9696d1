package dev.herdless.fleet.redis;

import static dev.herdless.fleet.redis.FleetContract.waiting;
import static dev.herdless.fleet.redis.Node.eventually;
import static dev.herdless.fleet.redis.Node.lease;
import static dev.herdless.fleet.redis.Node.result;
import static dev.herdless.fleet.redis.Samples.KEY;
import static dev.herdless.fleet.redis.Samples.key;
import static dev.herdless.fleet.redis.Samples.tag;
import static dev.herdless.fleet.redis.Samples.url;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.fleet.Claim;
import dev.herdless.fleet.Lease;
import dev.herdless.fleet.Receipt;
import dev.herdless.store.Envelope;
import dev.herdless.testing.Gate;
import dev.herdless.testing.RedisRelay;
import dev.herdless.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Redis absent, slow, silent or full. */
class OutageTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final RedisServer redis = nodes.own(RedisServer.stopped());

    private static void assertServesAloneAtOnce(Node node) {
        assertThat(node.ask(KEY)).isCompletedWithValue(Node.ALONE);
        assertThat(node.fleet.currentNonce(KEY)).isCompletedWithValue(Envelope.NO_NONCE);
    }

    private static void awaitSharing(Node node) {
        eventually(() -> assertThat(result(node.fleet.currentNonce(KEY))).isNotEqualTo(Envelope.NO_NONCE));
    }

    @Test
    void aRedisThatIsDownAtStartIsConnectedToLater() {
        Node a = nodes.start("a", redis.url());
        assertServesAloneAtOnce(a);
        assertThat(a.redis().trouble()).contains("refused");
        assertThat(a.fleet.liveNodes()).isEqualTo(1);
        assertThat(result(a.fleet.takeTurn("job", Duration.ofMinutes(1)))).isTrue();

        redis.resume();

        a.awaitUp().lease(KEY);
        assertThat(a.gaps).hasSize(1);
    }

    @Test
    void whileRedisIsSlowOnlyTheFirstRequestWaitsForTheTimeout() {
        nodes.timeout = Duration.ofMillis(100);
        RedisRelay relay = nodes.own(new RedisRelay(redis.resume()));
        Node a = nodes.join("a", relay.url());

        Gate held = relay.holdReplies();
        relay.delay(Duration.ofMillis(400));
        assertThat(a.claim(KEY)).isEqualTo(Node.ALONE);
        held.open();

        eventually(() -> assertServesAloneAtOnce(a));
        long commands = a.redis().commands();
        while (a.redis().commands() < commands + 20) {
            assertServesAloneAtOnce(a);
            assertThat(result(a.fleet.invalidate(url(KEY)))).isFalse();
            assertThat(new CompletableFuture<>()).failsWithin(Duration.ofMillis(50));
        }
        assertThat(a.redis().breakerOpen()).isTrue();

        relay.restore();
        awaitSharing(a);
    }

    @Test
    void aLeaseThatIsGrantedTooLateIsReleased() {
        Node b = nodes.join("b", redis.resume().url());
        nodes.timeout = Duration.ofMillis(100);
        RedisRelay relay = nodes.own(new RedisRelay(redis));
        Node a = nodes.join("a", relay.url());

        Gate held = relay.holdReplies();
        assertThat(a.claim(KEY)).isEqualTo(Node.ALONE);
        held.open();

        b.lease(KEY);
    }

    @Test
    void aSilentConnectionIsReplacedAndItsWaitersGoOn() {
        Node b = nodes.join("b", redis.resume().url());
        nodes.timeout = Duration.ofMillis(500);
        RedisRelay relay = nodes.own(new RedisRelay(redis));
        Node a = nodes.join("a", relay.url());
        Lease own = a.lease(key("/own"));
        b.lease(KEY);
        var waiter = waiting(a, KEY);

        relay.silenceOpenConnections();

        assertThat(result(own.store(a.response(key("/own"), own)))).isTrue();
        assertThat(result(a.fleet.invalidate(url(key("/written"))))).isFalse();
        assertThat(result(waiter)).isEqualTo(Node.ALONE);
        awaitSharing(a);
        eventually(() -> assertThat(b.purges()).contains(url(key("/written"))));
    }

    @Test
    void aPausedNodeDoesNotBlameRedis() {
        nodes.timeout = Duration.ofSeconds(1);
        RedisRelay relay = nodes.own(new RedisRelay(redis.resume()));
        Node a = nodes.join("a", relay.url());
        relay.delay(Duration.ofMillis(100));
        var underWay = a.ask(KEY);
        // An empty purge sends nothing, and completes once the acquire before it has been sent.
        result(a.fleet.invalidate(Samples.urls(0)));

        // The member is called on the fleet's thread, so a member that stalls simulates a starved JVM.
        synchronized (a) {
            assertThat(a.ask(key("/stalls"))).failsWithin(Duration.ofMillis(1_500));
        }

        lease(result(underWay));
        assertThat(a.redis().failures()).isZero();
    }

    @Test
    void aFullRedisStillCarriesLeasesPurgesAndHeartbeats() {
        Node a = nodes.join("a", redis.resume().url());
        redis.call("CONFIG", "SET", "maxmemory-policy", "noeviction", "maxmemory", "1");
        Node b = nodes.join("b", redis.url());
        Lease lease = a.lease(KEY);
        var waiter = waiting(b, KEY);

        assertThat(result(lease.store(a.response(KEY, lease)))).isTrue();

        assertThat(result(waiter)).isEqualTo(new Claim.Granted(new Lease.Local(lease.nonce())));
        a.fill(key("/large"), Samples.randomBody(100_000), a.freshness());
        assertThat(redis.keys("*:entry:*")).isEmpty();
        assertThat(result(a.fleet.purge(tag("shop")))).isEqualTo(new Receipt(2, 2, List.of()));
        assertThat(result(a.fleet.purge(url(KEY)))).isEqualTo(new Receipt(2, 2, List.of()));
        assertThat(result(b.fleet.currentNonce(KEY))).isNotIn(lease.nonce(), Envelope.NO_NONCE);
        assertThat(result(a.fleet.takeTurn("job", Duration.ofMinutes(1)))).isTrue();
        assertThat(result(b.fleet.takeTurn("job", Duration.ofMinutes(1)))).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"volatile-lru, false", "allkeys-lru, true"})
    void evictionOfEverythingIsSurvived(String policy, boolean losesStreams) {
        Node a = nodes.join("a", redis.resume().url());
        a.fill(KEY);

        redis.call("CONFIG", "SET", "maxmemory-policy", policy, "maxmemory", "1");
        eventually(() -> assertThat(redis.keys("*:entry:*")).isEmpty());
        redis.call("CONFIG", "SET", "maxmemory", "0");

        Node b = nodes.join("b", redis.url());
        eventually(() -> assertThat(result(b.fleet.purge(tag("shop")))).isEqualTo(new Receipt(2, 2, List.of())));
        assertThat(a.gaps.size() > 1).isEqualTo(losesStreams);
        a.awaitUp().fill(KEY);
        b.find(KEY);
    }

    @Test
    void flushedScriptsAreLoadedAgain() {
        Node a = nodes.join("a", redis.resume().url());
        a.fill(KEY);

        redis.call("SCRIPT", "FLUSH");

        eventually(() -> a.find(KEY));
    }
}
