package dev.herdless.store.packed;

import dev.herdless.store.packed.SegmentLog.Queue;
import java.util.List;

/**
 * Frees segments, and so decides what is compressed and what is evicted. Only the packing thread uses it.
 *
 * <p>Dead records go first: a sparse segment's live records are copied forward. After that it follows S3-FIFO (Yang,
 * Zhang, Qiu, Yue and Rashmi, SOSP 2023). A record starts, uncompressed, in the <em>probation</em> queue. When memory is
 * short, the oldest ones there are compressed and move to the <em>main</em> queue. Once main has no room left, only those
 * that have been used move on. The others are evicted, and the {@link GhostQueue} remembers their keys, so that they count
 * as used if they come back. A record at the front of main goes to the back if it has uses to its credit, at the cost of
 * one, and is evicted otherwise. So URLs that are requested only once, as by a crawler, do not push out what clients use,
 * and no time is spent on compressing them.
 *
 * <p>The size of probation adapts. It shrinks a little with each eviction from it, and grows whenever a key comes back so
 * soon that the largest allowed probation queue would still have held it.
 */
final class Cleaner {
    private static final int MAX_PROBATION_PERCENT = 15;

    /** Probation keeps this many segments, however large, so that each new record has a chance to be used. */
    private static final int MIN_PROBATION_SEGMENTS = 2;

    /** Probation grows while more than one in this many evicted keys would have been a hit at its largest size. */
    private static final int EVICTIONS_PER_MISSED_HIT = 16;

    /** After this many segments in a row that freed nearly nothing, uses no longer protect a record. */
    private static final int MAX_FUTILE_SEGMENTS = 16;

    /** If records come faster than they can be compressed, and this much has piled up, the unused ones are evicted. */
    private static final long MAX_BACKLOG_BYTES = 2L * 1024 * 1024;

    /** What a record needs in order to be kept, besides a pin. */
    private enum Keep {
        ALL,
        USED,
        NONE
    }

    private interface RecordVisitor {
        /** Called without a lock. The slot points at the record only if {@link PackedShard#pointsAt} says so. */
        void visit(PackedShard shard, int slot, long location);
    }

    private final SegmentLog log;
    private final List<PackedShard> shards;
    private final Compressor compressor;
    private final PackedCounts counts;
    private final GhostQueue ghosts = new GhostQueue();
    private final long maxProbationBytes;
    private long probationBytes;
    private int futileSegments;

    Cleaner(long memoryBytes, SegmentLog log, List<PackedShard> shards, Compressor compressor, PackedCounts counts) {
        this.log = log;
        this.shards = shards;
        this.compressor = compressor;
        this.counts = counts;
        this.maxProbationBytes = memoryBytes * MAX_PROBATION_PERCENT / 100;
        resizeProbation(0);
    }

    long bytes() {
        return ghosts.bytes();
    }

    boolean cameBack(long keyHash, int bytes) {
        long bytesEvictedSince = ghosts.remove((int) keyHash);
        if (bytesEvictedSince < maxProbationBytes) {
            resizeProbation(probationBytes + bytes);
        }
        return bytesEvictedSince != GhostQueue.FORGOTTEN;
    }

    /** Whether main is full, and so few keys come back that probation is at its smallest. */
    boolean isProbationFutile(long capacityBytes) {
        return probationBytes == minProbationBytes() && !mainHasRoom(capacityBytes - log.segmentBytes());
    }

    void evictedFromProbation(long keyHash, int bytes) {
        ghosts.add((int) keyHash, bytes, counts.entries.get());
        resizeProbation(probationBytes - bytes / EVICTIONS_PER_MISSED_HIT);
    }

    boolean removeWaste() {
        return compact(log.deadBytes() > log.liveBytes());
    }

    /** @param capacityBytes for all segments */
    boolean makeRoom(long capacityBytes) {
        if (compact(true)) {
            return true;
        }
        Queue probation = log.probation;
        boolean probationIsFull = probation.bytes() > probationBytes && probation.count() > MIN_PROBATION_SEGMENTS;
        if (probationIsFull || (log.main.count() == 0 && probation.count() > 0)) {
            Segment oldest = probation.oldest();
            boolean mainHasRoom = mainHasRoom(capacityBytes - oldest.weight());
            boolean hasTime = log.allocatedBytes() - capacityBytes < MAX_BACKLOG_BYTES + oldest.weight();
            drain(oldest, log.main, mainHasRoom && hasTime ? Keep.ALL : Keep.USED);
            return true;
        }
        if (log.main.count() == 0) {
            return false;
        }
        Segment oldest = log.main.oldest();
        long liveBefore = log.liveBytes();
        drain(oldest, log.main, futileSegments < MAX_FUTILE_SEGMENTS ? Keep.USED : Keep.NONE);
        futileSegments = liveBefore - log.liveBytes() < oldest.weight() / 16 ? futileSegments + 1 : 0;
        // If only pinned records are left, going round again would never end.
        return futileSegments <= MAX_FUTILE_SEGMENTS + log.main.count();
    }

    void sweep(Segment segment, long expiredByMillis, long position, PackedTier.Sweeper sweeper) {
        if (!log.holds(segment)) {
            return;
        }
        segment.firstExpiryMillis = Long.MAX_VALUE;
        segment.reviewedPosition = position;
        forEachRecord(segment, (shard, slot, location) -> {
            synchronized (shard) {
                if (shard.pointsAt(slot, location)) {
                    RecordHeader header = shard.header(slot);
                    if (header.expiresMillis() < expiredByMillis
                            || shard.state(slot).reviewedPosition() < position) {
                        sweeper.review(shard, slot, header);
                    }
                    if (shard.pointsAt(slot, location)) {
                        segment.firstExpiryMillis = Math.min(segment.firstExpiryMillis, header.expiresMillis());
                    }
                }
            }
        });
    }

    void removeAll() {
        for (Segment segment : log.segments()) {
            log.seal(segment);
            forEachRecord(segment, (shard, slot, location) -> {
                synchronized (shard) {
                    if (shard.pointsAt(slot, location)) {
                        shard.remove(slot);
                    }
                }
            });
            free(segment);
        }
    }

    private boolean compact(boolean evenIfLive) {
        Segment segment = log.wasteful(evenIfLive);
        if (segment != null) {
            drain(segment, segment.queue, Keep.ALL);
        }
        return segment != null;
    }

    private void drain(Segment segment, Queue to, Keep keep) {
        log.seal(segment);
        forEachRecord(segment, (shard, slot, location) -> evictOrCopy(shard, slot, location, segment.queue, to, keep));
        free(segment);
    }

    private void evictOrCopy(PackedShard shard, int slot, long location, Queue from, Queue to, Keep keep) {
        PackedRecord record;
        int uses;
        long reviewedPosition;
        synchronized (shard) {
            if (!shard.pointsAt(slot, location)) {
                return;
            }
            uses = shard.uses(slot);
            if (keep != Keep.ALL
                    && (keep == Keep.NONE || uses == 0)
                    && !shard.header(slot).pinned()) {
                evict(shard, slot, from);
                return;
            }
            if (keep != Keep.ALL) {
                shard.setUses(slot, Math.max(0, uses - 1));
            }
            reviewedPosition = shard.state(slot).reviewedPosition();
            record = shard.read(slot);
        }
        if (record == null) {
            return;
        }
        long copy = log.append(to, from == to ? record : compressor.compress(record, uses > 0), reviewedPosition);
        synchronized (shard) {
            boolean live = shard.pointsAt(slot, location);
            if (copy == SegmentLog.NOWHERE) {
                if (live) {
                    evict(shard, slot, from);
                }
            } else if (live) {
                shard.move(slot, copy);
            } else {
                log.discard(copy);
            }
        }
    }

    private void evict(PackedShard shard, int slot, Queue from) {
        if (from == log.probation) {
            evictedFromProbation(shard.keyHash(slot), shard.header(slot).weight());
        }
        shard.remove(slot);
        counts.evictions.increment();
    }

    /** Damage may have hidden some of its records from the walk. Their slots must not outlive the memory. */
    private void free(Segment segment) {
        boolean hasHiddenRecords = segment.liveBytes.get() != 0;
        for (PackedShard shard : shards) {
            // Taking each lock also waits for a thread that is just removing the segment's last record.
            synchronized (shard) {
                if (hasHiddenRecords) {
                    shard.removeAllIn(segment);
                }
            }
        }
        log.free(segment);
    }

    private void forEachRecord(Segment segment, RecordVisitor visitor) {
        for (int offset = 0; offset < segment.bytes.writerIndex() && segment.liveBytes.get() != 0; ) {
            int length = segment.lengthAt(offset);
            if (length == 0) {
                return;
            }
            int slot = segment.bytes.getInt(offset + PackedRecord.SLOT_AT);
            if (slot >= 0) {
                visitor.visit(
                        shards.get(slot % PackedTier.SHARDS),
                        slot / PackedTier.SHARDS,
                        SegmentLog.location(segment, offset));
            }
            offset += length;
        }
    }

    /** The margin keeps main from being refilled with unused records each time that it has evicted some. */
    private boolean mainHasRoom(long capacityBytes) {
        return log.main.bytes() + probationBytes + 2L * log.segmentBytes() < capacityBytes;
    }

    private long minProbationBytes() {
        return (long) MIN_PROBATION_SEGMENTS * log.segmentBytes();
    }

    private void resizeProbation(long bytes) {
        probationBytes = Math.min(maxProbationBytes, Math.max(minProbationBytes(), bytes));
    }
}
