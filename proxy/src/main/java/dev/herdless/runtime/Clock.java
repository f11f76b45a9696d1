package dev.herdless.runtime;

/**
 * The source of time, which tests replace. Lifetimes use the monotonic time; dates and schedules use the wall clock.
 */
public interface Clock {
    Clock SYSTEM = new Clock() {
        @Override
        public long nanos() {
            return System.nanoTime();
        }

        @Override
        public long wallMillis() {
            return System.currentTimeMillis();
        }
    };

    /** Monotonic time. Its zero is arbitrary and differs between nodes. */
    long nanos();

    long wallMillis();

    /** {@link #nanos()} in milliseconds. */
    default long millis() {
        return toMillis(nanos());
    }

    static long toMillis(long nanos) {
        return nanos / 1_000_000;
    }
}
