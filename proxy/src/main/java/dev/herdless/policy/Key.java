package dev.herdless.policy;

import dev.herdless.http.Digest;
import dev.herdless.http.Fields;
import dev.herdless.http.Targets;
import dev.herdless.http.Vary;
import org.jspecify.annotations.Nullable;

/**
 * All that keeps one entry apart from another. It may hold credentials, so it is never logged, and leaves the process
 * only as digests.
 *
 * @param target the path and the query as they were spelled, less what the route ignores. Where a write invalidates
 *     every query of a path, it is the path alone, and the query is in the scope
 * @param fingerprint of the route's settings that no entry outlives a change of
 * @param secure as the client sees it, and so is {@code host}
 * @param scope whatever else of the request counts before any response has been seen
 * @param selection the request's values for {@code vary}
 */
public record Key(
        String target,
        long fingerprint,
        boolean secure,
        String host,
        Audience audience,
        String scope,
        Preferences preferences,
        Vary vary,
        String selection)
        implements Comparable<Key> {
    /** Whose requests have this key. */
    public enum Audience {
        /** Those with no credential in a header, or any if the route ignores them. */
        EVERYONE,
        /** Those with the very credentials that the key holds. */
        ONE_CALLER
    }

    /** A key before {@code Vary} is known. */
    public Key(
            String target,
            long fingerprint,
            boolean secure,
            String host,
            Audience audience,
            String scope,
            Preferences preferences) {
        this(target, fingerprint, secure, host, audience, scope, preferences, Vary.NONE, "");
    }

    /** The key before {@code Vary} is known. */
    public Key base() {
        return vary.isEmpty() ? this : with(preferences, Vary.NONE, "");
    }

    /** The key of the variant that this request selects. */
    public Key varying(Vary names, Fields request, String peer) {
        return names.isEmpty() ? base() : with(preferences, names, names.select(request, peer));
    }

    public Key with(Preferences other) {
        return with(other, vary, selection);
    }

    /** What a purge by URL names. A hit does not need it, so it is worked out on demand. */
    public String resource() {
        return Resources.of(target);
    }

    public Digest resourceDigest() {
        return Digest.of(resource());
    }

    public Digest digest() {
        return Digest.of(text());
    }

    /** About the bytes that its text takes. */
    public int weight() {
        return target.length() + host.length() + scope.length() + preferences.weight() + selection.length();
    }

    @Override
    public int hashCode() {
        return (((target.hashCode() * 31 + host.hashCode()) * 31 + scope.hashCode()) * 31 + preferences.hashCode()) * 31
                + selection.hashCode()
                + (int) fingerprint;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Key key
                && fingerprint == key.fingerprint
                && secure == key.secure
                && audience == key.audience
                && target.equals(key.target)
                && host.equals(key.host)
                && scope.equals(key.scope)
                && preferences.equals(key.preferences)
                && selection.equals(key.selection)
                && (vary.isEmpty() ? key.vary.isEmpty() : vary.equals(key.vary));
    }

    /** Lets hash tables stay fast when clients send keys whose hashes collide. */
    @Override
    public int compareTo(Key other) {
        return text().compareTo(other.text());
    }

    @Override
    public String toString() {
        return host + Targets.redact(target);
    }

    private Key with(Preferences otherPreferences, Vary otherVary, String otherSelection) {
        return new Key(target, fingerprint, secure, host, audience, scope, otherPreferences, otherVary, otherSelection);
    }

    /** No part can hold a NUL, so different keys give different text. Redis keys are made of it: it must not change. */
    private String text() {
        String text = String.join(
                "\0",
                target,
                Long.toHexString(fingerprint),
                secure ? "https" : "http",
                host,
                audience.name(),
                scope,
                String.join(",", vary.names()),
                selection);
        return preferences.isEmpty() ? text : String.join("\0", text, preferences.types(), preferences.languages());
    }
}
