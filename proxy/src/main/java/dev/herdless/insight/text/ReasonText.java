package dev.herdless.insight.text;

import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.policy.json.FoundTexts;
import dev.herdless.policy.key.Admission;
import dev.herdless.policy.key.KeyPolicy;
import dev.herdless.policy.route.Route;
import io.netty.handler.codec.http.HttpMethod;

/**
 * A {@link Reason} explained in words, with the setting that would change it. It never quotes a header's value.
 *
 * @param header the request or response header that caused it, or empty
 * @param fix the route setting, in YAML, that changes the outcome, or empty if none does
 */
public record ReasonText(Reason reason, String header, String why, String fix) {
    private static final long MIB = 1 << 20;

    public static ReasonText of(Reason reason, Route route, Request request) {
        String causeHeader = Display.truncate(bypassCause(route, request), 64);
        Factory text = (header, why, fix) -> new ReasonText(reason, header, why, fix);
        return switch (reason) {
            case PASS -> text.of("", "The route has mode: pass, so every request goes to the origin.", "mode: cache");
            case SHADOW ->
                text.of(
                        "",
                        "The route is in shadow mode: every request goes to the origin, and Herdless only reports"
                                + " what caching would do.",
                        "mode: cache");
            case OVERRIDE ->
                text.of(
                        "",
                        "An override has set the route to pass. It lasts until it expires or you set it to off.",
                        "");
            case METHOD ->
                request.method().equals(HttpMethod.POST)
                        ? text.of(
                                "",
                                "A POST is treated as a write. Cache POSTs by their body only if they never change data.",
                                request.target().contains("graphql") ? "cache_post: graphql" : "cache_post: body")
                        : text.of("", "Requests with this method are never cached.", "");
            case METHOD_OVERRIDE ->
                text.of(
                        causeHeader,
                        "The request asks the origin to treat it as another method, which may be a write.",
                        "");
            case REQUEST_BODY ->
                text.of(
                        causeHeader,
                        "This GET or HEAD has a body, and the body would not be part of the cache key.",
                        "");
            case REQUEST_TOO_LARGE -> text.of("", "The request body is too large to be part of a cache key.", "");
            case NOT_A_QUERY ->
                text.of(
                        "",
                        "The request is not a single GraphQL query. It is a mutation, a subscription or a batch, or"
                                + " it could not be parsed.",
                        "");
            case PERSISTED_QUERY ->
                text.of(
                        "",
                        "The request registers a persisted query, or names one whose document Herdless has not seen yet.",
                        "");
            case UPGRADE -> text.of("Upgrade", "The request asks to switch protocols, for example to WebSocket.", "");
            case PRECONDITION ->
                text.of(causeHeader, "Only the origin can evaluate If-Match and If-Unmodified-Since.", "");
            case RANGE -> text.of("Range", "The range unit is not bytes, so only the origin can apply the range.", "");
            case AMBIGUOUS_PATH ->
                text.of(
                        "",
                        "This path could belong to another route, because some origins ignore letter case,"
                                + " ;parameters or a suffix such as .json, or decode %2F. Spell the path exactly as"
                                + " its route does.",
                        "");
            case CREDENTIALS -> CredentialText.bypassed(request, causeHeader);
            case NO_CREDENTIAL, UNVERIFIED, MISSING_CLAIM, VERIFIER_UNAVAILABLE ->
                CredentialText.notVerified(reason, route);
            case CALLER_REFUSED ->
                text.of(
                        "",
                        "The origin responded to this caller with a 401, 403, 429 or temporary redirect, which is shared with nobody.",
                        "");
            case AUDIT ->
                text.of(
                        "",
                        "An audit found that this route's callers get bodies of their own, so it shares nothing. That lasts until"
                                + " its settings change, or you set its override to off.",
                        "credentials: per_credential");
            case CREDENTIAL_EXPIRED ->
                text.of(
                        "",
                        "The request's token or signed URL has expired, so the origin must decide whether to accept"
                                + " it.",
                        "");
            case REDIRECT ->
                text.of(
                        "Location",
                        "The response is a redirect that points at its own URL, or that may depend on query"
                                + " parameters which the cache key ignores or sorts. It goes only to the client that"
                                + " asked for it.",
                        "");
            case INTERNAL_REDIRECT ->
                text.of(
                        "",
                        "The response has X-Accel-Redirect or X-Sendfile, which gives one client access to a file.",
                        "");
            case CLIENT_NO_STORE ->
                text.of(
                        "Cache-Control",
                        "The request has Cache-Control: no-store, and the route honors clients' Cache-Control.",
                        "honor_client_cache_control: false");
            case SET_COOKIE ->
                text.of(
                        "Set-Cookie",
                        "The response sets a cookie, so it goes only to the client that asked for it. If this route"
                                + " does not need the cookie, drop it.",
                        "drop_set_cookie: true");
            case PRIVATE ->
                text.of(
                        "Cache-Control",
                        "The origin marks the response as private. Ignore that only if every client gets the same"
                                + " response, which you can check with mode: shadow.",
                        ignoreOriginFix(route));
            case NO_STORE, NO_CACHE ->
                text.of(
                        "Cache-Control",
                        "The origin marks the response as " + reason.token()
                                + ". Some frameworks send that on every response. Ignore it only if"
                                + " every client gets the same response.",
                        ignoreOriginFix(route));
            case NO_LIFETIME ->
                text.of(
                        "Cache-Control",
                        "The response has no lifetime: the origin gave it none, and the route has no ttl.",
                        "ttl: 30s");
            case EXPIRED ->
                route.lifetimes().ttl() != null && route.lifetimes().ttl().isZero()
                        ? text.of("", "The route's ttl is zero.", "ttl: 30s")
                        : text.of(
                                "Cache-Control",
                                "The response had a lifetime of zero, or had already expired when it arrived.",
                                ignoreOriginFix(route));
            case STATUS ->
                text.of(
                        "",
                        "A response with this status is either never stored, or stored only if the origin gives it a"
                                + " lifetime or the route's status_ttl names it.",
                        "");
            case VARY_STAR ->
                text.of("Vary", "The response has Vary: *, so it cannot be used for any other request.", "");
            case TOO_LARGE ->
                text.of(
                        "",
                        "The response body is larger than the route's max_body, or than the memory setting allows for"
                                + " one entry.",
                        largerBodyFix(route));
            case STREAM -> text.of("", "The response is an open-ended stream, or has trailers.", "");
            case GRAPHQL_ERRORS -> text.of("", "The GraphQL response contains errors.", "");
            case TAGS_UNREADABLE ->
                text.of(
                        "",
                        "The route takes tags from the response's body. That body is not JSON, a JSONPath leads to an object in it, or it gives more than "
                                + FoundTexts.MAX_TEXTS + " tags.",
                        "");
            case ENCODING ->
                text.of(
                        "Accept-Encoding",
                        "The stored body cannot be converted to a content encoding that the client accepts.",
                        "");
            case ORIGIN_ERROR -> text.of("", "The request to the origin failed, and errors are not stored.", "");
            case PURGED ->
                text.of(
                        "",
                        "A purge, a write or another node's fetch made this response out of date while it was being"
                                + " fetched.",
                        "");
            case MEMORY ->
                text.of("", "Too much data was being buffered at once. Raise the memory setting to allow more.", "");
            case REDIS_DOWN ->
                text.of("", "A strict route serves nothing from the cache while Redis is unreachable.", "");
            case INVALIDATION_UNCONFIRMED ->
                text.of("", "Redis did not confirm that this write invalidated the entries on the other nodes.", "");
            case PURGE -> text.of("", "Herdless carries out PURGE and BAN itself, since purge_from is set.", "");
            case REFUSED ->
                text.of("", "Herdless itself responded with an error. The Proxy-Status header says which.", "");
        };
    }

    /** Whether the cause is temporary, and so says nothing about whether the next request will be cached. */
    public boolean isTransient() {
        return switch (reason) {
            case ORIGIN_ERROR,
                    PURGED,
                    MEMORY,
                    REDIS_DOWN,
                    INVALIDATION_UNCONFIRMED,
                    REFUSED,
                    PURGE,
                    OVERRIDE,
                    CALLER_REFUSED -> true;
            default -> false;
        };
    }

    private interface Factory {
        ReasonText of(String header, String why, String fix);
    }

    private static String bypassCause(Route route, Request request) {
        return KeyPolicy.admit(route, request) instanceof Admission.Bypass bypass ? bypass.cause() : "";
    }

    private static String largerBodyFix(Route route) {
        long bytes = Math.min(Route.BODY_LIMIT_BYTES, Math.max(MIB, 4L * route.maxBodyBytes()));
        return bytes > route.maxBodyBytes() ? "max_body: " + bytes / MIB + "MiB" : "";
    }

    private static String ignoreOriginFix(Route route) {
        return route.lifetimes().ttl() == null
                ? "ignore_origin_cache_control: true\nttl: 30s"
                : "ignore_origin_cache_control: true";
    }
}
