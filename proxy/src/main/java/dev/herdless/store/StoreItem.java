package dev.herdless.store;

import dev.herdless.http.Digest;
import dev.herdless.policy.Key;
import org.jspecify.annotations.Nullable;

/** What the memory tier holds under a key. */
public abstract sealed class StoreItem permits CacheEntry, VaryIndex {
    private static final int MOST_USES = 3;

    final Digest resource;

    /** Since {@link Eviction} last looked. Counted without care for races. */
    byte uses;

    // Guarded by the memory tier's lock. A pinned entry stands in no line.
    int countedBytes;
    boolean pinned;
    Eviction.@Nullable Line line;

    @Nullable
    StoreItem older;

    @Nullable
    StoreItem newer;

    StoreItem(Digest resource) {
        this.resource = resource;
    }

    /** A hot entry is not written to, so the cores that read it do not contend. */
    void use() {
        byte before = uses;
        if (before < MOST_USES) {
            uses = (byte) (before + 1);
        }
    }

    abstract Key key();

    /** About the bytes of heap that it takes. */
    abstract int weight();
}
