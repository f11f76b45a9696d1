package dev.herdless.loadtest.history;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;

/** Holds a finished history against every promise. */
public final class Checker {
    private Checker() {}

    public static Verdict check(History history, Terms terms) {
        Verdict verdict = new Verdict();
        checkOrderliness(history, verdict);
        for (Story story : stories(history, terms).values()) {
            new Safety(story, terms, verdict).check();
            new Service(story, terms, verdict).check();
        }
        return verdict;
    }

    private static void checkOrderliness(History history, Verdict verdict) {
        int[] endings = new int[history.reads.size()];
        history.answers.forEach(answer -> endings[answer.read().id()]++);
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
                history.disorders.isEmpty(),
                null,
                Long.MAX_VALUE,
                () -> String.join("; ", history.disorders));
    }

    private static Map<Page, Story> stories(History history, Terms terms) {
        Map<Page, Story> stories = new LinkedHashMap<>();
        history.faults.sort(Comparator.comparingLong(Fault::fromNanos));
        history.answers.sort(Comparator.comparingLong(answer -> answer.read().beganNanos()));
        for (Read read : history.reads) {
            stories.computeIfAbsent(read.page(), page -> new Story(history, page, terms));
        }
        return stories;
    }
}
