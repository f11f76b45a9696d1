package dev.herdless.loadtest.report;

import java.util.Locale;

/** Numbers as the tables show them. */
public final class NumberFormats {
    private NumberFormats() {}

    public static String whole(double value) {
        return format("%,.0f", value);
    }

    public static String tenths(double value) {
        return format("%,.1f", value);
    }

    public static String millis(double nanos) {
        return format(nanos < 1e7 ? "%.2f ms" : "%,.0f ms", nanos / 1e6);
    }

    public static String mebibytes(double bytes) {
        return format("%,.0f MiB", bytes / (1 << 20));
    }

    public static String percent(double share) {
        return format("%.1f%%", 100 * share);
    }

    public static String times(double ratio) {
        return format("%.2fx", ratio);
    }

    private static String format(String pattern, double value) {
        return Double.isFinite(value) ? String.format(Locale.ROOT, pattern, value) : "n/a";
    }
}
