package dev.herdless.cache;

import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.RouteOverride;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The operator's overrides that are in force in this node. Thread-safe. */
final class Overrides {
    private record InForce(RouteOverride.Mode mode, long untilMillis) {}

    private final Map<String, InForce> byRoute = new ConcurrentHashMap<>();

    void apply(RouteOverride override, long nowMillis) {
        if (override.mode() == RouteOverride.Mode.OFF) {
            byRoute.remove(override.route());
        } else {
            byRoute.put(
                    override.route(),
                    new InForce(override.mode(), nowMillis + override.duration().toMillis()));
        }
    }

    RouteOverride.Mode of(Route route, long nowMillis) {
        InForce override = byRoute.get(route.name());
        return override != null && nowMillis < override.untilMillis ? override.mode : RouteOverride.Mode.OFF;
    }

    /** Each with the time that it has left. */
    List<RouteOverride> all(long nowMillis) {
        return byRoute.entrySet().stream()
                .filter(entry -> nowMillis < entry.getValue().untilMillis)
                .map(entry -> new RouteOverride(
                        entry.getKey(),
                        entry.getValue().mode,
                        Duration.ofMillis(entry.getValue().untilMillis - nowMillis)))
                .toList();
    }
}
