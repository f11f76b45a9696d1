package dev.herdless.store;

import dev.herdless.http.Digest;
import java.util.Set;

/**
 * A request to invalidate entries. URLs and prefixes are held as digests, because a purge travels through Redis and a
 * query string may contain a credential.
 *
 * @param soft whether the entries are marked stale instead of removed
 */
public record Purge(Set<Digest> resources, Set<Prefix> prefixes, Set<String> tags, boolean all, boolean soft) {
    /** Matches the resources whose first {@code length} characters have this digest. */
    public record Prefix(int length, Digest digest) {
        public static Prefix of(String text) {
            return new Prefix(text.length(), Digest.of(text));
        }
    }

    /** Whether it has tags or prefixes or purges everything, so that every envelope must be checked against it. */
    public boolean isBroad() {
        return all || !prefixes.isEmpty() || !tags.isEmpty();
    }

    public boolean isEmpty() {
        return resources.isEmpty() && !isBroad();
    }
}
