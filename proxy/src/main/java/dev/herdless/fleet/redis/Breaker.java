package dev.herdless.fleet.redis;

import java.time.Duration;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/**
 * Keeps requests away from a Redis that answers late. It opens when any command is overdue and closes when a probe is
 * answered in time, so no request serves as the probe. One hiccup costs a few ticks; each that soon follows another
 * doubles the pause before the probe.
 */
final class Breaker {
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);
    private static final Duration CALM = Duration.ofSeconds(5);

    private final Patience patience;
    private final Supplier<CompletionStage<?>> probe;

    private volatile boolean open;
    private boolean probing;
    private long tick;
    private long lastOverdueTick;
    private long pauseTicks;

    Breaker(Patience patience, Supplier<CompletionStage<?>> probe) {
        this.patience = patience;
        this.probe = probe;
    }

    boolean isOpen() {
        return open;
    }

    void tick(boolean overdue) {
        tick++;
        if (overdue) {
            if (!open) {
                boolean calm = tick - lastOverdueTick > patience.ticks(CALM);
                pauseTicks = calm ? 0 : Math.min(2 * pauseTicks + 1, patience.ticks(LONGEST_PAUSE));
                open = true;
            }
            lastOverdueTick = tick;
        } else if (open && !probing && tick > lastOverdueTick + pauseTicks) {
            sendProbe();
        }
    }

    private void sendProbe() {
        long sentTick = tick;
        probing = true;
        probe.get().whenComplete((reply, failure) -> {
            probing = false;
            open = failure != null || lastOverdueTick > sentTick;
        });
    }
}
