package dev.herdless.policy.key;

import dev.herdless.http.Body;
import dev.herdless.http.ByteRange;
import dev.herdless.http.CallerNames;
import dev.herdless.http.Directives;
import dev.herdless.http.FieldKind;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import dev.herdless.policy.graphql.GraphQlRequest;
import dev.herdless.policy.key.Admission.Bypass;
import dev.herdless.policy.key.Key.Audience;
import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.Route.CachePost;
import dev.herdless.policy.route.Routes;
import dev.herdless.policy.route.SharingSettings;
import dev.herdless.policy.route.SharingSettings.Credentials;
import io.netty.handler.codec.http.HttpMethod;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Decides whether a request may use the cache, and under which {@link Key}.
 *
 * <p>Two requests with the same key may get the same response. So everything that is sent to the origin and could
 * change the response has to be in the key, or the request has to bypass the cache. Where the rules are unsure they
 * bypass: a needless miss costs time, but a wrong hit can show one user another's data.
 *
 * <p>The checks come in three groups. First the kind of request: GET, HEAD and QUERY can be cached, and POST if the
 * route says so, but not an upgrade or a method override. Then its fields: a precondition, a range in an unknown unit
 * or, by default, a credential makes it bypass. Last its path, which must not belong to another route when read as an
 * origin might read it ({@link PathReadings}).
 *
 * <p>A request that carries a query is admitted in two calls, because its body has yet to be read. The first returns
 * {@link Admission.NeedsBody}. The caller has {@link QueryIdentifier} identify the query, and passes the result to the
 * second. On a route with {@code credentials: verified}, the result is {@link Admission.NeedsVerification}, and a last
 * call adds what the verifier found.
 */
public final class KeyPolicy {
    private static final Admission NEEDS_BODY = new Admission.NeedsBody();
    private static final long PRECONDITIONS = Header.mask(Header.IF_MATCH, Header.IF_UNMODIFIED_SINCE);

    private KeyPolicy() {}

    /** @param route the route that {@code routes} matched to the request */
    public static Admission admit(Routes routes, Route route, Request request) {
        Admission admission = admit(route, request);
        // Each route has its own rule for credentials. If the route is ambiguous, report that as the reason.
        boolean bypassesAnyway = admission instanceof Bypass bypass
                && bypass.reason() != Reason.CREDENTIALS
                && bypass.reason() != Reason.NO_CREDENTIAL;
        return !bypassesAnyway && routes.isAmbiguous(route, request) ? new Bypass(Reason.AMBIGUOUS_PATH) : admission;
    }

    /** Skips the check for an ambiguous path, for a request that is known to belong to this route. */
    public static Admission admit(Route route, Request request) {
        Fields fields = request.fields();
        HttpMethod method = request.method();
        // Even in pass mode a GraphQL query must be told from a mutation, which invalidates other nodes' entries.
        if (route.mode() == Route.Mode.PASS
                && !((method.equals(HttpMethod.POST) || method.equals(HttpMethod.GET)) && isGraphQl(route, request))) {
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
            return request.bodyLength() > QueryIdentifier.maxReadBytes(route, request)
                    ? new Bypass(Reason.REQUEST_TOO_LARGE)
                    : NEEDS_BODY;
        }
        return new Bypass(Reason.METHOD);
    }

    /** The second call, after {@link Admission.NeedsBody}. */
    public static Admission admit(Route route, Request request, QueryIdentity identity) {
        if (route.mode() == Route.Mode.PASS) {
            return new Bypass(Reason.PASS);
        }
        if (identity instanceof QueryIdentity.Query query) {
            return admitRead(route, request, query.name());
        }
        if (identity instanceof QueryIdentity.UncachedRead read) {
            return new Bypass(read.reason());
        }
        return new Bypass(
                identity instanceof QueryIdentity.UnknownHashes ? Reason.PERSISTED_QUERY : Reason.NOT_A_QUERY);
    }

    /** The last call, after {@link Admission.NeedsVerification}. */
    public static Admission admit(Route route, Admission.NeedsVerification pending, Verification verification) {
        if (!(verification instanceof Verification.Verified caller)) {
            return new Bypass(
                    verification == Verification.Failure.UNAVAILABLE ? Reason.VERIFIER_UNAVAILABLE : Reason.UNVERIFIED);
        }
        String scope = pending.key().scope();
        for (String claim : route.sharing().keyClaims()) {
            String line = caller.claims().get(claim);
            if (line == null) {
                return new Bypass(Reason.MISSING_CLAIM, claim);
            }
            scope = scope.isEmpty() ? line : scope.concat(line);
        }
        return new Admission.Cacheable(pending.key().withScope(scope), pending.fields());
    }

    /**
     * The first two calls in one, for a request with no body. It may parse GraphQL, which is slow. Never returns
     * {@code NeedsBody}.
     */
    public static Admission admit(Routes routes, Route route, Request request, QueryIdentifier queries) {
        Admission admission = admit(routes, route, request);
        return admission instanceof Admission.NeedsBody
                ? admit(route, request, queries.identify(route, request, Body.EMPTY))
                : admission;
    }

    /** Whether the request is treated as a GraphQL operation. */
    public static boolean isGraphQl(Route route, Request request) {
        return route.cachePost() == CachePost.GRAPHQL
                && (request.hasBody() || GraphQlRequest.hasOperationIn(request.target()));
    }

    /** The target without the query parameters that the route ignores, and with the rest sorted if it says so. */
    public static String keyedTarget(SharingSettings sharing, String target) {
        return keyedTarget(sharing, target, /* keepsSecrets= */ false);
    }

    /** @param keepsSecrets whether a parameter that is named like a credential stays, even if the route ignores it */
    public static String keyedTarget(SharingSettings sharing, String target, boolean keepsSecrets) {
        if ((sharing.ignoreQuery().isEmpty() && !sharing.sortQuery()) || target.indexOf('?') < 0) {
            return target;
        }
        List<String> kept = new ArrayList<>();
        for (String parameter : Syntax.after(target, '?').split("&", -1)) {
            String name = Syntax.before(parameter, '=');
            boolean ignored = sharing.ignoreQuery().matches(name)
                    // Some origins also split at a semicolon, so a parameter that has one may hide another.
                    && !parameter.contains(";")
                    && !(keepsSecrets && CallerNames.isSecret(name))
                    && (sharing.credentials() == Credentials.SHARED || !CallerCredentials.isParameter(sharing, name));
            if (!ignored) {
                kept.add(parameter);
            }
        }
        if (sharing.sortQuery()) {
            // Names are compared undecoded. The sort is stable, so parameters of one name keep their order.
            kept.sort(Comparator.comparing(parameter -> Syntax.before(parameter, '=')));
        }
        return Syntax.before(target, '?') + (kept.isEmpty() ? "" : "?" + String.join("&", kept));
    }

    /**
     * Whether the key holds the target unchanged. Only then may a redirect be shared, since its {@code Location} often
     * repeats the target, with the ignored parameters.
     */
    public static boolean keepsTarget(Route route, Request request) {
        return keyedTarget(route.sharing(), request.target()).equals(request.target());
    }

    /** @param query the name from {@link QueryIdentifier}; empty for a plain GET or HEAD */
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
        String credential = sharing.credentials() == Credentials.BYPASS
                ? CallerCredentials.first(sharing, request.target(), request.fields())
                : null;
        if (credential != null) {
            return new Bypass(Reason.CREDENTIALS, credential);
        }
        Fields fields = KeyedFields.forFill(sharing, request.fields());
        PublicAddress address = PublicAddress.of(request);
        Key key = keyOf(route, request, fields, address, query);
        if (key.audience() != Audience.VERIFIED) {
            return new Admission.Cacheable(key, fields);
        }
        String presented = VerifiedCredentials.presented(route, fields, address);
        return presented == null
                ? new Bypass(Reason.NO_CREDENTIAL)
                : new Admission.NeedsVerification(key, fields, presented);
    }

    private static Key keyOf(Route route, Request request, Fields fields, PublicAddress address, String query) {
        SharingSettings sharing = route.sharing();
        Audience audience = switch (sharing.credentials()) {
            case BYPASS, SHARED -> Audience.EVERYONE;
            // Only a header makes an entry private. A query parameter with a name like a credential's may be in the
            // URLs of many callers.
            case PER_CREDENTIAL ->
                CallerCredentials.firstHeader(sharing, fields) != null ? Audience.ONE_CALLER : Audience.EVERYONE;
            case VERIFIED -> Audience.VERIFIED;
        };
        String target = keyedTarget(sharing, request.target());
        // Unlike +, concat allocates nothing when both strings are empty.
        String scope = queryScope(route, request, target, query)
                .concat(KeyedFields.scope(route, request, fields, audience, address));
        return new Key(
                route.purgesWholePath() ? Syntax.before(target, '?') : target,
                route.fingerprint(),
                address.secure(),
                address.authority(),
                audience,
                scope,
                Preferences.of(route, fields));
    }

    /**
     * The scope's lines for a query that the key's target leaves out. Each starts with a colon, as no field name can.
     */
    private static String queryScope(Route route, Request request, String target, String query) {
        boolean queryStandsForTarget =
                !query.isEmpty() && (request.isHead() || request.method().equals(HttpMethod.GET));
        String scope = route.purgesWholePath() && !queryStandsForTarget && target.indexOf('?') >= 0
                ? Key.QUERY_LINE + "?" + Syntax.after(target, '?') + "\n"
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
