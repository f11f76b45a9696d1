package dev.herdless.loadtest.simulation;

import dev.herdless.fleet.Fleet;
import dev.herdless.fleet.SharedLimits;
import dev.herdless.fleet.protocol.FleetStore;
import dev.herdless.fleet.protocol.LeaseOutcome;
import dev.herdless.fleet.protocol.Notice;
import dev.herdless.fleet.protocol.RelayStore;
import dev.herdless.fleet.protocol.StoreUsage;
import dev.herdless.fleet.protocol.StoredEnvelope;
import dev.herdless.fleet.protocol.Urgency;
import dev.herdless.http.Digest;
import dev.herdless.policy.key.Key;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** One session's {@link FleetStore}: it sends each command over the {@link FakeNetwork} to the {@link ModelRedis}. */
final class ModelStore implements FleetStore {
    /** Watches one node's commands. */
    interface Observer {
        /** A reply that lists these members has reached the node. */
        default void toldOf(List<Heartbeat> members) {}

        default void granted(Ticket ticket, Key key) {}

        /** Whatever Redis then does with the envelope. */
        default void offered(Ticket ticket, StoredEnvelope envelope) {}
    }

    private final ModelRedis redis;
    private final FakeNetwork.Sockets sockets;
    private final long nodeId;
    private final long replicationId;
    private final Observer observer;

    ModelStore(ModelRedis redis, FakeNetwork.Sockets sockets, long nodeId, long replicationId, Observer observer) {
        this.redis = redis;
        this.sockets = sockets;
        this.nodeId = nodeId;
        this.replicationId = replicationId;
        this.observer = observer;
    }

    @Override
    public CompletableFuture<Lookup> acquire(
            Ticket ticket, Key key, long leaseMillis, long knownId, long rejectedId, long followerId, Awaited awaited) {
        return sockets.send(Urgency.URGENT, () -> {
            Lookup lookup = redis.resources()
                    .acquire(nodeId, ticket, key, leaseMillis, knownId, rejectedId, followerId, awaited);
            if (lookup instanceof Lookup.Granted) {
                observer.granted(ticket, key);
            }
            return lookup;
        });
    }

    @Override
    public CompletableFuture<Lookup> find(Digest resource, Key key) {
        return sockets.send(Urgency.URGENT, () -> redis.resources().find(resource, key));
    }

    @Override
    public CompletableFuture<Boolean> renew(Ticket ticket, long nonce, long leaseMillis) {
        return send(() -> redis.resources().renew(ticket, nonce, leaseMillis));
    }

    @Override
    public CompletableFuture<Boolean> complete(
            Ticket ticket, long nonce, Key key, long id, StoredEnvelope envelope, long keepMillis) {
        return send(() -> {
            observer.offered(ticket, envelope);
            redis.requireMemory();
            return redis.resources().complete(ticket, nonce, key, id, envelope, keepMillis);
        });
    }

    @Override
    public CompletableFuture<Boolean> abandon(
            Ticket ticket, long nonce, LeaseOutcome outcome, boolean dropsEnvelope, LeaseOutcome lasting) {
        return send(() -> redis.resources().abandon(ticket, nonce, outcome, dropsEnvelope, lasting));
    }

    @Override
    public CompletableFuture<?> clearLastingOutcome(Digest resource, Digest variant) {
        return run(Urgency.BACKGROUND, () -> redis.resources().clearLastingOutcome(resource, variant));
    }

    @Override
    public CompletableFuture<?> putSegment(Digest resource, long token, int index, byte[] bytes) {
        return run(Urgency.URGENT, () -> {
            redis.requireMemory();
            redis.resources().putSegment(resource, token, index, bytes);
        });
    }

    @Override
    public CompletableFuture<byte[]> getSegment(Digest resource, long token, int index) {
        return sockets.send(Urgency.URGENT, () -> redis.resources().getSegment(resource, token, index));
    }

    @Override
    public RelayStore relays() {
        return new ModelRelayStore(redis, sockets, nodeId);
    }

    @Override
    public CompletableFuture<?> drop(Digest resource, Digest variant) {
        return run(Urgency.URGENT, () -> redis.resources().drop(resource, variant));
    }

    @Override
    public CompletableFuture<Long> nonce(Digest resource, long freshNonce) {
        return sockets.send(Urgency.URGENT, () -> redis.resources().nonce(resource, freshNonce));
    }

    @Override
    public CompletableFuture<?> deleteRecord(Digest resource, Urgency urgency) {
        return run(urgency, () -> redis.resources().deleteRecord(resource));
    }

    @Override
    public CompletableFuture<Joined> join(String name, boolean justConnected, boolean newEpoch) {
        return send(() -> redis.streams().join(nodeId, replicationId, name, justConnected, newEpoch));
    }

    @Override
    public CompletableFuture<List<Heartbeat>> heartbeat(long id, String name) {
        return send(() -> redis.streams().heartbeat(id, name)).thenApply(members -> {
            observer.toldOf(members);
            return members;
        });
    }

    @Override
    public CompletableFuture<?> relist(List<Heartbeat> members) {
        return send(() -> redis.streams().relist(members));
    }

    @Override
    public CompletableFuture<Appended> append(Notice notice, long receiptId, Urgency urgency) {
        return sockets.send(urgency, () -> redis.streams().append(nodeId, replicationId, notice, receiptId))
                .thenApply(appended -> {
                    observer.toldOf(appended.members());
                    return appended;
                });
    }

    @Override
    public CompletableFuture<StreamPages> follow(long afterBroad, long afterNarrow) {
        return send(() -> redis.streams().follow(replicationId, afterBroad, afterNarrow));
    }

    @Override
    public CompletableFuture<BroadHead> broadHead() {
        return sockets.send(Urgency.URGENT, () -> redis.streams().broadHead());
    }

    @Override
    public CompletableFuture<?> confirm(StreamEntry entry) {
        Confirmation confirmation = new Confirmation(entry.receiptId(), nodeId, entry.format1());
        return run(Urgency.BACKGROUND, () -> redis.publish(entry.senderId(), sender -> sender.confirmed(confirmation)));
    }

    /** No stream here reaches back to format 1. */
    @Override
    public CompletableFuture<Boolean> mayBePurgedSinceFormat1(Digest resource) {
        return send(() -> true);
    }

    @Override
    public CompletableFuture<Boolean> takeTurn(String job, String nodeName, long holdMillis) {
        return send(() -> redis.streams().takeTurn(job, holdMillis));
    }

    @Override
    public CompletableFuture<?> putOutline(Digest hash, byte[] outline, long keepMillis) {
        throw new UnsupportedOperationException("no simulated client sends GraphQL");
    }

    @Override
    public CompletableFuture<byte[]> getOutline(Digest hash) {
        throw new UnsupportedOperationException("no simulated client sends GraphQL");
    }

    @Override
    public CompletableFuture<Boolean> isAwaited(Ticket ticket, long nonce) {
        throw new UnsupportedOperationException("no simulated node is traced");
    }

    @Override
    public CompletableFuture<?> putFigures(byte[] figures) {
        throw new UnsupportedOperationException("no simulated node has an admin API");
    }

    @Override
    public CompletableFuture<Map<Long, Fleet.Figures>> getFigures() {
        throw new UnsupportedOperationException("no simulated node has an admin API");
    }

    @Override
    public CompletableFuture<Long> takeSlots(String origin, SharedLimits.SlotRequest request) {
        throw new UnsupportedOperationException("no simulated origin has a rate limit");
    }

    @Override
    public CompletableFuture<?> pause(String origin, long millis) {
        throw new UnsupportedOperationException("no simulated origin has a rate limit");
    }

    @Override
    public CompletableFuture<StoreUsage> usage() {
        return send(() -> StoreUsage.UNKNOWN);
    }

    @Override
    public boolean hasReplicationIds() {
        return true;
    }

    /** A failover of the model cuts all connections, so none is ever left on a deposed master. */
    @Override
    public void checkTopology() {}

    private <T> CompletableFuture<T> send(Supplier<T> script) {
        return sockets.send(Urgency.BACKGROUND, script);
    }

    private CompletableFuture<?> run(Urgency urgency, Runnable script) {
        return sockets.send(urgency, () -> {
            script.run();
            return true;
        });
    }
}
