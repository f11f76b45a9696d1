package dev.herdless.loadtest.history;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;

/** Holds a finished history against every promise. */
public final class Checker {
    private Checker() {}

    public static Verdict check(History history, Timings terms) {
        Verdict verdict = new Verdict();
        checkOrderliness(history, verdict);
        for (PageHistory story : stories(history, terms).values()) {
            new SafetyChecks(story, terms, verdict).check();
            new ServiceChecks(story, terms, verdict).check();
        }
        return verdict;
    }

    private static void checkOrderliness(History history, Verdict verdict) {
        int[] endings = new int[history.reads.size()];
        history.results.forEach(answer -> endings[answer.read().id()]++);
        for (Read read : history.reads) {
            int count = endings[read.id()];
            verdict.hold(
                    Promise.BOUNDED,
                    count == 1,
                    read.page(),
                    Long.MAX_VALUE,
                    () -> read + " had " + count + " answers");
        }
        verdict.hold(
                Promise.BOUNDED,
                history.anomalies.isEmpty(),
                null,
                Long.MAX_VALUE,
                () -> String.join("; ", history.anomalies));
    }

    private static Map<Page, PageHistory> stories(History history, Timings terms) {
        Map<Page, PageHistory> stories = new LinkedHashMap<>();
        history.faults.sort(Comparator.comparingLong(Fault::fromNanos));
        history.results.sort(Comparator.comparingLong(answer -> answer.read().beganNanos()));
        for (Read read : history.reads) {
            stories.computeIfAbsent(read.page(), page -> new PageHistory(history, page, terms));
        }
        return stories;
    }
}
