package dev.herdless.policy.key;

import dev.herdless.http.Syntax;
import dev.herdless.http.Targets;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Names the resource of a URL. Entries are indexed by resource, and a purge by URL invalidates resources.
 *
 * <p>The name depends only on the URL and never on a route's settings, because nodes may have different settings, and
 * each may be reloaded with earlier ones. All spellings of a URL have one name: escapes are decoded and parameters are
 * sorted.
 *
 * <p>A route can still store an entry under a shorter URL, by ignoring some parameters or the whole query. So a purge
 * of {@code /p?a=1&b=2} also names {@code /p?a=1}, {@code /p?b=2} and {@code /p}.
 */
public final class Resources {
    /** Each parameter doubles the resources that a purge names. */
    private static final int MAX_PARAMETERS = 5;

    private Resources() {}

    public static String of(String target) {
        return target.indexOf('?') < 0 ? path(target) : join(path(target), parameters(target));
    }

    /** The resource of the target's path alone. */
    public static String path(String target) {
        String path = Targets.normalPath(target);
        return path.indexOf('%') < 0 ? path : Targets.withFewestEscapes(path, '?');
    }

    /** Whether {@link #withShorter} lists every shorter URL. If not, the only shorter one that it lists is the path. */
    public static boolean canListShorter(String target) {
        return parameters(target).size() <= MAX_PARAMETERS;
    }

    /** The target's resource, and the shorter ones that a route may store it under. */
    public static List<String> withShorter(String target) {
        String path = path(target);
        List<String> parameters = parameters(target);
        if (parameters.size() > MAX_PARAMETERS) {
            return List.of(path, join(path, parameters));
        }
        List<String> resources = new ArrayList<>(List.of(path));
        for (String parameter : parameters) {
            for (int i = 0, shorter = resources.size(); i < shorter; i++) {
                resources.add(resources.get(i) + (i == 0 ? '?' : '&') + parameter);
            }
        }
        return resources;
    }

    private static List<String> parameters(String target) {
        if (target.indexOf('?') < 0) {
            return List.of();
        }
        String query = Syntax.after(target, '?');
        if (query.indexOf('&') < 0) {
            return query.isEmpty() ? List.of() : List.of(parameter(query));
        }
        Set<String> sorted = new TreeSet<>();
        for (String parameter : query.split("&", -1)) {
            sorted.add(parameter(parameter));
        }
        sorted.remove("");
        return List.copyOf(sorted);
    }

    /** A plus may stand for a space or for itself, so the two are not told apart. */
    private static String parameter(String text) {
        return Targets.withFewestEscapes(text, '&').replace("+", "%20");
    }

    private static String join(String path, List<String> parameters) {
        return parameters.isEmpty() ? path : path + "?" + String.join("&", parameters);
    }
}
