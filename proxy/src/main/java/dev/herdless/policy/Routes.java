package dev.herdless.policy;

import dev.herdless.http.Request;
import dev.herdless.http.Targets;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The routes in their order. The first that matches a request serves it. Immutable. */
public final class Routes {
    /** Of the route for requests that match no other. */
    public static final String FALLBACK_NAME = "default";

    private final List<Route> all;
    private final RouteIndex exact;
    private final RouteIndex inLowerCase;
    private final boolean hasCapitals;

    /** @param fallback serves the requests that match none of the others */
    public Routes(List<Route> routes, Route fallback) {
        List<PathPattern> patterns = routes.stream().map(Route::path).toList();
        List<PathPattern> lowered =
                patterns.stream().map(PathPattern::inLowerCase).toList();
        all = Stream.concat(routes.stream(), Stream.of(fallback)).toList();
        hasCapitals = !lowered.equals(patterns);
        exact = new RouteIndex(routes, patterns);
        inLowerCase = hasCapitals ? new RouteIndex(routes, lowered) : exact;
    }

    /** In their order, the fallback last. */
    public List<Route> all() {
        return all;
    }

    /** @param path as {@code Targets.normalPath} gives it */
    public Route match(String host, String path) {
        return all.get(exact.first(host, path));
    }

    public Route match(Request request) {
        return match(request.host(), Targets.normalPath(request.target()));
    }

    /** Every route that serves this path on some host. */
    public List<Route> matchAnyHost(String path) {
        return exact.firstOnAnyHost(path).stream().map(all::get).toList();
    }

    /**
     * Whether one of the {@link PathReadings} of the request belongs to another route.
     *
     * @param route the one that {@link #match} gave
     */
    boolean isAmbiguous(Route route, Request request) {
        if (all.size() == 1) {
            return false;
        }
        if (!PathReadings.mayDiffer(request.target())) {
            return isOtherByCaseOrFormat(route, request.host(), Targets.normalPath(request.target()));
        }
        List<String> readings = PathReadings.of(request.target());
        return readings.isEmpty()
                || readings.stream()
                        .anyMatch(path -> !isSame(route, match(request.host(), path))
                                || isOtherByCaseOrFormat(route, request.host(), path));
    }

    /** The routes that cache, and whose entries from under the earlier settings are no longer right, or not all. */
    public List<Route> startingCold(Routes earlier) {
        Map<String, Route> byName = earlier.all.stream().collect(Collectors.toMap(Route::name, route -> route));
        return all.stream()
                .filter(route -> {
                    Route before = byName.get(route.name());
                    if (before == null) {
                        before = earlier.match(
                                Objects.toString(route.host(), ""),
                                "/" + String.join("/", route.path().segments()));
                    }
                    return route.mode() == Route.Mode.CACHE && !route.keepsEntriesOf(before);
                })
                .toList();
    }

    private boolean isOtherByCaseOrFormat(Route route, String host, String path) {
        String lowered = path.toLowerCase(Locale.ROOT);
        if ((hasCapitals || !lowered.equals(path)) && !isSame(route, all.get(inLowerCase.first(host, lowered)))) {
            return true;
        }
        // Most names with a dot are files. So this reading counts only where it matters, and no route names the suffix.
        String bare = PathReadings.withoutFormat(lowered);
        return bare != null
                && !route.path().namesFormat()
                && all.get(inLowerCase.first(host, bare)).sharesLessThan(route);
    }

    /** Two routes that differ only in letter case show that the origin tells the cases apart. */
    private static boolean isSame(Route route, Route other) {
        return route.name().equals(other.name())
                || (!route.path().equals(other.path())
                        && route.path().text().equalsIgnoreCase(other.path().text()));
    }
}
