package dev.herdless.loadtest.load;

import java.util.Arrays;

/** Keeps every measurement, so that percentiles are exact. Thread-safe. */
public final class Samples {
    private double[] values = new double[64];
    private int count;

    public synchronized void add(double value) {
        if (count == values.length) {
            values = Arrays.copyOf(values, 2 * count);
        }
        values[count++] = value;
    }

    public synchronized int count() {
        return count;
    }

    /** The least value that this percentage of the values does not exceed (nearest rank); NaN if there is none. */
    public synchronized double percentile(double percent) {
        if (count == 0) {
            return Double.NaN;
        }
        Arrays.sort(values, 0, count);
        // In whole numbers, since 99.9 / 100 * 1000 is a little over 999 in floating point.
        long rank = (Math.round(percent * 1000) * count + 99_999) / 100_000;
        return values[(int) Math.max(rank, 1) - 1];
    }

    public double min() {
        return percentile(0);
    }

    /** Of an even number of values, the lower of the middle two. */
    public double median() {
        return percentile(50);
    }

    public double max() {
        return percentile(100);
    }
}
