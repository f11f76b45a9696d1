package dev.herdless.insight.advice;

import dev.herdless.policy.Freshness;

/**
 * When early refresh is likely to begin, for a key whose requests come at random at a steady rate.
 *
 * <p>A hit at {@code t} before expiry is due with chance e^(-t / (delta * beta)). No hit in a lifetime's first half is
 * due, and each in its last second, or last tenth if that is shorter, is.
 */
public record EarlyRefreshModel(double perSecond, double deltaSeconds, double lifetimeSeconds) {
    public static EarlyRefreshModel of(double perSecond, Freshness copy) {
        return new EarlyRefreshModel(perSecond, Math.max(1, copy.deltaMillis()) / 1e3, copy.lifetimeMillis() / 1e3);
    }

    /** The chance that no refresh begins early enough to end before the copy expires. */
    double chanceLate(double beta) {
        if (beta == 0 || isOriginTooSlow()) {
            return 1;
        }
        double scale = deltaSeconds * beta;
        double chanceEnds = Math.max(deltaSeconds, alwaysDueSeconds());
        double dueSeconds = chanceEnds
                - deltaSeconds
                + scale * (Math.exp(-chanceEnds / scale) - Math.exp(-lifetimeSeconds / 2 / scale));
        return Math.exp(-perSecond * dueSeconds);
    }

    /** How long before expiry the first due hit is to be expected. */
    public double leadSeconds(double beta) {
        if (beta == 0) {
            return 0;
        }
        double scale = deltaSeconds * beta;
        double byChance = scale * Math.log(Math.max(1, perSecond * scale));
        return Math.min(lifetimeSeconds / 2, Math.max(byChance, alwaysDueSeconds()));
    }

    boolean isOriginTooSlow() {
        return deltaSeconds >= lifetimeSeconds / 2;
    }

    private double alwaysDueSeconds() {
        return Math.min(1, lifetimeSeconds / 10);
    }
}
