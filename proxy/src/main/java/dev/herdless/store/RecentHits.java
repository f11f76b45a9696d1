package dev.herdless.store;

import java.util.concurrent.ThreadLocalRandom;

/**
 * Tells which packed items are in demand right now. A count in the index could not: over a long time every item collects
 * uses, and moving them all through the hot tier would cost more than unpacking them for each hit.
 *
 * <p>Each key has one slot in a small table. Another key that needs the slot takes it over half of the time. If it always
 * did, two keys that are asked for in turn would both stay packed. Threads race, which can only make an item hot a little
 * sooner or later.
 */
final class RecentHits {
    private static final int HITS_TO_BE_HOT = 3;
    private static final int COUNT_MASK = 3;
    private static final int MIN_SLOTS = 64;

    /** A key's hash in the high bits, and its hits in the low two. */
    private final int[] slots;

    /** @param items about how many the hot tier holds */
    RecentHits(long items) {
        slots = new int[Math.max(MIN_SLOTS, Integer.highestOneBit((int) items))];
    }

    /** Counts a hit. Returns whether the item should now become hot. */
    boolean isInDemand(int hash) {
        int index = (hash >>> 2) & (slots.length - 1);
        int known = slots[index];
        boolean own = (known & ~COUNT_MASK) == (hash & ~COUNT_MASK);
        if (!own && (known & COUNT_MASK) != 0 && ThreadLocalRandom.current().nextBoolean()) {
            return false;
        }
        int hits = own ? (known & COUNT_MASK) + 1 : 1;
        slots[index] = (hash & ~COUNT_MASK) | (hits % HITS_TO_BE_HOT);
        return hits == HITS_TO_BE_HOT;
    }
}
