package dev.herdless.insight.advice;

import dev.herdless.policy.Freshness;

/**
 * Predicts when early refresh starts, for a key whose requests arrive at random at a steady rate (a Poisson process).
 *
 * <p>It mirrors the rule in {@code ServingPolicy}. A hit {@code t} seconds before expiry starts a refresh with
 * probability e^(-t / (delta * beta)), where delta is the duration of the last fetch. There are two exceptions. A hit
 * in the first half of the lifetime never starts one. A hit in the last second, or in the last tenth of the lifetime if
 * that is shorter, always does.
 */
public record EarlyRefreshModel(double perSecond, double deltaSeconds, double lifetimeSeconds) {
    public static EarlyRefreshModel of(double perSecond, Freshness freshness) {
        return new EarlyRefreshModel(
                perSecond, Math.max(1, freshness.deltaMillis()) / 1e3, freshness.lifetimeMillis() / 1e3);
    }

    /** The probability that no refresh starts early enough to finish before the entry expires. */
    double probabilityLate(double beta) {
        if (beta == 0 || isOriginTooSlow()) {
            return 1;
        }
        double scale = deltaSeconds * beta;
        double randomPhaseEnd = Math.max(deltaSeconds, alwaysDueSeconds());
        double dueSeconds = randomPhaseEnd
                - deltaSeconds
                + scale * (Math.exp(-randomPhaseEnd / scale) - Math.exp(-lifetimeSeconds / 2 / scale));
        return Math.exp(-perSecond * dueSeconds);
    }

    /** The expected time between the start of the refresh and the entry's expiry. */
    public double leadSeconds(double beta) {
        if (beta == 0) {
            return 0;
        }
        double scale = deltaSeconds * beta;
        double randomLead = scale * Math.log(Math.max(1, perSecond * scale));
        return Math.min(lifetimeSeconds / 2, Math.max(randomLead, alwaysDueSeconds()));
    }

    boolean isOriginTooSlow() {
        return deltaSeconds >= lifetimeSeconds / 2;
    }

    private double alwaysDueSeconds() {
        return Math.min(1, lifetimeSeconds / 10);
    }
}
