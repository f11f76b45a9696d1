package dev.herdless.cache.fill;

import dev.herdless.http.Fields;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.Vary;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.policy.key.Key;
import dev.herdless.runtime.Clock;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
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

    /** How to find a marked variant from its base key, since a purge can remove the store's own record of the {@code Vary}. */
    private final Map<Key, Vary> varyByBase = KeyTable.bounded(Vary::weight);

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

    /**
     * The key of the request's variant if that variant is marked, and otherwise the given key. The two differ when the
     * request has a base key only because a purge has removed the {@code Vary}.
     */
    public Key keyOfMark(Key key, Fields request, String peer, long nowMillis) {
        Key variant = key.vary().isEmpty() ? byLastVary(key, request, peer) : key;
        return !variant.equals(key) && reason(variant, nowMillis) != null ? variant : key;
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

    /**
     * The fill's response can be shared. Removes the marks from its request's keys, which differ if the {@code Vary} was
     * unknown or has changed. A base key that the fill did not use keeps its mark, which may be another variant's only one.
     *
     * @return the keys that were marked
     */
    List<Key> forget(FillRequest fill, Key responseKey) {
        Request request = fill.request();
        return Stream.of(fill.key(), responseKey, byLastVary(fill.key(), request.fields(), request.peer()))
                .filter(key -> marks.containsKey(key) && marks.remove(key) != null)
                .toList();
    }

    /** The request's key by the {@code Vary} of the last variant that was marked; the given key if none was. */
    private Key byLastVary(Key key, Fields request, String peer) {
        Vary vary = varyByBase.get(key.base());
        return vary == null ? key : key.varying(vary, request, peer);
    }
}
