package dev.herdless.loadtest.history;

import dev.herdless.loadtest.history.ReadResult.Served;
import java.util.List;

/** The promises about what must never be answered, whatever has failed. */
final class SafetyChecks {
    private final PageHistory story;
    private final Page page;
    private final Timings terms;
    private final Verdict verdict;

    SafetyChecks(PageHistory story, Timings terms, Verdict verdict) {
        this.story = story;
        this.page = story.page;
        this.terms = terms;
        this.verdict = verdict;
    }

    void check() {
        for (ReadResult answer : story.results) {
            VersionedBody document = answer.document();
            if (answer.status() == 200 && (document == null || answer.fetchId() < 0)) {
                verdict.hold(Promise.OWN_RESPONSE, false, answer, () -> "which is damaged");
            } else if (document != null) {
                checkOwner(answer, document);
                checkChanges(answer, document);
                checkAge(answer);
            }
        }
        checkLostLeases();
    }

    private void checkOwner(ReadResult answer, VersionedBody document) {
        Read read = answer.read();
        RecordedFetch fetch = story.fetchOf(answer);
        boolean own = document.about().equals(VersionedBody.about(page, read.caller(), read.language()))
                && (!fetch.behaviour.isForRequesterAlone() || fetch.cause.id() == read.id())
                && (answer.cookie() == null || answer.cookie().equals(Site.COOKIE + read.id()));
        verdict.hold(Promise.OWN_RESPONSE, own, answer, () -> "but it was " + read + ", and that was " + fetch);
    }

    /** One case for the newest hard change that binds the read, and one for each soft one that it falls short of. */
    private void checkChanges(ReadResult answer, VersionedBody document) {
        Read read = answer.read();
        Change newest = null;
        for (Change change : story.changes) {
            if (change.endedNanos() >= read.beganNanos() || !change.bound().contains(read.node())) {
                continue;
            }
            if (change.kind() == Change.Kind.SOFT_PURGE && !page.isStrict()) {
                if (document.version() < change.version()) {
                    checkSoftlyPurged(answer, change);
                }
            } else if (newest == null || change.version() > newest.version()) {
                newest = change;
            }
        }
        if (newest != null) {
            Change binding = newest;
            verdict.hold(
                    binding.kind() == Change.Kind.WRITE && page.isStrict() ? Promise.STRICT : Promise.FINAL_PURGE,
                    document.version() >= binding.version(),
                    answer,
                    () -> "after the " + binding);
        }
    }

    private void checkSoftlyPurged(ReadResult answer, Change purge) {
        long staleNanos = answer.read().beganNanos() - purge.endedNanos();
        verdict.hold(
                Promise.FINAL_PURGE,
                !answer.isFreshHit() && staleNanos <= windowNanos() + lateness(purge.beganNanos(), answer.endedNanos()),
                answer,
                () -> "after the " + purge);
    }

    private void checkAge(ReadResult answer) {
        RecordedFetch fetch = story.fetchOf(answer);
        long ageNanos = answer.read().beganNanos() - fetch.endedNanos;
        long allowedNanos = page.kind() == Page.Kind.PRICE
                ? 0
                : terms.ttl().toNanos() + (answer.isFreshHit() || page.isStrict() ? 0 : windowNanos());
        verdict.hold(
                Promise.LIFETIME,
                ageNanos <= allowedNanos + lateness(fetch.beganNanos, answer.endedNanos()),
                answer,
                () -> "which was " + ageNanos / 1_000_000 + " ms old");
    }

    /** A holder that could not hear Redis's refusal keeps its answer for itself, like any node that is cut off. */
    private void checkLostLeases() {
        for (LeaseGrant tenure : story.history.tenures) {
            if (tenure.fetchId < 0 || !isOfPage(tenure.fetchId) || !wasSucceeded(tenure)) {
                continue;
            }
            boolean cutOff = story.hasFault(
                    tenure.offeredNanos,
                    tenure.offeredNanos + terms.recovery().toNanos(),
                    fault -> fault.kind() == Fault.Kind.REDIS_SILENT || fault.kind() == Fault.Kind.REDIS_FAILED_OVER);
            List<ReadResult> hits = story.results.stream()
                    .filter(answer -> answer.fetchId() == tenure.fetchId && answer.served() != Served.FORWARDED)
                    .filter(answer -> !cutOff || answer.read().node() != tenure.node)
                    .toList();
            verdict.hold(
                    Promise.ONE_FETCH,
                    hits.isEmpty(),
                    page,
                    hits.isEmpty() ? 0 : hits.get(0).endedNanos(),
                    () -> hits.get(0) + ", though that fetch had lost its lease to another");
        }
    }

    private boolean isOfPage(int fetchId) {
        return story.history.fetches.get(fetchId).cause.page().equals(page);
    }

    private boolean wasSucceeded(LeaseGrant tenure) {
        for (LeaseGrant later : story.history.tenures) {
            if (later.grantedNanos > tenure.grantedNanos
                    && later.grantedNanos < tenure.offeredNanos
                    && later.key.equals(tenure.key)) {
                return true;
            }
        }
        return false;
    }

    private long windowNanos() {
        return Math.max(
                terms.staleWhileRevalidate().toNanos(), terms.staleIfError().toNanos());
    }

    /** An age counts from an answer's arrival, which a pause or a late message puts off. */
    private long lateness(long fromNanos, long untilNanos) {
        return terms.slack().toNanos()
                + story.faultNanos(
                        fromNanos,
                        untilNanos,
                        fault -> fault.kind() == Fault.Kind.NODE_PAUSED || fault.kind() == Fault.Kind.REDIS_SILENT);
    }
}
