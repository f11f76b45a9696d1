package dev.herdless.insight;

import java.util.concurrent.ThreadLocalRandom;

/** What the event loops touch of one route: its counters, and how many of its requests to pass on for study. */
final class RouteWatch {
    private final Tally.Counters counters = new Tally.Counters();

    /** One less than a power of two. */
    private volatile int sampleMask;

    // Counts of requests, and the analyst's alone.
    private long before;
    private long lastSecond;

    Tally.Counters counters() {
        return counters;
    }

    /** How many requests this one stands for; 0 if it is not a sample. */
    int drawWeight() {
        int mask = sampleMask;
        return (ThreadLocalRandom.current().nextInt() & mask) == 0 ? mask + 1 : 0;
    }

    void endSecond() {
        long requests = counters.read().requests();
        lastSecond = requests - before;
        before = requests;
    }

    boolean isBusy() {
        return lastSecond > 0;
    }

    /** Another second like the last will bring between {@code samples} and twice as many. */
    void pace(int samples) {
        sampleMask = (int) Long.highestOneBit(Math.max(1, lastSecond / samples)) - 1;
    }
}
