package dev.herdless.loadtest.report;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Horizontal bars from zero, as SVG, each with a whisker from its least to its greatest measurement. */
public final class Chart {
    private static final int LABEL_WIDTH = 190;
    private static final int BAR_WIDTH = 440;
    private static final int ROW_HEIGHT = 32;
    private static final int TOP = 64;

    private final String title;
    private final String unit;
    private final List<Bar> bars = new ArrayList<>();

    private record Bar(String label, double min, double value, double max) {}

    Chart(String title, String unit) {
        this.title = title;
        this.unit = unit;
    }

    public void bar(String label, double value) {
        bar(label, value, value, value);
    }

    public void bar(String label, double min, double value, double max) {
        bars.add(new Bar(label, min, value, max));
    }

    boolean isEmpty() {
        return bars.isEmpty();
    }

    String svg() {
        double scale = BAR_WIDTH / bars.stream().mapToDouble(Bar::max).reduce(1, Math::max);
        var drawn = new StringBuilder();
        int top = TOP;
        for (var bar : bars) {
            drawn.append(String.format(
                    Locale.ROOT,
                    """
            <g transform="translate(%d %d)">
            <text x="-10" y="17" text-anchor="end">%s</text>
            <rect width="%.1f" height="24" rx="3" fill="%s"/>
            <path d="M%.1f 12H%.1f" stroke="#1f2933"/>
            <text x="%.1f" y="17">%s</text>
            </g>
            """,
                    LABEL_WIDTH,
                    top,
                    bar.label(),
                    bar.value() * scale,
                    bar.label().startsWith("herdless") ? "#0f9d8a" : "#b8c2cc",
                    bar.min() * scale,
                    bar.max() * scale,
                    bar.max() * scale + 8,
                    NumberFormats.whole(bar.value())));
            top += ROW_HEIGHT;
        }
        return String.format(Locale.ROOT, """
            <svg xmlns="http://www.w3.org/2000/svg" width="720" height="%d" role="img" \
            font-family="system-ui, sans-serif" font-size="14" fill="#1f2933">
            <title>%2$s</title>
            <rect width="100%%" height="100%%" rx="8" fill="#fff"/>
            <text x="16" y="28" font-size="16" font-weight="600">%2$s</text>
            <text x="16" y="48" fill="#616e7c">%3$s</text>
            %4$s</svg>
            """, top + 8, title, unit, drawn);
    }
}
