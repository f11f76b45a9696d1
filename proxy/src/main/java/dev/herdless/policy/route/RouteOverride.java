package dev.herdless.policy.route;

import java.time.Duration;

/** An operator's temporary change to one route's mode, which ends after {@code duration}. */
public record RouteOverride(String route, Mode mode, Duration duration) {
    public enum Mode {
        /** Serve stored entries, however old, without asking the origin. */
        FREEZE,
        PASS,
        /** End the route's override. */
        OFF
    }
}
