package dev.herdless.fleet.redis;

import static dev.herdless.fleet.redis.FleetContract.waiting;
import static dev.herdless.fleet.redis.Node.FILL_MILLIS;
import static dev.herdless.fleet.redis.Node.envelope;
import static dev.herdless.fleet.redis.Node.eventually;
import static dev.herdless.fleet.redis.Node.lease;
import static dev.herdless.fleet.redis.Node.result;
import static dev.herdless.fleet.redis.Samples.KEY;
import static dev.herdless.fleet.redis.Samples.inRegion;
import static dev.herdless.fleet.redis.Samples.tag;
import static dev.herdless.fleet.redis.Samples.url;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.fleet.Claim;
import dev.herdless.fleet.RemoteBody.BrokenOff;
import dev.herdless.fleet.RemoteBody.Complete;
import dev.herdless.fleet.RemoteBody.Interrupted;
import dev.herdless.fleet.redis.SlowFetch.Follower;
import dev.herdless.http.Body;
import dev.herdless.http.Reason;
import dev.herdless.policy.key.Key;
import dev.herdless.store.Envelope;
import dev.herdless.testing.RedisRelay;
import dev.herdless.testing.RedisServer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A body that passes between nodes while it arrives. */
class RelayTest {
    private static final int MIB = 1024 * 1024;

    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final RedisServer redis = nodes.own(RedisServer.start());

    private Node join(String name) {
        return nodes.join(name, redis.url());
    }

    private SlowFetch fetch() {
        return new SlowFetch(join("holder"), KEY).stream().receive(10);
    }

    private Follower follow() {
        return new Follower(join("follower").ask(KEY)).readTo(10);
    }

    private String relayKey() {
        eventually(() -> assertThat(redis.keys("*:relay:*")).hasSize(1));
        return redis.keys("*:relay:*").get(0);
    }

    private long relayed() {
        return Long.parseLong(redis.call("HGET", relayKey(), "size"));
    }

    private static void outgrow(SlowFetch fetch) {
        fetch.body.stopKeeping();
        fetch.lease.unshareable(Reason.TOO_LARGE, true, false);
    }

    @Test
    void theHeadAndTheStoredEnvelopeHaveTheFollowersKeyAndClock() {
        Node b = join("b");
        SlowFetch fetch = new SlowFetch(join("a"), KEY);
        Key variant = inRegion(KEY, "eu");
        Envelope head = Samples.envelope(
                variant, Body.EMPTY, fetch.head.freshness(), fetch.head.nonce(), fetch.head.position());
        fetch.lease.stream(head, fetch.body);

        Follower follower = new Follower(b.ask(KEY));
        Envelope whole = fetch.receive(100_000).storeAndComplete();
        Envelope stored = requireNonNull(((Complete) follower.readToEnd()).stored());

        assertThat(follower.claim.vary()).isEqualTo(variant.vary());
        assertThat(follower.claim.variant()).isEqualTo(variant.digest());
        assertThat(follower.claim.head().id()).isEqualTo(head.id());
        assertThat(stored.id()).isEqualTo(whole.id());
        assertThat(new Envelope[] {follower.claim.head(), stored}).allSatisfy(envelope -> {
            assertThat(envelope.key()).isEqualTo(KEY);
            assertThat(envelope.body().size()).isZero();
            assertThat(envelope.tags()).isEqualTo(head.tags());
            assertThat(envelope.nonce()).isEqualTo(head.nonce());
            assertThat(envelope.freshness().freshUntilMillis() - b.millis()).isBetween(30_000L, 60_000L);
        });
        eventually(() -> assertThat(redis.keys("*:relay:*")).isEmpty());
    }

    @Test
    void noByteGoesToRedisUnlessANodeFollows() {
        SlowFetch fetch = fetch();
        assertThat(relayed()).isZero();
        assertThat(fetch.body.hasReaders()).isFalse();

        follow().claim.body().close();

        eventually(() -> assertThat(fetch.body.hasReaders()).isFalse());
        assertThat(relayed()).isZero();
        follow();
    }

    @Test
    void aNodeThatKnowsTheStreamWaitsForTheLease() {
        SlowFetch fetch = fetch();
        Node b = join("b");
        follow();

        var waiter = b.fleet.acquire(KEY, fetch.head.id(), FILL_MILLIS);
        result(b.fleet.currentNonce(KEY));
        assertThat(waiter).isNotDone();

        assertThat(fetch.storeAndComplete().id())
                .isEqualTo(envelope(result(waiter)).id());
    }

    @Test
    void aNodeThatCannotTellWhichPurgesTheHeadPredatesWaitsForTheLease() {
        Node a = join("a");
        SlowFetch fetch = new SlowFetch(a, KEY).stream().receive(10);
        follow();
        redis.call("DEL", nodes.prefix + ":{fleet}:state");
        Node b = join("b");

        var waiter = b.ask(KEY);
        String leaseKey = redis.keys("*:lease:*").get(0);
        eventually(() -> assertThat(redis.call("HKEYS", leaseKey).lines())
                .filteredOn(field -> field.startsWith("wake:"))
                .hasSize(2));

        assertThat(waiter).isNotDone();
        fetch.lease.release();
        lease(result(waiter));
    }

    @Test
    void aLateFollowerChecksTheHeadAgainstThePurgesSinceTheFetchBegan() {
        Node b = join("b");
        fetch();
        result(b.fleet.purge(tag("shop")));

        assertThat(b.purgesAfter(new Follower(b.ask(KEY)).claim.head())).contains(tag("shop"));
    }

    @Test
    void afterAPurgeThoseThatHaveBegunGetTheRestAndNobodyElseBegins() {
        SlowFetch fetch = fetch();
        Follower follower = follow();
        Node c = join("c");

        result(c.fleet.purge(url(KEY)));
        c.lease(KEY);
        fetch.receive(50_000).storeAndComplete();

        assertThat(follower.readToEnd()).isEqualTo(new Complete(null));
        assertThat(follower.position).isEqualTo(50_010);
        assertThat(fetch.body.hasReaders()).isFalse();
    }

    @Test
    void aBodyThatBreaksOffDoesSoForItsFollowers() {
        SlowFetch fetch = fetch();
        Follower follower = follow();

        fetch.lease.failed(502, 0);
        fetch.body.breakOff();

        assertThat(follower.readToEnd()).isEqualTo(new BrokenOff(false));
        eventually(() -> assertThat(fetch.body.hasReaders()).isFalse());
    }

    @Test
    void aKeptBodyStaysWholeForALateFollower() {
        SlowFetch fetch = fetch();
        Follower early = follow();
        fetch.receive(12 * MIB);
        early.readTo(12 * MIB + 10);
        fetch.receive(1);
        early.readTo(12 * MIB + 11);

        assertThat(follow().readTo(12 * MIB + 11).position).isEqualTo(12 * MIB + 11);
    }

    @Test
    void anEndlessBodyIsPacedByTheFastestFollowerAndTrimmedBehindIt() {
        SlowFetch fetch = fetch();
        Follower fast = follow();
        Follower slow = follow();
        outgrow(fetch);

        fetch.receive(20 * MIB);
        eventually(() -> assertThat(relayed()).isEqualTo(10 + MIB));
        fast.readTo(20 * MIB);

        assertThat(Long.parseLong(redis.call("HGET", relayKey(), "start"))).isGreaterThan(9 * MIB);
        assertThat(Long.parseLong(redis.call("HLEN", relayKey()))).isLessThan(11 * 64);
        assertThat(slow.readToEnd()).isEqualTo(new Interrupted());
        fetch.body.complete();
        assertThat(fast.readToEnd()).isEqualTo(new Complete(null));
        assertThat(fast.position).isEqualTo(20 * MIB + 10);
    }

    @Test
    void followersAreInterruptedWhenTheHoldersOwnClientsLeaveThemBehind() {
        SlowFetch fetch = fetch();
        Follower follower = follow();
        outgrow(fetch);

        fetch.receive(6 * MIB).body.leaveSlowReadersBehind(0);

        assertThat(follower.readToEnd()).isEqualTo(new Interrupted());
    }

    @Test
    void tinyChunksShareCommandsAndBlocks() {
        Node a = join("a");
        SlowFetch fetch = new SlowFetch(a, KEY).stream().receive(10);
        Follower follower = follow();
        long before = a.redis().commands();

        for (int chunk = 0; chunk < 100_000; chunk++) {
            fetch.receive(1);
        }
        follower.readTo(100_010);

        assertThat(a.redis().commands() - before).isLessThan(1_000);
        assertThat(Long.parseLong(redis.call("HLEN", relayKey()))).isLessThan(20);
    }

    @Test
    void aPauseOfTheOriginOrOfAFollowerIsNotADeath() {
        nodes.lease = Duration.ofSeconds(1);
        SlowFetch fetch = fetch();
        Follower follower = follow();
        long firstEnd = Long.parseLong(redis.call("PEXPIRETIME", relayKey()));

        eventually(() -> assertThat(Long.parseLong(redis.call("PEXPIRETIME", relayKey())))
                .isGreaterThan(firstEnd + 1_500));

        fetch.receive(5).storeAndComplete();
        assertThat(follower.readToEnd()).isInstanceOf(Complete.class);
    }

    @Test
    void timersStandInForLostMessages() {
        nodes.lease = Duration.ofSeconds(1);
        RedisRelay lossy = nodes.own(new RedisRelay(redis));
        SlowFetch fetch =
                new SlowFetch(nodes.join("a", lossy.url()), KEY).stream().receive(10);
        Node b = nodes.join("b", lossy.url());
        relayKey();
        // Each message then names a lease or a relay that nobody knows.
        String variant = KEY.digest().toString();
        AtomicInteger lost = new AtomicInteger();
        lossy.rewriteReplies(reply -> {
            if (!reply.contains("message")) {
                return reply;
            }
            lost.incrementAndGet();
            return reply.replace(variant, "0".repeat(variant.length())).replaceAll("relay \\d", "relay -");
        });

        Follower follower = new Follower(b.ask(KEY)).readTo(10);
        fetch.receive(5).storeAndComplete();

        assertThat(follower.readToEnd()).isInstanceOf(Complete.class);
        assertThat(follower.position).isEqualTo(15);
        assertThat(lost).hasPositiveValue();
    }

    @Test
    void aHolderThatIsCutOffInterruptsItsFollowers() {
        nodes.lease = Duration.ofSeconds(1);
        RedisRelay network = nodes.own(new RedisRelay(redis));
        SlowFetch fetch =
                new SlowFetch(nodes.join("a", network.url()), KEY).stream().receive(10);
        Follower follower = follow();

        network.cut();

        assertThat(follower.readToEnd()).isEqualTo(new Interrupted());
        eventually(() -> assertThat(fetch.body.hasReaders()).isFalse());
    }

    @Test
    void aFollowerThatIsCutOffIsInterruptedAndForgotten() {
        nodes.lease = Duration.ofSeconds(1);
        RedisRelay network = nodes.own(new RedisRelay(redis));
        SlowFetch fetch = fetch();
        Follower follower = new Follower(nodes.join("b", network.url()).ask(KEY)).readTo(10);

        network.cut();

        assertThat(follower.readToEnd()).isEqualTo(new Interrupted());
        eventually(() -> assertThat(fetch.body.hasReaders()).isFalse());
    }

    @Test
    void aHolderThatShutsDownInterruptsItsFollowersAtOnce() {
        Node a = join("a");
        SlowFetch fetch = new SlowFetch(a, KEY).stream().receive(10);
        Follower follower = follow();

        a.fleet.close();

        assertThat(follower.readToEnd()).isEqualTo(new Interrupted());
        assertThat(fetch.body.hasReaders()).isFalse();
    }

    @Test
    void anEvictedRelayInterruptsItsFollowers() {
        nodes.lease = Duration.ofSeconds(1);
        SlowFetch fetch = fetch();
        Follower follower = follow();

        redis.call("DEL", relayKey());
        fetch.receive(5).storeAndComplete();

        assertThat(follower.readToEnd()).isEqualTo(new Interrupted());
    }

    @Test
    void aFullRedisInterruptsFollowersAndLaterNodesWait() {
        SlowFetch fetch = fetch();
        Follower follower = follow();
        Node c = join("c");

        redis.call("CONFIG", "SET", "maxmemory-policy", "noeviction", "maxmemory", "1");
        fetch.receive(5);

        assertThat(follower.readToEnd()).isEqualTo(new Interrupted());
        var waiter = waiting(c, KEY);
        fetch.storeAndComplete();
        assertThat(result(waiter)).isInstanceOf(Claim.Granted.class);
    }
}
