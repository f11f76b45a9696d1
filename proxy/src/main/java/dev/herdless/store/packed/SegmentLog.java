package dev.herdless.store.packed;

import static java.util.Objects.requireNonNull;

import dev.herdless.budget.BufferBudget;
import dev.herdless.http.DirectSegments;
import io.netty.buffer.ByteBuf;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * All segments, in two queues, oldest first. A record's <em>location</em> is its segment's id and its offset there.
 *
 * <p>The packing thread appends records and frees segments. Any thread finds a segment, or discards a record.
 */
final class SegmentLog {
    static final long NOWHERE = PackedTier.NOWHERE;

    /** A segment is sparse, and worth compacting, when at most this share of it is live. */
    private static final double SPARSE = 0.75;

    /** A record larger than this share of a segment gets one of its own, so that little is wasted at a segment's end. */
    private static final int OWN_SEGMENT_FROM_FRACTION = 8;

    /** Segments in the order in which they were started. */
    static final class Queue {
        private final Set<Segment> segments = new LinkedHashSet<>();
        private @Nullable Segment open;
        private long bytes;

        long bytes() {
            return bytes;
        }

        int count() {
            return segments.size();
        }

        Segment oldest() {
            return segments.iterator().next();
        }
    }

    final Queue probation = new Queue();
    final Queue main = new Queue();

    private final int segmentBytes;
    private final BufferBudget budget;
    private final Runnable onSparse;
    private final Map<Integer, Segment> byId = new ConcurrentHashMap<>();
    private final AtomicLong liveBytes = new AtomicLong();

    /** Guarded by its own monitor, as is {@link #empty}. */
    private final Set<Segment> sparse = new LinkedHashSet<>();

    private final Set<Segment> empty = new LinkedHashSet<>();
    private int lastId;
    private long writtenBytes;
    private volatile long allocatedBytes;

    /** @param onSparse called on any thread, when a segment has become sparse or empty */
    SegmentLog(int segmentBytes, BufferBudget budget, Runnable onSparse) {
        this.segmentBytes = segmentBytes;
        this.budget = budget;
        this.onSparse = onSparse;
    }

    static long location(Segment segment, int offset) {
        return ((long) segment.id << Integer.SIZE) | offset;
    }

    static int offsetOf(long location) {
        return (int) location;
    }

    int segmentBytes() {
        return segmentBytes;
    }

    long allocatedBytes() {
        return allocatedBytes;
    }

    long liveBytes() {
        return liveBytes.get();
    }

    long deadBytes() {
        return writtenBytes - liveBytes();
    }

    List<Segment> segments() {
        return List.copyOf(byId.values());
    }

    boolean holds(Segment segment) {
        return byId.get(segment.id) == segment;
    }

    /** For a location that an index points at. */
    Segment segmentOf(long location) {
        return requireNonNull(byId.get((int) (location >>> Integer.SIZE)));
    }

    /** The record counts as live until it is discarded. {@link #NOWHERE} if an attachment is gone, or memory is refused. */
    long append(Queue queue, PackedRecord record, long reviewedPosition) {
        if (!budget.beginStoring(record.attachments())) {
            return NOWHERE;
        }
        boolean alone = !record.attachments().isEmpty() || record.length() > segmentBytes / OWN_SEGMENT_FROM_FRACTION;
        Segment segment = alone ? start(queue, record.length(), record) : openSegment(queue, record);
        if (segment == null) {
            budget.endStoring(record.attachments());
            return NOWHERE;
        }
        int offset = segment.append(record);
        segment.reviewedPosition = Math.min(segment.reviewedPosition, reviewedPosition);
        long bytes = record.length() + segment.attachedBytes;
        segment.liveBytes.addAndGet(bytes);
        liveBytes.addAndGet(bytes);
        writtenBytes += bytes;
        if (alone) {
            segment.sealed = true;
        }
        return location(segment, offset);
    }

    void discard(long location) {
        Segment segment = segmentOf(location);
        long bytes = segment.lengthAt(offsetOf(location)) + segment.attachedBytes;
        budget.endStoring(segment.attachments);
        liveBytes.addAndGet(-bytes);
        long left = segment.liveBytes.addAndGet(-bytes);
        if (segment.sealed && (left == 0 || (isSparse(segment, left) && !isSparse(segment, left + bytes)))) {
            noteSparse(segment);
            onSparse.run();
        }
    }

    /** A sealed segment with no live record or, if there is none and {@code orSparse}, one with few. */
    @Nullable
    Segment wasteful(boolean orSparse) {
        synchronized (sparse) {
            Set<Segment> from = empty.isEmpty() && orSparse ? sparse : empty;
            return from.isEmpty() ? null : from.iterator().next();
        }
    }

    /** Records that are copied out of it must not be appended to it again. */
    void seal(Segment segment) {
        if (segment.queue.open == segment) {
            segment.queue.open = null;
            segment.sealed = true;
            if (isSparse(segment, segment.liveBytes.get())) {
                noteSparse(segment);
            }
        }
    }

    /** No index may point into it any more. */
    void free(Segment segment) {
        byId.remove(segment.id);
        synchronized (sparse) {
            sparse.remove(segment);
            empty.remove(segment);
        }
        segment.queue.segments.remove(segment);
        segment.queue.bytes -= segment.weight();
        writtenBytes -= segment.writtenBytes();
        // Not zero only if a record's length was damaged.
        liveBytes.addAndGet(-segment.liveBytes.get());
        allocatedBytes = probation.bytes + main.bytes;
        segment.free();
    }

    private @Nullable Segment openSegment(Queue queue, PackedRecord record) {
        Segment open = queue.open;
        if (open != null && open.hasRoomFor(record)) {
            return open;
        }
        if (open != null) {
            seal(open);
        }
        queue.open = start(queue, segmentBytes, record);
        return queue.open;
    }

    /** Null if direct memory is exhausted. */
    private @Nullable Segment start(Queue queue, int capacity, PackedRecord first) {
        ByteBuf bytes = DirectSegments.allocate(capacity);
        if (bytes == null) {
            return null;
        }
        do {
            lastId = lastId % Integer.MAX_VALUE + 1;
        } while (byId.containsKey(lastId));
        Segment segment = new Segment(lastId, queue, bytes, first.attachments(), first.attachedBytes());
        byId.put(segment.id, segment);
        queue.segments.add(segment);
        queue.bytes += segment.weight();
        allocatedBytes = probation.bytes + main.bytes;
        return segment;
    }

    private static boolean isSparse(Segment segment, long live) {
        return live <= SPARSE * segment.writtenBytes();
    }

    private void noteSparse(Segment segment) {
        synchronized (sparse) {
            if (holds(segment)) {
                (segment.liveBytes.get() == 0 ? empty : sparse).add(segment);
            }
        }
    }
}
