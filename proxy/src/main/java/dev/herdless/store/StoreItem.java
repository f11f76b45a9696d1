package dev.herdless.store;

import dev.herdless.http.Body;
import dev.herdless.http.Digest;
import dev.herdless.policy.key.Key;
import dev.herdless.store.packed.PackedShard;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@link MemoryStore} holds under a key. A hot item is this very object. A packed one is made anew for each lookup,
 * and a change to it is lost unless it has been {@linkplain MemoryStore#makeHot made hot}.
 */
public abstract sealed class StoreItem permits CacheEntry, VaryIndex {
    final Digest resource;

    /** Raised by each use and lowered by the {@link HotTier}. Not synchronized, since a lost update is harmless. */
    byte uses;

    /** Whether it was made from a packed record, and has not become hot since. */
    boolean packed;

    // The fields below are guarded by the lock of the resource's shard.
    boolean pinned;

    /** Set when it becomes hot. */
    long keyHash;

    /** Items of one group are compressed with one dictionary. */
    int group;

    /** Null unless it is hot. */
    HotTier.@Nullable Place place;

    StoreItem(Digest resource) {
        this.resource = resource;
    }

    public boolean isPacked() {
        return packed;
    }

    /** The count saturates, so a hot item is only read and the cores that serve it do not contend for it. */
    void use() {
        byte before = uses;
        if (before < PackedShard.MAX_USES) {
            uses = (byte) (before + 1);
        }
    }

    long weight() {
        return objectBytes() + bodies().stream().mapToLong(Body::size).sum();
    }

    abstract Key key();

    /** Tells it from other items with its key, in either tier. */
    abstract long id();

    /** The stored body, and then those in other codings. */
    abstract List<Body> bodies();

    /** An estimate of the heap that the item takes without its bodies. */
    abstract int objectBytes();
}
