package dev.herdless.fleet.redis;

import java.time.Duration;

/**
 * Deadlines, counted in ticks of the loop that also reads the replies. A starved or paused JVM misses ticks, so only
 * the time in which a reply could have been read is held against Redis.
 */
record Deadlines(long tickNanos) {
    static final int TIMEOUT_TICKS = 5;

    /** For a segment of a large body, which may queue behind others. */
    static final int BULK_TICKS = 5 * TIMEOUT_TICKS;

    private static final Duration SILENCE = Duration.ofSeconds(2);

    static Deadlines of(Duration timeout) {
        return new Deadlines(Math.max(1_000_000, timeout.toNanos() / TIMEOUT_TICKS));
    }

    long ticks(Duration duration) {
        return duration.toNanos() / tickNanos;
    }

    /** After this long without a reply, a connection is given up. */
    long silenceTicks() {
        return Math.max(ticks(SILENCE), 2 * TIMEOUT_TICKS);
    }
}
