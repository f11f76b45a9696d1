package dev.herdless.store;

/**
 * Remembers roughly which keys were dropped lately, by their hashes. A newer one takes an older one's slot. Not
 * thread-safe.
 */
final class GhostQueue {
    static final long FORGOTTEN = Long.MAX_VALUE;

    private static final int LEAST_SLOTS = 64;
    private static final int GOLDEN_RATIO = 0x9E3779B9;

    /** A key's hash, and below it how many KiB had been dropped by then. */
    private long[] slots = new long[LEAST_SLOTS];

    private long droppedBytes;

    /** @param entries how many the memory tier holds, which is about as many as are remembered */
    void note(int hash, int bytes, int entries) {
        int wanted = Math.max(entries, LEAST_SLOTS);
        if (slots.length < wanted / 2 || slots.length / 4 > wanted) {
            slots = new long[wanted];
        }
        droppedBytes += bytes;
        slots[slot(hash)] = ((long) hash << Integer.SIZE) | Integer.toUnsignedLong(droppedKib());
    }

    /** Forgets the key. Returns how many bytes were dropped after it, or {@link #FORGOTTEN}. */
    long recall(int hash) {
        long note = slots[slot(hash)];
        if (note >> Integer.SIZE != hash) {
            return FORGOTTEN;
        }
        slots[slot(hash)] = 0;
        return Integer.toUnsignedLong(droppedKib() - (int) note) * 1024;
    }

    private int droppedKib() {
        return (int) (droppedBytes / 1024);
    }

    private int slot(int hash) {
        return (int) ((Integer.toUnsignedLong(hash * GOLDEN_RATIO) * slots.length) >>> Integer.SIZE);
    }
}
