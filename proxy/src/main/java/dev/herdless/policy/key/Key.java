package dev.herdless.policy.key;

import dev.herdless.http.Digest;
import dev.herdless.http.Fields;
import dev.herdless.http.Targets;
import dev.herdless.http.Vary;
import io.netty.util.concurrent.FastThreadLocal;
import org.jspecify.annotations.Nullable;

/**
 * The cache key: requests with equal keys may get the same response. {@link KeyPolicy} builds it.
 *
 * <p>A key is made in two steps. The <em>base</em> key comes from the request and the route alone. If the response has
 * {@code Vary}, it is stored under a <em>variant</em> key: the base key plus the names in {@code Vary} and the
 * request's values for them ({@link #varying}).
 *
 * <p>A key is finer than a resource. One resource has many keys (by host, caller, language and so on), and a purge by
 * URL invalidates all of them through {@link #resource}.
 *
 * <p>A key may hold credentials. So it is never logged in full, and it leaves the process only as a digest.
 *
 * @param target the path and query as the client spelled them, without the parameters that the route ignores. On a
 *     route where a write invalidates every query of a path, it is the path alone, and the query is in {@code scope}
 * @param fingerprint the route's; see {@link Route}
 * @param secure whether the client used HTTPS, which behind a proxy may differ from the connection to Herdless
 * @param host the host that the client used
 * @param scope the other parts of the request that are always in the key, one per line: {@code name:value} for a header
 *     (see {@link KeyedFields}), and a line that starts with a colon for anything else
 * @param selection the request's values for the fields in {@code vary}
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
    static final String QUERY_LINE = ":query ";

    private record NamedTarget(String target, String resource, Digest digest) {}

    /** A miss asks for its resource several times in a row, so each thread remembers the last one. */
    private static final FastThreadLocal<NamedTarget> LAST_NAMED = new FastThreadLocal<>();

    /** Who may be served under this key. The names are part of the digest, so they must not change. */
    public enum Audience {
        /** Clients that send no credential header; or all clients, if the route has {@code credentials: shared}. */
        EVERYONE,
        /** Only clients that send exactly the credentials that the key holds. */
        ONE_CALLER,
        /** Only clients whose credential verifies, and who have the claims that the key holds. */
        VERIFIED
    }

    /** Makes a base key. */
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

    /** This key without its {@code Vary} part. */
    public Key base() {
        return vary.isEmpty() ? this : with(preferences, Vary.NONE, "");
    }

    /** The key of the variant that this request selects. */
    public Key varying(Vary names, Fields request, String peer) {
        return names.isEmpty() ? base() : with(preferences, names, names.select(request, peer));
    }

    Key withScope(String other) {
        return new Key(target, fingerprint, secure, host, audience, other, preferences, vary, selection);
    }

    public Key with(Preferences other) {
        return with(other, vary, selection);
    }

    /** The target with its query, also where that is in the scope. */
    public String targetWithQuery() {
        return target
                + scope.lines()
                        .filter(line -> line.startsWith(QUERY_LINE))
                        .map(line -> line.substring(QUERY_LINE.length()))
                        .findFirst()
                        .orElse("");
    }

    /** The name by which a purge by URL finds this key. A hot hit does not need it, so it is computed on demand. */
    public String resource() {
        return named().resource;
    }

    public Digest resourceDigest() {
        return named().digest;
    }

    public Digest digest() {
        return Digest.of(text());
    }

    /** Roughly how many bytes its text takes. */
    public int weight() {
        return target.length()
                + host.length()
                + scope.length()
                + preferences.weight()
                + vary.weight()
                + selection.length();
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

    private NamedTarget named() {
        NamedTarget last = LAST_NAMED.get();
        if (last == null || !last.target.equals(target)) {
            String resource = Resources.of(target);
            last = new NamedTarget(target, resource, Digest.of(resource));
            LAST_NAMED.set(last);
        }
        return last;
    }

    private Key with(Preferences otherPreferences, Vary otherVary, String otherSelection) {
        return new Key(target, fingerprint, secure, host, audience, scope, otherPreferences, otherVary, otherSelection);
    }

    /**
     * No part can hold a NUL, so different keys give different text. Keys in Redis derive from it, so it must not
     * change.
     */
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
