package dev.herdless.insight;

import dev.herdless.insight.metrics.RouteCounts;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** What the event loops touch of one route: its counters, and how many of its requests to pass on for study. */
final class RouteSampler {
    /** The busy routes share these. Each time that a surge brings a route its part, its samples are cut at once. */
    private static final int SAMPLES_PER_CUT = 256;

    private static final int LEAST_PART = 4;
    private static final int CUT = 8;

    private final RouteCounts.Counters counters = new RouteCounts.Counters();
    private final AtomicInteger samples = new AtomicInteger();
    private final AtomicInteger sampledRoutes;

    /** One less than a power of two. */
    private volatile int sampleMask;

    // Counts of requests, and the analyst's alone.
    private long before;
    private long lastSecond;

    /** @param sampledRoutes counts those of the node that have had a sample in this second */
    RouteSampler(AtomicInteger sampledRoutes) {
        this.sampledRoutes = sampledRoutes;
    }

    RouteCounts.Counters counters() {
        return counters;
    }

    /** How many requests this one stands for; 0 if it is not a sample. */
    int drawWeight() {
        int mask = sampleMask;
        if ((ThreadLocalRandom.current().nextInt() & mask) != 0) {
            return 0;
        }
        int taken = samples.incrementAndGet();
        int routes = taken == 1 ? sampledRoutes.incrementAndGet() : sampledRoutes.get();
        if (taken % Math.max(LEAST_PART, SAMPLES_PER_CUT / Math.max(1, routes)) == 0) {
            sampleMask = (mask + 1) * CUT - 1;
        }
        return mask + 1;
    }

    void endSecond() {
        long requests = counters.read().requests();
        lastSecond = requests - before;
        before = requests;
    }

    boolean isBusy() {
        return lastSecond > 0;
    }

    /** Another second like the last will bring between {@code wanted} samples and twice as many. */
    void pace(int wanted) {
        samples.set(0);
        sampledRoutes.set(0);
        sampleMask = (int) Long.highestOneBit(Math.max(1, lastSecond / wanted)) - 1;
    }
}
