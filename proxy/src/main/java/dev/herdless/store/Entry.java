package dev.herdless.store;

import dev.herdless.http.Digest;
import dev.herdless.policy.Key;

/** What the memory tier holds under a key. */
public abstract sealed class Entry permits Copy, Variants {
    final Digest resource;

    /** What was set aside for it if it is pinned; else 0. Guarded by the memory tier's lock. */
    int pinnedBytes;

    Entry(Digest resource) {
        this.resource = resource;
    }

    abstract Key key();

    /** About the bytes of heap that it takes. */
    abstract int weight();
}
