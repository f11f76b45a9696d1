package dev.herdless.store;

import dev.herdless.http.Digest;
import java.util.Set;

/**
 * What to remove. URLs and prefixes are digests, since a purge travels through Redis and a query may hold a credential.
 *
 * @param soft whether copies only turn stale
 */
public record Purge(Set<Digest> resources, Set<Prefix> prefixes, Set<String> tags, boolean all, boolean soft) {
    /** Matches the resources whose first {@code length} characters have this digest. */
    public record Prefix(int length, Digest digest) {
        public static Prefix of(String text) {
            return new Prefix(text.length(), Digest.of(text));
        }
    }

    /** Whether it names more than URLs, and so must be held against every envelope. */
    public boolean isBroad() {
        return all || !prefixes.isEmpty() || !tags.isEmpty();
    }

    public boolean isEmpty() {
        return resources.isEmpty() && !isBroad();
    }
}
