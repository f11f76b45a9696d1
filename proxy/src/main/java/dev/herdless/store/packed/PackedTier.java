package dev.herdless.store.packed;

import dev.herdless.budget.BufferBudget;
import dev.herdless.http.Digest;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.stream.IntStream;

/**
 * Holds most of the store, off the heap, where the garbage collector never sees it. The layout follows Segcache (Yang, Yue
 * and Rashmi, NSDI 2021).
 *
 * <p>Records are appended to {@linkplain Segment segments}, and never change. An index of plain numbers, in {@linkplain
 * PackedShard shards} with a lock each, points at the live ones. To make room, the {@link Cleaner} frees a whole segment,
 * after copying forward the records that are worth keeping. So memory does not fragment.
 *
 * <p>Any thread reads and removes records, through their shard. One thread at a time, the <em>packing thread</em>, calls
 * the methods here that append, clean and sweep.
 */
public final class PackedTier implements AutoCloseable {
    public static final int SHARDS = 32;

    /** Not the location of any record. */
    public static final long NOWHERE = 0;

    private static final int MIN_SEGMENT_BYTES = 8 * 1024;

    /** Compressing a whole segment takes about 2 ms. */
    private static final int MAX_SEGMENT_BYTES = 512 * 1024;

    private static final int MIN_SEGMENTS = 256;
    private static final int MAX_PAGE_SLOTS = 256;
    private static final int MAX_REJECTED_BYTES = 16 * 1024;

    /**
     * @param bytes of the live records, their slots in the index, and the dictionaries
     * @param weight the bytes that the records would take unpacked
     */
    public record Usage(long entries, long bytes, long weight, long evictions, long damaged) {}

    /** Decides what becomes of a record during a sweep. It is called under the shard's lock. */
    public interface Sweeper {
        void review(PackedShard shard, int slot, RecordHeader header);
    }

    private final PackedCounts counts = new PackedCounts();
    private final SegmentLog log;
    private final List<PackedShard> shards;
    private final Compressor compressor;
    private final Cleaner cleaner;

    /**
     * @param training runs the training of dictionaries
     * @param onWaste called on any thread, when {@link #removeWaste} may have something to do
     */
    public PackedTier(long memoryBytes, BufferBudget budget, Executor training, Runnable onWaste) {
        int segmentBytes = (int) Math.max(MIN_SEGMENT_BYTES, Math.min(MAX_SEGMENT_BYTES, memoryBytes / MIN_SEGMENTS));
        int pageSlots = Math.min(MAX_PAGE_SLOTS, Integer.highestOneBit(segmentBytes / 512));
        this.log = new SegmentLog(segmentBytes, budget, onWaste);
        this.shards = IntStream.range(0, SHARDS)
                .mapToObj(number -> new PackedShard(number, pageSlots, log, counts))
                .toList();
        this.compressor = new Compressor(memoryBytes, training);
        this.cleaner = new Cleaner(memoryBytes, log, shards, compressor, counts);
    }

    public static int shardOf(Digest resource) {
        return (int) resource.high() & (SHARDS - 1);
    }

    public PackedShard shard(int number) {
        return shards.get(number);
    }

    /** All the memory that it takes, dead records included. */
    public long allocatedBytes() {
        return log.allocatedBytes() + overheadBytes();
    }

    public long pinnedWeight() {
        return counts.pinnedWeight.get();
    }

    public Usage usage() {
        return new Usage(
                counts.entries.get(),
                log.liveBytes() + counts.records.get() * SlotTable.SLOT_BYTES + compressor.bytes(),
                counts.weight.get(),
                counts.evictions.sum(),
                counts.damaged.sum());
    }

    /**
     * Returns the record's location, which the caller must give to {@link PackedShard#add}. It is
     * {@link #NOWHERE} if an attachment has been freed, or if direct memory is exhausted.
     */
    public long append(PackedRecord record, PurgeState state) {
        return log.append(log.probation, record, state.reviewedPosition());
    }

    /** Whether a record with this key was evicted lately, so that this one has in effect been asked for again. */
    public boolean cameBack(long keyHash, int bytes) {
        return cleaner.cameBack(keyHash, bytes);
    }

    /**
     * In a flood of keys that never come back, a small record that has not been used would be evicted moments after it was
     * appended. If so, this counts it as evicted now, and returns true.
     *
     * @param maxBytes as for {@link #makeRoom}
     */
    public boolean rejects(long keyHash, int bytes, long maxBytes) {
        boolean rejected = bytes < MAX_REJECTED_BYTES && cleaner.isProbationFutile(maxBytes - overheadBytes());
        if (rejected) {
            cleaner.evictedFromProbation(keyHash, bytes);
            counts.evictions.increment();
        }
        return rejected;
    }

    /**
     * Frees one segment, by compacting, compressing or evicting its records. Returns false if there is none.
     *
     * @param maxBytes what {@link #allocatedBytes} is to come down to
     */
    public boolean makeRoom(long maxBytes) {
        return cleaner.makeRoom(maxBytes - overheadBytes());
    }

    /** Frees one segment that is mostly dead, if much is dead. Returns whether it did. */
    public boolean removeWaste() {
        return cleaner.removeWaste();
    }

    /**
     * The steps of a sweep, one for each segment. Other work may come between them. The sweeper is shown the records that
     * have expired by this time, or have not been checked against purges up to this position.
     */
    public List<Runnable> sweep(long expiredByMillis, long position, Sweeper sweeper) {
        return log.segments().stream()
                .filter(segment -> segment.firstExpiryMillis < expiredByMillis || segment.reviewedPosition < position)
                .<Runnable>map(segment -> () -> cleaner.sweep(segment, expiredByMillis, position, sweeper))
                .toList();
    }

    @Override
    public void close() {
        cleaner.removeAll();
        compressor.close();
    }

    private long overheadBytes() {
        return counts.indexBytes.get() + compressor.bytes() + cleaner.bytes();
    }
}
