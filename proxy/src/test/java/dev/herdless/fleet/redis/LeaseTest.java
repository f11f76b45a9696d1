package dev.herdless.fleet.redis;

import static dev.herdless.fleet.redis.FleetContract.waiting;
import static dev.herdless.fleet.redis.Node.envelope;
import static dev.herdless.fleet.redis.Node.eventually;
import static dev.herdless.fleet.redis.Node.lease;
import static dev.herdless.fleet.redis.Node.result;
import static dev.herdless.fleet.redis.Samples.KEY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.fleet.Claim;
import dev.herdless.fleet.Lease;
import dev.herdless.policy.Freshness;
import dev.herdless.store.Envelope;
import dev.herdless.testing.RedisRelay;
import dev.herdless.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LeaseTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final RedisServer redis = nodes.own(RedisServer.start());

    private Node join(String name) {
        return nodes.join(name, redis.url());
    }

    private void evictLease() {
        assertThat(redis.call("DEL", redis.keys("*:lease:*").get(0))).isEqualTo("1");
    }

    @Test
    void aLeaseIsRenewedForAsLongAsItsFetchRuns() {
        nodes.lease = Duration.ofSeconds(3);
        Node a = join("a");
        Node b = join("b");
        Lease lease = a.lease(KEY);
        var waiter = waiting(b, KEY);
        String key = redis.keys("*:lease:*").get(0);
        long firstEnd = Long.parseLong(redis.call("PEXPIRETIME", key));

        eventually(() -> assertThat(Long.parseLong(redis.call("PEXPIRETIME", key)))
                .isGreaterThan(firstEnd + nodes.lease.toMillis()));

        assertThat(waiter).isNotDone();
        assertThat(result(lease.store(a.response(KEY, lease)))).isTrue();
        envelope(result(waiter));
    }

    @Test
    void aWaiterSendsNothingUntilItIsWoken() {
        Node b = join("b");
        join("a").lease(KEY);
        var waiter = waiting(b, KEY);
        redis.call("CONFIG", "RESETSTAT");

        assertThat(waiter).failsWithin(Duration.ofMillis(600));

        assertThat(redis.call("INFO", "commandstats")).doesNotContain("cmdstat_pttl");
    }

    @Test
    void aHolderThatIsCutOffHasOneSuccessorAndStoresNothingLater() {
        RedisRelay relay = nodes.own(new RedisRelay(redis));
        List<Node> others = List.of(join("b"), join("c"), join("d"));
        nodes.lease = Duration.ofSeconds(1);
        Node a = nodes.join("a", relay.url());
        Lease lost = a.lease(KEY);
        var waiters = others.stream().map(node -> waiting(node, KEY)).toList();

        relay.cut();
        Lease next = lease((Claim) result(CompletableFuture.anyOf(waiters.toArray(CompletableFuture<?>[]::new))));
        Node successor = others.get(
                waiters.stream().map(CompletableFuture::isDone).toList().indexOf(true));
        relay.restore();
        a.awaitUp();

        assertThat(result(lost.store(a.response(KEY, lost)))).isFalse();
        next.store(successor.response(KEY, next));
        assertThat(waiters)
                .map(Node::result)
                .filteredOn(Claim.Found.class::isInstance)
                .hasSize(2);
    }

    @Test
    void aLeaseIsNotRenewedPastItsFill() {
        nodes.lease = Duration.ofMillis(200);
        lease(result(join("a").fleet.acquire(KEY, Envelope.NO_ID, 300)));

        join("b").lease(KEY);
    }

    @Test
    void anEvictedLeaseStillStoresIfNobodyTookOver() {
        Node a = join("a");
        Lease lease = a.lease(KEY);

        evictLease();

        assertThat(result(lease.store(a.response(KEY, lease)))).isTrue();
        a.find(KEY);
    }

    @Test
    void anEvictedLeaseNeverOverwritesItsSuccessorsEnvelope() {
        Node a = join("a");
        Lease lease = a.lease(KEY);
        evictLease();
        Envelope newer = join("b").fill(KEY);

        assertThat(result(lease.store(a.response(KEY, lease)))).isFalse();

        assertThat(a.find(KEY).id()).isEqualTo(newer.id());
    }

    @Test
    void aResponseThatHasAlreadyExpiredLetsItsWaitersFetchInParallel() {
        Node a = join("a");
        Lease lease = a.lease(KEY);
        var waiters = List.of(waiting(join("b"), KEY), waiting(join("c"), KEY));
        Freshness spent = a.freshness().shifted(-120_000);

        lease.store(Samples.envelope(KEY, Samples.BODY, spent, lease.nonce(), a.position()));

        assertThat(waiters).map(Node::result).containsOnly(new Claim.Granted(new Lease.Local(lease.nonce())));
    }
}
