package dev.herdless.policy;

import dev.herdless.http.Body;
import dev.herdless.http.ByteRange;
import dev.herdless.http.Directives;
import dev.herdless.http.FieldKind;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import dev.herdless.policy.Admission.Bypass;
import dev.herdless.policy.Key.Audience;
import dev.herdless.policy.Route.CachePost;
import dev.herdless.policy.SharingSettings.Credentials;
import io.netty.handler.codec.http.HttpMethod;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Whether a request may meet the cache, and under which key. Two requests with one key may share a response, so whatever
 * a shared fetch sends that could change the response is in the key.
 */
public final class KeyPolicy {
    private static final Admission NEEDS_BODY = new Admission.NeedsBody();
    private static final long PRECONDITIONS = Header.mask(Header.IF_MATCH, Header.IF_UNMODIFIED_SINCE);

    private KeyPolicy() {}

    /** @param route the one of the routes that matches the request */
    public static Admission admit(Routes routes, Route route, Request request) {
        Admission admission = admit(route, request);
        // What a credential means is the route's to say, so it is no reason where the route is in doubt.
        boolean settled = admission instanceof Bypass bypass && bypass.reason() != Reason.CREDENTIALS;
        return !settled && routes.isAmbiguous(route, request) ? new Bypass(Reason.AMBIGUOUS_PATH) : admission;
    }

    /** For a request that is known to be this route's. */
    public static Admission admit(Route route, Request request) {
        Fields fields = request.fields();
        HttpMethod method = request.method();
        // Even a route that passes must tell a GraphQL query from a mutation, which invalidates other nodes' entries.
        if (route.mode() == Route.Mode.PASS && !(method.equals(HttpMethod.POST) && isGraphQl(route, request))) {
            return new Bypass(Reason.PASS);
        }
        if (fields.has(FieldKind.METHOD_OVERRIDE)) {
            return new Bypass(Reason.METHOD_OVERRIDE, firstOf(fields, FieldKind.METHOD_OVERRIDE.bit()));
        }
        if (fields.has(Header.UPGRADE)) {
            return new Bypass(Reason.UPGRADE);
        }
        if (method.equals(HttpMethod.GET) || request.isHead()) {
            if (request.hasBody()) {
                return new Bypass(Reason.REQUEST_BODY);
            }
            return isGraphQl(route, request) ? NEEDS_BODY : admitRead(route, request, "");
        }
        if (method.equals(Request.QUERY) || (method.equals(HttpMethod.POST) && route.cachePost() != CachePost.OFF)) {
            return request.bodyLength() > QueryIdentifier.MAX_BODY_BYTES
                    ? new Bypass(Reason.REQUEST_TOO_LARGE)
                    : NEEDS_BODY;
        }
        return new Bypass(Reason.METHOD);
    }

    /** The second half, for a request that needed its query identified. */
    public static Admission admit(Route route, Request request, QueryIdentifier.Identity identity) {
        if (route.mode() == Route.Mode.PASS) {
            return new Bypass(Reason.PASS);
        }
        return identity instanceof QueryIdentifier.Identity.Query query
                ? admitRead(route, request, query.name())
                : new Bypass(Reason.NOT_A_QUERY);
    }

    /** Both halves at once, for a request with no body and a caller that may take its time. Never {@code NeedsBody}. */
    public static Admission admit(Routes routes, Route route, Request request, QueryIdentifier queries) {
        Admission admission = admit(routes, route, request);
        return admission instanceof Admission.NeedsBody
                ? admit(route, request, queries.identify(route, request, Body.EMPTY))
                : admission;
    }

    /** Whether a request that only reads is to be taken for a GraphQL operation. */
    public static boolean isGraphQl(Route route, Request request) {
        return route.cachePost() == CachePost.GRAPHQL && (request.hasBody() || GraphQl.isAskedIn(request.target()));
    }

    /** The target without the parameters that the route ignores, and in the order that it gives them. */
    public static String keyedTarget(SharingSettings sharing, String target) {
        if ((sharing.ignoreQuery().isEmpty() && !sharing.sortQuery()) || target.indexOf('?') < 0) {
            return target;
        }
        List<String> kept = new ArrayList<>();
        for (String parameter : Syntax.after(target, '?').split("&", -1)) {
            String name = Syntax.before(parameter, '=');
            boolean ignored = sharing.ignoreQuery().matches(name)
                    // Some origins also split at a semicolon, so a parameter that has one may hide another.
                    && !parameter.contains(";")
                    && (sharing.credentials() == Credentials.SHARED || !CallerCredentials.isParameter(sharing, name));
            if (!ignored) {
                kept.add(parameter);
            }
        }
        if (sharing.sortQuery()) {
            // Parameters are compared undecoded, and those of one name keep their order.
            kept.sort(Comparator.comparing(parameter -> Syntax.before(parameter, '=')));
        }
        return Syntax.before(target, '?') + (kept.isEmpty() ? "" : "?" + String.join("&", kept));
    }

    /** Whether the key holds the target just as it came. Only then can it share a redirect, which often repeats it. */
    public static boolean keepsTarget(Route route, Request request) {
        return keyedTarget(route.sharing(), request.target()).equals(request.target());
    }

    /** @param query empty for a plain GET or HEAD */
    private static Admission admitRead(Route route, Request request, String query) {
        SharingSettings sharing = route.sharing();
        if (request.fields().hasAny(PRECONDITIONS)) {
            return new Bypass(Reason.PRECONDITION, firstOf(request.fields(), PRECONDITIONS));
        }
        String range = request.fields().get(Header.RANGE);
        if (range != null && !ByteRange.isInBytes(range)) {
            return new Bypass(Reason.RANGE, Header.RANGE.spelling());
        }
        if (route.lifetimes().honorClientCacheControl()
                && Directives.of(request.fields()).has("no-store")) {
            return new Bypass(Reason.CLIENT_NO_STORE);
        }
        Fields fields = KeyedFields.forFill(sharing, request.fields());
        String credential = sharing.credentials() == Credentials.BYPASS
                ? CallerCredentials.first(sharing, request.target(), fields)
                : null;
        if (credential != null) {
            return new Bypass(Reason.CREDENTIALS, credential);
        }
        // A parameter that only sounds like a credential may be in many callers' URLs, so it makes no entry private.
        boolean oneCaller = sharing.credentials() == Credentials.PER_CREDENTIAL
                && CallerCredentials.firstHeader(sharing, fields) != null;
        Audience audience = oneCaller ? Audience.ONE_CALLER : Audience.EVERYONE;
        PublicAddress address = PublicAddress.of(request);
        String target = keyedTarget(sharing, request.target());
        // Unlike +, concat makes no new string of two empty ones.
        String scope = queryScope(route, request, target, query)
                .concat(KeyedFields.scope(route, request, fields, audience, address));
        Key key = new Key(
                route.purgesWholePath() ? Syntax.before(target, '?') : target,
                route.fingerprint(),
                address.secure(),
                address.authority(),
                audience,
                scope,
                Preferences.of(route, fields));
        return new Admission.Cacheable(key, fields);
    }

    /** What the key's target leaves out of what is asked. A line starts with a colon, as no field can. */
    private static String queryScope(Route route, Request request, String target, String query) {
        boolean queryStandsForTarget =
                !query.isEmpty() && (request.isHead() || request.method().equals(HttpMethod.GET));
        String scope = route.purgesWholePath() && !queryStandsForTarget && target.indexOf('?') >= 0
                ? ":query ?" + Syntax.after(target, '?') + "\n"
                : "";
        return query.isEmpty() ? scope : scope + ":asks " + query + "\n";
    }

    private static String firstOf(Fields fields, long mask) {
        return fields.names()
                .filter(name -> name.isAny(mask))
                .findFirst()
                .orElseThrow()
                .toString();
    }
}
