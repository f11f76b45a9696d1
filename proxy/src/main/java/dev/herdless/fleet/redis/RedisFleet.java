package dev.herdless.fleet.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.herdless.fleet.Claim;
import dev.herdless.fleet.Fleet;
import dev.herdless.fleet.FleetStatus;
import dev.herdless.fleet.Member;
import dev.herdless.fleet.Receipt;
import dev.herdless.http.Digest;
import dev.herdless.policy.Key;
import dev.herdless.policy.RouteOverride;
import dev.herdless.runtime.Clock;
import dev.herdless.store.Envelope;
import dev.herdless.store.Purge;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * The fleet of all nodes that use one Redis and one prefix. {@code docs/fleet.md} describes its keys.
 *
 * <p>This class is the door for other threads. Behind it everything runs on one {@link FleetLoop}, so nothing needs a lock,
 * and calls take effect in the order that they were made.
 */
public final class RedisFleet implements Fleet {
    private static final int FAREWELL_SECONDS = 1;

    private final RedisSettings settings;
    private final String nodeName;
    private final Clock clock;
    private final long id = RedisKeys.newToken();
    private final FleetLoop loop = new FleetLoop();
    private final RedisKeys keys;
    private final StoreClient link;
    private final Roster roster;
    private final CompletableFuture<Void> firstAttempt = new CompletableFuture<>();
    private volatile @Nullable Membership membership;

    /** Connects to nothing: that begins in {@link #join}, in the background. */
    public RedisFleet(RedisSettings settings, String nodeName, Clock clock) {
        this.settings = settings;
        this.nodeName = nodeName;
        this.clock = clock;
        this.keys = new RedisKeys(settings.prefix());
        this.link = new StoreClient(RedisUrl.parse(settings.url()), keys, Deadlines.of(settings.timeout()), loop.events());
        this.roster = new Roster(id, nodeName);
    }

    /** Completes when this node has joined and caught up, or its first attempt to has failed. */
    public CompletionStage<Void> firstAttempt() {
        return firstAttempt.minimalCompletionStage();
    }

    @Override
    public void join(Member member) {
        Self self = new Self(id, nodeName, member, clock, keys, link, loop);
        Membership joined = new Membership(self, settings, roster, firstAttempt);
        membership = joined;
        loop.run(joined::start);
    }

    @Override
    public CompletionStage<Claim> acquire(Key key, long knownId, long fillMillis) {
        return joined().isUsable()
                ? loop.ask(() -> joined().claims.acquire(key, knownId, fillMillis), () -> Claims.ALONE)
                : completedFuture(Claims.ALONE);
    }

    @Override
    public CompletionStage<Optional<Claim>> find(Digest resource, Key key) {
        return joined().isUsable()
                ? loop.ask(() -> joined().envelopes.find(resource, key), Optional::empty)
                : completedFuture(Optional.empty());
    }

    @Override
    public void collapseAgain(Key key) {
        String marker = keys.resource(key.resourceDigest()).unshareable(key.digest());
        loop.run(() -> link.send(RedisCommand.of(CommandType.UNLINK, marker).patient()));
    }

    @Override
    public boolean mayHoldFormat1() {
        return joined().mayHoldFormat1();
    }

    @Override
    public CompletionStage<Boolean> mayBePurgedSinceFormat1(Digest resource) {
        return loop.ask(
                () -> link.send(link.fleetScript(Script.PURGED)
                                .with(HexFormat.of().parseHex(resource.toString()))
                                .patient())
                        .handle((reply, failure) -> failure != null || reply.number() == 1),
                () -> true);
    }

    @Override
    public CompletionStage<Boolean> drop(Digest resource, Key key) {
        return loop.ask(() -> joined().envelopes.drop(resource, key), () -> false);
    }

    @Override
    public CompletionStage<Long> check(Key key) {
        return joined().isUsable() ? joined().checks.check(key) : completedFuture(Envelope.NO_NONCE);
    }

    @Override
    public CompletionStage<Boolean> invalidate(Purge purge) {
        return loop.ask(() -> joined().announcer.invalidate(purge), () -> {
            joined().member().purged(purge, 0);
            return false;
        });
    }

    @Override
    public CompletionStage<Receipt> purge(Purge purge) {
        return loop.ask(() -> joined().announcer.purge(purge), () -> {
            joined().member().purged(purge, 0);
            return Receipts.unsent(roster);
        });
    }

    @Override
    public CompletionStage<Receipt> override(RouteOverride override) {
        return loop.ask(() -> joined().announcer.override(override), () -> {
            joined().member().overridden(override);
            return Receipts.unsent(roster);
        });
    }

    @Override
    public void supersede(Envelope envelope) {
        loop.run(() -> joined().announcer.supersede(envelope));
    }

    @Override
    public CompletionStage<Boolean> takeTurn(String job, Duration hold) {
        RedisCommand query = RedisCommand.script(Script.TURN, List.of(keys.turn(job)))
                .with(nodeName)
                .with(Math.max(1, hold.toMillis()))
                .patient();
        return loop.ask(
                () -> link.send(query).handle((reply, failure) -> failure != null || reply.number() == 1), () -> true);
    }

    @Override
    public int liveNodes() {
        return roster.liveNodes();
    }

    @Override
    public FleetStatus status() {
        boolean up = joined().isUsable();
        CommandStats meter = link.meter();
        StoreUsage usage = joined().usage();
        return new FleetStatus(
                roster.nodes(),
                new FleetStatus.Redis(
                        up,
                        !link.isAnswering(),
                        up ? "" : joined().trouble(),
                        meter.commands().sum(),
                        meter.nanos().doubleValue() / 1e9,
                        meter.failures().sum(),
                        usage.usedBytes(),
                        usage.fragmentationRatio(),
                        usage.evictedKeys(),
                        usage.slowLogLength()));
    }

    @Override
    public void close() {
        Membership leaving = membership;
        if (leaving != null) {
            loop.ask(() -> leaving.leave().handle((left, failure) -> true), () -> false)
                    .completeOnTimeout(false, FAREWELL_SECONDS, SECONDS)
                    .join();
        }
        loop.stop(link::close);
        firstAttempt.complete(null);
    }

    private Membership joined() {
        return requireNonNull(membership, "join comes first");
    }
}
