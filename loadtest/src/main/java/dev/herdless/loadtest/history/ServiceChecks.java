package dev.herdless.loadtest.history;

import dev.herdless.loadtest.history.ReadResult.Served;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Checks one page for the promises about service: that the origin gets one fetch at a time, and that clients neither
 * wait nor fail without cause.
 *
 * <p>Unlike those in {@link SafetyChecks}, these promises have conditions. A fault, a purge or a failing origin can
 * justify a second fetch or a longer wait. Each check therefore first asks the {@link PageHistory} what was going on at
 * the time, and its comment lists what it excuses.
 */
final class ServiceChecks {
    private static final long FINAL_WINDOW_NANOS = 1_000_000_000;
    private static final long TOKEN_WAIT_NANOS = 1_000_000_000;

    /** A strict check, an acquire and a store, for each of the two flights that a new variant takes. */
    private static final int REDIS_CALLS = 6;

    /** The rest of a fetch that the read joined, one wait for another node's lease, and one fetch of its own. */
    private static final int FETCHES_PER_READ = 3;

    /** A read that learns the page's {@code Vary} starts again under its variant's key: a lease, and a fetch. */
    private static final int FETCHES_FOR_VARY = 2;

    /** One to acquire the lease, and one to store the response. */
    private static final int REDIS_TRIPS_PER_FETCH = 2;

    private final PageHistory pageHistory;
    private final Page page;
    private final Timings timings;
    private final Verdict verdict;
    private final long ttlNanos;
    private final long slackNanos;
    private final long fetchNanos;

    ServiceChecks(PageHistory pageHistory, Timings timings, Verdict verdict) {
        this.pageHistory = pageHistory;
        this.page = pageHistory.page;
        this.timings = timings;
        this.verdict = verdict;
        this.ttlNanos = timings.ttl().toNanos();
        this.slackNanos = timings.slack().toNanos();
        this.fetchNanos = timings.promptFetch().toNanos();
    }

    void check() {
        checkOneFetch();
        for (int index = 0; index < pageHistory.results.size(); index++) {
            ReadResult result = pageHistory.results.get(index);
            if (result.status() == ReadResult.ABANDONED) {
                continue;
            }
            checkWait(result);
            checkShortWait(result);
            checkOutage(result);
            if (result.read().isShareable() && !page.isStrict()) {
                checkHotKey(result, pageHistory.results.subList(0, index));
                checkUsableEntry(result, pageHistory.results.subList(0, index));
            }
        }
    }

    /**
     * Two fetches of one shareable key must not overlap. A purge or a write excuses a second fetch, and so does a node
     * that has yet to learn the page's {@code Vary}. A fault excuses one only on another node, or for a page that
     * varies. A route with {@code ttl: 0s} takes no lease, so there each node may fetch. A key whose body
     * has outgrown {@code max_body} is not collapsed. {@link StreamChecks} judges the fetches that resume a body.
     */
    private void checkOneFetch() {
        List<RecordedFetch> fetches = pageHistory.fetches;
        for (int index = 0; index < fetches.size(); index++) {
            RecordedFetch first = fetches.get(index);
            if (!first.cause.isShareable() || first.resumes) {
                continue;
            }
            RecordedFetch overlapping = null;
            for (RecordedFetch second : fetches.subList(index + 1, fetches.size())) {
                if (second.beganNanos >= first.endedNanos) {
                    break;
                }
                if (!second.resumes && second.cause.hasKeyOf(first.cause) && !isExcused(first, second)) {
                    overlapping = second;
                }
            }
            RecordedFetch second = overlapping;
            verdict.check(
                    Promise.ONE_FETCH, second == null, page, first.endedNanos, () -> second + " overlapped " + first);
        }
    }

    private boolean isExcused(RecordedFetch first, RecordedFetch second) {
        long from = Math.min(first.cause.beganNanos(), second.cause.beganNanos());
        boolean onDifferentNodes = first.cause.node() != second.cause.node();
        // A node that starts applies the earlier purges by tag, prefix or all as it catches up.
        boolean replayed = pageHistory.hasChange(0, from)
                && pageHistory.hasFault(from, second.beganNanos, fault -> fault.kind() == Fault.Kind.NODE_KILLED);
        return replayed
                || wentUnverified(first)
                || wentUnverified(second)
                || replacesUnusableBody(first, second)
                || pageHistory.hasOutgrown(second.beganNanos)
                || pageHistory.hasChange(from, second.beganNanos)
                || (page.varies() && learntVaryMeanwhile(first.cause.node(), from, second.beganNanos))
                || (onDifferentNodes && (page.varies() || page.kind() == Page.Kind.PRICE))
                || ((onDifferentNodes || page.varies()) && pageHistory.hasFault(from, second.beganNanos, any -> true));
    }

    /** No entry is usable for such a read, since its tenant is not known. */
    private boolean wentUnverified(Read read) {
        return pageHistory.fetches.stream().anyMatch(fetch -> fetch.cause.id() == read.id() && wentUnverified(fetch));
    }

    /** A read goes to the origin alone if its token has waited a second to be verified, as it does on a paused node. */
    private boolean wentUnverified(RecordedFetch fetch) {
        Read read = fetch.cause;
        return page.kind() == Page.Kind.TENANT
                && fetch.beganNanos - read.beganNanos() > TOKEN_WAIT_NANOS
                && pageHistory.hasFault(
                        read.beganNanos(),
                        fetch.beganNanos,
                        fault -> fault.kind() == Fault.Kind.NODE_PAUSED && fault.node() == read.node());
    }

    /**
     * Without a nonce to compare, a strict read cannot use a body that began before it. Its node starts another fetch
     * once that body has taken half of {@code max_wait}.
     */
    private boolean replacesUnusableBody(RecordedFetch first, RecordedFetch second) {
        return page.isStrict()
                && second.beganNanos - first.headNanos >= timings.maxWait().toNanos() / 2
                && (page.kind() == Page.Kind.PRICE
                        || pageHistory.hasFault(first.cause.beganNanos(), second.beganNanos, any -> true));
    }

    /**
     * Whether the node learnt the page's {@code Vary} in this period, from an older fetch that a purge had invalidated: its
     * own, or one that it followed. It learns that from a slow body's head, or at a body's end. The flight that came after the
     * purge then started without knowing it.
     */
    private boolean learntVaryMeanwhile(int node, long fromNanos, long untilNanos) {
        return pageHistory.fetches.stream()
                .anyMatch(older -> (older.cause.node() == node || wasFollowedBy(node, older))
                        && older.cause.beganNanos() < fromNanos
                        && LongStream.of(older.headNanos, older.endedNanos)
                                .anyMatch(learnt -> learnt >= fromNanos - slackNanos && learnt <= untilNanos)
                        && pageHistory.hasChange(older.cause.beganNanos(), fromNanos));
    }

    private boolean wasFollowedBy(int node, RecordedFetch fetch) {
        return fetch.behaviour.trickles()
                && pageHistory.results.stream()
                        .anyMatch(result -> result.fetchId() == fetch.id
                                && result.read().node() == node
                                && result.read().beganNanos() < fetch.endedNanos);
    }

    /**
     * A read of a hot key must be a fresh hit from memory. A hit in the final window of a lifetime (its last second, or
     * last tenth if that is shorter) always starts a refresh. So a key counts as hot if this node had a fresh hit on it
     * less than one such window ago, but long enough ago for a fetch to finish. The check applies only if no fault,
     * purge, write, origin failure or slow body has affected the page for a whole lifetime.
     */
    private void checkHotKey(ReadResult result, List<ReadResult> earlier) {
        Read read = result.read();
        long finalWindowNanos = Math.min(FINAL_WINDOW_NANOS, ttlNanos / 10);
        boolean hot = false;
        for (int index = earlier.size() - 1; index >= 0 && !hot; index--) {
            ReadResult before = earlier.get(index);
            long agoNanos = read.beganNanos() - before.read().beganNanos();
            if (agoNanos > finalWindowNanos - slackNanos) {
                break;
            }
            hot = agoNanos > fetchNanos + slackNanos && isMemoryHitFor(read, before);
        }
        long from = read.beganNanos() - ttlNanos - finalWindowNanos;
        if (hot
                && !pageHistory.hasFault(from, result.endedNanos(), any -> true)
                && !pageHistory.hasChange(from, result.endedNanos())
                && !pageHistory.hasOriginTrouble(from, result.endedNanos())
                && pageHistory
                        .slowBodyNanos(from, result.endedNanos())
                        .findAny()
                        .isEmpty()) {
            verdict.check(
                    Promise.HOT_KEY, result.served() == Served.FRESH_FROM_MEMORY, result, () -> "though it was hot");
        }
    }

    /**
     * While the origin, the nodes and Redis are all healthy, a read succeeds within a few fetch times. Writes and
     * purges are no excuse, however many there are: a read that started over for each of them might never end.
     */
    private void checkShortWait(ReadResult result) {
        long from = result.read().beganNanos();
        long until = result.endedNanos();
        if (pageHistory.hasOriginTrouble(from, until) || pageHistory.hasFault(from, until, any -> true)) {
            return;
        }
        int fetches = FETCHES_PER_READ
                + (page.varies() ? FETCHES_FOR_VARY : 0)
                + (pageHistory.hasUnshareableResponse(from, until) || pageHistory.hasOutgrown(until) ? 1 : 0);
        long allowedNanos = fetches
                        * (longestFetchNanos(result)
                                + REDIS_TRIPS_PER_FETCH * timings.redisTrip().toNanos())
                + slackNanos;
        verdict.check(
                Promise.SHORT_WAIT,
                (!result.isFailure() || mayFail(result)) && result.tookNanos() <= allowedNanos,
                result,
                () -> "after %d ms, where %d fetches allow %d ms"
                        .formatted(result.tookNanos() / 1_000_000, fetches, allowedNanos / 1_000_000));
    }

    /**
     * With a healthy origin and healthy nodes, a read succeeds even if Redis fails. It may wait for some Redis
     * timeouts, and for the lease of a holder that is cut off to expire. It may wait out two leases if it meets a
     * second fault, or if {@code Vary} or a purge makes it retry.
     */
    private void checkOutage(ReadResult result) {
        long from = result.read().beganNanos();
        long until = result.endedNanos();
        if (pageHistory.hasOriginTrouble(from, until)
                || pageHistory.hasFault(from, until, fault -> !fault.kind().isOfRedis())) {
            return;
        }
        long faults = pageHistory.countFaults(from, until, any -> true);
        boolean twice = faults > 1 || (faults == 1 && (page.varies() || pageHistory.hasChange(from, until)));
        long leasesNanos = timings.lease().toNanos() * (twice ? 2 : faults);
        long allowedNanos =
                REDIS_CALLS * (timings.redisTimeout().toNanos() + longestFetchNanos(result)) + leasesNanos + slackNanos;
        boolean mayTimeOut = page.isStrict() && leasesNanos >= timings.maxWait().toNanos() && result.status() == 503;
        verdict.check(
                Promise.NO_OUTAGE,
                (mayTimeOut || !result.isFailure() || mayFail(result)) && result.tookNanos() <= allowedNanos,
                result,
                () -> "after " + result.tookNanos() / 1_000_000 + " ms, with the origin and all nodes healthy");
    }

    /**
     * A read must not fail while its node has a usable entry. An entry is usable until its {@code stale_if_error}
     * window closes, unless it was purged, or replaced by a body over {@code max_body}. After Redis has lost data, it is usable only while fresh.
     */
    private void checkUsableEntry(ReadResult result, List<ReadResult> earlier) {
        Read read = result.read();
        long until = result.endedNanos();
        long longestNanos = ttlNanos + timings.staleIfError().toNanos();
        for (int index = earlier.size() - 1; index >= 0; index--) {
            ReadResult before = earlier.get(index);
            if (until - before.read().beganNanos() > longestNanos) {
                return;
            }
            if (isMemoryHitFor(read, before) && before.endedNanos() < read.beganNanos()) {
                long from = pageHistory.fetchOf(before).cause.beganNanos();
                boolean reset =
                        pageHistory.hasFault(from, until, fault -> fault.kind().isReset())
                                // A restarted node does not serve stale what it fetched before it joined the fleet.
                                || pageHistory.hasFault(
                                        from,
                                        from,
                                        fault -> fault.kind() == Fault.Kind.NODE_KILLED && read.node() > fault.node());
                long skewNanos = slackNanos + pageHistory.faultNanos(from, before.endedNanos(), any -> true);
                if (until + skewNanos < from + (reset ? ttlNanos : longestNanos)
                        && !pageHistory.hasChange(from, until)
                        && !pageHistory.hasOutgrown(until)) {
                    verdict.check(
                            Promise.USABLE_ENTRY,
                            !result.isFailure() || brokeAfterHold(result) || wentUnverified(read),
                            result,
                            () -> "though " + before);
                }
                return;
            }
        }
    }

    /**
     * Every read ends within the wait for another request's fetch, plus timeouts for the head and body of its own, plus the
     * time for which slow bodies kept coming.
     */
    private void checkWait(ReadResult result) {
        Read read = result.read();
        long timeoutNanos = timings.originTimeout().toNanos();
        long allowedNanos = (page.isStrict() ? timings.maxWait().toNanos() : timeoutNanos)
                + 2 * timeoutNanos
                + REDIS_CALLS * timings.redisTimeout().toNanos()
                + slackNanos
                + pageHistory
                        .slowBodyNanos(read.beganNanos(), result.endedNanos())
                        .sum()
                + pageHistory.faultNanos(
                        read.beganNanos(),
                        result.endedNanos(),
                        fault -> fault.kind() == Fault.Kind.NODE_PAUSED && fault.node() == read.node());
        verdict.check(
                Promise.BOUNDED,
                result.tookNanos() <= allowedNanos,
                result,
                () -> "after " + result.tookNanos() / 1_000_000 + " ms");
    }

    /** The only failures that a healthy origin does not rule out. */
    private boolean mayFail(ReadResult result) {
        return pageHistory.mayBackOff(result.read().beganNanos(), result.endedNanos())
                || pageHistory.couldNotResume(result)
                || outwaitedSlowBody(result);
    }

    /** If Redis fails during a slow body, other nodes may be unable to follow it. Their reads then wait for {@code max_wait}. */
    private boolean outwaitedSlowBody(ReadResult result) {
        Read read = result.read();
        Duration maxWait = page.isStrict() ? timings.maxWait() : timings.originTimeout();
        return result.status() == (page.isStrict() ? 503 : 504)
                && result.tookNanos() >= maxWait.toNanos()
                && pageHistory.fetches.stream()
                        .filter(fetch -> fetch.behaviour.trickles() && fetch.cause.node() != read.node())
                        .filter(fetch -> fetch.cause.group() == read.group() && fetch.beganNanos < result.endedNanos())
                        .filter(fetch -> fetch.endedNanos > read.beganNanos())
                        .anyMatch(fetch -> pageHistory.hasFault(
                                fetch.beganNanos,
                                result.endedNanos(),
                                fault -> fault.kind().isOfRedis()));
    }

    /** Whether the client gave up its stale entry for a body that had kept coming, and that broke off afterwards. */
    private boolean brokeAfterHold(ReadResult result) {
        return result.status() == ReadResult.BROKEN
                && result.fetchId() >= 0
                && result.headNanos() - pageHistory.fetchOf(result).headNanos >= StreamChecks.STALE_HOLD_NANOS;
    }

    private long longestFetchNanos(ReadResult result) {
        return pageHistory
                .slowBodyNanos(result.read().beganNanos(), result.endedNanos())
                .reduce(fetchNanos, Math::max);
    }

    private static boolean isMemoryHitFor(Read read, ReadResult other) {
        return other.served() == Served.FRESH_FROM_MEMORY
                && other.read().node() == read.node()
                && other.read().hasKeyOf(read);
    }
}
