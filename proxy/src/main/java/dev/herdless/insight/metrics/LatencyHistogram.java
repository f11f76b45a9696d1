package dev.herdless.insight.metrics;

import java.util.Arrays;

/**
 * A snapshot of a latency histogram with fixed buckets.
 *
 * @param counts the count of each bucket, not cumulative. The last bucket is for everything above one minute
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and never changed.
public record LatencyHistogram(long[] counts, long sumNanos) {
    private static final long[] BOUNDS_NANOS = Arrays.stream(new double[] {
                0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60
            })
            .mapToLong(seconds -> Math.round(seconds * 1e9))
            .toArray();

    static final int BUCKETS = BOUNDS_NANOS.length + 1;

    /** Searches from the lowest bucket, because most requests are fast hits. */
    static int bucket(long nanos) {
        int bucket = 0;
        while (bucket < BOUNDS_NANOS.length && nanos > BOUNDS_NANOS[bucket]) {
            bucket++;
        }
        return bucket;
    }

    static double[] boundsSeconds() {
        double[] bounds = new double[BUCKETS];
        Arrays.setAll(bounds, i -> i < BOUNDS_NANOS.length ? BOUNDS_NANOS[i] / 1e9 : Double.POSITIVE_INFINITY);
        return bounds;
    }

    long count() {
        return Arrays.stream(counts).sum();
    }

    /** Returns 0 if the histogram is empty. */
    public double meanMillis() {
        return sumNanos / 1e6 / Math.max(1, count());
    }

    /** Interpolates within the bucket, as Prometheus does. Returns 0 if the histogram is empty. */
    public double quantileMillis(double quantile) {
        double rank = quantile * count();
        long below = 0;
        for (int i = 0; i < BOUNDS_NANOS.length; i++) {
            if (below + counts[i] >= rank) {
                long from = i == 0 ? 0 : BOUNDS_NANOS[i - 1];
                return (from + (BOUNDS_NANOS[i] - from) * (rank - below) / Math.max(1, counts[i])) / 1e6;
            }
            below += counts[i];
        }
        return BOUNDS_NANOS[BOUNDS_NANOS.length - 1] / 1e6;
    }
}
