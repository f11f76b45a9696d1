package dev.herdless.store;

import dev.herdless.budget.BufferBudget;
import dev.herdless.store.packed.PackedTier;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Works out how much memory the packed tier may take. The {@link Packer} acts on it. Thread-safe.
 *
 * <p>The packed tier gets the store's size, less the hot tier, the store's own overhead, the room for large bodies in flight,
 * and whatever the process lacks in its container.
 */
final class StoreCapacity {
    /** Packing starts this far below the limit, so that a burst of new entries does not take the store past it. */
    private static final long HEADROOM_BYTES = 4L * 1024 * 1024;

    /** zstd's tables while it trains a dictionary, which it may do at any time: ten bytes for each of 2^20 hashes. */
    private static final long TRAINING_BYTES = 10L * 1024 * 1024;

    /** A store below this size cannot spare room for its overhead or for bursts. */
    private static final long SMALL_STORE_BYTES = 32 * HEADROOM_BYTES;

    /** What the C library loses on the segments. */
    private static final int ALLOCATOR_FRACTION = 128;

    /** Entries that leave the hot tier after a long stay are garbage that waits for a collection of the old generation. */
    private static final int GARBAGE_PER_RESIDENT_BYTE = 2;

    /** How far the store may exceed its limit while packing catches up. It has room for a body of the usual largest size. */
    private static final long MAX_EXCESS_BYTES = 24L * 1024 * 1024;

    private final long maxBytes;
    private final boolean small;
    private final long headroomBytes;
    private final long trainingBytes;
    private final long maxBurstBytes;
    private final HotTier hot;
    private final PackedTier packed;
    private final PurgeLog log;
    private final BufferBudget budget;

    /** The most that large bodies in flight have taken lately. They are about to be entries, all at once. */
    private final AtomicLong burstBytes = new AtomicLong();

    private volatile long givenUpBytes;

    StoreCapacity(long maxBytes, HotTier hot, PackedTier packed, PurgeLog log, BufferBudget budget) {
        this.maxBytes = maxBytes;
        this.small = maxBytes < SMALL_STORE_BYTES;
        this.headroomBytes = small ? 0 : HEADROOM_BYTES;
        // It grows gradually, so that a little more memory never means much less room.
        this.trainingBytes = Math.min(TRAINING_BYTES, (maxBytes - SMALL_STORE_BYTES) / 8);
        this.maxBurstBytes = small ? 0 : Math.min(maxBytes / 16, MAX_EXCESS_BYTES);
        this.hot = hot;
        this.packed = packed;
        this.log = log;
        this.budget = budget;
    }

    long roomForPacked() {
        long forBodies = Math.max(budget.borrowedBytes(), burstBytes.get());
        return maxBytes - givenUpBytes - headroomBytes - overheadBytes() - hot.claimedBytes() - forBodies;
    }

    boolean isExceeded() {
        return packed.allocatedBytes() > roomForPacked();
    }

    boolean isFarExceeded() {
        return hot.bytes() + packed.allocatedBytes() > maxBytes + Math.min(maxBytes / 2, MAX_EXCESS_BYTES);
    }

    /** Keeps room for as many large bodies as are in flight now. */
    void noteBurst() {
        long inFlight = Math.min(budget.largeBodyBytes(), maxBurstBytes);
        if (inFlight > burstBytes.get()) {
            burstBytes.accumulateAndGet(inFlight, Math::max);
        }
    }

    void halveRoomForBursts() {
        burstBytes.updateAndGet(bytes -> bytes / 2);
    }

    /** See {@link MemoryStore#fitInto}. */
    long fitInto(long spareBytes) {
        // The overhead is a part of the process already, so it needs none of the spare bytes.
        long takenBytes = hot.bytes() + packed.allocatedBytes() + budget.borrowedBytes() + overheadBytes();
        long bytes = Math.max(0, Math.min(maxBytes / 4, maxBytes - takenBytes - spareBytes));
        givenUpBytes = bytes;
        return bytes;
    }

    long givenUpBytes() {
        return givenUpBytes;
    }

    /** What the store makes the process take besides its contents. */
    private long overheadBytes() {
        return small
                ? 0
                : maxBytes / ALLOCATOR_FRACTION
                        + trainingBytes
                        + GARBAGE_PER_RESIDENT_BYTE * hot.residentHeapBytes()
                        + log.offHeapBytes();
    }
}
