package dev.herdless.policy;

import java.time.Duration;

/** An operator's order for one route, which lapses after {@code duration}. */
public record RouteOverride(String route, Mode mode, Duration duration) {
    public enum Mode {
        /** Serve what is held, however old, without asking the origin. */
        FREEZE,
        PASS,
        /** End the route's override. */
        OFF
    }
}
