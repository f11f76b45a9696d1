package dev.herdless.loadtest.simulation;

import dev.herdless.fleet.protocol.CommandQueue;
import dev.herdless.fleet.protocol.FleetStore;
import dev.herdless.fleet.protocol.FleetStore.Subscriber;
import dev.herdless.fleet.protocol.Session;
import dev.herdless.fleet.protocol.StoreConnector;
import dev.herdless.fleet.protocol.StoreException;
import dev.herdless.fleet.protocol.Urgency;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The network between one node and the {@link ModelRedis}. Commands, replies and messages each travel on a lane of their
 * own, in order, and each lane can be stalled. A command that the node has given up on still runs when it arrives.
 */
final class FakeNetwork implements StoreConnector {
    final World.Lane commands;
    final World.Lane replies;
    final World.Lane messages;

    private final World world;
    private final ModelRedis redis;
    private final World.Lane loop;
    private final ModelStore.Observer observer;
    private @Nullable Sockets latest;
    private long refusingUntilNanos;
    private long losingMessagesUntilNanos;

    /** @param loop the node's thread for the fleet */
    FakeNetwork(World world, ModelRedis redis, World.Lane loop, ModelStore.Observer observer) {
        this.world = world;
        this.redis = redis;
        this.loop = loop;
        this.observer = observer;
        commands = world.newLane();
        replies = world.newLane();
        messages = world.newLane();
    }

    @Override
    public CompletableFuture<FleetStore> connect(Session session, long nodeId, Subscriber subscriber) {
        Sockets sockets = new Sockets(session);
        latest = sockets;
        if (world.nanos() < refusingUntilNanos) {
            sockets.cut();
        }
        return sockets.send(Urgency.BACKGROUND, () -> {
            redis.subscribe(nodeId, message -> sockets.deliver(() -> message.accept(subscriber)));
            return new ModelStore(redis, sockets, nodeId, redis.replicationId(), observer);
        });
    }

    @Override
    public void close() {}

    /** Whatever is on its way is lost at once, and the node notices a moment later. New connections fail for a time. */
    void disconnect(long forNanos) {
        refusingUntilNanos = Math.max(refusingUntilNanos, world.nanos() + forNanos);
        if (latest != null) {
            latest.cut();
        }
    }

    /** Without closing the subscription, as a proxy in front of Redis might. */
    void loseMessages(long forNanos) {
        losingMessagesUntilNanos = Math.max(losingMessagesUntilNanos, world.nanos() + forNanos);
    }

    /** The connections of one session: one for commands, and one for the subscription. */
    final class Sockets {
        private final Session session;
        private final CommandQueue queue;
        private final long replicationId = redis.replicationId();
        private boolean cut;

        private Sockets(Session session) {
            this.session = session;
            this.queue = session.add(Session.Purpose.COMMANDS, () -> roundTrip(() -> true, replies), () -> {});
            session.add(Session.Purpose.SUBSCRIPTION, () -> roundTrip(() -> true, messages), () -> {});
        }

        /** @param script runs when the command reaches Redis. A {@link StoreException} from it is an error reply */
        <T> CompletableFuture<T> send(Urgency urgency, Supplier<T> script) {
            return queue.send(urgency, () -> roundTrip(script, replies));
        }

        private <T> CompletableFuture<T> roundTrip(Supplier<T> script, World.Lane back) {
            CompletableFuture<T> reply = new CompletableFuture<>();
            commands.post(() -> {
                // A command that was sent to an earlier master never reaches this one.
                if (cut || replicationId != redis.replicationId()) {
                    return;
                }
                try {
                    T value = script.get();
                    sendToNode(back, () -> reply.complete(value));
                } catch (StoreException refused) {
                    sendToNode(back, () -> reply.completeExceptionally(refused));
                }
            });
            return reply;
        }

        private void deliver(Runnable message) {
            if (world.nanos() >= losingMessagesUntilNanos) {
                sendToNode(messages, message);
            }
        }

        private void sendToNode(World.Lane lane, Runnable arrival) {
            lane.post(() -> loop.post(() -> {
                if (!cut && !session.hasEnded()) {
                    arrival.run();
                }
            }));
        }

        private void cut() {
            cut = true;
            loop.post(() -> session.end("the connection was lost"));
        }
    }
}
