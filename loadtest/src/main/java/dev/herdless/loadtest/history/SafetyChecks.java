package dev.herdless.loadtest.history;

import dev.herdless.loadtest.history.ReadResult.Served;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Checks one page for responses that must never be served, whatever has failed: a corrupt body, another caller's or
 * language's response, a version older than a confirmed purge or write, an entry past its lifetime, and an entry stored
 * by a node that had lost its lease.
 */
final class SafetyChecks {
    private final PageHistory pageHistory;
    private final Page page;
    private final Timings timings;
    private final Verdict verdict;

    SafetyChecks(PageHistory pageHistory, Timings timings, Verdict verdict) {
        this.pageHistory = pageHistory;
        this.page = pageHistory.page;
        this.timings = timings;
        this.verdict = verdict;
    }

    void check() {
        for (ReadResult result : pageHistory.results) {
            VersionedBody body = result.body();
            if (result.status() == 200 && (body == null || result.fetchId() < 0)) {
                verdict.check(Promise.OWN_RESPONSE, false, result, () -> "whose body is corrupt");
            } else if (body != null) {
                checkOwner(result, body);
                checkChanges(result, body);
                checkAge(result);
            }
            if (result.fetchId() >= 0) {
                checkBeginning(result, body);
            }
        }
        checkLostLeases();
    }

    /** A response that broke off, or went on as another version, must still have begun as one that its client may get. */
    private void checkBeginning(ReadResult result, @Nullable VersionedBody ended) {
        VersionedBody begun = pageHistory.fetchOf(result).body;
        if (begun != null && !begun.equals(ended)) {
            checkOwner(result, begun);
            checkChanges(result, begun);
        }
    }

    private void checkOwner(ReadResult result, VersionedBody body) {
        Read read = result.read();
        RecordedFetch fetch = pageHistory.fetchOf(result);
        boolean own = body.about().equals(VersionedBody.about(page, read.caller(), read.language()))
                && (!fetch.behaviour.isForRequesterAlone() || fetch.cause.id() == read.id())
                && (result.cookie() == null || result.cookie().equals(Site.COOKIE + read.id()));
        verdict.check(Promise.OWN_RESPONSE, own, result, () -> "but it was " + read + ", and that was " + fetch);
    }

    /**
     * Checks the response against the purges and writes that were confirmed for its node before the read began. It must
     * be at least as new as the newest hard one. If it is older than a soft purge, it must have been served as stale.
     */
    private void checkChanges(ReadResult result, VersionedBody body) {
        Read read = result.read();
        Change newest = null;
        for (Change change : pageHistory.changes) {
            if (change.endedNanos() >= read.beganNanos() || !change.bound().contains(read.node())) {
                continue;
            }
            if (change.kind() == Change.Kind.SOFT_PURGE && !page.isStrict()) {
                if (body.version() < change.version()) {
                    checkSoftlyPurged(result, change);
                }
            } else if (newest == null || change.version() > newest.version()) {
                newest = change;
            }
        }
        if (newest != null) {
            Change binding = newest;
            verdict.check(
                    binding.kind() == Change.Kind.WRITE && page.isStrict() ? Promise.STRICT : Promise.FINAL_PURGE,
                    body.version() >= binding.version(),
                    result,
                    () -> "after the " + binding);
        }
    }

    private void checkSoftlyPurged(ReadResult result, Change purge) {
        long staleNanos = result.read().beganNanos() - purge.endedNanos();
        verdict.check(
                Promise.FINAL_PURGE,
                !result.isFreshHit() && staleNanos <= windowNanos() + lateness(purge.beganNanos(), result.endedNanos()),
                result,
                () -> "after the " + purge);
    }

    private void checkAge(ReadResult result) {
        RecordedFetch fetch = pageHistory.fetchOf(result);
        long ageNanos = result.read().beganNanos() - fetch.endedNanos;
        long allowedNanos = page.kind() == Page.Kind.PRICE
                ? 0
                : timings.ttl().toNanos() + (result.isFreshHit() || page.isStrict() ? 0 : windowNanos());
        verdict.check(
                Promise.LIFETIME,
                ageNanos <= allowedNanos + lateness(fetch.beganNanos, result.endedNanos()),
                result,
                () -> "which was " + ageNanos / 1_000_000 + " ms old");
    }

    /**
     * A response whose lease had passed to another node must not be served from the cache. One exception: a holder that
     * never got Redis's refusal keeps the response in its own memory, as any node does that is cut off from Redis.
     */
    private void checkLostLeases() {
        for (LeaseGrant lease : pageHistory.history.leases) {
            if (lease.fetchId < 0 || !isOfPage(lease.fetchId) || !wasTakenOver(lease)) {
                continue;
            }
            boolean cutOff = wasCutOff(lease);
            List<ReadResult> hits = pageHistory.results.stream()
                    .filter(result -> result.fetchId() == lease.fetchId && result.served() != Served.FORWARDED)
                    .filter(result -> !cutOff || result.read().node() != lease.node)
                    .toList();
            verdict.check(
                    Promise.ONE_FETCH,
                    hits.isEmpty(),
                    page,
                    hits.isEmpty() ? 0 : hits.get(0).endedNanos(),
                    () -> hits.get(0) + ", though that fetch had lost its lease to another");
        }
    }

    /** A node that is paused during an outage recovers only after the pause. */
    private boolean wasCutOff(LeaseGrant lease) {
        long offered = lease.offeredNanos;
        Predicate<Fault> cutsOff =
                fault -> fault.kind() == Fault.Kind.REDIS_SILENT || fault.kind() == Fault.Kind.REDIS_FAILED_OVER;
        Predicate<Fault> delaysRecovery = fault -> fault.kind() == Fault.Kind.NODE_PAUSED
                && fault.node() == lease.node
                && pageHistory.hasFault(fault.fromNanos(), fault.fromNanos(), cutsOff);
        return pageHistory.hasFault(offered, offered + timings.recovery().toNanos(), cutsOff)
                || pageHistory.hasFault(offered, offered, delaysRecovery);
    }

    private boolean isOfPage(int fetchId) {
        return pageHistory.history.fetches.get(fetchId).cause.page().equals(page);
    }

    private boolean wasTakenOver(LeaseGrant lease) {
        for (LeaseGrant later : pageHistory.history.leases) {
            if (later.grantedNanos > lease.grantedNanos
                    && later.grantedNanos < lease.offeredNanos
                    && later.key.equals(lease.key)) {
                return true;
            }
        }
        return false;
    }

    private long windowNanos() {
        return Math.max(
                timings.staleWhileRevalidate().toNanos(), timings.staleIfError().toNanos());
    }

    /**
     * The extra age to allow. A node counts age from when the response reached it, which a paused node or a late
     * message from Redis delays.
     */
    private long lateness(long fromNanos, long untilNanos) {
        return timings.slack().toNanos()
                + pageHistory.faultNanos(
                        fromNanos,
                        untilNanos,
                        fault -> fault.kind() == Fault.Kind.NODE_PAUSED || fault.kind() == Fault.Kind.REDIS_SILENT);
    }
}
