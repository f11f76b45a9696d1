package dev.herdless.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.herdless.http.Reason;
import dev.herdless.policy.Key;
import dev.herdless.runtime.Clock;
import org.jspecify.annotations.Nullable;

/**
 * The keys whose last answer could not be shared. Their requests go to the origin side by side, since waiting for
 * another's fetch would only double their time. Thread-safe.
 */
final class Unshared {
    private static final long REMEMBERED_MILLIS = 10_000;
    private static final long MAX_BYTES = 4L * 1024 * 1024;
    private static final int OVERHEAD_BYTES = 300;

    private record Note(Reason reason, long untilMillis) {}

    private final Cache<Key, Note> notes = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(MAX_BYTES)
            .<Key, Note>weigher((key, note) -> OVERHEAD_BYTES + key.weight())
            .build();
    private final Clock clock;

    Unshared(Clock clock) {
        this.clock = clock;
    }

    /** Why the key's last answer was not shared, if that was a moment ago. */
    @Nullable
    Reason reason(Key key, long nowMillis) {
        Note note = notes.getIfPresent(key);
        return note != null && nowMillis < note.untilMillis ? note.reason : null;
    }

    void note(Key key, Reason reason) {
        long now = clock.millis();
        if (reason(key, now + REMEMBERED_MILLIS / 2) != reason) {
            notes.put(key, new Note(reason, now + REMEMBERED_MILLIS));
        }
    }

    void forget(Key key) {
        if (notes.getIfPresent(key) != null) {
            notes.invalidate(key);
        }
    }
}
