package dev.herdless.fleet.protocol;

import dev.herdless.runtime.Backoff;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/**
 * A circuit breaker that keeps requests away from a slow store.
 *
 * <p>It opens when any command is overdue, and closes when a ping gets its reply in time, so no client's request has to
 * serve as the probe. After a single late reply the probe goes out on the next tick. Each time the breaker opens again
 * soon afterwards, the pause before the probe doubles.
 */
final class Breaker {
    private enum State {
        CLOSED,
        OPEN,
        /** Still open, with a probe under way. */
        PROBING
    }

    private final Supplier<CompletionStage<?>> probe;
    private final Runnable onOpen;
    private final long stableTicks;

    /** Counts in ticks, not milliseconds. */
    private final Backoff pause;

    private volatile State state = State.CLOSED;
    private long tick;
    private long lastOverdueTick;
    private int reopenings;

    Breaker(FleetTimings timings, Supplier<CompletionStage<?>> probe, Runnable onOpen) {
        this.probe = probe;
        this.onOpen = onOpen;
        this.stableTicks = timings.ticks(timings.stableAfter());
        this.pause = new Backoff(1, 1 + timings.ticks(timings.longestBreakerPause()));
    }

    /** From any thread. */
    boolean isOpen() {
        return state != State.CLOSED;
    }

    void tick(boolean overdue) {
        tick++;
        if (overdue) {
            if (state == State.CLOSED) {
                reopenings = tick - lastOverdueTick > stableTicks ? 0 : reopenings + 1;
                state = State.OPEN;
                onOpen.run();
            }
            lastOverdueTick = tick;
        } else if (state == State.OPEN && tick >= lastOverdueTick + pause.pauseMillis(reopenings)) {
            sendProbe();
        }
    }

    private void sendProbe() {
        long sentTick = tick;
        state = State.PROBING;
        probe.get().whenComplete((reply, failure) -> {
            boolean inTime = failure == null && lastOverdueTick <= sentTick;
            state = inTime ? State.CLOSED : State.OPEN;
        });
    }
}
