package dev.herdless.cache.fill;

import dev.herdless.http.Fields;
import dev.herdless.http.Reason;
import dev.herdless.http.Vary;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.policy.key.Key;
import dev.herdless.runtime.Clock;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The keys whose last response could not be shared. Their requests go to the origin in parallel, since waiting for
 * another request's fetch would only double their time. Thread-safe.
 */
public final class UncacheableKeys {
    /** How long a mark lasts if the next response may well be cacheable. */
    private static final long BRIEF_MILLIS = 10_000;

    private record Mark(Reason reason, long untilMillis) {}

    private final Map<Key, Mark> marks = KeyTable.bounded();

    /** How to find a marked variant from its base key, since a purge removes the store's own record of the {@code Vary}. */
    private final Map<Key, Vary> varyByBase = KeyTable.bounded();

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

    /** As {@link #reason}, for a request that may have a base key only because its variant is not known. */
    public @Nullable Reason reasonFor(Key key, Fields request, String peer, long nowMillis) {
        Reason reason = reason(key, nowMillis);
        Vary vary = reason == null ? varyByBase.get(key) : null;
        return vary == null ? reason : reason(key.varying(vary, request, peer), nowMillis);
    }

    /** As {@link #reason}, however long ago that was. */
    public @Nullable Reason lastReason(Key key) {
        Mark mark = marks.get(key);
        return mark == null ? null : mark.reason;
    }

    /** @param lasting whether the next responses will most likely be uncacheable too */
    void mark(Key key, Reason reason, boolean lasting) {
        long now = clock.millis();
        long millis = lasting ? StoragePolicy.LASTING_MILLIS : BRIEF_MILLIS;
        if (reason(key, now + millis - BRIEF_MILLIS / 2) != reason) {
            marks.put(key, new Mark(reason, now + millis));
            if (!key.vary().isEmpty()) {
                varyByBase.put(key.base(), key.vary());
            }
        }
    }

    /** A response with this key can be shared. Returns whether the key or its base key was marked. */
    boolean forget(Key key) {
        Key base = key.base();
        Vary known = varyByBase.get(base);
        if (known != null && !known.equals(key.vary())) {
            varyByBase.remove(base);
        }
        boolean baseWasMarked = !key.vary().isEmpty() && unmark(base);
        return unmark(key) || baseWasMarked;
    }

    private boolean unmark(Key key) {
        return marks.containsKey(key) && marks.remove(key) != null;
    }
}
