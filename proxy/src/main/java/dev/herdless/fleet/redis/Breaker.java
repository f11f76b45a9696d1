package dev.herdless.fleet.redis;

import dev.herdless.runtime.LogThrottle;
import java.time.Duration;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps requests away from a Redis that answers late. It opens when any command is overdue and closes when a probe is
 * answered in time, so no request serves as the probe. One hiccup costs a few ticks; each that soon follows another
 * doubles the pause before the probe.
 */
final class Breaker {
    private static final Logger LOG = LoggerFactory.getLogger(Breaker.class);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);
    private static final Duration CALM = Duration.ofSeconds(5);

    private final LogThrottle warning = new LogThrottle();
    private final Deadlines deadlines;
    private final Supplier<CompletionStage<?>> probe;

    private volatile boolean open;
    private boolean probing;
    private long tick;
    private long lastOverdueTick;
    private long pauseTicks;

    Breaker(Deadlines deadlines, Supplier<CompletionStage<?>> probe) {
        this.deadlines = deadlines;
        this.probe = probe;
    }

    boolean isOpen() {
        return open;
    }

    void tick(boolean overdue) {
        tick++;
        if (overdue) {
            if (!open) {
                boolean calm = tick - lastOverdueTick > deadlines.ticks(CALM);
                pauseTicks = calm ? 0 : Math.min(2 * pauseTicks + 1, deadlines.ticks(LONGEST_PAUSE));
                open = true;
                if (warning.isDue()) {
                    LOG.warn("Redis is answering later than its timeout, so this node serves alone until it keeps up");
                }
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
