package dev.herdless.loadtest.history;

import dev.herdless.loadtest.history.ReadResult.Served;

/**
 * Checks one page for the promises about bodies that are sent while they arrive: that waiters get the bytes as they come,
 * that a response is aborted or resumed only with cause, and that {@code Cache-Status} claims no more than the node knew.
 */
final class StreamChecks {
    /** A client with a usable stale entry is sent nothing unless bytes still come this long after the head. */
    static final long STALE_HOLD_NANOS = 500_000_000;

    /** The wait for a whole body, if that would let the node compress it or tell its length. */
    private static final long BRIEF_HOLD_NANOS = 60_000_000;

    /** A body counts as slow after 3 ms, is offered to other nodes 10 ms later, and is written to them every 10 ms. */
    private static final long RELAY_NANOS = 23_000_000;

    /** An offer, a claim, a write, another claim and a read. */
    private static final int RELAY_TRIPS = 5;

    private final PageHistory pageHistory;
    private final Page page;
    private final Timings timings;
    private final Verdict verdict;
    private final long delayNanos;

    StreamChecks(PageHistory pageHistory, Timings timings, Verdict verdict) {
        this.pageHistory = pageHistory;
        this.page = pageHistory.page;
        this.timings = timings;
        this.verdict = verdict;
        this.delayNanos = RELAY_NANOS
                + RELAY_TRIPS * timings.redisTrip().toNanos()
                + timings.slack().toNanos();
    }

    void check() {
        pageHistory.fetches.stream().filter(fetch -> fetch.resumes).forEach(this::checkResumption);
        for (ReadResult result : pageHistory.results) {
            if (result.fetchId() < 0) {
                continue;
            }
            RecordedFetch fetch = pageHistory.fetchOf(result);
            if (result.stored()) {
                checkStored(result, fetch);
            }
            if (result.status() == ReadResult.BROKEN) {
                checkAbort(result, fetch);
            }
            if (result.status() == 200 && result.served() == Served.FORWARDED && fetch.behaviour.trickles()) {
                checkPromptness(result, fetch);
            }
        }
    }

    /** A body is fetched again only after a fault, or for a client that fell behind in a body that is not kept. */
    private void checkResumption(RecordedFetch fetch) {
        boolean leftBehind = pageHistory.hasOutgrown(fetch.beganNanos) && fetch.cause.pace() != Read.Pace.QUICK;
        verdict.check(
                Promise.ONE_FETCH,
                leftBehind || pageHistory.hasFault(fetch.cause.beganNanos(), fetch.beganNanos, any -> true),
                page,
                fetch.beganNanos,
                () -> fetch + " had no cause");
    }

    private void checkAbort(ReadResult result, RecordedFetch fetch) {
        verdict.check(
                Promise.NO_NEEDLESS_ABORT,
                fetch.behaviour.breaksOff() || pageHistory.couldNotResume(result),
                result,
                () -> "though that was " + fetch);
    }

    /** By the time that it sent the head, the node must not have known of anything that keeps the response out. */
    private void checkStored(ReadResult result, RecordedFetch fetch) {
        long knownNanos = result.headNanos()
                - timings.slack().toNanos()
                - pageHistory.faultNanos(
                        fetch.beganNanos, result.headNanos(), fault -> fault.kind() == Fault.Kind.NODE_PAUSED);
        boolean tooLarge = fetch.outgrew() && (fetch.declaresLength || fetch.outgrewNanos < knownNanos);
        // A strict write binds other nodes through the nonce. Its notice is not confirmed, and a fault can delay it.
        boolean noticesArrive =
                !page.isStrict() || !pageHistory.hasFault(fetch.beganNanos, result.headNanos(), any -> true);
        boolean purged = pageHistory.changes.stream()
                .filter(change -> noticesArrive || change.kind() != Change.Kind.WRITE)
                .anyMatch(change -> change.beganNanos() > fetch.beganNanos
                        && change.endedNanos() < knownNanos
                        && change.bound().contains(result.read().node()));
        verdict.check(
                Promise.HONEST_STATUS,
                !tooLarge && !purged && !fetch.behaviour.isForRequesterAlone() && page.kind() != Page.Kind.PRICE,
                result,
                () -> "though that was " + fetch + (purged ? ", and purged" : ""));
    }

    /**
     * With no fault, a read gets its first byte just after the origin sent it, or at once if it joined later. A quick
     * client gets its last byte just after the origin's too, however slow the other clients are.
     */
    private void checkPromptness(ReadResult result, RecordedFetch fetch) {
        Read read = result.read();
        if (pageHistory.hasFault(
                Math.min(read.beganNanos(), fetch.cause.beganNanos()), result.endedNanos(), any -> true)) {
            return;
        }
        long firstNanos = read.part() == Read.Part.WHOLE ? result.firstByteNanos() : result.headNanos();
        long lateNanos = firstNanos - dueNanos(result, fetch);
        verdict.check(
                Promise.PROMPT_BYTES,
                lateNanos <= delayNanos,
                result,
                () -> "whose first byte was " + lateNanos / 1_000_000 + " ms late");
        if (read.pace() == Read.Pace.QUICK && !fetch.outgrew()) {
            long endNanos = result.endedNanos() - Math.max(freeNanos(result, fetch), fetch.endedNanos);
            verdict.check(
                    Promise.PROMPT_BYTES,
                    endNanos <= delayNanos,
                    result,
                    () -> "whose last byte was " + endNanos / 1_000_000 + " ms late");
        }
    }

    /** When the node could begin the response. Only a stale entry, or a range of a body without a length, delays that. */
    private long dueNanos(ReadResult result, RecordedFetch fetch) {
        Read read = result.read();
        long joinedNanos = Math.max(freeNanos(result, fetch), fetch.headNanos);
        long dueNanos = joinedNanos;
        if (read.part().range != null && !fetch.declaresLength) {
            dueNanos = fetch.endedNanos;
        } else if (read.part() != Read.Part.HEAD && mayHaveStaleEntry(read, fetch)) {
            // A node that follows another's fetch counts from when it began to.
            long fromNanos = read.node() == fetch.cause.node() ? fetch.headNanos : joinedNanos;
            dueNanos = fetch.nextPartNanos(fromNanos + STALE_HOLD_NANOS + delayNanos);
        } else if (read.part() == Read.Part.HEAD && !fetch.declaresLength) {
            dueNanos += BRIEF_HOLD_NANOS;
        }
        return Math.max(joinedNanos, dueNanos);
    }

    /**
     * When the read could turn to this fetch. It may have been waiting for a later fetch or, if it came before this one,
     * for an earlier one. A strict read also waits for its own node's fetch before it follows another's, for up to
     * half of {@code max_wait}. If its node did not know the page's {@code Vary}, it may have waited for the head of any.
     */
    private long freeNanos(ReadResult result, RecordedFetch fetch) {
        Read read = result.read();
        long freeNanos = read.beganNanos();
        if (read.id() == fetch.cause.id()) {
            return freeNanos;
        }
        boolean knewVary = !page.varies()
                || (read.node() == fetch.cause.node()
                        && fetch.headNanos + timings.slack().toNanos() < read.beganNanos());
        for (RecordedFetch other : pageHistory.fetches) {
            if (other.id == fetch.id || other.cause.group() != read.group() || other.beganNanos >= result.headNanos()) {
                continue;
            }
            boolean ownNodeFirst =
                    page.isStrict() && other.cause.node() == read.node() && fetch.cause.node() != read.node();
            if (other.id > fetch.id
                    || read.beganNanos() < fetch.beganNanos
                    || (read.node() == fetch.cause.node() && supersedes(other, fetch))) {
                freeNanos = Math.max(freeNanos, other.endedNanos);
            } else if (ownNodeFirst && other.headNanos < other.endedNanos) {
                long givenUpNanos = other.headNanos + timings.maxWait().toNanos() / 2;
                freeNanos = Math.max(freeNanos, Math.min(other.endedNanos, givenUpNanos));
            } else if (!knewVary) {
                freeNanos = Math.max(freeNanos, Math.min(other.headNanos, other.endedNanos));
            }
        }
        return freeNanos;
    }

    /** A change stops reads from joining a request that it finds waiting, though that may go on to make the later fetch. */
    private boolean supersedes(RecordedFetch other, RecordedFetch fetch) {
        return pageHistory.changes.stream()
                .anyMatch(change ->
                        fetch.cause.beganNanos() < change.beganNanos() && change.beganNanos() < other.beganNanos);
    }

    private boolean mayHaveStaleEntry(Read read, RecordedFetch fetch) {
        long usableNanos =
                timings.ttl().plus(timings.staleIfError()).plus(timings.slack()).toNanos();
        return !page.isStrict()
                && pageHistory.fetches.stream()
                        .anyMatch(earlier -> earlier.endedNanos < fetch.endedNanos
                                && !earlier.behaviour.fails()
                                && pageHistory.knownToAllNodes(earlier.endedNanos) + usableNanos > read.beganNanos());
    }
}
