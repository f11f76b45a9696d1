package dev.herdless.cache.fill;

import dev.herdless.http.Reason;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.policy.key.Key;
import dev.herdless.runtime.Clock;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The keys whose last response could not be shared. Their requests go to the origin in parallel, since waiting for
 * another request's fetch would only double their time. Thread-safe.
 *
 * <p>If a key's responses keep being uncacheable, only one request a second still tries to find and to store an entry. The
 * others are passed through, which costs a tenth less, until a response shows that something has changed.
 */
public final class UncacheableKeys {
    /** How long a mark lasts if the next response may well be cacheable. */
    private static final long BRIEF_MILLIS = 10_000;

    private static final int MISSES_BEFORE_PASSING = 16;
    private static final long PASSING_MILLIS = 1000;

    private static final class Mark {
        final @Nullable Reason reason;
        final boolean lasting;
        final long untilMillis;

        /** Whether passing has lost a cacheable response. It could lose every one, if they are rare, so it does not resume. */
        final boolean lostResponse;

        /** Threads may lose each other's changes, which only shifts the start of the passing. */
        int misses;

        volatile long passingUntilMillis = Long.MIN_VALUE;

        Mark(@Nullable Reason reason, boolean lasting, long untilMillis, boolean lostResponse) {
            this.reason = reason;
            this.lasting = lasting;
            this.untilMillis = untilMillis;
            this.lostResponse = lostResponse;
        }
    }

    private final Map<Key, Mark> marks = KeyTable.bounded();
    private final Clock clock;

    public UncacheableKeys(Clock clock) {
        this.clock = clock;
    }

    /** Why the key's last response could not be shared, if that was recent. */
    @Nullable
    public Reason reason(Key key, long nowMillis) {
        Mark mark = marks.get(key);
        return mark != null && nowMillis < mark.untilMillis ? mark.reason : null;
    }

    /** As {@link #reason}, however long ago that was. */
    public @Nullable Reason lastReason(Key key) {
        Mark mark = marks.get(key);
        return mark == null ? null : mark.reason;
    }

    /** As {@link #reason}, but null unless a request may now be passed through without a lookup. */
    public @Nullable Reason reasonToPass(Key key) {
        Mark mark = marks.get(key);
        return mark != null && clock.millis() < mark.passingUntilMillis ? mark.reason : null;
    }

    /** A request that could have been passed through has found no entry for a marked key, and is about to fetch it. */
    public void missed(Key key, long nowMillis) {
        Mark mark = marks.get(key);
        if (mark == null || !mark.lasting || mark.lostResponse) {
            return;
        }
        if (mark.misses < MISSES_BEFORE_PASSING) {
            mark.misses++;
        } else {
            mark.passingUntilMillis = nowMillis + PASSING_MILLIS;
        }
    }

    /** A request that was passed through got an error, or a response that is uncacheable for another reason. */
    public void stopPassing(Key key) {
        Mark mark = marks.get(key);
        if (mark != null) {
            mark.misses = 0;
            mark.passingUntilMillis = Long.MIN_VALUE;
        }
    }

    /** A request that was passed through got a cacheable response. Returns whether the key was still marked. */
    public boolean collapseAgain(Key key) {
        return lastReason(key) != null && marks.replace(key, new Mark(null, false, Long.MIN_VALUE, true)) != null;
    }

    /** @param lasting whether the next responses will most likely be uncacheable too */
    void mark(Key key, Reason reason, boolean lasting) {
        long untilMillis = clock.millis() + (lasting ? StoragePolicy.LASTING_MILLIS : BRIEF_MILLIS);
        Mark old = marks.get(key);
        if (old == null || old.reason != reason || old.untilMillis <= untilMillis - BRIEF_MILLIS / 2) {
            Mark mark = new Mark(reason, lasting, untilMillis, old != null && old.lostResponse);
            mark.misses = old != null && old.reason == reason ? old.misses : 0;
            marks.put(key, mark);
        }
    }

    /** Returns whether the key was marked. */
    boolean forget(Key key) {
        return marks.containsKey(key) && marks.remove(key) != null;
    }
}
