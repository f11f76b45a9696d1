package dev.herdless.fleet.protocol;

import dev.herdless.http.Digest;
import dev.herdless.policy.route.RouteOverride;
import dev.herdless.store.Purge;
import java.time.Duration;

/** What one node tells all the others, as an entry of a stream. */
public sealed interface Notice {
    /** Whether envelopes in the store must be checked against it, so that it goes into the broad stream. */
    default boolean isBroad() {
        return false;
    }

    /**
     * Whether it means the same to a node that writes format 1. Such a node spells resources and reads tags
     * differently, so a purge that crosses between the formats is applied as far as possible, but is not confirmed.
     */
    default boolean isSameInFormat1() {
        return true;
    }

    record Purged(Purge purge) implements Notice {
        @Override
        public boolean isBroad() {
            return purge.isBroad();
        }

        @Override
        public boolean isSameInFormat1() {
            return purge.all();
        }
    }

    /** A warmed envelope replaces the other nodes' entries for its key. */
    record Superseded(Digest resource, Digest key, long envelopeId) implements Notice {}

    record Overridden(RouteOverride override) implements Notice {
        /** What is left of the override after this time. One that has expired still ends the override before it. */
        RouteOverride after(long millis) {
            long leftMillis = override.duration().toMillis() - millis;
            return leftMillis > 0
                    ? new RouteOverride(override.route(), override.mode(), Duration.ofMillis(leftMillis))
                    : new RouteOverride(override.route(), RouteOverride.Mode.OFF, Duration.ZERO);
        }
    }
}
