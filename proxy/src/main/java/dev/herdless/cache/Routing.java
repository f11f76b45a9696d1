package dev.herdless.cache;

import static java.util.Objects.requireNonNull;

import dev.herdless.origin.Origin;
import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.Routes;
import java.util.Map;

/** The routes and origins in force. A reload replaces it whole, and a request keeps the one that it started with. */
record Routing(Routes routes, Map<String, Origin> origins) {
    Origin originOf(Route route) {
        return requireNonNull(origins.get(route.origin().name()));
    }
}
