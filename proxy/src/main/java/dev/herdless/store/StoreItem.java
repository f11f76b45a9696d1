package dev.herdless.store;

import dev.herdless.http.Digest;
import dev.herdless.policy.key.Key;
import org.jspecify.annotations.Nullable;

/** What {@link MemoryStore} holds under a key, with the bookkeeping for its eviction. */
public abstract sealed class StoreItem permits CacheEntry, VaryIndex {
    private static final int MAX_USES = 3;

    final Digest resource;

    /** Raised by each use and lowered by {@link Eviction}. Not synchronized, since a lost update is harmless. */
    byte uses;

    // The fields below are guarded by the store's lock. A pinned item is in no eviction queue.
    int countedBytes;
    boolean pinned;
    Eviction.@Nullable FifoQueue queue;

    @Nullable
    StoreItem older;

    @Nullable
    StoreItem newer;

    StoreItem(Digest resource) {
        this.resource = resource;
    }

    /** The count saturates, so a hot item is only read and the cores that serve it do not contend for it. */
    void use() {
        byte before = uses;
        if (before < MAX_USES) {
            uses = (byte) (before + 1);
        }
    }

    abstract Key key();

    /** An estimate of the heap that the item takes, in bytes. */
    abstract int weight();
}
