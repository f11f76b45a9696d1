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
 * @param resource what a purge by URL names: the normal path, and the query unless the route is strict
 * @param fingerprint of the route's origin and sharing rules
 * @param scope whatever else of the request counts before any answer has been seen
 * @param selection the request's values for {@code vary}
 */
public record Key(
        String resource,
        long fingerprint,
        boolean secure,
        String host,
        Audience audience,
        String scope,
        Vary vary,
        String selection)
        implements Comparable<Key> {

    /** Whose requests have this key. */
    public enum Audience {
        /** Those with no credential, or any if the route ignores them. */
        EVERYONE,
        /** Those with any {@code Authorization} or {@code Cookie}. They share only what the origin calls public. */
        SIGNED_IN,
        /** Those with the very credentials that the scope holds. */
        ONE_CALLER
    }

    /** The key before {@code Vary} is known. */
    public Key base() {
        return vary.isEmpty() ? this : new Key(resource, fingerprint, secure, host, audience, scope, Vary.NONE, "");
    }

    /** The key of the variant that this request selects. */
    public Key varying(Vary names, Fields request, String peer) {
        return names.isEmpty()
                ? base()
                : new Key(resource, fingerprint, secure, host, audience, scope, names, names.select(request, peer));
    }

    public Digest resourceDigest() {
        return Digest.of(resource);
    }

    public Digest digest() {
        return Digest.of(text());
    }

    /** About the bytes that its text takes. */
    public int weight() {
        return resource.length() + host.length() + scope.length() + selection.length();
    }

    @Override
    public int hashCode() {
        return ((resource.hashCode() * 31 + host.hashCode()) * 31 + scope.hashCode()) * 31
                + selection.hashCode()
                + (int) fingerprint;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Key key
                && fingerprint == key.fingerprint
                && secure == key.secure
                && audience == key.audience
                && resource.equals(key.resource)
                && host.equals(key.host)
                && scope.equals(key.scope)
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
        return host + Targets.redact(resource);
    }

    /** No part can hold a NUL, so different keys give different text. Redis keys are made of it: it must not change. */
    private String text() {
        return String.join(
                "\0",
                resource,
                Long.toHexString(fingerprint),
                secure ? "https" : "http",
                host,
                audience.name(),
                scope,
                String.join(",", vary.names()),
                selection);
    }
}
