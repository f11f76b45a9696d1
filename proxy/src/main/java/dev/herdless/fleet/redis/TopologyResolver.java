package dev.herdless.fleet.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.herdless.fleet.redis.RedisUrl.Address;
import dev.herdless.fleet.redis.RedisUrl.Topology;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.protocol.CommandType;
import io.netty.channel.EventLoop;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Finds the present masters, by asking a sentinel or a node of the cluster. It stays with one for as long as it answers. */
final class TopologyResolver {
    private static final int ANSWER_SECONDS = 2;

    private final RedisUrl url;
    private final RedisDialer dialer;
    private final EventLoop loop;

    /** The first is the one being asked. */
    private final List<Address> guides;

    private @Nullable StatefulRedisConnection<byte[], byte[]> connection;
    private CompletableFuture<List<Shard>> search = completedFuture(List.of());

    TopologyResolver(RedisUrl url, RedisDialer dialer, EventLoop loop) {
        this.url = url;
        this.dialer = dialer;
        this.loop = loop;
        this.guides = new ArrayList<>(url.seeds());
    }

    /** The shards in the order of their slots, which they cover. */
    CompletableFuture<List<Shard>> locate() {
        if (url.topology() == Topology.STANDALONE) {
            return completedFuture(List.of(Shard.whole(guides.get(0))));
        }
        if (search.isDone()) {
            search = askInTurn(guides.size());
        }
        return search;
    }

    private CompletableFuture<List<Shard>> askInTurn(int triesLeft) {
        return connect().thenCompose(this::ask).exceptionallyCompose(failure -> {
            hangUp();
            Collections.rotate(guides, -1);
            return triesLeft > 1
                    ? askInTurn(triesLeft - 1).exceptionallyCompose(later -> failedFuture(moreTelling(failure, later)))
                    : failedFuture(failure);
        });
    }

    /** One that answered and refused says more than one that is down. */
    private static Throwable moreTelling(Throwable earlier, Throwable later) {
        return RedisFailure.isUnreachable(later) ? earlier : later;
    }

    private CompletableFuture<StatefulRedisConnection<byte[], byte[]>> connect() {
        if (connection != null) {
            return completedFuture(connection);
        }
        Address guide = guides.get(0);
        return (url.topology() == Topology.SENTINEL ? dialSentinel(guide) : dialer.server(guide))
                .thenApply(opened -> connection = opened);
    }

    private CompletableFuture<StatefulRedisConnection<byte[], byte[]>> dialSentinel(Address sentinel) {
        return dialer.sentinel(sentinel)
                .exceptionallyCompose(failure -> failedFuture(
                        RedisFailure.code(failure).matches("NOAUTH|WRONGPASS")
                                ? new RedisFailure(
                                        "the sentinels' own password is wrong or missing; it is ?sentinel_password=")
                                : failure));
    }

    private void hangUp() {
        if (connection != null) {
            connection.closeAsync();
            connection = null;
        }
    }

    private CompletableFuture<List<Shard>> ask(StatefulRedisConnection<byte[], byte[]> guide) {
        CompletableFuture<List<Shard>> answer = url.topology() == Topology.SENTINEL
                ? askSentinel(guide)
                : guide.async().clusterSlots().toCompletableFuture().thenApply(this::readSlots);
        RedisFailure silence = new RedisFailure(guides.get(0) + " does not answer");
        loop.schedule(() -> answer.completeExceptionally(silence), ANSWER_SECONDS, SECONDS);
        return answer;
    }

    private CompletableFuture<List<Shard>> askSentinel(StatefulRedisConnection<byte[], byte[]> sentinel) {
        var command = RedisCommand.keyless(CommandType.SENTINEL)
                .with("GET-MASTER-ADDR-BY-NAME")
                .with(url.masterName())
                .toCommand();
        sentinel.dispatch(command);
        return command.thenApply(reply -> {
            String host = reply.hasMore() ? reply.text() : "";
            if (host.isEmpty()) {
                throw new RedisFailure("the sentinels know no master named " + url.masterName());
            }
            return List.of(Shard.whole(new Address(host, (int) reply.number())));
        });
    }

    private List<Shard> readSlots(List<Object> ranges) {
        List<Shard> shards = ranges.stream()
                .map(range -> readRange((List<?>) range))
                .sorted(Comparator.comparingInt(Shard::firstSlot))
                .toList();
        if (shards.stream().mapToInt(Shard::slots).sum() != SlotHash.SLOT_COUNT) {
            throw new RedisFailure("the cluster does not serve all its hash slots");
        }
        // The masters can be asked too, should the seeds be gone.
        guides.subList(1, guides.size()).removeIf(guide -> !url.seeds().contains(guide));
        for (Shard shard : shards) {
            if (!guides.contains(shard.master())) {
                guides.add(shard.master());
            }
        }
        return shards;
    }

    /** {@code CLUSTER SLOTS} gives no host for a master that is to be reached where the question was put. */
    private Shard readRange(List<?> range) {
        List<?> master = (List<?>) range.get(2);
        String host = master.get(0) instanceof byte[] name && name.length > 0
                ? new String(name, UTF_8)
                : guides.get(0).host();
        return new Shard(number(range.get(0)), number(range.get(1)), new Address(host, number(master.get(1))));
    }

    private static int number(Object value) {
        return ((Long) value).intValue();
    }
}
