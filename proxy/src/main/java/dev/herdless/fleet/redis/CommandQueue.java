package dev.herdless.fleet.redis;

import io.lettuce.core.api.StatefulRedisConnection;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One connection, whose commands have a deadline and a bounded queue. They run in the order that they are sent. */
final class CommandQueue {
    private static final int MAX_PENDING = 32_768;

    private record Pending(CompletableFuture<RedisReply> result, boolean patient, long sentTick, long sentNanos) {}

    private final StatefulRedisConnection<byte[], byte[]> connection;
    private final int timeoutTicks;
    private final CommandStats meter;
    private final Consumer<Throwable> onError;

    /** A command that timed out stays here until it is answered, since Redis will still run it. */
    private final Queue<Pending> pending = new ArrayDeque<>();

    private long tick;
    private boolean closed;

    /** @param onError hears of a command's failure before its sender does */
    CommandQueue(
            StatefulRedisConnection<byte[], byte[]> connection,
            int timeoutTicks,
            CommandStats meter,
            Consumer<Throwable> onError) {
        this.connection = connection;
        this.timeoutTicks = timeoutTicks;
        this.meter = meter;
        this.onError = onError;
    }

    CompletableFuture<RedisReply> send(RedisCommand query) {
        if (closed || pending.size() >= MAX_PENDING) {
            return CompletableFuture.failedFuture(
                    closed ? new RedisFailure("the connection was closed") : new RedisFailure("too many commands are waiting"));
        }
        Pending sent = new Pending(new CompletableFuture<>(), query.isPatient(), tick, System.nanoTime());
        pending.add(sent);
        meter.commands().increment();
        var command = query.toCommand();
        command.whenComplete((reply, failure) -> answered(sent, reply, failure));
        connection.dispatch(command);
        return sent.result();
    }

    /** Fails the commands that are overdue after one more tick. */
    void tick() {
        tick++;
        List<Pending> overdue = new ArrayList<>();
        for (Pending command : pending) {
            if (tick - command.sentTick() <= timeoutTicks) {
                break;
            }
            if (!command.patient()) {
                overdue.add(command);
            }
        }
        overdue.forEach(command -> fail(command, RedisFailure.late()));
    }

    /** How long the oldest command will have waited at the next tick. */
    long waitedTicks() {
        Pending oldest = pending.peek();
        return oldest == null ? 0 : tick + 1 - oldest.sentTick();
    }

    void close() {
        closed = true;
        while (!pending.isEmpty()) {
            fail(pending.remove(), new RedisFailure("the connection was closed"));
        }
        connection.closeAsync();
    }

    private void answered(Pending command, RedisReply reply, @Nullable Throwable failure) {
        if (closed) {
            return;
        }
        pending.remove(command);
        meter.nanos().add(System.nanoTime() - command.sentNanos());
        if (failure == null) {
            command.result().complete(reply);
        } else {
            onError.accept(failure);
            fail(command, failure);
        }
    }

    private void fail(Pending command, Throwable failure) {
        if (command.result().completeExceptionally(failure)) {
            meter.failures().increment();
        }
    }
}
