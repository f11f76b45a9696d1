package dev.herdless.policy;

import dev.herdless.http.Directives;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Whether a copy may answer a request now, and whether its refresh is due (RFC 9111 §4.2, RFC 5861, XFetch). */
public final class ServingPolicy {
    private static final long LAST_CALL_MILLIS = 1000;

    private ServingPolicy() {}

    /** @param chance uniform in (0, 1] */
    public static ServingDecision decide(Route route, Freshness stored, Fields request, long nowMillis, double chance) {
        Freshness copy = underCurrentTtl(route, stored);
        ServingDecision verdict = decide(route, copy, nowMillis, chance);
        return route.lifetimes().honorClientCacheControl() ? askClient(verdict, copy, request, nowMillis) : verdict;
    }

    /** Whether it would serve a request that has no directives of its own. */
    public static boolean wouldServe(Route route, Freshness stored, long nowMillis) {
        return decide(route, underCurrentTtl(route, stored), nowMillis, 1).serves();
    }

    /** RFC 5861 §4. */
    public static boolean mayServeOnError(Route route, Freshness stored, long nowMillis) {
        Freshness copy = underCurrentTtl(route, stored);
        return !route.isStrict()
                && nowMillis
                        < copy.freshUntilMillis()
                                + window(
                                        copy.staleIfErrorMillis(),
                                        route.lifetimes().staleIfError());
    }

    /** Whether it is fresh or within either of its windows. */
    public static boolean isUsable(Route route, Freshness stored, long nowMillis) {
        return wouldServe(route, stored, nowMillis) || mayServeOnError(route, stored, nowMillis);
    }

    /** The copy's times under the route's present {@code ttl}, which a reload may have lowered. */
    public static Freshness underCurrentTtl(Route route, Freshness stored) {
        Duration ttl = route.lifetimes().ttl();
        return ttl == null || stored.isPinned() ? stored : stored.staleFrom(stored.arrivedMillis() + ttl.toMillis());
    }

    /** Whether the client wants a 504 rather than a fetch. */
    public static boolean onlyIfCached(Route route, Fields request) {
        return route.lifetimes().honorClientCacheControl()
                && Directives.of(request).has("only-if-cached");
    }

    private static ServingDecision decide(Route route, Freshness copy, long nowMillis, double chance) {
        boolean fresh = nowMillis < copy.freshUntilMillis();
        if (route.isStrict()) {
            return fresh && !copy.possiblyPurged() ? ServingDecision.SERVE : ServingDecision.FETCH;
        }
        if (fresh) {
            return copy.possiblyPurged() || refreshIsDue(copy, route.lifetimes().beta(), nowMillis, chance)
                    ? ServingDecision.SERVE_AND_REFRESH
                    : ServingDecision.SERVE;
        }
        long window =
                window(copy.staleWhileRevalidateMillis(), route.lifetimes().staleWhileRevalidate());
        return nowMillis < copy.freshUntilMillis() + window ? ServingDecision.SERVE_AND_REFRESH : ServingDecision.FETCH;
    }

    /**
     * XFetch (Vattani, Chierichetti and Lowenstein, VLDB 2015), between two bounds. Without the first, a slow origin
     * with a short lifetime is fetched without pause. Without the second, a quick one is often refreshed too late.
     */
    private static boolean refreshIsDue(Freshness copy, double beta, long nowMillis, double chance) {
        long left = copy.freshUntilMillis() - nowMillis;
        long lifetime = copy.lifetimeMillis();
        if (beta == 0 || left * 2 > lifetime) {
            return false;
        }
        return left <= Math.min(LAST_CALL_MILLIS, lifetime / 10)
                || copy.deltaMillis() * beta * -Math.log(chance) >= left;
    }

    private static long window(long storedMillis, @Nullable Duration ofRoute) {
        return ofRoute == null ? storedMillis : Math.min(storedMillis, ofRoute.toMillis());
    }

    /** RFC 9111 §5.2.1. {@code max-stale} never reaches beyond the copy's own windows. */
    private static ServingDecision askClient(ServingDecision verdict, Freshness copy, Fields request, long nowMillis) {
        Directives asked = Directives.of(request);
        long left = copy.freshUntilMillis() - nowMillis;
        boolean noCache = asked.has("no-cache")
                || (!request.has(Header.CACHE_CONTROL) && request.hasMember(Header.PRAGMA, "no-cache"));
        boolean tooOld = asked.has("max-age") && nowMillis - copy.bornMillis() >= asked.seconds("max-age") * 1000;
        boolean tooShortLived = asked.has("min-fresh") && left < asked.seconds("min-fresh") * 1000;
        if (noCache || tooOld || tooShortLived) {
            return ServingDecision.FETCH_FOR_CLIENT;
        }
        if (left > 0 || !asked.has("max-stale")) {
            return left <= 0 && asked.has("max-age") ? ServingDecision.FETCH : verdict;
        }
        boolean tolerated = "".equals(asked.arguments().get("max-stale")) || -left <= asked.seconds("max-stale") * 1000;
        return tolerated && nowMillis < copy.usableUntilMillis()
                ? ServingDecision.SERVE_AND_REFRESH
                : ServingDecision.FETCH;
    }
}
