package dev.herdless.fleet.redis;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.herdless.budget.BufferBudget;
import dev.herdless.fleet.Claim;
import dev.herdless.fleet.FleetStatus;
import dev.herdless.fleet.Lease;
import dev.herdless.fleet.Member;
import dev.herdless.fleet.protocol.Notice;
import dev.herdless.fleet.protocol.SharedFleet;
import dev.herdless.http.Body;
import dev.herdless.http.Digest;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.route.RouteOverride;
import dev.herdless.runtime.Clock;
import dev.herdless.store.Envelope;
import dev.herdless.store.Purge;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import org.awaitility.core.ThrowingRunnable;

/** A node with no cache: its fleet, and a member that records what it is told. Its clock stands still, at its own time. */
final class Node implements Member, Clock {
    static final long FILL_MILLIS = 60_000;

    /** What a node gets when it cannot use Redis. */
    static final Claim ALONE = new Claim.Granted(new Lease.Local(Envelope.NO_NONCE));

    record Applied(Purge purge, long position) {}

    final SharedFleet fleet;
    final Queue<Applied> applied = new ConcurrentLinkedQueue<>();
    final List<Long> gaps = new CopyOnWriteArrayList<>();
    final List<RouteOverride> overrides = new CopyOnWriteArrayList<>();
    final List<Notice.Superseded> superseded = new CopyOnWriteArrayList<>();

    private final long millis = ThreadLocalRandom.current().nextLong(-1_000_000_000, 1_000_000_000);
    private long position = ThreadLocalRandom.current().nextLong(1_000);

    Node(RedisSettings settings, String name) {
        fleet = RedisFleet.create(settings, name, this);
        fleet.join(this);
    }

    static <T> T result(CompletionStage<T> stage) {
        return stage.toCompletableFuture().orTimeout(30, SECONDS).join();
    }

    static void eventually(ThrowingRunnable assertion) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(30))
                .untilAsserted(assertion);
    }

    FleetStatus.Redis redis() {
        return fleet.status().redis();
    }

    Node awaitUp() {
        eventually(() -> assertThat(redis().trouble()).isEmpty());
        return this;
    }

    void awaitDown() {
        eventually(() -> assertThat(redis().up()).isFalse());
    }

    CompletableFuture<Claim> ask(Key key) {
        return fleet.acquire(key, Envelope.NO_ID, FILL_MILLIS).toCompletableFuture();
    }

    Claim claim(Key key) {
        return result(ask(key));
    }

    Lease lease(Key key) {
        return lease(result(ask(key)));
    }

    static Lease lease(Claim claim) {
        assertThat(claim).isInstanceOf(Claim.Granted.class);
        Lease lease = ((Claim.Granted) claim).lease();
        assertThat(lease).isNotInstanceOf(Lease.Local.class);
        return lease;
    }

    Envelope find(Key key) {
        return envelope(claim(key));
    }

    static Envelope envelope(Claim claim) {
        assertThat(claim).isInstanceOf(Claim.Found.class);
        return ((Claim.Found) claim).envelope();
    }

    /** Fresh for a minute, and usable for two. */
    Freshness freshness() {
        return new Freshness(millis - 5_000, millis, millis + 60_000, 30_000, 60_000, 320, false);
    }

    Envelope response(Key key, Lease lease) {
        return Samples.envelope(key, Samples.BODY, freshness(), lease.nonce(), position());
    }

    Envelope fill(Key key) {
        return fill(key, Samples.BODY, freshness());
    }

    Envelope fill(Key key, Body body, Freshness freshness) {
        Lease lease = lease(key);
        Envelope envelope = Samples.envelope(key, body, freshness, lease.nonce(), position());
        assertThat(result(lease.store(envelope))).isTrue();
        return envelope;
    }

    List<Purge> purges() {
        return applied.stream().map(Applied::purge).toList();
    }

    /** The purges that a cache would check this envelope against. */
    List<Purge> purgesAfter(Envelope envelope) {
        return applied.stream()
                .filter(purge -> purge.position() > envelope.position())
                .map(Applied::purge)
                .toList();
    }

    @Override
    public synchronized long position() {
        return position;
    }

    @Override
    public synchronized long purged(Purge purge, long agoMillis) {
        applied.add(new Applied(purge, ++position));
        return position;
    }

    @Override
    public BufferBudget budget() {
        return new BufferBudget(1 << 30, 1 << 30);
    }

    @Override
    public synchronized long missedPurges() {
        gaps.add(++position);
        return position;
    }

    @Override
    public void superseded(Digest resource, Digest key, long envelopeId) {
        superseded.add(new Notice.Superseded(resource, key, envelopeId));
    }

    @Override
    public void overridden(RouteOverride override) {
        overrides.add(override);
    }

    @Override
    public long nanos() {
        return millis * 1_000_000;
    }

    @Override
    public long wallMillis() {
        return 0;
    }
}
