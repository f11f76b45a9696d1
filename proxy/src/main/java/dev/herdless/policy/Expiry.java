package dev.herdless.policy;

import dev.herdless.http.Directives;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.HttpDate;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Syntax;
import dev.herdless.policy.route.LifetimeSettings;
import dev.herdless.policy.route.Route;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Works out a response's lifetime and stale windows from the origin's fields and the route's settings (RFC 9111 §4.2,
 * RFC 5861, RFC 9213).
 *
 * <p>The route's {@code ttl} caps the lifetime that the origin gives. Where the origin gives none, the {@code ttl}
 * supplies one for successes and permanent redirects, and {@code negative_ttl} for a 404 or 410. For the statuses that
 * {@code status_ttl} names, it takes the place of both. No lifetime is ever guessed from
 * {@code Last-Modified}.
 *
 * <p>A stale window comes from the route, else from the origin, else from a default that applies only where the
 * {@code ttl} set the lifetime. A strict route and {@code must-revalidate} allow no window. With {@code s-maxage} or
 * {@code proxy-revalidate}, only the origin can allow one, and the route can only shorten it.
 *
 * @param directives as {@link OriginDirectives} merges them
 * @param fields the response's fields; empty if the route ignores what the origin says about caching
 */
record Expiry(Route route, int status, Directives directives, Fields fields, Arrival arrival) {
    /** The fields that can give a response a lifetime. */
    static final long FIELDS = Header.mask(
            Header.CACHE_CONTROL,
            Header.CDN_CACHE_CONTROL,
            Header.SURROGATE_CONTROL,
            Header.X_ACCEL_EXPIRES,
            Header.EXPIRES);

    private static final long NOT_GIVEN = -1;
    private static final Duration ENDLESS = Duration.ofMillis(Long.MAX_VALUE);
    private static final Fields IGNORED = new Fields();

    static Expiry of(Route route, ResponseHead head, Arrival arrival) {
        Fields fields = route.lifetimes().ignoreOriginCacheControl() ? IGNORED : head.fields();
        return new Expiry(route, head.status(), OriginDirectives.of(fields, arrival.wallMillis()), fields, arrival);
    }

    /** Whether a response with this status gets the route's {@code ttl} when the origin gives no lifetime. */
    static boolean takesTtl(int status) {
        return status == 200 || status == 203 || status == 204 || status == 301 || status == 308;
    }

    boolean needsValidation() {
        return directives.noCache()
                || (directives.arguments().isEmpty()
                        && !fields.has(Header.EXPIRES)
                        && fields.hasMember(Header.PRAGMA, "no-cache"));
    }

    /** Null if neither the origin nor the route gives the response a lifetime. */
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
        Duration ttl = lifetimes.ttlFor(status);
        long lifetime = originLifetimeMillis();
        if (lifetime != NOT_GIVEN && (ttl == null || born + lifetime < now + ttl.toMillis())) {
            return withWindows(born, born + lifetime, false);
        }
        if (ttl != null
                && (lifetime != NOT_GIVEN
                        || takesTtl(status)
                        || lifetimes.statusTtl().containsKey(status))) {
            return withWindows(born, now + ttl.toMillis(), takesTtl(status));
        }
        if (ttl != null && (status == 404 || status == 410)) {
            return withWindows(born, now + Math.min(lifetimes.negativeTtl().toMillis(), ttl.toMillis()), false);
        }
        return null;
    }

    OriginLimits originLimits() {
        long lifetime = originLifetimeMillis();
        return new OriginLimits(
                lifetime == NOT_GIVEN ? Long.MAX_VALUE : lifetime,
                windowMillis("stale-while-revalidate", ENDLESS, 0) == ENDLESS.toMillis());
    }

    private Freshness withWindows(long born, long freshUntil, boolean byTtl) {
        LifetimeSettings lifetimes = route.lifetimes();
        long defaultRevalidate =
                Math.min(LifetimeSettings.DEFAULT_STALE_WHILE_REVALIDATE.toMillis(), freshUntil - arrival.millis());
        long revalidate =
                windowMillis("stale-while-revalidate", lifetimes.staleWhileRevalidate(), byTtl ? defaultRevalidate : 0);
        long error = windowMillis(
                "stale-if-error",
                lifetimes.staleIfError(),
                byTtl ? LifetimeSettings.DEFAULT_STALE_IF_ERROR.toMillis() : 0);
        return new Freshness(born, arrival.millis(), freshUntil, revalidate, error, arrival.deltaMillis(), false);
    }

    private long windowMillis(String directive, @Nullable Duration fromRoute, long defaultMillis) {
        if (route.isStrict() || directives.has("must-revalidate")) {
            return 0;
        }
        long fromOrigin = directives.seconds(directive) * 1000;
        if (directives.has("s-maxage") || directives.has("proxy-revalidate")) {
            return Math.max(0, fromRoute == null ? fromOrigin : Math.min(fromOrigin, fromRoute.toMillis()));
        }
        return fromRoute != null ? fromRoute.toMillis() : fromOrigin >= 0 ? fromOrigin : defaultMillis;
    }

    private long originLifetimeMillis() {
        long seconds = directives.seconds(directives.has("s-maxage") ? "s-maxage" : "max-age");
        if (seconds != Directives.ABSENT) {
            return seconds * 1000;
        }
        if (!fields.has(Header.EXPIRES) || Directives.targeted(fields) != null) {
            return NOT_GIVEN;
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
