package dev.herdless.runtime;

/** Time, so that tests can move it. Lifetimes use the monotonic reading; the wall clock only writes dates. */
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

    /** Monotonic, from an arbitrary origin that differs between nodes. */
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
