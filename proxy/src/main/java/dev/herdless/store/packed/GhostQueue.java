package dev.herdless.store.packed;

/**
 * Remembers the hashes of recently evicted keys for the {@link Cleaner}. It is approximate: each hash has one slot in a
 * table, and a newer hash overwrites an older one. Not thread-safe.
 */
final class GhostQueue {
    static final long FORGOTTEN = Long.MAX_VALUE;

    private static final int MIN_SLOTS = 64;
    /** The table is on the heap, which stays small however large the store is. */
    private static final int MAX_SLOTS = 1 << 20;

    private static final int GOLDEN_RATIO = 0x9E3779B9;

    /** Each slot has a key's hash in its high half and, in its low half, the total KiB evicted up to that key. */
    private volatile long[] slots = new long[MIN_SLOTS];

    private long evictedBytes;

    /** Any thread may call it. */
    long bytes() {
        return (long) slots.length * Long.BYTES;
    }

    /** @param itemCount how many items the store holds. The table is kept at about that size */
    void add(int hash, int bytes, long itemCount) {
        int wanted = (int) Math.min(MAX_SLOTS, Math.max(itemCount, MIN_SLOTS));
        if (slots.length < wanted / 2 || slots.length / 4 > wanted) {
            slots = new long[wanted];
        }
        evictedBytes += bytes;
        slots[slot(hash)] = ((long) hash << Integer.SIZE) | Integer.toUnsignedLong(evictedKib());
    }

    /** Forgets the key. Returns how many bytes were evicted after it, or {@link #FORGOTTEN} if it is not known. */
    long remove(int hash) {
        long packed = slots[slot(hash)];
        if (packed >> Integer.SIZE != hash) {
            return FORGOTTEN;
        }
        slots[slot(hash)] = 0;
        return Integer.toUnsignedLong(evictedKib() - (int) packed) * 1024;
    }

    private int evictedKib() {
        return (int) (evictedBytes / 1024);
    }

    private int slot(int hash) {
        return (int) ((Integer.toUnsignedLong(hash * GOLDEN_RATIO) * slots.length) >>> Integer.SIZE);
    }
}
