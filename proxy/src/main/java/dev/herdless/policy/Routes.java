package dev.herdless.policy;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Finds the first route that matches. Routes are filed under the literal segments that their paths begin with, so a
 * request tries only those that could match, however many there are. Immutable once built.
 */
public final class Routes {
    private final List<Route> all;
    private final Branch root = new Branch(List.of());

    private static final class Branch {
        final Map<String, Branch> next = new HashMap<>();
        /** In their order: the routes filed here and above. */
        final List<Route> candidates;

        Branch(List<Route> above) {
            candidates = new ArrayList<>(above);
        }

        void add(Route route) {
            candidates.add(route);
            next.values().forEach(branch -> branch.add(route));
        }
    }

    /** @param fallback serves the requests that match none of the others */
    public Routes(List<Route> routes, Route fallback) {
        all = Stream.concat(routes.stream(), Stream.of(fallback)).toList();
        for (Route route : routes) {
            Branch branch = root;
            for (String segment : route.path().segments().stream()
                    .takeWhile(literal -> !literal.contains("*"))
                    .toList()) {
                List<Route> above = branch.candidates;
                branch = branch.next.computeIfAbsent(segment, unused -> new Branch(above));
            }
            branch.add(route);
        }
    }

    /** In their order, the fallback last. */
    public List<Route> all() {
        return all;
    }

    /** @param path as {@code Targets.normalPath} gives it */
    public Route match(String host, String path) {
        List<Route> candidates = candidates(path);
        for (int i = 0; i < candidates.size(); i++) {
            Route route = candidates.get(i);
            if (route.servesHost(host) && route.path().matches(path)) {
                return route;
            }
        }
        return fallback();
    }

    /** Every route that serves this path on some host. */
    public List<Route> matchAnyHost(String path) {
        List<Route> matches = new ArrayList<>(1);
        for (Route route : candidates(path)) {
            if (route.path().matches(path)) {
                matches.add(route);
                if (route.host() == null) {
                    return matches;
                }
            }
        }
        matches.add(fallback());
        return matches;
    }

    private Route fallback() {
        return all.get(all.size() - 1);
    }

    private List<Route> candidates(String path) {
        Branch branch = root;
        for (int at = 1; at < path.length() && !branch.next.isEmpty(); ) {
            int end = PathPattern.segmentEnd(path, at);
            Branch next = branch.next.get(path.substring(at, end));
            if (next == null) {
                break;
            }
            branch = next;
            at = end + 1;
        }
        return branch.candidates;
    }
}
