package dev.herdless.policy.key;

import dev.herdless.http.CallerNames;
import dev.herdless.http.FieldKind;
import dev.herdless.http.FieldName;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import dev.herdless.http.Vary;
import dev.herdless.policy.key.Key.Audience;
import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.SharingSettings;
import dev.herdless.policy.route.VerifierSettings;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which request fields go into the key whatever the origin's {@code Vary} says, and which are left out of a
 * fill.
 *
 * <p>{@code Vary} alone is not safe. A route with a {@code ttl} usually fronts an origin that was not written for a
 * cache, and that reads custom headers without declaring them. So on such a route every custom header is in the key
 * unless the route ignores it. Without a {@code ttl} the origin gives the lifetimes itself, and its {@code Vary} is
 * trusted.
 *
 * <p>Some fields are in the key on every route: those in {@code key.headers} and {@code key.cookies}, those that name a tenant,
 * client certificates, those that rewrite the URL, the credentials of a per-caller key, and those that a verifier does not
 * cover.
 */
public final class KeyedFields {
    private static final long BODY_FIELDS = Header.mask(Header.CONTENT_TYPE, Header.CONTENT_LANGUAGE);

    /** The fields of a request that has none of these need no scan, unless the route lists headers of its own. */
    private static final long USUALLY_KEYED = FieldKind.FORWARDING.bit()
            | FieldKind.REWRITING.bit()
            | FieldKind.CREDENTIAL.bit()
            | FieldKind.CERTIFICATE.bit()
            | FieldKind.CUSTOM.bit()
            | Header.mask(Header.ORIGIN)
            | BODY_FIELDS;

    /**
     * This field names the load balancer, so keying on it would split entries. A few origins take it for the host, so it is not
     * sent either.
     */
    private static final Set<String> BALANCER = Set.of("x-forwarded-server");

    private KeyedFields() {}

    /** The names, in lower case, of the fields whose values are in a key that has no {@code Vary} yet. */
    public static List<String> in(Key key) {
        return List.copyOf(valuesIn(key).keySet());
    }

    /** The names of the fields in which two keys differ. */
    public static List<String> between(Key one, Key other) {
        Map<String, String> first = valuesIn(one);
        Map<String, String> second = valuesIn(other);
        return Stream.concat(first.keySet().stream(), second.keySet().stream())
                .filter(name -> !Objects.equals(first.get(name), second.get(name)))
                .distinct()
                .toList();
    }

    /**
     * The fields without those that are neither in the key nor sent to the origin. The same instance if there are none.
     */
    static Fields forFill(SharingSettings sharing, Fields fields) {
        Fields sent = Cookies.withoutIgnored(sharing, fields);
        return sent.has(FieldKind.FORWARDING) && sent.hasAnyOf(BALANCER)
                ? sent.only(name -> !BALANCER.contains(name.lowerCase()))
                : sent;
    }

    /** The key's scope: a line for each field that is in the key, sorted by name. */
    static String scope(Route route, Request request, Fields fields, Audience audience, PublicAddress address) {
        SharingSettings sharing = route.sharing();
        if (!fields.hasAny(USUALLY_KEYED)
                && sharing.keyHeaders().isEmpty()
                && sharing.credentialHeaders().isEmpty()) {
            return "";
        }
        List<String> lines = null;
        for (int i = 0; i < fields.size(); i++) {
            FieldName name = fields.name(i);
            String value = SharingSettings.isListed(name, sharing.keyHeaders())
                    ? fields.value(i)
                    : keyedValue(route, request, audience, address, name, fields.value(i));
            if (value != null) {
                lines = lines == null ? new ArrayList<>(4) : lines;
                lines.add(name.lowerCase() + ":" + value + "\n");
            }
        }
        String scope = lines == null ? "" : sorted(lines);
        return Vary.namesCaller(sharing.keyHeaders()) ? scope + ":from " + request.peer() + "\n" : scope;
    }

    static String sorted(List<String> lines) {
        lines.sort(Comparator.comparing(line -> Syntax.before(line, ':')));
        return String.join("", lines);
    }

    /** The part of the field's value that goes into the key; null if the field is not in the key. */
    private static @Nullable String keyedValue(
            Route route, Request request, Audience audience, PublicAddress address, FieldName name, String value) {
        SharingSettings sharing = route.sharing();
        if (sharing.isCredential(name) && audience == Audience.ONE_CALLER) {
            return value;
        }
        if (sharing.verifier() instanceof VerifierSettings.Jwt jwt && sharing.isCredential(name)) {
            return VerifiedCredentials.besidesToken(jwt, name, value);
        }
        // An origin that gives its own lifetimes knows about caches, and is expected to list in Vary what it reads.
        boolean varyMayBeMissing = route.lifetimes().ttl() != null;
        return switch (name.kind()) {
            case CREDENTIAL -> name.is(Header.COOKIE) ? keyedCookies(sharing, value) : isTenant(name) ? value : null;
            case CERTIFICATE -> sharing.ignoresExactly(name) ? null : value;
            case CUSTOM -> {
                boolean ignored =
                        sharing.isCredential(name) || sharing.ignoreHeaders().matches(name.lowerCase());
                yield (varyMayBeMissing && !ignored) || isTenant(name) ? value : null;
            }
            case REWRITING -> repeatsUrl(name, value, request, address) ? null : value;
            case FORWARDING ->
                address.consistent() && PublicAddress.isSourceField(name) ? null : forwardedValue(name, value);
            case STANDARD -> varyMayBeMissing ? standardValue(route, request, name, value) : null;
            case HOP_BY_HOP, METHOD_OVERRIDE, PER_REQUEST -> null;
        };
    }

    private static @Nullable String standardValue(Route route, Request request, FieldName name, String value) {
        if (name.is(Header.ORIGIN)) {
            // Key on the presence of Origin. Many origins add CORS fields only then, and a response without them must
            // not serve a cross-origin request.
            return "";
        }
        // Some origins pick a format or a locale by these fields even for a GET. With a body, they are already part of
        // the query's name, except that the canonical form of a GraphQL query has no language.
        boolean inQueryName =
                request.hasBody() && (name.is(Header.CONTENT_TYPE) || route.cachePost() != Route.CachePost.GRAPHQL);
        return name.isAny(BODY_FIELDS) && !inQueryName && !route.sharing().ignoresExactly(name) ? value : null;
    }

    /** The part of a forwarding field that describes the requested address, without the client's or proxy's own. */
    static @Nullable String forwardedValue(FieldName name, String value) {
        if (!name.is(Header.FORWARDED)) {
            return name.is(Header.X_FORWARDED_FOR) ? null : value;
        }
        List<String> hops = Syntax.split(value, ',').stream()
                .map(hop -> Syntax.split(hop, ';').stream()
                        .filter(pair ->
                                !pair.regionMatches(true, 0, "for=", 0, 4) && !pair.regionMatches(true, 0, "by=", 0, 3))
                        .collect(Collectors.joining(";")))
                .toList();
        return hops.stream().allMatch(String::isEmpty) ? null : String.join(",", hops);
    }

    /** Azure's gateway adds these two fields to every request, even when it has rewritten nothing. */
    private static boolean repeatsUrl(FieldName name, String value, Request request, PublicAddress address) {
        return (name.lowerCase().equals("x-original-url") && value.equals(request.target()))
                || (name.lowerCase().equals("x-original-host") && value.equals(address.hostHeader()));
    }

    private static boolean isTenant(FieldName name) {
        return CallerNames.isTenant(name.lowerCase());
    }

    private static @Nullable String keyedCookies(SharingSettings sharing, String cookies) {
        return Cookies.only(cookies, name -> sharing.keyCookies().matches(name) || CallerNames.isTenant(name));
    }

    private static Map<String, String> valuesIn(Key key) {
        Map<String, String> values = new TreeMap<>();
        key.scope()
                .lines()
                .filter(line -> !line.startsWith(":"))
                .forEach(line -> values.merge(Syntax.before(line, ':'), line, String::concat));
        if (!key.preferences().types().isEmpty()) {
            values.put("accept", key.preferences().types());
        }
        if (!key.preferences().languages().isEmpty()) {
            values.put("accept-language", key.preferences().languages());
        }
        return values;
    }
}
