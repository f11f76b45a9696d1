package dev.herdless.policy;

import dev.herdless.http.Directives;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.HttpDate;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Syntax;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Works out an answer's lifetime and stale windows from what the origin and the route each say (RFC 9111 §4.2,
 * RFC 5861, RFC 9213).
 *
 * @param directives the ones that count
 * @param fields the answer's, or none if the route ignores what they say of caching
 */
record Expiry(Route route, int status, Directives directives, Fields fields, Arrival arrival) {
    /** Those that can give a lifetime. */
    static final long FIELDS = Header.mask(
            Header.CACHE_CONTROL,
            Header.CDN_CACHE_CONTROL,
            Header.SURROGATE_CONTROL,
            Header.X_ACCEL_EXPIRES,
            Header.EXPIRES);

    private static final long UNSAID = -1;
    private static final Duration ENDLESS = Duration.ofMillis(Long.MAX_VALUE);
    private static final Fields IGNORED = new Fields();

    static Expiry of(Route route, ResponseHead head, Arrival arrival) {
        Fields fields = route.lifetimes().ignoreOriginCacheControl() ? IGNORED : head.fields();
        return new Expiry(route, head.status(), OriginDirectives.of(fields, arrival.wallMillis()), fields, arrival);
    }

    static boolean takesTtl(int status) {
        return status == 200 || status == 203 || status == 204 || status == 301 || status == 308;
    }

    boolean needsValidation() {
        return directives.noCache()
                || (directives.arguments().isEmpty()
                        && !fields.has(Header.EXPIRES)
                        && fields.hasMember(Header.PRAGMA, "no-cache"));
    }

    /** Null if nobody gave it a lifetime. */
    @Nullable
    Freshness freshness(boolean pin) {
        long now = arrival.millis();
        long born = now - ageMillis();
        if (needsValidation()) {
            return takesTtl(status) ? new Freshness(born, now, now, 0, 0, arrival.deltaMillis(), false) : null;
        }
        if (pin && takesTtl(status) && !route.isStrict()) {
            return new Freshness(born, now, now, 0, 0, arrival.deltaMillis(), false).pinned();
        }
        LifetimeSettings lifetimes = route.lifetimes();
        Duration ttl = lifetimes.ttl();
        long lifetime = originLifetimeMillis();
        if (lifetime != UNSAID && (ttl == null || born + lifetime < now + ttl.toMillis())) {
            return withWindows(born, born + lifetime, false);
        }
        if (ttl != null && (lifetime != UNSAID || takesTtl(status))) {
            return withWindows(born, now + ttl.toMillis(), takesTtl(status));
        }
        if (ttl != null && (status == 404 || status == 410)) {
            return withWindows(born, now + Math.min(lifetimes.negativeTtl().toMillis(), ttl.toMillis()), false);
        }
        return null;
    }

    OriginLimits leeway() {
        long lifetime = originLifetimeMillis();
        return new OriginLimits(
                lifetime == UNSAID ? Long.MAX_VALUE : lifetime,
                windowMillis("stale-while-revalidate", ENDLESS, 0) == ENDLESS.toMillis());
    }

    private Freshness withWindows(long born, long freshUntil, boolean byTtl) {
        LifetimeSettings lifetimes = route.lifetimes();
        long usualRevalidate =
                Math.min(LifetimeSettings.DEFAULT_STALE_WHILE_REVALIDATE.toMillis(), freshUntil - arrival.millis());
        long revalidate =
                windowMillis("stale-while-revalidate", lifetimes.staleWhileRevalidate(), byTtl ? usualRevalidate : 0);
        long error = windowMillis(
                "stale-if-error",
                lifetimes.staleIfError(),
                byTtl ? LifetimeSettings.DEFAULT_STALE_IF_ERROR.toMillis() : 0);
        return new Freshness(born, arrival.millis(), freshUntil, revalidate, error, arrival.deltaMillis(), false);
    }

    private long windowMillis(String directive, @Nullable Duration ofRoute, long usualMillis) {
        if (route.isStrict() || directives.has("must-revalidate")) {
            return 0;
        }
        long ofOrigin = directives.seconds(directive) * 1000;
        if (directives.has("s-maxage") || directives.has("proxy-revalidate")) {
            return Math.max(0, ofRoute == null ? ofOrigin : Math.min(ofOrigin, ofRoute.toMillis()));
        }
        return ofRoute != null ? ofRoute.toMillis() : ofOrigin >= 0 ? ofOrigin : usualMillis;
    }

    private long originLifetimeMillis() {
        long seconds = directives.seconds(directives.has("s-maxage") ? "s-maxage" : "max-age");
        if (seconds != Directives.ABSENT) {
            return seconds * 1000;
        }
        if (!fields.has(Header.EXPIRES) || Directives.targeted(fields) != null) {
            return UNSAID;
        }
        // RFC 9111 §5.3: a date that is malformed, or given twice, is in the past.
        OptionalLong expires = HttpDate.parse(fields.get(Header.EXPIRES));
        return Math.max(
                0, expires.orElse(0) - HttpDate.parse(fields.get(Header.DATE)).orElse(arrival.wallMillis()));
    }

    /** RFC 9111 §5.1: the first value counts, and a malformed one is ignored. */
    private long ageMillis() {
        List<String> ages = fields.members(Header.AGE);
        return ages.isEmpty() ? 0 : Math.max(0, Syntax.seconds(ages.get(0))) * 1000;
    }
}
