package dev.herdless.store.packed;

import dev.herdless.http.Body;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A block of direct memory that records are appended to, and that is freed as a whole. A large record, or one with
 * attachments, has a segment to itself.
 *
 * <p>Only the packing thread writes it. Other threads read a record only while they hold the lock of the shard whose index
 * points at it, and a segment is freed only after no index points into it. So no reader sees freed or reused bytes.
 */
final class Segment {
    /** Its objects on the heap. */
    private static final int OVERHEAD_BYTES = 600;

    private static final int MAX_DICTIONARIES = 255;

    final int id;
    final SegmentLog.Queue queue;
    final ByteBuf bytes;
    final List<Body> attachments;
    final long attachedBytes;
    final List<Dictionary> dictionaries = new CopyOnWriteArrayList<>();

    /** Of the records that an index points at, or is about to, with their attachments. */
    final AtomicLong liveBytes = new AtomicLong();

    /** Whether it takes no more records. */
    volatile boolean sealed;

    // A sweep skips the segment unless one of these says that there may be something to do.
    long firstExpiryMillis = Long.MAX_VALUE;
    long reviewedPosition = Long.MAX_VALUE;

    Segment(int id, SegmentLog.Queue queue, ByteBuf bytes, List<Body> attachments, long attachedBytes) {
        this.id = id;
        this.queue = queue;
        this.bytes = bytes;
        this.attachments = attachments;
        this.attachedBytes = attachedBytes;
    }

    long weight() {
        return OVERHEAD_BYTES + bytes.capacity() + attachedBytes;
    }

    long writtenBytes() {
        return bytes.writerIndex() + attachedBytes;
    }

    boolean hasRoomFor(PackedRecord record) {
        return bytes.writableBytes() >= record.length() && dictionaries.size() < MAX_DICTIONARIES;
    }

    /** Returns the record's offset. */
    int append(PackedRecord record) {
        Dictionary dictionary = record.dictionary();
        if (dictionary != null && !dictionaries.contains(dictionary)) {
            dictionary.retain();
            dictionaries.add(dictionary);
        }
        int offset = bytes.writerIndex();
        record.write(bytes, dictionary == null ? 0 : dictionaries.indexOf(dictionary) + 1);
        firstExpiryMillis = Math.min(firstExpiryMillis, record.header().expiresMillis());
        return offset;
    }

    /** The length of the record at this offset; 0 past the last one, or if the length is damaged. */
    int lengthAt(int offset) {
        int left = bytes.capacity() - offset;
        int length = left < PackedRecord.LABEL_AT ? 0 : bytes.getInt(offset);
        return length < PackedRecord.LABEL_AT || length > left ? 0 : length;
    }

    RecordHeader headerAt(int offset) {
        return RecordHeader.read(bytes, offset + PackedRecord.HEADER_AT);
    }

    /** Null if the record is damaged. */
    @Nullable
    PackedRecord copyAt(int offset, Scratch scratch) {
        int length = lengthAt(offset);
        byte[] copy = scratch.atLeast(length);
        bytes.getBytes(offset, copy, 0, length);
        return length == 0 ? null : PackedRecord.read(copy, length, dictionaries, attachments);
    }

    void free() {
        bytes.release();
        dictionaries.forEach(Dictionary::release);
    }
}
