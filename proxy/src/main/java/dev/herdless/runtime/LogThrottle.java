package dev.herdless.runtime;

import static java.util.concurrent.TimeUnit.MINUTES;

/** Lets a warning through once a minute. */
public final class LogThrottle {
    private long quietUntilNanos = System.nanoTime();

    public synchronized boolean isDue() {
        if (System.nanoTime() - quietUntilNanos < 0) {
            return false;
        }
        quietUntilNanos = System.nanoTime() + MINUTES.toNanos(1);
        return true;
    }
}
