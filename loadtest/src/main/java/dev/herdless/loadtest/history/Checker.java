package dev.herdless.loadtest.history;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Checks a finished {@link History} against every {@link Promise}.
 *
 * <p>The history is split by page, since pages do not affect each other. {@link SafetyChecks} then looks for responses
 * that must never be served, and {@link ServiceChecks} for needless fetches, waits and failures. {@link StreamChecks} covers bodies that are sent
 * while they arrive. The checker sees only
 * what clients and the origin saw, plus the faults, so the same checks judge a simulation and a run of real processes.
 */
public final class Checker {
    private Checker() {}

    public static Verdict check(History history, Timings timings) {
        Verdict verdict = new Verdict();
        checkCompleteness(history, verdict);
        for (PageHistory pageHistory : byPage(history, timings).values()) {
            new SafetyChecks(pageHistory, timings, verdict).check();
            new StreamChecks(pageHistory, timings, verdict).check();
            new ServiceChecks(pageHistory, timings, verdict).check();
        }
        return verdict;
    }

    private static void checkCompleteness(History history, Verdict verdict) {
        verdict.check(
                Promise.BOUNDED,
                history.anomalies.isEmpty(),
                null,
                Long.MAX_VALUE,
                () -> String.join("; ", history.anomalies));
        int[] resultCounts = new int[history.reads.size()];
        history.results.forEach(result -> resultCounts[result.read().id()]++);
        for (Read read : history.reads) {
            int count = resultCounts[read.id()];
            verdict.check(
                    Promise.BOUNDED,
                    count == 1,
                    read.page(),
                    Long.MAX_VALUE,
                    () -> read + " had " + count + " results");
        }
    }

    private static Map<Page, PageHistory> byPage(History history, Timings timings) {
        Map<Page, PageHistory> byPage = new LinkedHashMap<>();
        history.faults.sort(Comparator.comparingLong(Fault::fromNanos));
        history.results.sort(Comparator.comparingLong(result -> result.read().beganNanos()));
        for (Read read : history.reads) {
            byPage.computeIfAbsent(read.page(), page -> new PageHistory(history, page, timings));
        }
        return byPage;
    }
}
