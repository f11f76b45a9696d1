package dev.herdless.cache.fill;

import dev.herdless.http.Reason;
import dev.herdless.policy.Key;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.runtime.Clock;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The keys whose last answer could not be shared. Their requests go to the origin side by side, since waiting for
 * another's fetch would only double their time. Thread-safe.
 */
public final class UncacheableKeys {
    /** For a reason that may well be gone with the next response. */
    private static final long BRIEF_MILLIS = 10_000;

    private record Mark(Reason reason, long untilMillis) {}

    private final Map<Key, Mark> marks = KeyTable.bounded();
    private final Clock clock;

    public UncacheableKeys(Clock clock) {
        this.clock = clock;
    }

    /** Why the key's last answer was not shared, if that was not long ago. */
    @Nullable
    public Reason reason(Key key, long nowMillis) {
        Mark mark = marks.get(key);
        return mark != null && nowMillis < mark.untilMillis ? mark.reason : null;
    }

    /** @param lasting whether the next responses will most likely not be shared either */
    void mark(Key key, Reason reason, boolean lasting) {
        long now = clock.millis();
        long millis = lasting ? StoragePolicy.LASTING_MILLIS : BRIEF_MILLIS;
        if (reason(key, now + millis - BRIEF_MILLIS / 2) != reason) {
            marks.put(key, new Mark(reason, now + millis));
        }
    }

    /** Whether there was a note. */
    boolean forget(Key key) {
        return marks.containsKey(key) && marks.remove(key) != null;
    }
}
