package dev.herdless.policy;

import dev.herdless.http.Syntax;
import dev.herdless.http.Targets;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Names the resource of a URL: what its entries are filed under, and what a purge of it invalidates.
 *
 * <p>The name depends on the URL alone and never on a route's settings, since nodes may have different settings, and
 * each may go back to earlier ones. All spellings of a URL have one name: escapes are undone and parameters are sorted.
 * A route can still file an entry under a shorter URL, by ignoring parameters or the whole query. So a purge also names
 * every URL that is left when some of its parameters are taken away.
 */
public final class Resources {
    /** Each parameter doubles the resources that a purge names. */
    private static final int MOST_PARAMETERS = 5;

    private Resources() {}

    public static String of(String target) {
        return target.indexOf('?') < 0 ? path(target) : join(path(target), parameters(target));
    }

    /** The resource of the target's path alone. */
    public static String path(String target) {
        String path = Targets.normalPath(target);
        return path.indexOf('%') < 0 ? path : Targets.withFewestEscapes(path, "%?");
    }

    /** Whether {@link #withShorter} gives every shorter URL. Else it gives only the path. */
    public static boolean canListShorter(String target) {
        return parameters(target).size() <= MOST_PARAMETERS;
    }

    /** The target's resource, and those that a route may file it under. */
    public static List<String> withShorter(String target) {
        String path = path(target);
        List<String> parameters = parameters(target);
        if (parameters.size() > MOST_PARAMETERS) {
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
        Set<String> sorted = new TreeSet<>();
        for (String parameter : Syntax.after(target, '?').split("&", -1)) {
            // A plus may stand for a space or for itself, so the two are not told apart.
            sorted.add(Targets.withFewestEscapes(parameter, "%&").replace("+", "%20"));
        }
        sorted.remove("");
        return List.copyOf(sorted);
    }

    private static String join(String path, List<String> parameters) {
        return parameters.isEmpty() ? path : path + "?" + String.join("&", parameters);
    }
}
