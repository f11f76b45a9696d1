package dev.herdless.policy;

import dev.herdless.http.Body;
import dev.herdless.http.Directives;
import dev.herdless.http.FieldKind;
import dev.herdless.http.FieldName;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import dev.herdless.http.Vary;
import dev.herdless.policy.Admission.Bypass;
import dev.herdless.policy.Key.Audience;
import dev.herdless.policy.Route.CachePost;
import dev.herdless.policy.Sharing.Credentials;
import io.netty.handler.codec.http.HttpMethod;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Whether a request may meet the cache, and under which key. Two requests with one key may share an answer. */
public final class Keying {
    private static final Admission NEEDS_BODY = new Admission.NeedsBody();
    private static final long PRECONDITIONS = Header.mask(Header.IF_MATCH, Header.IF_UNMODIFIED_SINCE);
    private static final long SIGN_INS = Header.mask(Header.AUTHORIZATION, Header.COOKIE);

    private Keying() {}

    /** @param path the request's, as {@link Targets#normalPath} gives it */
    public static Admission admit(Route route, Request request, String path) {
        Fields fields = request.fields();
        HttpMethod method = request.method();
        if (route.mode() == Route.Mode.PASS) {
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
            return isGraphQl(route, request) ? NEEDS_BODY : admitRead(route, request, path, "");
        }
        if (method.equals(Request.QUERY) || (method.equals(HttpMethod.POST) && route.cachePost() != CachePost.OFF)) {
            return request.bodyLength() > Queries.MAX_BODY_BYTES ? new Bypass(Reason.REQUEST_TOO_LARGE) : NEEDS_BODY;
        }
        return new Bypass(Reason.METHOD);
    }

    /** The second half, for a request that needed its query identified. */
    public static Admission admit(Route route, Request request, String path, Queries.Identity identity) {
        return identity instanceof Queries.Identity.Query query
                ? admitRead(route, request, path, query.name())
                : new Bypass(Reason.NOT_A_QUERY);
    }

    /** @param query empty for a plain GET or HEAD */
    private static Admission admitRead(Route route, Request request, String path, String query) {
        Sharing sharing = route.sharing();
        if (request.fields().hasAny(PRECONDITIONS)) {
            return new Bypass(Reason.PRECONDITION, firstOf(request.fields(), PRECONDITIONS));
        }
        if (route.lifetimes().honorClientCacheControl()
                && Directives.of(request.fields()).has("no-store")) {
            return new Bypass(Reason.CLIENT_NO_STORE);
        }
        Fields fields = withoutIgnoredCookies(sharing, request.fields());
        FieldName credential =
                sharing.credentials() == Credentials.SHARED ? null : strongestCredential(sharing, fields);
        Audience audience = Audience.EVERYONE;
        if (credential != null && sharing.credentials() == Credentials.PER_CREDENTIAL) {
            audience = Audience.ONE_CALLER;
        } else if (credential != null && credential.isAny(SIGN_INS)) {
            audience = Audience.SIGNED_IN;
            fields = request.fields();
        } else if (credential != null) {
            return new Bypass(Reason.CREDENTIALS, credential);
        }
        // Unlike +, concat makes no new string of two empty ones.
        String scope = targetScope(route, request, path, query).concat(fieldScope(route, fields, audience));
        if (Vary.namesCaller(sharing.keyHeaders())) {
            scope += ":from " + request.peer() + "\n";
        }
        Key key = new Key(
                resource(route, request.target(), path),
                route.fingerprint(),
                request.secure(),
                request.host(),
                audience,
                scope,
                Vary.NONE,
                "");
        return new Admission.Cacheable(key, fields);
    }

    /** Both halves at once, for a caller that has the body at hand and may take its time. Never {@code NeedsBody}. */
    public static Admission admit(Route route, Request request, String path, Queries queries, Body body) {
        Admission admission = admit(route, request, path);
        return admission instanceof Admission.NeedsBody
                ? admit(route, request, path, queries.identify(route, request, body))
                : admission;
    }

    /** Whether a request that only reads is to be taken for a GraphQL operation. */
    public static boolean isGraphQl(Route route, Request request) {
        return route.cachePost() == CachePost.GRAPHQL && (request.hasBody() || GraphQl.isAskedIn(request.target()));
    }

    /** What a purge by URL, or a write, names. */
    public static String resource(Route route, String target, String path) {
        if (purgesWholePath(route) || target.indexOf('?') < 0) {
            return path;
        }
        Sharing sharing = route.sharing();
        boolean asItCame = sharing.ignoreQuery().isEmpty() && !sharing.sortQuery() && hasNormalPath(target, path);
        return asItCame ? target : path + keyedQuery(sharing, target);
    }

    /** A credential that the request carries: one besides {@code Authorization} and {@code Cookie} if there is one. */
    public static @Nullable FieldName strongestCredential(Sharing sharing, Fields fields) {
        if (!fields.has(FieldKind.CREDENTIAL) && sharing.credentialHeaders().isEmpty()) {
            return null;
        }
        FieldName found = null;
        for (int i = 0; i < fields.size(); i++) {
            if (isCredential(sharing, fields.name(i)) && (found == null || found.isAny(SIGN_INS))) {
                found = fields.name(i);
            }
        }
        return found;
    }

    /** Whether this request field's value is part of the key, whatever the origin's {@code Vary} says. */
    public static boolean keepsApart(Route route, Audience audience, FieldName name) {
        Sharing sharing = route.sharing();
        if (isListed(name, sharing.keyHeaders())) {
            return true;
        }
        if (isCredential(sharing, name)) {
            return audience == Audience.ONE_CALLER;
        }
        return switch (name.kind()) {
            case REWRITING -> true;
            case FORWARDING -> !name.is(Header.X_FORWARDED_FOR) && !name.is(Header.FORWARDED);
            case CUSTOM ->
                route.lifetimes().ttl() != null && !sharing.ignoreHeaders().matches(name.lowerCase());
            case STANDARD, HOP_BY_HOP, METHOD_OVERRIDE, CREDENTIAL, INCIDENTAL -> false;
        };
    }

    private static boolean isCredential(Sharing sharing, FieldName name) {
        return name.kind() == FieldKind.CREDENTIAL || isListed(name, sharing.credentialHeaders());
    }

    /** CGI-style servers read {@code X_Who} as {@code X-Who}. */
    private static boolean isListed(FieldName name, List<String> names) {
        return !names.isEmpty()
                && (names.contains(name.lowerCase())
                        || names.contains(name.lowerCase().replace('_', '-')));
    }

    /** A write on a strict route voids every query of its path; so does a GraphQL mutation. */
    private static boolean purgesWholePath(Route route) {
        return route.isStrict() || route.cachePost() == CachePost.GRAPHQL;
    }

    /** What the resource leaves out: the path's own spelling, and the query. A line starts with a colon, as no field can. */
    private static String targetScope(Route route, Request request, String path, String query) {
        String target = request.target();
        String scope = hasNormalPath(target, path) ? "" : ":path " + Syntax.before(target, '?') + "\n";
        boolean queryStandsForTarget =
                !query.isEmpty() && (request.isHead() || request.method().equals(HttpMethod.GET));
        if (purgesWholePath(route) && !queryStandsForTarget && target.indexOf('?') >= 0) {
            scope += ":query " + keyedQuery(route.sharing(), target) + "\n";
        }
        return query.isEmpty() ? scope : scope + ":asks " + query + "\n";
    }

    private static boolean hasNormalPath(String target, String path) {
        return target.startsWith(path) && (target.length() == path.length() || target.charAt(path.length()) == '?');
    }

    /** With its question mark. Parameters are compared undecoded, and those of one name keep their order. */
    private static String keyedQuery(Sharing sharing, String target) {
        String query = Syntax.after(target, '?');
        if (sharing.ignoreQuery().isEmpty() && !sharing.sortQuery()) {
            return "?" + query;
        }
        List<String> kept = new ArrayList<>();
        for (String parameter : query.split("&", -1)) {
            // Some origins also split at a semicolon, so a parameter that has one may hide another.
            if (parameter.contains(";") || !sharing.ignoreQuery().matches(Syntax.before(parameter, '='))) {
                kept.add(parameter);
            }
        }
        if (sharing.sortQuery()) {
            kept.sort(Comparator.comparing(parameter -> Syntax.before(parameter, '=')));
        }
        return kept.isEmpty() ? "" : "?" + String.join("&", kept);
    }

    private static String fieldScope(Route route, Fields fields, Audience audience) {
        List<String> lines = null;
        for (int i = 0; i < fields.size(); i++) {
            String value = keyedValue(route, audience, fields.name(i), fields.value(i));
            if (value != null) {
                lines = lines == null ? new ArrayList<>(4) : lines;
                lines.add(fields.name(i).lowerCase() + ":" + value + "\n");
            }
        }
        if (lines == null) {
            return "";
        }
        lines.sort(Comparator.comparing(line -> Syntax.before(line, ':')));
        return String.join("", lines);
    }

    private static @Nullable String keyedValue(Route route, Audience audience, FieldName name, String value) {
        if (keepsApart(route, audience, name)) {
            return value;
        }
        if (name.is(Header.FORWARDED)) {
            String address = Forwarding.withoutCallers(value);
            return address.isEmpty() ? null : address;
        }
        // Many origins add their CORS fields only if asked, so an answer without them must not serve one who asks.
        return name.is(Header.ORIGIN) && route.lifetimes().ttl() != null ? "" : null;
    }

    private static Fields withoutIgnoredCookies(Sharing sharing, Fields fields) {
        String cookies = sharing.ignoreCookies().isEmpty() ? null : fields.get(Header.COOKIE);
        if (cookies == null) {
            return fields;
        }
        String kept = Arrays.stream(cookies.split(";"))
                .map(String::trim)
                .filter(cookie -> !cookie.isEmpty() && !sharing.ignoreCookies().matches(Syntax.before(cookie, '=')))
                .collect(Collectors.joining("; "));
        return kept.isEmpty()
                ? fields.copy().remove(Header.COOKIE)
                : fields.copy().set(Header.COOKIE, kept);
    }

    private static @Nullable FieldName firstOf(Fields fields, long mask) {
        return IntStream.range(0, fields.size())
                .mapToObj(fields::name)
                .filter(name -> name.isAny(mask))
                .findFirst()
                .orElse(null);
    }
}
