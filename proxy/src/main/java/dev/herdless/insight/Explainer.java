package dev.herdless.insight;

import dev.herdless.cache.Cache;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.insight.text.Display;
import dev.herdless.insight.text.ReasonText;
import dev.herdless.policy.Admission;
import dev.herdless.policy.CallerCredentials;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.Key;
import dev.herdless.policy.KeyPolicy;
import dev.herdless.policy.KeyedFields;
import dev.herdless.policy.QueryIdentifier;
import dev.herdless.policy.Route;
import dev.herdless.policy.RouteOverride;
import dev.herdless.policy.Routes;
import dev.herdless.policy.ServingPolicy;
import dev.herdless.runtime.Clock;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.Envelope;
import io.netty.handler.codec.http.HttpMethod;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts into words what the policy makes of a request. It decides nothing itself. */
public final class Explainer {
    private final Request request;
    private final Route route;
    private final Admission admission;
    private final int routeCount;

    /** The request's body, which is not known here, is part of its key. */
    private final boolean keyedByBody;

    private Explainer(Routes routes, Request request) {
        this.request = request;
        routeCount = routes.all().size();
        route = routes.match(request);
        keyedByBody = KeyPolicy.admit(routes, route, request) instanceof Admission.NeedsBody && !isPlainRead(request);
        admission = keyedByBody
                ? KeyPolicy.admit(route, request, new QueryIdentifier.Identity.Query("body"))
                : KeyPolicy.admit(routes, route, request, new QueryIdentifier());
    }

    /** From the settings alone. */
    public static Explanation explain(Routes routes, Request request) {
        Explainer explainer = new Explainer(routes, request);
        return explainer.describe(explainer.refusal(Clock.SYSTEM.wallMillis()), explainer.key(), null, null);
    }

    /** Also from what this node holds and has seen. */
    public static Explanation explain(Cache cache, Insight insight, Request request) {
        return new Explainer(cache.routes(), request).online(cache, insight);
    }

    private Explanation online(Cache cache, Insight insight) {
        long now = insight.clock().millis();
        Key key = key();
        Cache.Inspection seen = key != null && admission instanceof Admission.Cacheable cacheable
                ? cache.inspect(route, cacheable, request)
                : null;
        CacheEntry copy = seen == null ? null : seen.entry();
        UnstoredResponse refused = copy == null ? insight.analyst().lastRefusal(route, key) : null;

        Reason reason = isPassedByOverride(cache)
                ? Reason.OVERRIDE
                : refusal(insight.clock().wallMillis());
        if (reason == null && seen != null) {
            reason = copy == null ? lately(seen, refused) : ofHeld(copy);
        }
        return describe(
                reason,
                seen == null ? null : seen.key(),
                seen == null ? null : copy == null ? Explanation.Entry.ABSENT : entry(copy, now),
                refused == null ? null : refused.shown(now));
    }

    /** Why the key has no entry, if what this node has seen tells. */
    private @Nullable Reason lately(Cache.Inspection seen, @Nullable UnstoredResponse refused) {
        if (seen.failing()) {
            return Reason.ORIGIN_ERROR;
        }
        Reason reason =
                refused != null && refused.sameKey() && !refused.remedy().isPassing()
                        ? refused.remedy().reason()
                        : null;
        // A redirect may have been refused for another spelling of the query than this one.
        return reason == null || (reason == Reason.REDIRECT && KeyPolicy.keepsTarget(route, request))
                ? seen.uncacheable()
                : reason;
    }

    private @Nullable Reason ofHeld(CacheEntry copy) {
        boolean redirect = ResponseHead.isRedirect(copy.envelope().head().status());
        return redirect && !KeyPolicy.keepsTarget(route, request) ? Reason.REDIRECT : null;
    }

    private @Nullable Reason refusal(long wallMillis) {
        if (route.mode() == Route.Mode.SHADOW) {
            return Reason.SHADOW;
        }
        if (admission instanceof Admission.Cacheable cacheable) {
            long expiry = CallerCredentials.expiryMillis(route, request.target(), cacheable.fields());
            return expiry <= wallMillis ? Reason.CREDENTIAL_EXPIRED : null;
        }
        return ((Admission.Bypass) admission).reason();
    }

    private boolean isPassedByOverride(Cache cache) {
        return route.mode() != Route.Mode.SHADOW
                && cache.overrides().stream()
                        .anyMatch(
                                order -> order.route().equals(route.name()) && order.mode() == RouteOverride.Mode.PASS);
    }

    private @Nullable Key key() {
        return admission instanceof Admission.Cacheable cacheable && !keyedByBody ? cacheable.key() : null;
    }

    private Explanation describe(
            @Nullable Reason reason,
            @Nullable Key key,
            Explanation.@Nullable Entry entry,
            Explanation.@Nullable Refusal lastRefusal) {
        ReasonText remedy = reason == null ? null : ReasonText.of(reason, route, request);
        return new Explanation(
                route.name(),
                route.origin().name(),
                remedy == null,
                remedy == null ? "" : remedy.reason().token(),
                remedy == null ? "" : remedy.header(),
                remedy == null ? howLong() : remedy.why() + Display.placeOf(remedy.fix(), route, routeCount),
                remedy == null ? "" : remedy.fix(),
                key == null ? null : parts(key),
                entry,
                lastRefusal);
    }

    private String howLong() {
        Duration ttl = route.lifetimes().ttl();
        String body = keyedByBody ? "Each distinct request body gets its own entry. " : "";
        if (ttl == null) {
            return body + "The response is stored only if the origin gives it a lifetime, for example with"
                    + " Cache-Control: max-age. Set a ttl on the route to cache responses that have none.";
        }
        String lifetime = Display.duration(ttl.toMillis());
        return body
                + (route.lifetimes().ignoreOriginCacheControl()
                        ? "The response stays fresh for " + lifetime + ", whatever the origin's Cache-Control says."
                        : "The response stays fresh for " + lifetime
                                + ", unless the origin gives it a shorter lifetime or forbids storing it.");
    }

    private Explanation.KeyParts parts(Key key) {
        List<String> headers = Stream.of(
                        KeyedFields.in(key),
                        route.sharing().keyHeaders(),
                        key.vary().names())
                .flatMap(List::stream)
                .distinct()
                .sorted()
                .toList();
        String url = Display.site(key) + Display.url(route, key, request);
        return new Explanation.KeyParts(url, Display.word(key.audience()), headers);
    }

    private Explanation.Entry entry(CacheEntry copy, long nowMillis) {
        Envelope envelope = copy.envelope();
        Freshness freshness = ServingPolicy.underCurrentTtl(route, copy.freshness());
        long ttl = freshness.ttlSeconds(nowMillis);
        return new Explanation.Entry(
                freshness.isPinned() ? "pinned" : ttl >= 0 ? "fresh" : "stale",
                envelope.head().status(),
                envelope.body().size(),
                freshness.ageSeconds(nowMillis),
                ttl == CacheStatus.NO_TTL ? null : ttl,
                freshness.deltaMillis(),
                envelope.key().vary().names(),
                envelope.tags());
    }

    private static boolean isPlainRead(Request request) {
        return request.isHead() || request.method().equals(HttpMethod.GET);
    }
}
