package dev.herdless.policy.key;

import dev.herdless.http.Digest;
import dev.herdless.http.FieldKind;
import dev.herdless.http.FieldName;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import dev.herdless.http.Targets;
import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.SharingSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Computes the keys and resources that a request has in format 1 of the data in Redis. Pins that were stored in that
 * format are found and purged by them. They must match stored data, so nothing here may change, even when a route
 * setting is added.
 */
public final class Format1Keys {
    private Format1Keys() {}

    /**
     * The keys under which a format 1 pin for this request may be stored. Format 1 puts forwarding headers into the key
     * unchanged. So a pin is either under the address that the client used, or under exactly these headers if it was
     * warmed with them.
     *
     * @param key the request's key in the current format
     */
    public static List<Key> of(Route route, Request request, Key key) {
        String path = Syntax.before(key.target(), '?');
        String normalPath = Targets.normalPath(path);
        String resource = resource(route, request.target());
        String spelling = path.equals(normalPath) ? "" : ":path " + path + "\n";
        List<String> lines =
                key.scope().lines().map(line -> line + "\n").collect(Collectors.toCollection(ArrayList::new));
        for (int i = 0; i < request.fields().size(); i++) {
            FieldName name = request.fields().name(i);
            String value = KeyedFields.forwardedValue(name, request.fields().value(i));
            if (value != null
                    && name.kind() == FieldKind.FORWARDING
                    && !lines.contains(name.lowerCase() + ":" + value + "\n")) {
                lines.add(name.lowerCase() + ":" + value + "\n");
            }
        }
        long fingerprint = fingerprint(route);
        return Stream.of(
                        new Key(
                                resource,
                                fingerprint,
                                key.secure(),
                                key.host(),
                                key.audience(),
                                spelling + key.scope(),
                                Preferences.NONE),
                        new Key(
                                resource,
                                fingerprint,
                                request.secure(),
                                request.host(),
                                key.audience(),
                                spelling + KeyedFields.sorted(lines),
                                Preferences.NONE))
                .distinct()
                .toList();
    }

    /**
     * The target of the keys that {@link #of} returns. For most URLs it equals their resource in the current format.
     */
    public static String resource(Route route, String target) {
        String keyed = route.purgesWholePath() ? "" : KeyPolicy.keyedTarget(route.sharing(), target);
        return Targets.normalPath(target) + (keyed.indexOf('?') < 0 ? "" : "?" + Syntax.after(keyed, '?'));
    }

    private static long fingerprint(Route route) {
        List<Route.Server> servers = route.origin().servers();
        SharingSettings sharing = route.sharing();
        return Digest.of(String.join(
                        "\n",
                        servers.stream().map(Route.Server::url).sorted().collect(Collectors.joining(" "))
                                + (servers.stream().anyMatch(Route.Server::preserveHost) ? " preserve_host" : ""),
                        sharing.credentials().name(),
                        sorted(sharing.credentialHeaders()),
                        sorted(sharing.ignoreCookies().patterns()),
                        Boolean.toString(sharing.dropSetCookie()),
                        sorted(sharing.ignoreQuery().patterns()),
                        Boolean.toString(sharing.sortQuery()),
                        sorted(sharing.keyHeaders()),
                        sorted(sharing.ignoreHeaders().patterns()),
                        route.consistency().name(),
                        route.cachePost().name(),
                        Boolean.toString(route.compress()),
                        Boolean.toString(route.lifetimes().ttl() != null),
                        Boolean.toString(route.lifetimes().ignoreOriginCacheControl())))
                .high();
    }

    private static String sorted(List<String> names) {
        return String.join(",", new TreeSet<>(names));
    }
}
