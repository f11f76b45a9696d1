package dev.herdless.insight;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What Herdless makes of a request, and why. It holds no credential. Text that does not apply is empty.
 *
 * @param reason as in {@code Cache-Status}
 * @param header the header or query parameter that is the cause
 * @param fix the YAML, for the route, that changes the outcome
 * @param key null if the request has none, or its body is part of it
 * @param entry null unless a running cache was asked and the request has a key
 * @param lastRefusal null unless a running cache knows of one
 */
public record Explanation(
        String route,
        String origin,
        boolean cacheable,
        String reason,
        String header,
        String why,
        String fix,
        @Nullable KeyParts key,
        @Nullable Entry entry,
        @Nullable Refusal lastRefusal) {

    /**
     * @param sharedBy everyone or one_caller
     * @param headers the request's that keep its entry apart from others
     */
    public record KeyParts(String url, String sharedBy, List<String> headers) {}

    /**
     * This node's copy. All but the state are null if it holds none.
     *
     * @param state absent, fresh, stale or pinned
     * @param ttlSeconds below zero once stale; null if pinned
     */
    public record Entry(
            String state,
            @Nullable Integer status,
            @Nullable Integer bytes,
            @Nullable Long ageSeconds,
            @Nullable Long ttlSeconds,
            @Nullable Long fetchMillis,
            @Nullable List<String> vary,
            @Nullable List<String> tags) {
        static final Entry ABSENT = new Entry("absent", null, null, null, null, null, null, null);
    }

    /**
     * The latest sampled answer of the origin that was not stored.
     *
     * @param of url if it was to this very URL, else route
     */
    public record Refusal(String of, String reason, int status, long secondsAgo, String why, String fix) {}

    /** For a terminal: a label and its text on each line. */
    public String toText() {
        List<String> lines = new ArrayList<>();
        add(lines, "Route", route);
        add(lines, "Origin", origin);
        if (key != null) {
            add(lines, "Key", key.url);
            add(lines, "Varies by", String.join(", ", key.headers));
        }
        add(lines, "Cacheable", cacheable ? "yes" : "no (" + reason + ")");
        add(lines, "Header", header);
        add(lines, "Why", why);
        add(lines, "Fix", fix);
        if (entry != null) {
            add(lines, "Entry", entry.state + (entry.ttlSeconds == null ? "" : ", ttl " + entry.ttlSeconds + "s"));
        }
        if (lastRefusal != null && !lastRefusal.reason.equals(reason)) {
            add(
                    lines,
                    "Recently",
                    "%ds ago, a %d response for this %s was not stored (%s). %s\n%s"
                            .formatted(
                                    lastRefusal.secondsAgo,
                                    lastRefusal.status,
                                    lastRefusal.of,
                                    lastRefusal.reason,
                                    lastRefusal.why,
                                    lastRefusal.fix));
        }
        return String.join("\n", lines);
    }

    private static void add(List<String> lines, String label, String text) {
        String head = label;
        for (String line : text.lines().toList()) {
            lines.add("%-11s%s".formatted(head, line));
            head = "";
        }
    }
}
