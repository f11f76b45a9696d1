package dev.herdless.store;

import dev.herdless.http.Digest;

/** Lets a fetch learn of the purges that come while it is under way. {@link MemoryStore#unwatch} ends it. */
public final class PurgeWatch {
    final String resource;
    final Digest digest;
    final long position;
    final boolean hasPreferences;
    /** By URL, or by a warming that replaces its entry. */
    volatile boolean purged;

    PurgeWatch(String resource, Digest digest, long position, boolean hasPreferences) {
        this.resource = resource;
        this.digest = digest;
        this.position = position;
        this.hasPreferences = hasPreferences;
    }

    public Digest resourceDigest() {
        return digest;
    }

    /** Of the purge log, when it began. */
    public long position() {
        return position;
    }
}
