package dev.herdless.store;

import dev.herdless.http.Digest;

/**
 * The latest purges by URL, in a ring. They answer afterwards what a {@link PurgeWatch} would have seen, for writes, which
 * are too many to have one each. Guarded by the memory tier's lock.
 */
final class RecentUrlPurges {
    private static final int REMEMBERED = 4096;

    private final Digest[] resources = new Digest[REMEMBERED];
    private final long[] positions = new long[REMEMBERED];
    private int next;

    void add(Digest resource, long position) {
        resources[next] = resource;
        positions[next] = position;
        next = (next + 1) % REMEMBERED;
    }

    /** False too if the ring does not reach back that far. */
    boolean isPurgedJustOnce(Digest resource, long after) {
        int purges = 0;
        for (int age = 1; age <= REMEMBERED; age++) {
            int slot = Math.floorMod(next - age, REMEMBERED);
            if (positions[slot] <= after) {
                return purges == 1;
            }
            purges += resource.equals(resources[slot]) ? 1 : 0;
        }
        return false;
    }
}
