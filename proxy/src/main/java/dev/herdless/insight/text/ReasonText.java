package dev.herdless.insight.text;

import dev.herdless.http.Header;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import dev.herdless.policy.Admission;
import dev.herdless.policy.KeyPolicy;
import dev.herdless.policy.Route;
import io.netty.handler.codec.http.HttpMethod;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A {@link Reason} in words. It quotes no header's value.
 *
 * @param header of the request or the answer, that is the cause; else empty
 * @param fix a line of YAML for the route; empty if no setting changes this
 */
public record ReasonText(Reason reason, String header, String why, String fix) {
    /** Cookies that well-known analytics and consent scripts set, and that no origin reads. */
    private static final Pattern ANALYTICS_COOKIE = Pattern.compile(
            "_ga(_[A-Z0-9]{1,20})?|_gid|_gat(_(UA|gtag)[\\w-]{1,40})?|_gcl_[a-z]{2}|__utm[a-z]|_fb[pc]|_cl[cs]k"
                    + "|_hj[A-Z]\\w{1,60}|_pk_(id|ses|ref)[\\w.]{1,40}|_uet[sv]id|ajs_(anonymous|user|group)_id"
                    + "|amp_[0-9a-f]{6}|mp_[0-9a-f]{32}_mixpanel|Optanon(Consent|AlertBoxClosed)");

    private static final long MIB = 1 << 20;

    public static ReasonText of(Reason reason, Route route, Request request) {
        String named = Display.cut(cause(route, request), 64);
        Words words = (header, why, fix) -> new ReasonText(reason, header, why, fix);
        return switch (reason) {
            case PASS -> words.say("", "The route passes everything to the origin.", "mode: cache");
            case SHADOW -> words.say("", "The route only reports what caching would do.", "mode: cache");
            case OVERRIDE -> words.say("", "An override makes the route pass, until it lapses or is set to off.", "");
            case METHOD ->
                request.method().equals(HttpMethod.POST)
                        ? words.say(
                                "",
                                "A POST is taken for a write. Key POSTs by their body only if they do nothing but read.",
                                request.target().contains("graphql") ? "cache_post: graphql" : "cache_post: body")
                        : words.say("", "Only requests that read are cached.", "");
            case METHOD_OVERRIDE ->
                words.say(named, "The request asks the origin to take it for another method, perhaps a write.", "");
            case REQUEST_BODY -> words.say(named, "A GET or HEAD came with a body, which the key would not cover.", "");
            case REQUEST_TOO_LARGE -> words.say("", "The request's body is too large to be part of a key.", "");
            case NOT_A_QUERY ->
                words.say(
                        "",
                        "The body is not surely one GraphQL query: a mutation, a subscription, a batch, or unreadable.",
                        "");
            case UPGRADE -> words.say("Upgrade", "The request asks for a tunnel, such as a WebSocket.", "");
            case PRECONDITION -> words.say(named, "Only the origin can judge If-Match and If-Unmodified-Since.", "");
            case RANGE -> words.say("Range", "The range is not in bytes, so only the origin can apply it.", "");
            case AMBIGUOUS_PATH ->
                words.say(
                        "",
                        "Some origins ignore letter case, ;parameters or a suffix such as .json, or decode %2F. Read"
                                + " that way, this path belongs to another route. Ask for it as the route spells it.",
                        "");
            case CREDENTIALS -> credentials(route, request, named);
            case CREDENTIAL_EXPIRED ->
                words.say("", "The request's token or signed URL has expired, so only the origin may judge it.", "");
            case REDIRECT ->
                words.say(
                        "Location",
                        "The response is a redirect that may depend on ignored or sorted parameters, or that points"
                                + " at its own URL. Each client gets its own.",
                        "");
            case INTERNAL_REDIRECT ->
                words.say("", "The response has X-Accel-Redirect or X-Sendfile: it lets one caller have a file.", "");
            case CLIENT_NO_STORE ->
                words.say(
                        "Cache-Control",
                        "The client says no-store, and the route obeys clients.",
                        "honor_client_cache_control: false");
            case SET_COOKIE ->
                words.say(
                        "Set-Cookie",
                        "The answer sets a cookie, so it is its requester's alone. If nothing needs that cookie on"
                                + " this route, drop it.",
                        "drop_set_cookie: true");
            case PRIVATE ->
                words.say(
                        "Cache-Control",
                        "The origin marks the answer private. Overrule it only if all callers get the same answer,"
                                + " which mode: shadow can check.",
                        overrule(route));
            case NO_STORE, NO_CACHE ->
                words.say(
                        "Cache-Control",
                        "The origin says " + reason.token() + ". Some frameworks do so on every answer; overrule it"
                                + " only if all callers get the same one.",
                        overrule(route));
            case NO_LIFETIME ->
                words.say("Cache-Control", "Neither the origin nor the route gives a lifetime.", "ttl: 30s");
            case EXPIRED ->
                route.lifetimes().ttl() != null && route.lifetimes().ttl().isZero()
                        ? words.say("", "The route's ttl is zero.", "ttl: 30s")
                        : words.say(
                                "Cache-Control",
                                "The answer's lifetime was zero, or was over when it came.",
                                overrule(route));
            case STATUS ->
                words.say("", "An answer of this status is not stored, or not without a lifetime from the origin.", "");
            case VARY_STAR -> words.say("Vary", "The origin says Vary: *, so no other request can match.", "");
            case TOO_LARGE ->
                words.say(
                        "",
                        "The body is larger than the route's max_body, or than memory allows for one entry.",
                        largerBody(route));
            case STREAM -> words.say("", "The answer is a stream that does not end, or has trailers.", "");
            case GRAPHQL_ERRORS -> words.say("", "The GraphQL answer has errors.", "");
            case ENCODING ->
                words.say("Accept-Encoding", "The stored body cannot be put into a coding that the client reads.", "");
            case ORIGIN_ERROR -> words.say("", "The origin failed, and errors are not stored.", "");
            case PURGED -> words.say("", "A purge, a write or another node's fetch overtook this fetch.", "");
            case MEMORY ->
                words.say("", "Too many bytes were being fetched at once. A larger memory setting allows more.", "");
            case REDIS_DOWN -> words.say("", "A strict route reuses nothing while Redis is unreachable.", "");
            case INVALIDATION_UNCONFIRMED ->
                words.say("", "Redis did not confirm that this write voided the other nodes' copies.", "");
            case REFUSED -> words.say("", "Herdless answered with an error of its own; Proxy-Status names it.", "");
        };
    }

    /** Whether it comes of a passing trouble, and says nothing of the next request. */
    public boolean isPassing() {
        return switch (reason) {
            case ORIGIN_ERROR, PURGED, MEMORY, REDIS_DOWN, INVALIDATION_UNCONFIRMED, REFUSED, OVERRIDE -> true;
            default -> false;
        };
    }

    private interface Words {
        ReasonText say(String header, String why, String fix);
    }

    private static String cause(Route route, Request request) {
        return KeyPolicy.admit(route, request) instanceof Admission.Bypass bypass ? bypass.cause() : "";
    }

    private static String largerBody(Route route) {
        long bytes = Math.min(Route.BODY_LIMIT_BYTES, Math.max(MIB, 4L * route.maxBodyBytes()));
        return bytes > route.maxBodyBytes() ? "max_body: " + bytes / MIB + "MiB" : "";
    }

    private static String overrule(Route route) {
        return route.lifetimes().ttl() == null
                ? "ignore_origin_cache_control: true\nttl: 30s"
                : "ignore_origin_cache_control: true";
    }

    private static ReasonText credentials(Route route, Request request, String header) {
        List<String> cookies = request.fields().lines(Header.COOKIE).stream()
                .flatMap(line -> Arrays.stream(line.split(";")))
                .map(cookie -> Syntax.before(cookie, '=').strip())
                .filter(name ->
                        !name.isEmpty() && !route.sharing().ignoreCookies().matches(name))
                .toList();
        if (header.equalsIgnoreCase("Cookie")
                && !request.fields().has(Header.AUTHORIZATION)
                && cookies.stream().allMatch(ANALYTICS_COOKIE.asMatchPredicate())) {
            List<String> ignored = Stream.concat(route.sharing().ignoreCookies().patterns().stream(), cookies.stream())
                    .distinct()
                    .limit(32)
                    .toList();
            return new ReasonText(
                    Reason.CREDENTIALS,
                    header,
                    "A cookie counts as a credential, but these look like those of analytics scripts.",
                    "ignore_cookies: " + Display.yamlList(ignored));
        }
        boolean isHeader =
                !request.fields().lines(header.toLowerCase(Locale.ROOT)).isEmpty();
        return new ReasonText(
                Reason.CREDENTIALS,
                header,
                "The " + header + (isHeader ? " header" : " parameter")
                        + " is a credential, so the answer is not shared."
                        + " Give each caller entries of its own, or use credentials: shared if anyone may see it.",
                "credentials: per_credential");
    }
}
