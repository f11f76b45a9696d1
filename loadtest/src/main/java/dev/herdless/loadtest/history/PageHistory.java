package dev.herdless.loadtest.history;

import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.LongStream;

/** One page's part of a {@link History}, with queries for the faults, purges and origin failures in a given period. */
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

    PageHistory(History history, Page page, Timings timings) {
        this.history = history;
        this.page = page;
        this.results = history.results.stream()
                .filter(result -> result.read().page().equals(page))
                .toList();
        this.fetches = history.fetches.stream()
                .filter(fetch -> fetch.cause.page().equals(page))
                .toList();
        this.changes = history.changes.stream()
                .filter(change -> change.page().equals(page))
                .toList();
        this.slackNanos = timings.slack().toNanos();
        this.recoveryNanos = timings.recovery().toNanos();
    }

    RecordedFetch fetchOf(ReadResult result) {
        return history.fetches.get(result.fetchId());
    }

    /** Whether a matching fault, or the recovery from it, overlaps this period. */
    boolean hasFault(long fromNanos, long untilNanos, Predicate<Fault> filter) {
        return countFaults(fromNanos, untilNanos, filter) > 0;
    }

    int countFaults(long fromNanos, long untilNanos, Predicate<Fault> filter) {
        int count = 0;
        for (Fault fault : history.faults) {
            if (fault.fromNanos() <= untilNanos
                    && fault.untilNanos() + recoveryNanos >= fromNanos
                    && filter.test(fault)) {
                count++;
            }
        }
        return count;
    }

    /** The total length of the matching faults that overlap this period. */
    long faultNanos(long fromNanos, long untilNanos, Predicate<Fault> filter) {
        long sum = 0;
        for (Fault fault : history.faults) {
            if (fault.fromNanos() <= untilNanos && fault.untilNanos() >= fromNanos && filter.test(fault)) {
                sum += fault.untilNanos() - fault.fromNanos();
            }
        }
        return sum;
    }

    /** Whether a purge or a write may have reached some node in this time. */
    boolean hasChange(long fromNanos, long untilNanos) {
        for (Change change : changes) {
            if (change.beganNanos() <= untilNanos && knownToAllNodes(change.endedNanos()) >= fromNanos) {
                return true;
            }
        }
        return false;
    }

    /** Whether news of a slow or failed fetch may have reached some node in this time. */
    boolean hasOriginTrouble(long fromNanos, long untilNanos) {
        return hasFetch(fromNanos, untilNanos, RecordedFetch.Behaviour::isTrouble);
    }

    /** Whether a node may repeat the last error instead of fetching, as it does for a while after three failures. */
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

    /** Whether the origin had shown a body over {@code max_body} by this time. Its key is then no longer collapsed. */
    boolean hasOutgrown(long untilNanos) {
        return fetches.stream().anyMatch(fetch -> fetch.outgrewNanos <= untilNanos);
    }

    /** The lengths of the fetches in this time whose bodies trickled, or were read at the pace of their clients. */
    LongStream slowBodyNanos(long fromNanos, long untilNanos) {
        return fetches.stream()
                .filter(fetch -> fetch.behaviour.trickles() || fetch.outgrew())
                .filter(fetch -> fetch.beganNanos <= untilNanos && knownToAllNodes(fetch.endedNanos) >= fromNanos)
                .mapToLong(fetch -> fetch.endedNanos - fetch.beganNanos);
    }

    /** Whether the read was aborted because the fetch that was to continue its body failed, or got another response. */
    boolean couldNotResume(ReadResult result) {
        if (result.status() != ReadResult.BROKEN || result.fetchId() < 0) {
            return false;
        }
        RecordedFetch first = fetchOf(result);
        return fetches.stream()
                .filter(second ->
                        second.resumes && second.cause.node() == result.read().node())
                .filter(second -> second.beganNanos > first.headNanos && second.beganNanos < result.endedNanos())
                .anyMatch(second -> second.behaviour.fails()
                        || second.behaviour.isForRequesterAlone()
                        || !Objects.equals(first.body, second.body)
                        || (first.declaresLength && !second.declaresLength));
    }

    private boolean hasFetch(long fromNanos, long untilNanos, Predicate<RecordedFetch.Behaviour> filter) {
        for (RecordedFetch fetch : fetches) {
            if (filter.test(fetch.behaviour)
                    && fetch.beganNanos <= untilNanos
                    && knownToAllNodes(fetch.endedNanos) >= fromNanos) {
                return true;
            }
        }
        return false;
    }

    /**
     * The time by which every node knows of an event at {@code atNanos}, allowing for the faults that delay messages.
     */
    long knownToAllNodes(long atNanos) {
        long known = atNanos + slackNanos;
        for (Fault fault : history.faults) {
            if (fault.fromNanos() <= known) {
                known = Math.max(known, fault.untilNanos() + recoveryNanos);
            }
        }
        return known;
    }
}
