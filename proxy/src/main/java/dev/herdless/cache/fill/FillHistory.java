package dev.herdless.cache.fill;

import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.policy.key.Key;
import dev.herdless.runtime.Backoff;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.RandomSource;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.MemoryStore;
import org.jspecify.annotations.Nullable;

/**
 * Records how fills ended, so that the next requests for a key neither wait for a response that cannot be shared nor
 * keep calling a failing origin. Thread-safe.
 */
public record FillHistory(
        MemoryStore memory,
        UncacheableKeys uncacheable,
        FailingKeys failing,
        RefusedCallers refused,
        Clock clock,
        RandomSource random) {
    private static final Backoff REFRESH_BACKOFF = new Backoff(100, 5_000);

    /** The origin gave a response that is not an error. */
    void responded(Key key) {
        failing.forget(key);
    }

    /**
     * @param previous the entry that the fill was to replace
     * @param replacesEntry whether the response shows that this entry is obsolete
     * @param lasting whether the next responses will most likely be unshareable too
     */
    void unshareable(
            FillRequest fill, @Nullable CacheEntry previous, Reason reason, boolean replacesEntry, boolean lasting) {
        responded(fill.key());
        if (previous != null && !replacesEntry) {
            backOff(previous, 0);
            return;
        }
        if (previous != null) {
            memory.remove(previous);
        }
        // A shortage of memory, or a redirect for another query string, says nothing of the next request with this key.
        if (reason != Reason.MEMORY && (reason != Reason.REDIRECT || replacesEntry)) {
            Request request = fill.request();
            uncacheable.mark(
                    uncacheable.keyOfMark(fill.key(), request.fields(), request.peer(), clock.millis()),
                    reason,
                    lasting);
        }
    }

    void callerRefused(FillRequest fill) {
        refused.add(fill, clock.millis());
    }

    /** @param fetchedHere whether this node called the origin. Each failure counts on one node only */
    void failed(FillRequest fill, @Nullable CacheEntry previous, FillResult.Failed failure, boolean fetchedHere) {
        if (previous != null) {
            backOff(previous, failure.problem().status());
        }
        if (fetchedHere && fill.reach() != FillRequest.Reach.REQUESTER && failure.isOfOrigin()) {
            failing.record(fill.key(), fill.request(), failure.problem(), clock.millis());
        }
    }

    private void backOff(CacheEntry entry, int status) {
        CacheEntry.RefreshFailure last = entry.refreshFailure();
        int failures = last == null ? 0 : last.failures();
        long pause = REFRESH_BACKOFF.pauseMillis(failures);
        long jittered = (long) (pause * (1 + random.draw()) / 2);
        entry.recordRefreshFailure(new CacheEntry.RefreshFailure(failures + 1, clock.millis() + jittered, status));
        memory.makeHot(entry);
    }
}
