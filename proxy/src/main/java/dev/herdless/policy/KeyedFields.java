package dev.herdless.policy;

import dev.herdless.http.CallerNames;
import dev.herdless.http.FieldKind;
import dev.herdless.http.FieldName;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import dev.herdless.http.Vary;
import dev.herdless.policy.Key.Audience;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which of a request's fields keep entries apart whatever the origin's {@code Vary} says, and which a fill leaves out. */
public final class KeyedFields {
    private static final long OF_BODY = Header.mask(Header.CONTENT_TYPE, Header.CONTENT_LANGUAGE);

    /** A request with none of these needs no look at its fields, unless the route names some. */
    private static final long USUALLY_KEYED = FieldKind.FORWARDING.bit()
            | FieldKind.REWRITING.bit()
            | FieldKind.CREDENTIAL.bit()
            | FieldKind.CERTIFICATE.bit()
            | FieldKind.CUSTOM.bit()
            | Header.mask(Header.ORIGIN)
            | OF_BODY;

    /** It names the load balancer, and so differs between those of one site. A few origins take it for the host. */
    private static final Set<String> BALANCER = Set.of("x-forwarded-server");

    private KeyedFields() {}

    /** The names, in lower case, of the fields whose values are in a key that has no {@code Vary} yet. */
    public static List<String> in(Key key) {
        return List.copyOf(valuesIn(key).keySet());
    }

    /** The names of the fields in which two keys differ. */
    public static List<String> between(Key one, Key other) {
        Map<String, String> ones = valuesIn(one);
        Map<String, String> others = valuesIn(other);
        return Stream.concat(ones.keySet().stream(), others.keySet().stream())
                .filter(name -> !Objects.equals(ones.get(name), others.get(name)))
                .distinct()
                .toList();
    }

    /** The fields without those that are neither keyed nor sent. The same instance if there are none. */
    static Fields forFill(SharingSettings sharing, Fields fields) {
        Fields sent = withoutIgnoredCookies(sharing, fields);
        return sent.has(FieldKind.FORWARDING) && sent.hasAnyOf(BALANCER)
                ? sent.only(name -> !BALANCER.contains(name.lowerCase()))
                : sent;
    }

    /** A line for each field that counts, sorted by name. */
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

    /** What counts of the field's value; null if the field does not count at all. */
    private static @Nullable String keyedValue(
            Route route, Request request, Audience audience, PublicAddress address, FieldName name, String value) {
        SharingSettings sharing = route.sharing();
        if (sharing.isCredential(name) && audience == Audience.ONE_CALLER) {
            return value;
        }
        // An origin that gives lifetimes knows of caches, and is expected to say in Vary what it reads.
        boolean distrustsVary = route.lifetimes().ttl() != null;
        return switch (name.kind()) {
            case CREDENTIAL -> name.is(Header.COOKIE) ? tenantCookies(value) : isTenant(name) ? value : null;
            case CERTIFICATE -> sharing.ignoresExactly(name) ? null : value;
            case CUSTOM -> {
                boolean ignored =
                        sharing.isCredential(name) || sharing.ignoreHeaders().matches(name.lowerCase());
                yield (distrustsVary && !ignored) || isTenant(name) ? value : null;
            }
            case REWRITING -> repeatsUrl(name, value, request, address) ? null : value;
            case FORWARDING -> address.agreed() && PublicAddress.isToldBy(name) ? null : forwardedValue(name, value);
            case STANDARD -> distrustsVary ? standardValue(sharing, request, name, value) : null;
            case HOP_BY_HOP, METHOD_OVERRIDE, PER_REQUEST -> null;
        };
    }

    private static @Nullable String standardValue(
            SharingSettings sharing, Request request, FieldName name, String value) {
        if (name.is(Header.ORIGIN)) {
            // Many origins add their CORS fields only if asked, so a response without them must not serve one who asks.
            return "";
        }
        // Some pick a format or a locale by these even for a GET. With a body, they are part of the query's identity.
        return name.isAny(OF_BODY) && !request.hasBody() && !sharing.ignoresExactly(name) ? value : null;
    }

    /** What a forwarding field says of the address that was asked for, apart from who asked. */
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

    /** Azure's gateway adds these two to every request, also where it has rewritten nothing. */
    private static boolean repeatsUrl(FieldName name, String value, Request request, PublicAddress address) {
        return (name.lowerCase().equals("x-original-url") && value.equals(request.target()))
                || (name.lowerCase().equals("x-original-host") && value.equals(address.hostHeader()));
    }

    private static boolean isTenant(FieldName name) {
        return CallerNames.isTenant(name.lowerCase());
    }

    private static @Nullable String tenantCookies(String cookies) {
        String kept = cookies(cookies, CallerNames::isTenant);
        return kept.isEmpty() ? null : kept;
    }

    private static Fields withoutIgnoredCookies(SharingSettings sharing, Fields fields) {
        String cookies = sharing.ignoreCookies().isEmpty() ? null : fields.get(Header.COOKIE);
        if (cookies == null) {
            return fields;
        }
        String kept = cookies(cookies, name -> !sharing.ignoreCookies().matches(name));
        return kept.isEmpty()
                ? fields.copy().remove(Header.COOKIE)
                : fields.copy().set(Header.COOKIE, kept);
    }

    private static String cookies(String all, Predicate<String> keepsName) {
        StringJoiner kept = new StringJoiner("; ");
        for (String piece : all.split(";", -1)) {
            String cookie = piece.trim();
            if (!cookie.isEmpty() && keepsName.test(Syntax.before(cookie, '='))) {
                kept.add(cookie);
            }
        }
        return kept.toString();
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
