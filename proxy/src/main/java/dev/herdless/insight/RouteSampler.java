package dev.herdless.insight;

import dev.herdless.insight.metrics.RouteCounts;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The part of a route's statistics that the event loops use: its counters, and the choice of which requests become
 * samples.
 *
 * <p>One request in 2^n is sampled, and stands for 2^n requests. Once a second the analyzer sets n from the traffic of
 * the last second. A sudden surge cannot wait for that, so the event loops also lower the rate themselves whenever a
 * route has used up its share of {@link #SURGE_SAMPLES}.
 */
final class RouteSampler {
    /**
     * Divided among the routes that were sampled in this second. Each time a route takes its share, its sample rate is
     * divided by {@link #SURGE_DIVISOR}.
     */
    private static final int SURGE_SAMPLES = 256;

    private static final int MIN_SURGE_SAMPLES = 4;
    private static final int SURGE_DIVISOR = 8;

    private final RouteCounts.Counters counters = new RouteCounts.Counters();
    private final AtomicInteger samples = new AtomicInteger();
    private final AtomicInteger sampledRoutes;

    /** 2^n - 1, where one request in 2^n is sampled. */
    private volatile int sampleMask;

    // Used only by the analyzer.
    private long requestsBefore;
    private long requestsLastSecond;

    /** @param sampledRoutes shared by all samplers: the number of routes that were sampled in this second */
    RouteSampler(AtomicInteger sampledRoutes) {
        this.sampledRoutes = sampledRoutes;
    }

    RouteCounts.Counters counters() {
        return counters;
    }

    /** Decides whether to sample a request. Returns the number of requests it stands for, or 0 if it is not sampled. */
    int sampleWeight() {
        int mask = sampleMask;
        if ((ThreadLocalRandom.current().nextInt() & mask) != 0) {
            return 0;
        }
        int taken = samples.incrementAndGet();
        int routes = taken == 1 ? sampledRoutes.incrementAndGet() : sampledRoutes.get();
        if (taken % Math.max(MIN_SURGE_SAMPLES, SURGE_SAMPLES / Math.max(1, routes)) == 0) {
            sampleMask = (mask + 1) * SURGE_DIVISOR - 1;
        }
        return mask + 1;
    }

    void endSecond() {
        long requests = counters.read().requests();
        requestsLastSecond = requests - requestsBefore;
        requestsBefore = requests;
    }

    boolean isBusy() {
        return requestsLastSecond > 0;
    }

    /** Sets the rate so that a second like the last one yields between {@code target} samples and twice as many. */
    void setSampleRate(int target) {
        samples.set(0);
        sampledRoutes.set(0);
        sampleMask = (int) Long.highestOneBit(Math.max(1, requestsLastSecond / target)) - 1;
    }
}
