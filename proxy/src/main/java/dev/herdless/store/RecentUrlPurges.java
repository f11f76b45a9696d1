package dev.herdless.store;

import dev.herdless.http.Digest;

/**
 * A ring buffer of the latest purges by URL. Writes are too frequent to open a {@link PurgeWatch} each, so a write
 * whose response is to be stored looks here afterwards instead. Guarded by the purge lock of {@link MemoryStore}.
 */
final class RecentUrlPurges {
    private static final int CAPACITY = 4096;

    // The halves of each digest. As objects they would outlive a garbage collection, which would have to copy them.
    private final long[] highs = new long[CAPACITY];
    private final long[] lows = new long[CAPACITY];

    private final long[] positions = new long[CAPACITY];
    private int next;

    void add(Digest resource, long position) {
        highs[next] = resource.high();
        lows[next] = resource.low();
        positions[next] = position;
        next = (next + 1) % CAPACITY;
    }

    /** Whether the resource was purged exactly once after a position. False if the ring does not reach back so far. */
    boolean isPurgedExactlyOnce(Digest resource, long after) {
        int purges = 0;
        for (int age = 1; age <= CAPACITY; age++) {
            int slot = Math.floorMod(next - age, CAPACITY);
            if (positions[slot] <= after) {
                return purges == 1;
            }
            purges += highs[slot] == resource.high() && lows[slot] == resource.low() ? 1 : 0;
        }
        return false;
    }
}
