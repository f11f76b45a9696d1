package dev.herdless.fleet.protocol;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * A set of connections to the store that are opened together and closed together.
 *
 * <p>A lost connection may hide a failover, a restart or a missed message. So the loss of any one connection ends the
 * whole session, and the next session checks everything again. A connection that stays silent counts as lost.
 *
 * <p>The session also owns the {@link Breaker}, which opens as soon as a short command is overdue.
 */
public final class Session {
    /** What a connection is used for. */
    public enum Purpose {
        COMMANDS,
        /** Segments of large bodies have their own connection, so that short commands never queue behind them. */
        SEGMENTS,
        SUBSCRIPTION
    }

    private enum State {
        OPENING,
        OPEN,
        ENDED
    }

    private record Watched(Purpose purpose, CommandQueue queue, Supplier<CompletableFuture<?>> ping, Runnable close) {
        CompletableFuture<?> sendPing() {
            return queue.send(Urgency.BACKGROUND, () -> ping.get().thenApply(reply -> true));
        }
    }

    private final long silenceTicks;
    private final CommandStats stats;
    private final LongSupplier nanoClock;
    private final Consumer<String> onEnd;
    private final Breaker breaker;
    private final List<Watched> connections = new ArrayList<>();
    private State state = State.OPENING;

    /** @param onEnd is told the cause, before the pending commands fail */
    public Session(
            FleetTimings timings,
            CommandStats stats,
            LongSupplier nanoClock,
            Runnable onBreakerOpen,
            Consumer<String> onEnd) {
        this.silenceTicks = timings.silenceTicks();
        this.stats = stats;
        this.nanoClock = nanoClock;
        this.onEnd = onEnd;
        this.breaker = new Breaker(timings, this::probe, onBreakerOpen);
    }

    /**
     * Takes over a connection that has just been opened. If the session has ended meanwhile, it is closed at once.
     *
     * @param ping writes a command that does nothing, and returns its reply
     * @return the queue through which all other commands on the connection must go
     */
    public CommandQueue add(Purpose purpose, Supplier<CompletableFuture<?>> ping, Runnable close) {
        int timeoutTicks =
                purpose == Purpose.SEGMENTS ? FleetTimings.SEGMENT_TIMEOUT_TICKS : FleetTimings.TIMEOUT_TICKS;
        Watched connection =
                new Watched(purpose, new CommandQueue(timeoutTicks, breaker, stats, nanoClock), ping, close);
        if (hasEnded()) {
            close(connection);
        } else {
            connections.add(connection);
        }
        return connection.queue();
    }

    /** Closes all connections and fails their commands. Only the first call counts. */
    public void end(String cause) {
        if (!hasEnded()) {
            state = State.ENDED;
            onEnd.accept(cause);
            connections.forEach(Session::close);
        }
    }

    public boolean hasEnded() {
        return state == State.ENDED;
    }

    /** Until this call, a slow reply is part of the handshake and does not open the breaker. */
    void opened() {
        state = State.OPEN;
    }

    /** From any thread. */
    boolean isBreakerOpen() {
        return breaker.isOpen();
    }

    /** Without a command to wait for, a dead connection would look like an idle one. */
    void pingIdleConnections() {
        List.copyOf(connections).stream()
                .filter(connection -> connection.queue().waitedTicks() == 0)
                .forEach(Watched::sendPing);
    }

    void tick() {
        boolean overdue = false;
        for (Watched connection : connections) {
            long waitedTicks = connection.queue().waitedTicks();
            if (waitedTicks > silenceTicks) {
                end("it does not respond");
                return;
            }
            overdue |= connection.purpose() == Purpose.COMMANDS && waitedTicks > FleetTimings.TIMEOUT_TICKS;
        }
        if (state == State.OPEN) {
            breaker.tick(overdue);
        }
        List.copyOf(connections).forEach(connection -> connection.queue().tick());
    }

    private CompletableFuture<Void> probe() {
        return Futures.allOf(connections.stream()
                .filter(connection -> connection.purpose() == Purpose.COMMANDS)
                .map(Watched::sendPing));
    }

    private static void close(Watched connection) {
        connection.queue().close();
        connection.close().run();
    }
}
