package dev.herdless.loadtest.simulation;

import dev.herdless.fleet.protocol.CommandQueue;
import dev.herdless.fleet.protocol.FleetStore;
import dev.herdless.fleet.protocol.FleetStore.Subscriber;
import dev.herdless.fleet.protocol.Session;
import dev.herdless.fleet.protocol.StoreConnector;
import dev.herdless.fleet.protocol.StoreException;
import dev.herdless.fleet.protocol.Urgency;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The network between one node and the {@link ModelRedis}.
 *
 * <p>Within a session, commands, replies and messages each travel in order on a lane of their own, which can be stalled.
 * A command that the node has given up on still runs when it arrives. Sessions do not share lanes, so a command of a
 * session that has ended may arrive after those of the next.
 */
final class FakeNetwork implements StoreConnector {
    enum Direction {
        COMMANDS,
        REPLIES,
        MESSAGES
    }

    private final World world;
    private final ModelRedis redis;
    private final World.Lane loop;
    private final ModelStore.Observer observer;
    private final Map<Direction, Long> stalledUntilNanos = new EnumMap<>(Direction.class);
    private @Nullable Sockets latest;
    private long refusingUntilNanos;
    private long losingMessagesUntilNanos;

    /** @param loop the node's thread for the fleet */
    FakeNetwork(World world, ModelRedis redis, World.Lane loop, ModelStore.Observer observer) {
        this.world = world;
        this.redis = redis;
        this.loop = loop;
        this.observer = observer;
    }

    @Override
    public CompletableFuture<FleetStore> connect(Session session, long nodeId, Subscriber subscriber) {
        Sockets sockets = new Sockets(session);
        latest = sockets;
        stalledUntilNanos.forEach((direction, untilNanos) -> {
            if (untilNanos > world.nanos()) {
                sockets.lane(direction).stall(untilNanos - world.nanos());
            }
        });
        if (world.nanos() < refusingUntilNanos) {
            sockets.cut();
        }
        return sockets.send(Urgency.BACKGROUND, () -> {
            if (!session.hasEnded()) {
                redis.subscribe(nodeId, message -> sockets.deliver(() -> message.accept(subscriber)));
            }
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

    /** Holds up the open connections, and any that are opened in this time. */
    void stall(Direction direction, long forNanos) {
        stalledUntilNanos.merge(direction, world.nanos() + forNanos, Math::max);
        stallOpenConnections(direction, forNanos);
    }

    /** New connections work, as when only the packets of one are being lost and resent. */
    void stallOpenConnections(Direction direction, long forNanos) {
        if (latest != null) {
            latest.lane(direction).stall(forNanos);
        }
    }

    /** Without closing the subscription, as a proxy in front of Redis might. */
    void loseMessages(long forNanos) {
        losingMessagesUntilNanos = Math.max(losingMessagesUntilNanos, world.nanos() + forNanos);
    }

    /** The connections of one session: one for commands, and one for the subscription. */
    final class Sockets {
        private final World.Lane commands = world.newLane();
        private final World.Lane replies = world.newLane();
        private final World.Lane messages = world.newLane();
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

        private World.Lane lane(Direction direction) {
            return switch (direction) {
                case COMMANDS -> commands;
                case REPLIES -> replies;
                case MESSAGES -> messages;
            };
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
