package dev.herdless.policy.route;

import dev.herdless.http.HeaderRules;
import dev.herdless.http.Url;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The settings for the requests that match one path and host. Each setting is declared in {@code config.RouteSettings},
 * which also says how to add one.
 *
 * @param host in lower case; any port matches unless it names one, and a leading {@code *.} matches subdomains. Null
 *     matches every host
 * @param maxWait how long a request waits for another request's fetch
 * @param audit the share of hits that are checked against the origin, from 0 to 1
 * @param settingsDigest differs after any change of the route's settings. Equal on all nodes
 * @param fingerprint a digest of the settings whose change makes all entries wrong. It is part of every key, so after
 *     such a change the route starts cold. Settings whose change makes only some wrong are in the {@link Provenance}
 * @param provenance that of a response that relied on no relaxation, which most entries share
 */
public record Route(
        String name,
        PathPattern path,
        @Nullable String host,
        RouteConditions conditions,
        OriginInfo origin,
        Rewriting rewriting,
        Mode mode,
        LifetimeSettings lifetimes,
        SharingSettings sharing,
        InvalidationRules rules,
        Consistency consistency,
        Duration maxWait,
        CachePost cachePost,
        boolean compress,
        int maxBodyBytes,
        double audit,
        long settingsDigest,
        long fingerprint,
        Provenance provenance) {
    /** The largest value that Redis can hold. */
    public static final int BODY_LIMIT_BYTES = 512 << 20;

    public enum Mode {
        CACHE,
        PASS,
        SHADOW
    }

    public enum Consistency {
        EVENTUAL,
        STRICT
    }

    public enum CachePost {
        OFF,
        BODY,
        GRAPHQL
    }

    /**
     * What a route knows of its origin.
     *
     * @param name the name under {@code origins}, or the URL where the route gives one
     * @param host the {@code Host} that its {@code headers} set; null if they set none
     */
    public record OriginInfo(
            String name,
            List<Server> servers,
            String basePath,
            @Nullable String host,
            HeaderRules requestHeaders,
            HeaderRules responseHeaders,
            Duration timeout,
            boolean hasRateLimit) {}

    /**
     * @param authority without a default port
     * @param preserveHost whether it is sent the client's {@code Host} in place of {@code authority}
     */
    public record Server(boolean secure, String authority, boolean preserveHost) {
        public String url() {
            return (secure ? "https://" : "http://") + authority;
        }
    }

    public Route withDigests(long newSettingsDigest, long newFingerprint) {
        return new Route(
                name,
                path,
                host,
                conditions,
                origin,
                rewriting,
                mode,
                lifetimes,
                sharing,
                rules,
                consistency,
                maxWait,
                cachePost,
                compress,
                maxBodyBytes,
                audit,
                newSettingsDigest,
                newFingerprint,
                provenance);
    }

    public boolean isStrict() {
        return consistency == Consistency.STRICT;
    }

    /** A write on a strict route invalidates every query of its path; so may a GraphQL mutation. */
    public boolean purgesWholePath() {
        return isStrict() || cachePost == CachePost.GRAPHQL;
    }

    /** Whether this route keeps apart, or does not store, some responses that the other would share. */
    boolean sharesLessThan(Route other) {
        return (mode != Mode.CACHE && mode != other.mode)
                || !sharing.relaxations().containsAll(other.sharing.relaxations())
                || (other.lifetimes.ignoreOriginCacheControl() && !lifetimes.ignoreOriginCacheControl())
                || (isStrict() && !other.isStrict())
                || sharing.separatesCallersOf(other.sharing)
                || !other.sharing
                        .keyCookies()
                        .patterns()
                        .containsAll(sharing.keyCookies().patterns())
                || !other.sharing.keyHeaders().containsAll(sharing.keyHeaders())
                || !other.sharing.credentialHeaders().containsAll(sharing.credentialHeaders());
    }

    /** Whether every entry that was stored under the earlier settings is still valid under these. */
    boolean keepsEntriesOf(Route earlier) {
        return fingerprint == earlier.fingerprint
                && earlier.provenance.isValidFor(this)
                && sharing.relaxations().containsAll(earlier.sharing.relaxations());
    }

    /** @param authority a request's host, with or without a port */
    public boolean servesHost(String authority) {
        if (host == null || host.equals(authority)) {
            return true;
        }
        String name = Url.hostName(authority);
        if (name.endsWith(".") && !name.endsWith("..")) {
            // A trailing dot (the DNS root) names the same host.
            return servesHost(name.substring(0, name.length() - 1) + authority.substring(name.length()));
        }
        return host.startsWith("*.") ? name.endsWith(host.substring(1)) : name.equals(host);
    }
}
