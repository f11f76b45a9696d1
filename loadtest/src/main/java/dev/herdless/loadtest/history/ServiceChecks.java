package dev.herdless.loadtest.history;

import dev.herdless.loadtest.history.ReadResult.Served;
import java.util.List;

/** The promises about how well clients and the origin are treated. Each holds only within limits, stated at its rule. */
final class ServiceChecks {
    private static final long LAST_CALL_NANOS = 1_000_000_000;

    /** A strict check, an acquire and a store, for each of the two flights that a new variant takes. */
    private static final int REDIS_CALLS = 6;

    /** The rest of a fetch that the read joined, one wait for another node's lease, and one fetch of its own. */
    private static final int FETCHES_PER_READ = 3;

    /** A read that learns the page's {@code Vary} starts again under its variant's key: a lease, and a fetch. */
    private static final int FETCHES_FOR_VARY = 2;

    /** One to acquire the lease, and one to store the response. */
    private static final int REDIS_TRIPS_PER_FETCH = 2;

    private final PageHistory story;
    private final Page page;
    private final Timings terms;
    private final Verdict verdict;
    private final long ttlNanos;
    private final long slackNanos;
    private final long fetchNanos;

    ServiceChecks(PageHistory story, Timings terms, Verdict verdict) {
        this.story = story;
        this.page = story.page;
        this.terms = terms;
        this.verdict = verdict;
        this.ttlNanos = terms.ttl().toNanos();
        this.slackNanos = terms.slack().toNanos();
        this.fetchNanos = terms.promptFetch().toNanos();
    }

    void check() {
        checkOneFetch();
        for (int index = 0; index < story.results.size(); index++) {
            ReadResult answer = story.results.get(index);
            if (answer.status() == ReadResult.ABANDONED) {
                continue;
            }
            checkWait(answer);
            checkShortWait(answer);
            checkOutage(answer);
            if (answer.read().isShareable() && !page.isStrict()) {
                checkHotKey(answer, story.results.subList(0, index));
                checkUsableCopy(answer, story.results.subList(0, index));
            }
        }
    }

    /**
     * A purge or a write may start a second fetch. So may a fault, but only on another node or for a page that varies; and so may a node that
     * has yet to learn what a page varies by. A route that reuses nothing takes no lease.
     */
    private void checkOneFetch() {
        List<RecordedFetch> fetches = story.fetches;
        for (int index = 0; index < fetches.size(); index++) {
            RecordedFetch first = fetches.get(index);
            if (!first.cause.isShareable()) {
                continue;
            }
            RecordedFetch rival = null;
            for (RecordedFetch second : fetches.subList(index + 1, fetches.size())) {
                if (second.beganNanos >= first.endedNanos) {
                    break;
                }
                if (second.cause.hasKeyOf(first.cause) && !isExcused(first, second)) {
                    rival = second;
                }
            }
            RecordedFetch second = rival;
            verdict.hold(
                    Promise.ONE_FETCH, second == null, page, first.endedNanos, () -> second + " ran beside " + first);
        }
    }

    private boolean isExcused(RecordedFetch first, RecordedFetch second) {
        long from = Math.min(first.cause.beganNanos(), second.cause.beganNanos());
        boolean apart = first.cause.node() != second.cause.node();
        // A node that starts applies the earlier purges by tag, prefix or all as it catches up.
        boolean replayed = story.hasChange(0, from)
                && story.hasFault(from, second.beganNanos, fault -> fault.kind() == Fault.Kind.NODE_KILLED);
        return replayed
                || story.hasChange(from, second.beganNanos)
                || (page.varies() && learntVaryMeanwhile(first.cause.node(), from, second.beganNanos))
                || (apart && (page.varies() || page.kind() == Page.Kind.PRICE))
                || ((apart || page.varies()) && story.hasFault(from, second.beganNanos, any -> true));
    }

    /** From an older fetch that a purge had overtaken, so that the flight after it had set out without knowing. */
    private boolean learntVaryMeanwhile(int node, long fromNanos, long untilNanos) {
        return story.fetches.stream()
                .anyMatch(older -> older.cause.node() == node
                        && older.cause.beganNanos() < fromNanos
                        && older.endedNanos >= fromNanos - slackNanos
                        && older.endedNanos <= untilNanos
                        && story.hasChange(older.cause.beganNanos(), fromNanos));
    }

    /**
     * A key is hot on a node that had a fresh hit on it within the last call of a lifetime before, and long enough ago
     * for a fetch. Nothing may have disturbed the page for a lifetime.
     */
    private void checkHotKey(ReadResult answer, List<ReadResult> earlier) {
        Read read = answer.read();
        long lastCallNanos = Math.min(LAST_CALL_NANOS, ttlNanos / 10);
        boolean hot = false;
        for (int index = earlier.size() - 1; index >= 0 && !hot; index--) {
            ReadResult before = earlier.get(index);
            long agoNanos = read.beganNanos() - before.read().beganNanos();
            if (agoNanos > lastCallNanos - slackNanos) {
                break;
            }
            hot = agoNanos > fetchNanos + slackNanos && isMemoryHitFor(read, before);
        }
        long from = read.beganNanos() - ttlNanos - lastCallNanos;
        if (hot
                && !story.hasFault(from, answer.endedNanos(), any -> true)
                && !story.hasChange(from, answer.endedNanos())
                && !story.hasOriginTrouble(from, answer.endedNanos())) {
            verdict.hold(
                    Promise.HOT_KEY, answer.served() == Served.FRESH_FROM_MEMORY, answer, () -> "though it was hot");
        }
    }

    /**
     * While the origin, the nodes and Redis are all healthy, a read succeeds within a few fetch times. Writes and
     * purges are no excuse, however many there are: a read that started over for each of them might never end.
     */
    private void checkShortWait(ReadResult answer) {
        long from = answer.read().beganNanos();
        long until = answer.endedNanos();
        if (story.hasOriginTrouble(from, until) || story.hasFault(from, until, any -> true)) {
            return;
        }
        int fetches = FETCHES_PER_READ
                + (page.varies() ? FETCHES_FOR_VARY : 0)
                + (story.hasUnshareableResponse(from, until) ? 1 : 0);
        long allowedNanos = fetches
                        * (fetchNanos
                                + REDIS_TRIPS_PER_FETCH * terms.redisTrip().toNanos())
                + slackNanos;
        verdict.hold(
                Promise.SHORT_WAIT,
                (!answer.isFailure() || story.mayBackOff(from, until)) && answer.tookNanos() <= allowedNanos,
                answer,
                () -> "after %d ms, where %d fetches allow %d ms"
                        .formatted(answer.tookNanos() / 1_000_000, fetches, allowedNanos / 1_000_000));
    }

    /**
     * With a healthy origin and healthy nodes, a read succeeds. Redis may cost it some timeouts, and the lease of a
     * holder that has been cut off. A read may meet that twice: in a second fault, or if it has to regroup or start anew.
     */
    private void checkOutage(ReadResult answer) {
        long from = answer.read().beganNanos();
        long until = answer.endedNanos();
        if (story.hasOriginTrouble(from, until)
                || story.hasFault(from, until, fault -> !fault.kind().isOfRedis())) {
            return;
        }
        long faults = story.countFaults(from, until, any -> true);
        boolean twice = faults > 1 || (faults == 1 && (page.varies() || story.hasChange(from, until)));
        long leasesNanos = terms.lease().toNanos() * (twice ? 2 : faults);
        long allowedNanos = REDIS_CALLS * (terms.redisTimeout().toNanos() + fetchNanos) + leasesNanos + slackNanos;
        boolean mayTimeOut = page.isStrict() && leasesNanos >= terms.maxWait().toNanos() && answer.status() == 503;
        verdict.hold(
                Promise.NO_OUTAGE,
                (mayTimeOut || !answer.isFailure() || story.mayBackOff(from, until))
                        && answer.tookNanos() <= allowedNanos,
                answer,
                () -> "after " + answer.tookNanos() / 1_000_000 + " ms, with the origin and all nodes well");
    }

    /** A copy is usable until its error window closes, unless it was purged. After a reset of Redis it has no window. */
    private void checkUsableCopy(ReadResult answer, List<ReadResult> earlier) {
        Read read = answer.read();
        long until = answer.endedNanos();
        long longestNanos = ttlNanos + terms.staleIfError().toNanos();
        for (int index = earlier.size() - 1; index >= 0; index--) {
            ReadResult before = earlier.get(index);
            if (until - before.read().beganNanos() > longestNanos) {
                return;
            }
            if (isMemoryHitFor(read, before) && before.endedNanos() < read.beganNanos()) {
                long from = story.fetchOf(before).cause.beganNanos();
                boolean reset =
                        story.hasFault(from, until, fault -> fault.kind().isReset())
                                // A new node doubts what it fetched before it had joined.
                                || story.hasFault(
                                        from,
                                        from,
                                        fault -> fault.kind() == Fault.Kind.NODE_KILLED && read.node() > fault.node());
                long skewNanos = slackNanos + story.faultNanos(from, before.endedNanos(), any -> true);
                if (until + skewNanos < from + (reset ? ttlNanos : longestNanos) && !story.hasChange(from, until)) {
                    verdict.hold(Promise.USABLE_ENTRY, !answer.isFailure(), answer, () -> "though " + before);
                }
                return;
            }
        }
    }

    /** The wait for another's fetch, then the head and the body of one's own. */
    private void checkWait(ReadResult answer) {
        Read read = answer.read();
        long timeoutNanos = terms.originTimeout().toNanos();
        long allowedNanos = (page.isStrict() ? terms.maxWait().toNanos() : timeoutNanos)
                + 2 * timeoutNanos
                + REDIS_CALLS * terms.redisTimeout().toNanos()
                + slackNanos
                + story.faultNanos(
                        read.beganNanos(),
                        answer.endedNanos(),
                        fault -> fault.kind() == Fault.Kind.NODE_PAUSED && fault.node() == read.node());
        verdict.hold(
                Promise.BOUNDED,
                answer.tookNanos() <= allowedNanos,
                answer,
                () -> "after " + answer.tookNanos() / 1_000_000 + " ms");
    }

    private static boolean isMemoryHitFor(Read read, ReadResult other) {
        return other.served() == Served.FRESH_FROM_MEMORY
                && other.read().node() == read.node()
                && other.read().hasKeyOf(read);
    }
}
