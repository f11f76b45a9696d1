package dev.herdless.loadtest.simulation;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.fleet.Claim;
import dev.herdless.fleet.Fleet;
import dev.herdless.fleet.FleetStatus;
import dev.herdless.fleet.Member;
import dev.herdless.fleet.Receipt;
import dev.herdless.http.Digest;
import dev.herdless.loadtest.simulation.ModelRedis.Heads;
import dev.herdless.policy.Key;
import dev.herdless.policy.RouteOverride;
import dev.herdless.runtime.Clock;
import dev.herdless.store.Envelope;
import dev.herdless.store.Purge;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Stands for {@code RedisFleet}. Of the heartbeats, only those that would find something are simulated. Warming,
 * general entries and overrides are not.
 */
final class ModelFleet implements Fleet {
    private static final long HEARTBEAT_MILLIS = 100;

    private record Joined(ModelFollower follower, ModelAnnouncer announcer, ModelClaims claims) {}

    private record Checked(Heads heads, long nonce) {}

    final int node;
    final ModelLink link;

    private final Stage stage;
    private final Clock clock;
    private @Nullable Joined joined;

    ModelFleet(Stage stage, int node, World.Lane loop, Clock clock) {
        this.stage = stage;
        this.node = node;
        this.clock = clock;
        this.link =
                new ModelLink(stage.world(), loop, stage.terms().redisTimeout().toNanos());
    }

    String name() {
        return Integer.toString(node);
    }

    boolean isUsable() {
        return link.isAnswering()
                && joined().follower.isCaughtUp()
                && !joined().announcer.isOwing();
    }

    int openLeases() {
        return joined().claims.openLeases();
    }

    /** From Redis's side: a stream has grown. */
    void ring() {
        if (!link.publish(joined().follower::read)) {
            readAtNextHeartbeat();
        }
    }

    /** From Redis's side: a lease has ended. */
    void wake(Key key) {
        link.publish(() -> joined().claims.wake(key));
    }

    void readAtNextHeartbeat() {
        link.loop.after(stage.world().upToMillis(HEARTBEAT_MILLIS), joined().follower::read);
    }

    void disconnect(long forNanos) {
        long untilNanos = stage.world().nanos() + forNanos;
        link.cut(() -> {
            joined().follower.disconnected();
            joined().claims.wake(null);
            link.loop.after(untilNanos - stage.world().nanos(), () -> {
                link.reconnect();
                joined().follower.read();
                joined().announcer.resend();
            });
        });
    }

    @Override
    public void join(Member member) {
        ModelFollower follower = new ModelFollower(this, stage.redis(), link, member);
        joined = new Joined(
                follower,
                new ModelAnnouncer(stage.world(), this, stage.redis(), follower, member),
                new ModelClaims(stage, this, follower, member, clock));
        link.loop.post(follower::read);
    }

    @Override
    public CompletionStage<Claim> acquire(Key key, long knownId, long fillMillis) {
        return isUsable()
                ? ask(claim -> joined().claims.acquire(key, knownId, fillMillis, claim))
                : completedFuture(ModelClaims.ALONE);
    }

    @Override
    public CompletionStage<Optional<Claim>> find(Digest resource, Key key) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void collapseAgain(Key key) {
        link.loop.post(() -> link.sendPatiently(() -> stage.redis().collapseAgain(key), any -> {}, () -> {}));
    }

    @Override
    public boolean mayHoldFormat1() {
        return false;
    }

    @Override
    public CompletionStage<Boolean> mayBePurgedSinceFormat1(Digest resource) {
        throw new UnsupportedOperationException();
    }

    @Override
    public CompletionStage<Boolean> drop(Digest resource, Key key) {
        throw new UnsupportedOperationException();
    }

    @Override
    public CompletionStage<Long> check(Key key) {
        return isUsable() ? ask(nonce -> check(key.resourceDigest(), nonce)) : completedFuture(Envelope.NO_NONCE);
    }

    private void check(Digest resource, CompletableFuture<Long> nonce) {
        ModelRedis redis = stage.redis();
        ModelFollower follower = joined().follower;
        Runnable unknown = () -> nonce.complete(Envelope.NO_NONCE);
        link.send(
                () -> new Checked(
                        redis.heads(),
                        redis.nonce(resource, stage.world().random.nextLong())),
                checked -> {
                    follower.reach(
                            checked.heads,
                            reached -> nonce.complete(reached ? follower.nonce(checked.nonce) : Envelope.NO_NONCE));
                    if (!nonce.isDone()) {
                        ModelLink.Deadline deadline = link.deadline(unknown);
                        nonce.thenRun(() -> deadline.meet(() -> {}));
                    }
                },
                unknown);
    }

    @Override
    public CompletionStage<Boolean> invalidate(Purge purge) {
        return ask(confirmed -> joined().announcer.invalidate(purge, confirmed));
    }

    @Override
    public CompletionStage<Receipt> purge(Purge purge) {
        return ask(receipt -> joined().announcer.purge(purge, receipt));
    }

    @Override
    public CompletionStage<Receipt> override(RouteOverride override) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void supersede(Envelope envelope) {
        throw new UnsupportedOperationException();
    }

    @Override
    public CompletionStage<Boolean> takeTurn(String job, Duration hold) {
        throw new UnsupportedOperationException();
    }

    @Override
    public int liveNodes() {
        throw new UnsupportedOperationException();
    }

    @Override
    public FleetStatus status() {
        throw new UnsupportedOperationException();
    }

    @Override
    public void close() {}

    private <T> CompletionStage<T> ask(Consumer<CompletableFuture<T>> task) {
        CompletableFuture<T> result = new CompletableFuture<>();
        link.loop.post(() -> task.accept(result));
        return result;
    }

    private Joined joined() {
        return requireNonNull(joined);
    }
}
