package dev.herdless.fleet.protocol;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import dev.herdless.runtime.Backoff;
import java.time.Duration;

/**
 * The protocol's intervals and deadlines.
 *
 * <p>Commands' deadlines are counted in ticks of the loop that also reads the replies, and not by a clock. A JVM that
 * is paused or starved misses ticks, so the store is not blamed for time in which its reply could not have been read.
 *
 * @param timeout for an urgent command
 * @param receiptWait how long a purge waits for the other nodes to confirm it
 * @param silence how long a connection may go without a reply before it is replaced
 * @param longestBreakerPause before an open breaker sends a probe
 * @param stableAfter how long the store must work before the back-offs start again from their shortest pause
 */
public record FleetTimings(
        Duration timeout,
        Duration lease,
        Duration heartbeat,
        Duration receiptWait,
        Duration silence,
        Duration longestBreakerPause,
        Duration stableAfter,
        Backoff reconnect) {
    static final int TIMEOUT_TICKS = 5;

    /** A segment of a large body gets longer, since it may queue behind others. */
    static final int SEGMENT_TIMEOUT_TICKS = 5 * TIMEOUT_TICKS;

    /** Only these two are settings. */
    public static FleetTimings of(Duration timeout, Duration lease) {
        return new FleetTimings(
                timeout,
                lease,
                ofMillis(500),
                ofSeconds(2),
                ofSeconds(2),
                ofSeconds(2),
                ofSeconds(5),
                new Backoff(25, 800));
    }

    /** The same proportions on a shorter scale, for a simulation. */
    public FleetTimings dividedBy(int divisor) {
        return new FleetTimings(
                timeout.dividedBy(divisor),
                lease.dividedBy(divisor),
                heartbeat.dividedBy(divisor),
                receiptWait.dividedBy(divisor),
                silence.dividedBy(divisor),
                longestBreakerPause.dividedBy(divisor),
                stableAfter.dividedBy(divisor),
                new Backoff(reconnect.firstMillis() / divisor, reconnect.maxMillis() / divisor));
    }

    long tickNanos() {
        return Math.max(1_000_000, timeout.toNanos() / TIMEOUT_TICKS);
    }

    long ticks(Duration duration) {
        return duration.toNanos() / tickNanos();
    }

    long silenceTicks() {
        return Math.max(ticks(silence), 2 * TIMEOUT_TICKS);
    }
}
