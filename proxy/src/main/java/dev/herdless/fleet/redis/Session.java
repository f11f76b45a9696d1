package dev.herdless.fleet.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.toSet;

import dev.herdless.fleet.redis.RedisUrl.Address;
import dev.herdless.fleet.redis.RedisUrl.Topology;
import dev.herdless.http.Digest;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The connections to one set of masters, which stand and fall together. A lost connection may hide a failover, a
 * restart or a missed message, so it ends the session, and the next one checks everything anew. That is why commands
 * are routed here and not by Lettuce's cluster client, which reconnects unseen.
 */
final class Session {

    /** Large bodies have a connection of their own, so that short commands never queue behind them. */
    private record Master(CommandQueue commands, CommandQueue bulk, ServerPreflight.Incarnation incarnation) {}

    private final Deadlines deadlines;
    private final CommandStats meter;
    private final Consumer<Throwable> onRefusal;
    private final Breaker breaker;

    private final Map<Address, Master> masters = new HashMap<>();
    private final Master[] bySlot = new Master[SlotHash.SLOT_COUNT];
    private final List<CommandQueue> lanes = new ArrayList<>();
    private final CompletableFuture<Throwable> ended = new CompletableFuture<>();
    private List<Shard> shards;
    private String fingerprint = "";

    /** @param onRefusal hears of the errors that fail one command and leave the session standing */
    Session(List<Shard> shards, Deadlines deadlines, CommandStats meter, Consumer<Throwable> onRefusal) {
        this.shards = shards;
        this.deadlines = deadlines;
        this.meter = meter;
        this.onRefusal = onRefusal;
        this.breaker = new Breaker(deadlines, () -> allOf(askAll(Session::ping).stream()));
    }

    static CompletableFuture<Void> allOf(Stream<? extends CompletableFuture<?>> stages) {
        return CompletableFuture.allOf(stages.toArray(CompletableFuture<?>[]::new));
    }

    /** @param listeners by channel */
    CompletableFuture<Void> open(RedisDialer dialer, Topology topology, RedisKeys keys, Map<String, Consumer<String>> listeners) {
        Address home = shards.stream()
                .filter(shard -> slot(keys.state()) <= shard.lastSlot())
                .findFirst()
                .orElseThrow()
                .master();
        return allOf(shards.stream().map(Shard::master).distinct().map(address -> connect(dialer, address, topology)))
                .thenRun(this::assignSlots)
                .thenCompose(connected ->
                        ServerPreflight.requirePermissions(master(keys.state()).commands(), keys))
                .thenCompose(permitted -> subscribe(dialer, home, listeners));
    }

    /** Slots may move between the masters that have been checked. Any other master needs a new session. */
    void reroute(List<Shard> present) {
        if (!present.stream().map(Shard::master).collect(toSet()).equals(masters.keySet())) {
            end(new RedisFailure("its masters have changed"));
        } else if (!present.equals(shards)) {
            shards = present;
            assignSlots();
        }
    }

    /** Of the masters' incarnations, which change with each failover and restart. */
    String fingerprint() {
        return fingerprint;
    }

    boolean hasReplicationIds() {
        return masters.values().stream().allMatch(master -> master.incarnation().isReplicationId());
    }

    boolean isBreakerOpen() {
        return breaker.isOpen();
    }

    CompletableFuture<RedisReply> send(RedisCommand query) {
        return send(master(query.key()).commands(), query);
    }

    CompletableFuture<RedisReply> sendBulk(RedisCommand query) {
        return send(master(query.key()).bulk(), query);
    }

    List<CompletableFuture<RedisReply>> askAll(Supplier<RedisCommand> query) {
        return masters.values().stream()
                .map(master -> send(master.commands(), query.get()))
                .toList();
    }

    /** Gives each idle connection something to answer, so that its silence shows. */
    void pingIdle() {
        List.copyOf(lanes).stream().filter(lane -> lane.waitedTicks() == 0).forEach(lane -> lane.send(ping()));
    }

    void tick() {
        if (lanes.stream().anyMatch(lane -> lane.waitedTicks() > deadlines.silenceTicks())) {
            end(new RedisFailure("it does not answer"));
            return;
        }
        breaker.tick(masters.values().stream()
                .anyMatch(master -> master.commands().waitedTicks() > Deadlines.TIMEOUT_TICKS));
        List.copyOf(lanes).forEach(CommandQueue::tick);
    }

    /** Completes with the cause, before the commands under way fail. */
    CompletableFuture<Throwable> ended() {
        return ended;
    }

    void end(Throwable cause) {
        if (ended.complete(cause)) {
            List.copyOf(lanes).forEach(CommandQueue::close);
        }
    }

    private CompletableFuture<RedisReply> send(CommandQueue lane, RedisCommand query) {
        return breaker.isOpen() && !query.isPatient()
                ? failedFuture(new RedisFailure("the breaker is open"))
                : lane.send(query);
    }

    private CompletableFuture<Void> connect(RedisDialer dialer, Address address, Topology topology) {
        return dialer.server(address)
                .thenApply(connection -> adopt(connection, Deadlines.TIMEOUT_TICKS))
                .thenCompose(commands -> ServerPreflight.prepare(commands, topology)
                        .thenCompose(incarnation -> dialer.server(address).thenAccept(bulk -> {
                            masters.put(address, new Master(commands, adopt(bulk, Deadlines.BULK_TICKS), incarnation));
                        })));
    }

    private void assignSlots() {
        for (Shard shard : shards) {
            Arrays.fill(bySlot, shard.firstSlot(), shard.lastSlot() + 1, masters.get(shard.master()));
        }
        List<String> ids = masters.values().stream()
                .map(master -> master.incarnation().id())
                .sorted()
                .toList();
        fingerprint = Digest.of(String.join(",", ids)).toString();
    }

    /** A cluster passes each message on to all its nodes, so one subscription hears every shard. */
    private CompletableFuture<Void> subscribe(RedisDialer dialer, Address address, Map<String, Consumer<String>> listeners) {
        return dialer.subscriber(address).thenCompose(connection -> {
            CommandQueue lane = adopt(connection, Deadlines.TIMEOUT_TICKS);
            connection.addListener(new RedisPubSubAdapter<>() {
                @Override
                public void message(byte[] channel, byte[] message) {
                    requireNonNull(listeners.get(new String(channel, UTF_8))).accept(new String(message, UTF_8));
                }
            });
            // The ping puts the subscriptions before it under the lane's deadline.
            return allOf(Stream.concat(
                    listeners.keySet().stream()
                            .map(channel -> connection
                                    .async()
                                    .subscribe(channel.getBytes(UTF_8))
                                    .toCompletableFuture()),
                    Stream.of(lane).map(subscribed -> subscribed.send(ping()))));
        });
    }

    private CommandQueue adopt(StatefulRedisConnection<byte[], byte[]> connection, int timeoutTicks) {
        CommandQueue lane = new CommandQueue(connection, timeoutTicks, meter, this::failed);
        if (ended.isDone()) {
            lane.close();
            return lane;
        }
        lanes.add(lane);
        connection.addListener(new RedisConnectionStateListener() {
            @Override
            public void onRedisDisconnected(RedisChannelHandler<?, ?> lost) {
                end(new RedisFailure("the connection was lost"));
            }
        });
        return lane;
    }

    private void failed(Throwable failure) {
        if (RedisFailure.code(failure).isEmpty()) {
            end(new RedisFailure("the connection was lost"));
        } else if (RedisFailure.isFatal(failure)) {
            end(failure);
        } else {
            onRefusal.accept(failure);
        }
    }

    private Master master(String key) {
        return bySlot[shards.size() == 1 ? 0 : slot(key)];
    }

    private static int slot(String key) {
        return SlotHash.getSlot(key.getBytes(UTF_8));
    }

    private static RedisCommand ping() {
        return RedisCommand.keyless(CommandType.PING).patient();
    }
}
