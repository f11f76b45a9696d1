package dev.herdless.policy.route;

import dev.herdless.http.Request;
import dev.herdless.http.Targets;
import dev.herdless.policy.route.RouteConditions.QueryReading;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The routes, in the order of the configuration. The first that matches a request serves it, and a fallback made from
 * {@code defaults} serves the rest. Immutable: a reload builds a new instance.
 *
 * <p>The route decides who shares a response, so Herdless and the origin must agree on which path a request means. They
 * may not: an origin can ignore letter case, decode {@code %2F}, treat {@code .json} as a format, or take another value
 * of a repeated parameter. {@link #isAmbiguous} therefore matches those readings too, and a request bypasses the cache if
 * one of them belongs to another route. A second index, of the patterns in lower case, serves that check.
 */
public final class Routes {
    /** The name of the route for requests that match no other. */
    public static final String FALLBACK_NAME = "default";

    private final List<Route> all;
    private final RouteIndex exact;
    private final RouteIndex inLowerCase;
    private final boolean hasCapitals;
    private final boolean anyInvalidatesMore;
    private final boolean anyHasConditions;
    private final boolean anyMatchesQuery;

    /** @param fallback serves the requests that match none of the others */
    public Routes(List<Route> routes, Route fallback) {
        List<PathPattern> patterns = routes.stream().map(Route::path).toList();
        List<PathPattern> lowered =
                patterns.stream().map(PathPattern::inLowerCase).toList();
        all = Stream.concat(routes.stream(), Stream.of(fallback)).toList();
        hasCapitals = !lowered.equals(patterns);
        anyInvalidatesMore = all.stream().anyMatch(route -> route.rules().invalidatesMore());
        anyHasConditions = all.stream().anyMatch(route -> !route.conditions().isEmpty());
        anyMatchesQuery =
                all.stream().anyMatch(route -> !route.conditions().query().isEmpty());
        exact = new RouteIndex(routes, patterns);
        inLowerCase = hasCapitals ? new RouteIndex(routes, lowered) : exact;
    }

    /** In their order, the fallback last. */
    public List<Route> all() {
        return all;
    }

    /** @param path as {@code Targets.normalPath} gives it */
    public Route match(String host, String path, Predicate<RouteConditions> areMet) {
        return all.get(exact.first(host, path, areMet));
    }

    public Route match(Request request) {
        return match(request, QueryReading.AS_SENT);
    }

    /** The route that serves a GET of the write's URL, which may differ from the write's own. */
    public Route matchRead(Route ofWrite, Request write) {
        return anyHasConditions ? match(write.asGet()) : ofWrite;
    }

    /** Every route that serves this path on some host, with some method and query. */
    public List<Route> matchAnyRequest(String path) {
        return exact.firstForAnyRequest(path).stream().map(all::get).toList();
    }

    /**
     * Whether one of the {@link PathReadings} of the request, or another reading of its query, belongs to another route.
     *
     * @param route the one that {@link #match} gave
     */
    public boolean isAmbiguous(Route route, Request request) {
        if (all.size() == 1) {
            return false;
        }
        if (anyMatchesQuery
                && request.target().indexOf('?') >= 0
                && !(isSame(route, match(request, QueryReading.NARROWEST))
                        && isSame(route, match(request, QueryReading.WIDEST)))) {
            return true;
        }
        Predicate<RouteConditions> areMet = metBy(request, QueryReading.AS_SENT);
        if (!PathReadings.mayDiffer(request.target())) {
            return isAmbiguousByCaseOrExtension(route, request.host(), Targets.normalPath(request.target()), areMet);
        }
        List<String> readings = PathReadings.of(request.target());
        return readings.isEmpty()
                || readings.stream()
                        .anyMatch(path -> !isSame(route, match(request.host(), path, areMet))
                                || isAmbiguousByCaseOrExtension(route, request.host(), path, areMet));
    }

    /** The routes whose {@code invalidates} applies to a write: those of every path that the origin might take it for. */
    public List<Route> invalidatingFor(Request write) {
        if (!anyInvalidatesMore) {
            return List.of();
        }
        Set<Integer> ranks = new TreeSet<>();
        for (QueryReading reading : anyMatchesQuery ? List.of(QueryReading.values()) : List.of(QueryReading.AS_SENT)) {
            Predicate<RouteConditions> areMet = metBy(write, reading);
            for (String path : PathReadings.withFormats(write.target())) {
                ranks.add(exact.first(write.host(), path, areMet));
                ranks.add(inLowerCase.first(write.host(), path.toLowerCase(Locale.ROOT), areMet));
            }
        }
        return ranks.stream()
                .map(all::get)
                .filter(route -> route.rules().invalidatesMore())
                .toList();
    }

    /** The caching routes for which some or all entries stored under the earlier settings are no longer valid. */
    public List<Route> startingCold(Routes earlier) {
        Map<String, Route> byName = earlier.all.stream().collect(Collectors.toMap(Route::name, route -> route));
        return all.stream()
                .filter(route -> {
                    Route before = byName.get(route.name());
                    if (before == null) {
                        before = earlier.match(
                                Objects.toString(route.host(), ""),
                                "/" + String.join("/", route.path().segments()),
                                RouteConditions::isEmpty);
                    }
                    return route.mode() == Route.Mode.CACHE && !route.keepsEntriesOf(before);
                })
                .toList();
    }

    private boolean isAmbiguousByCaseOrExtension(
            Route route, String host, String path, Predicate<RouteConditions> areMet) {
        String lowered = path.toLowerCase(Locale.ROOT);
        if ((hasCapitals || !lowered.equals(path))
                && !isSame(route, all.get(inLowerCase.first(host, lowered, areMet)))) {
            return true;
        }
        // Most names with a dot are files. So dropping the extension counts only if that leads to a route that shares
        // less, and the matched route's pattern has no extension itself.
        String withoutExtension = PathReadings.withoutFormat(lowered);
        return withoutExtension != null
                && !route.path().endsInExtension()
                && all.get(inLowerCase.first(host, withoutExtension, areMet)).sharesLessThan(route);
    }

    private Predicate<RouteConditions> metBy(Request request, QueryReading reading) {
        return anyHasConditions
                ? conditions -> conditions.allowsMethod(request.method().name())
                        && conditions.allowsQuery(request.target(), reading)
                : conditions -> true;
    }

    private Route match(Request request, QueryReading reading) {
        return match(request.host(), Targets.normalPath(request.target()), metBy(request, reading));
    }

    /** Routes whose paths differ only in letter case count as the same: they show that the origin tells cases apart. */
    private static boolean isSame(Route route, Route other) {
        return route.name().equals(other.name())
                || (!route.path().equals(other.path())
                        && route.path().text().equalsIgnoreCase(other.path().text()));
    }
}
