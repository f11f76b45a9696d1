package dev.herdless.fleet.redis;

import static java.util.concurrent.TimeUnit.MINUTES;

/** Lets a warning through once a minute. */
final class Seldom {
    private long quietUntilNanos = System.nanoTime();

    boolean isDue() {
        if (System.nanoTime() - quietUntilNanos < 0) {
            return false;
        }
        quietUntilNanos = System.nanoTime() + MINUTES.toNanos(1);
        return true;
    }
}
