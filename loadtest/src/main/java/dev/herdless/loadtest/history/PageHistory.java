package dev.herdless.loadtest.history;

import java.util.List;
import java.util.function.Predicate;

/** One page's part of a history, and what was disturbing it at any time. */
final class PageHistory {
    private static final int FAILURES_BEFORE_BACKOFF = 3;
    private static final long LONGEST_BACKOFF_NANOS = 1_000_000_000;

    final History history;
    final Page page;

    /** In the order that their reads began. */
    final List<ReadResult> results;

    final List<RecordedFetch> fetches;
    final List<Change> changes;

    private final long slackNanos;
    private final long recoveryNanos;

    PageHistory(History history, Page page, Timings terms) {
        this.history = history;
        this.page = page;
        this.results = history.results.stream()
                .filter(answer -> answer.read().page().equals(page))
                .toList();
        this.fetches = history.fetches.stream()
                .filter(fetch -> fetch.cause.page().equals(page))
                .toList();
        this.changes = history.changes.stream()
                .filter(change -> change.page().equals(page))
                .toList();
        this.slackNanos = terms.slack().toNanos();
        this.recoveryNanos = terms.recovery().toNanos();
    }

    RecordedFetch fetchOf(ReadResult answer) {
        return history.fetches.get(answer.fetchId());
    }

    /** Whether such a fault, or the recovery from it, lay in this time. */
    boolean hasFault(long fromNanos, long untilNanos, Predicate<Fault> such) {
        return countFaults(fromNanos, untilNanos, such) > 0;
    }

    int countFaults(long fromNanos, long untilNanos, Predicate<Fault> such) {
        int count = 0;
        for (Fault fault : history.faults) {
            if (fault.fromNanos() <= untilNanos
                    && fault.untilNanos() + recoveryNanos >= fromNanos
                    && such.test(fault)) {
                count++;
            }
        }
        return count;
    }

    /** The summed lengths of such faults that touch this time. */
    long faultNanos(long fromNanos, long untilNanos, Predicate<Fault> such) {
        long sum = 0;
        for (Fault fault : history.faults) {
            if (fault.fromNanos() <= untilNanos && fault.untilNanos() >= fromNanos && such.test(fault)) {
                sum += fault.untilNanos() - fault.fromNanos();
            }
        }
        return sum;
    }

    /** Whether a purge or a write may have reached some node in this time. */
    boolean hasChange(long fromNanos, long untilNanos) {
        for (Change change : changes) {
            if (change.beganNanos() <= untilNanos && heardByAll(change.endedNanos()) >= fromNanos) {
                return true;
            }
        }
        return false;
    }

    /** Whether news of a slow or failed fetch may have reached some node in this time. */
    boolean hasOriginTrouble(long fromNanos, long untilNanos) {
        return hasFetch(fromNanos, untilNanos, RecordedFetch.Behaviour::isTrouble);
    }

    /** Whether a node may answer with the last error in place of a fetch, as it does for a while after three failures. */
    boolean mayBackOff(long fromNanos, long untilNanos) {
        long failures = fetches.stream()
                .filter(fetch -> fetch.behaviour.isTrouble() && fetch.beganNanos <= untilNanos)
                .limit(FAILURES_BEFORE_BACKOFF)
                .count();
        return failures == FAILURES_BEFORE_BACKOFF && hasOriginTrouble(fromNanos - LONGEST_BACKOFF_NANOS, untilNanos);
    }

    /** Whether news of a response that was private or set a cookie may have reached some node in this time. */
    boolean hasUnshareableResponse(long fromNanos, long untilNanos) {
        return hasFetch(fromNanos, untilNanos, RecordedFetch.Behaviour::isForRequesterAlone);
    }

    private boolean hasFetch(long fromNanos, long untilNanos, Predicate<RecordedFetch.Behaviour> such) {
        for (RecordedFetch fetch : fetches) {
            if (such.test(fetch.behaviour)
                    && fetch.beganNanos <= untilNanos
                    && heardByAll(fetch.endedNanos) >= fromNanos) {
                return true;
            }
        }
        return false;
    }

    /** When news from this moment has reached every node, past all the faults in its way. */
    long heardByAll(long atNanos) {
        long heard = atNanos + slackNanos;
        for (Fault fault : history.faults) {
            if (fault.fromNanos() <= heard) {
                heard = Math.max(heard, fault.untilNanos() + recoveryNanos);
            }
        }
        return heard;
    }
}
