package dev.herdless.loadtest.history;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Prints a history as a timeline, one event to a line. */
public final class Trace {
    private record Line(long atNanos, String text) {}

    private final List<Line> lines = new ArrayList<>();
    private final @Nullable Page only;

    private Trace(History history, @Nullable Page only) {
        this.only = only;
        history.reads.forEach(read -> add(read.page(), read.beganNanos(), read));
        history.results.forEach(result -> add(result.read().page(), result.endedNanos(), "  " + result));
        history.results.stream()
                .filter(result -> result.headNanos() < result.endedNanos())
                .forEach(result -> add(
                        result.read().page(),
                        result.headNanos(),
                        "  read " + result.read().id() + " has its head"));
        for (RecordedFetch fetch : history.fetches) {
            add(fetch.cause.page(), fetch.beganNanos, "    " + fetch);
            if (fetch.headNanos != RecordedFetch.NEVER) {
                add(fetch.cause.page(), fetch.headNanos, "    fetch " + fetch.id + " has its head");
            }
            add(fetch.cause.page(), fetch.endedNanos, "    fetch " + fetch.id + " ends");
        }
        for (Change change : history.changes) {
            add(change.page(), change.beganNanos(), change);
            add(change.page(), change.endedNanos(), "  " + change + " is confirmed for nodes " + change.bound());
        }
        history.leases.forEach(lease -> add(only, lease.grantedNanos, "    " + lease));
        for (Fault fault : history.faults) {
            add(only, fault.fromNanos(), fault);
            if (fault.untilNanos() > fault.fromNanos()) {
                add(only, fault.untilNanos(), "  " + fault + " ends");
            }
        }
        lines.sort(Comparator.comparingLong(Line::atNanos));
    }

    /** The last events before the violation, limited to its page. */
    public static String before(Violation violation, History history, int count) {
        List<Line> lines = new Trace(history, violation.page())
                .lines.stream()
                        .filter(line -> line.atNanos() <= violation.atNanos())
                        .toList();
        return text(lines.subList(Math.max(0, lines.size() - count), lines.size()));
    }

    public static String whole(History history) {
        return text(new Trace(history, null).lines);
    }

    private static String text(List<Line> lines) {
        return lines.stream()
                .map(line -> String.format(Locale.ROOT, "%10.2f ms  %s%n", line.atNanos() / 1e6, line.text()))
                .collect(joining());
    }

    private void add(@Nullable Page page, long atNanos, Object what) {
        if (only == null || only.equals(page)) {
            lines.add(new Line(atNanos, what.toString()));
        }
    }
}
