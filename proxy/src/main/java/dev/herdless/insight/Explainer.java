package dev.herdless.insight;

import dev.herdless.cache.Cache;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Targets;
import dev.herdless.insight.advice.Advice;
import dev.herdless.insight.text.CredentialText;
import dev.herdless.insight.text.Display;
import dev.herdless.insight.text.ReasonText;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.ServingPolicy;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.policy.key.Admission;
import dev.herdless.policy.key.CallerCredentials;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.KeyPolicy;
import dev.herdless.policy.key.KeyedFields;
import dev.herdless.policy.key.QueryIdentifier;
import dev.herdless.policy.key.QueryIdentity;
import dev.herdless.policy.key.Verification;
import dev.herdless.policy.route.PathMapping;
import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.RouteOverride;
import dev.herdless.policy.route.Routes;
import dev.herdless.policy.route.VerifierSettings;
import dev.herdless.runtime.Clock;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.Envelope;
import io.netty.handler.codec.http.HttpMethod;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Explains whether a request is cacheable, why, and which setting would change that.
 *
 * <p>It has no caching rules of its own. It calls the same policy functions as a real request does, and describes their
 * result. Some reasons depend on the origin's response. Explaining never contacts the origin, so those reasons appear
 * only if a running node has recently seen such a response.
 */
public final class Explainer {
    private final Routes routes;
    private final Request request;
    private final Route route;
    private final Admission admission;

    /** True if the request body is part of the key. An explanation has no body, so it cannot show that key. */
    private final boolean keyedByBody;

    /** Null if the route has no verifier, or if its result is not known. */
    private final @Nullable Verification verification;

    /** @param cache null if no node is running */
    private Explainer(Routes routes, Request asked, @Nullable Cache cache) {
        this.routes = routes;
        route = routes.match(asked);
        request = route.rewriting().forCache(asked);
        keyedByBody = KeyPolicy.admit(routes, route, request) instanceof Admission.NeedsBody && !isGetOrHead(request);
        Admission first = keyedByBody
                ? KeyPolicy.admit(route, request, new QueryIdentity.Query("body"))
                : KeyPolicy.admit(routes, route, request, cache == null ? new QueryIdentifier() : cache.queries());
        verification = first instanceof Admission.NeedsVerification pending && cache != null
                ? cache.inspect(route, pending)
                : null;
        admission = first instanceof Admission.NeedsVerification pending && verification != null
                ? KeyPolicy.admit(route, pending, verification)
                : first;
    }

    /** Explains from the settings alone, with no running node. */
    public static Explanation explain(Routes routes, Request request) {
        Explainer explainer = new Explainer(routes, request, null);
        return explainer.describe(explainer.bypassReason(Clock.SYSTEM.wallMillis()), explainer.key(), null, null, "");
    }

    /**
     * Also uses this node's entries, its overrides and the responses it has recently seen.
     *
     * @param fleetWarning what shadow mode has found on other nodes against caching the route, or empty
     */
    public static Explanation explain(Cache cache, Insight insight, Request request, String fleetWarning) {
        return new Explainer(cache.routes(), request, cache).explainWithCache(cache, insight, fleetWarning);
    }

    private Explanation explainWithCache(Cache cache, Insight insight, String fleetWarning) {
        long now = insight.clock().millis();
        Key key = key();
        Cache.Inspection inspection = key != null && admission instanceof Admission.Cacheable cacheable
                ? cache.inspect(route, cacheable, request)
                : null;
        CacheEntry cached = inspection == null ? null : inspection.entry();
        UnstoredResponse unstored = cached == null ? insight.analyzer().lastUnstored(route, key) : null;

        Reason reason = cache.suspendedRoutes().contains(route.name())
                ? Reason.AUDIT
                : isPassedByOverride(cache)
                        ? Reason.OVERRIDE
                        : bypassReason(insight.clock().wallMillis());
        if (reason == null && inspection != null) {
            reason = cached == null ? reasonForNoEntry(inspection, unstored) : reasonEntryIsUnusable(cached);
        }
        String warning =
                insight.analyzer().shadowWarning(route).map(Advice::message).orElse(fleetWarning);
        return describe(
                reason,
                inspection == null ? key : inspection.key(),
                inspection == null ? null : cached == null ? Explanation.Entry.ABSENT : entry(cached, now),
                unstored == null ? null : unstored.describe(now, warning.isEmpty()),
                warning);
    }

    /** Why the key has no entry, or null if nothing that this node has seen explains it. */
    private @Nullable Reason reasonForNoEntry(Cache.Inspection inspection, @Nullable UnstoredResponse unstored) {
        if (inspection.failing()) {
            return Reason.ORIGIN_ERROR;
        }
        Reason reason =
                unstored != null && unstored.sameKey() && !unstored.reasonText().isTransient()
                        ? unstored.reasonText().reason()
                        : null;
        // The rejected redirect may have been for a different query string that maps to the same key. That reason does
        // not apply to a request whose target the key leaves unchanged.
        return reason == null || (reason == Reason.REDIRECT && KeyPolicy.keepsTarget(route, request))
                ? inspection.uncacheable()
                : reason;
    }

    private @Nullable Reason reasonEntryIsUnusable(CacheEntry cached) {
        boolean redirect = ResponseHead.isRedirect(cached.envelope().head().status());
        return redirect && !KeyPolicy.keepsTarget(route, request)
                ? Reason.REDIRECT
                : StoragePolicy.reasonNeverFresh(
                        cached.envelope().freshness(), cached.envelope().head());
    }

    /** Why the request would bypass the cache, or null if it would not. */
    private @Nullable Reason bypassReason(long wallMillis) {
        if (route.rewriting().paths().mayEscape(request.target())) {
            return Reason.REFUSED;
        }
        if (route.mode() == Route.Mode.SHADOW) {
            return Reason.SHADOW;
        }
        if (admission instanceof Admission.Cacheable cacheable) {
            long expiry = CallerCredentials.expiryMillis(route, request.target(), cacheable.fields());
            return expiry <= wallMillis ? Reason.CREDENTIAL_EXPIRED : null;
        }
        return admission instanceof Admission.Bypass bypass ? bypass.reason() : null;
    }

    private boolean isPassedByOverride(Cache cache) {
        return route.mode() != Route.Mode.SHADOW
                && cache.overrides().stream()
                        .anyMatch(override ->
                                override.route().equals(route.name()) && override.mode() == RouteOverride.Mode.PASS);
    }

    private @Nullable Key key() {
        if (keyedByBody || admission instanceof Admission.Bypass) {
            return null;
        }
        return admission instanceof Admission.NeedsVerification pending
                ? pending.key()
                : ((Admission.Cacheable) admission).key();
    }

    private Explanation describe(
            @Nullable Reason reason,
            @Nullable Key key,
            Explanation.@Nullable Entry entry,
            Explanation.@Nullable Refusal lastRefusal,
            String warning) {
        ReasonText reasonText = reason == null
                ? null
                : reason == Reason.UNVERIFIED && verification instanceof Verification.Failure failure
                        ? CredentialText.failed(route, failure)
                        : ReasonText.of(reason, route, request);
        String fix = reasonText == null || !warning.isEmpty() ? "" : reasonText.fix();
        return new Explanation(
                route.name(),
                route.origin().name(),
                originPath(),
                reasonText == null,
                entry == null ? null : reasonText != null || entry.status() != null,
                reasonText == null ? "" : reasonText.reason().token(),
                reasonText == null ? "" : reasonText.header(),
                reasonText == null
                        ? describeVerification() + describeLifetime()
                        : reasonText.why()
                                + Display.placementHint(fix, route, routes.all().size()),
                fix,
                warning,
                key == null ? null : parts(key),
                entry,
                lastRefusal,
                WriteExplainer.explain(routes, route, request));
    }

    private String originPath() {
        PathMapping paths = route.rewriting().paths();
        return paths.isEmpty() || paths.mayEscape(request.target())
                ? ""
                : Targets.redact(paths.basePath() + paths.withoutPrefix(request.target()));
    }

    private String describeVerification() {
        VerifierSettings verifier = route.sharing().verifier();
        if (verifier == null) {
            return "";
        }
        return verification == null
                ? "That holds only if the verifier " + verifier.name()
                        + " accepts the credential, which has not been checked here. "
                : "The verifier " + verifier.name() + " accepts the credential. ";
    }

    private String describeLifetime() {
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
        String url = Display.baseUrl(key) + Display.url(route, key, request);
        return new Explanation.KeyParts(
                url,
                Display.token(key.audience()),
                headers,
                route.sharing().keyCookies().patterns(),
                route.sharing().keyClaims());
    }

    private Explanation.Entry entry(CacheEntry cached, long nowMillis) {
        Envelope envelope = cached.envelope();
        Freshness freshness = ServingPolicy.underCurrentTtl(route, cached.status(), cached.freshness());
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

    private static boolean isGetOrHead(Request request) {
        return request.isHead() || request.method().equals(HttpMethod.GET);
    }
}
