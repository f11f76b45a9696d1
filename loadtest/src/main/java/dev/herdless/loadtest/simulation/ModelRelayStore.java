package dev.herdless.loadtest.simulation;

import dev.herdless.fleet.protocol.FleetStore.Ticket;
import dev.herdless.fleet.protocol.RelayStore;
import dev.herdless.fleet.protocol.Urgency;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** One session's {@link RelayStore}: it sends each command over the {@link FakeNetwork} to the {@link ModelRelays}. */
final class ModelRelayStore implements RelayStore {
    private final ModelRedis redis;
    private final FakeNetwork.Sockets sockets;
    private final long nodeId;

    ModelRelayStore(ModelRedis redis, FakeNetwork.Sockets sockets, long nodeId) {
        this.redis = redis;
        this.sockets = sockets;
        this.nodeId = nodeId;
    }

    @Override
    public CompletableFuture<Boolean> offer(Ticket ticket, long nonce, long leaseMillis, Offer offer) {
        return send(() -> {
            redis.requireMemory();
            return redis.resources().holds(ticket, nonce)
                    && relays().offer(nodeId, ticket.token(), leaseMillis, offer, () -> wakeWaiters(ticket));
        });
    }

    @Override
    public CompletableFuture<OptionalLong> write(
            Ticket ticket, long nonce, long leaseMillis, long position, Batch batch, long keepFrom) {
        return send(() -> {
            redis.requireMemory();
            boolean held = redis.resources().holds(ticket, nonce);
            return relays().write(
                            ticket.token(), held, leaseMillis, position, batch, keepFrom, () -> wakeWaiters(ticket));
        });
    }

    @Override
    public CompletableFuture<?> delete(Ticket ticket) {
        return run(() -> relays().delete(ticket.token()));
    }

    @Override
    public CompletableFuture<Read> read(Follower follower, long leaseMillis, long position, int maxBytes) {
        return send(() -> relays().read(nodeId, follower, leaseMillis, position, maxBytes));
    }

    @Override
    public CompletableFuture<?> leave(Follower follower) {
        return run(() -> relays().leave(follower));
    }

    private ModelRelays relays() {
        return redis.resources().relays();
    }

    private void wakeWaiters(Ticket ticket) {
        redis.resources().wakeWaiters(ticket);
    }

    private <T> CompletableFuture<T> send(Supplier<T> script) {
        return sockets.send(Urgency.BACKGROUND, script);
    }

    private CompletableFuture<?> run(Runnable script) {
        return send(() -> {
            script.run();
            return true;
        });
    }
}
