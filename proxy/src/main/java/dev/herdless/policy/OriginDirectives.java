package dev.herdless.policy;

import dev.herdless.http.Directives;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Syntax;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Merges the caching directives of a response, from all the fields that can carry them.
 *
 * <p>The lifetime comes from the first of these that gives one: {@code CDN-Cache-Control} (RFC 9213),
 * {@code Surrogate-Control}, nginx's {@code X-Accel-Expires}, {@code Cache-Control}. The middle two, called surrogate
 * fields here, are not standardised, and caches differ on whether they override a {@code private} or {@code no-store}
 * elsewhere. Here they can forbid storing, but never allow it.
 */
final class OriginDirectives {
    private static final long SURROGATES = Header.mask(Header.SURROGATE_CONTROL, Header.X_ACCEL_EXPIRES);

    /** These belong to the lifetime that a surrogate field replaces, so they are dropped with it. */
    private static final Set<String> REPLACED = Set.of("s-maxage", "must-revalidate", "proxy-revalidate");

    private static final Set<String> FORBID_STORING = Set.of("no-store", "private");
    private static final Set<String> CACHING =
            Set.of("no-store", "private", "no-cache", "max-age", "stale-while-revalidate", "stale-if-error");

    private OriginDirectives() {}

    static Directives of(Fields response, long wallMillis) {
        Directives targeted = Directives.targeted(response);
        Directives standard = targeted != null ? targeted : Directives.of(response);
        if (!response.hasAny(SURROGATES)) {
            return standard;
        }
        Map<String, String> arguments = new HashMap<>(standard.arguments());
        Map<String, String> surrogate = accelExpires(response, wallMillis);
        surrogate.putAll(surrogateControl(response));
        surrogate.keySet().retainAll(targeted != null ? FORBID_STORING : CACHING);
        if (surrogate.containsKey("no-store")) {
            // must-understand would cancel the no-store.
            arguments.remove("must-understand");
        }
        if (surrogate.containsKey("max-age")) {
            arguments.keySet().removeAll(REPLACED);
            arguments.remove("no-cache", "");
        }
        arguments.putAll(surrogate);
        return new Directives(arguments);
    }

    /** The value is seconds, or {@code @} and a Unix time. Zero and {@code off} turn caching off. */
    private static Map<String, String> accelExpires(Fields response, long wallMillis) {
        Map<String, String> arguments = new HashMap<>();
        String value = response.get(Header.X_ACCEL_EXPIRES);
        if (value != null) {
            long seconds = value.startsWith("@")
                    ? Syntax.number(value.substring(1)) - wallMillis / 1000
                    : Syntax.seconds(value);
            arguments.put(seconds > 0 ? "max-age" : "no-store", seconds > 0 ? Long.toString(seconds) : "");
        }
        return arguments;
    }

    /** As in the W3C's Edge Architecture Specification, where {@code ;name} aims a directive at one device. */
    private static Map<String, String> surrogateControl(Fields response) {
        List<String> forUs = response.members(Header.SURROGATE_CONTROL).stream()
                .filter(member ->
                        !member.contains(";") || member.toLowerCase(Locale.ROOT).contains("no-store"))
                // In max-age=60+30, the 30 is extra time for serving stale. It is ignored.
                .map(member -> member.replaceFirst("(?<=\\d)\\+\\d+$", ""))
                .toList();
        return Directives.parse(String.join(",", forUs)).arguments();
    }
}
