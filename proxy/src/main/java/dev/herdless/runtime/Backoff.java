package dev.herdless.runtime;

/** Exponential back-off: the pause starts at {@code firstMillis} and doubles with each failure, up to the maximum. */
public record Backoff(long firstMillis, long maxMillis) {
    /** @param earlierFailures how many failures in a row came before the one that this pause follows */
    public long pauseMillis(int earlierFailures) {
        boolean overflows = earlierFailures >= Long.numberOfLeadingZeros(firstMillis);
        return overflows ? maxMillis : Math.min(maxMillis, firstMillis << earlierFailures);
    }
}
