package dev.herdless.http;

import static dev.herdless.http.Body.SEGMENT_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Collects a body that may be stored. A {@linkplain Body#isLarge large} one is written straight to direct memory, so it
 * takes no heap and is not copied when it is stored. The owner must end with {@link #build} or {@link #discard}. Not
 * thread-safe.
 *
 * <p>Adding never fails. If direct memory is refused, that segment goes on the heap, and the owner is expected to see
 * {@link #isOutOfMemory} and stop.
 */
public final class StorableBodyBuilder extends OutputStream {
    private final long expectedBytes;
    private final List<ByteBuf> segments = new ArrayList<>(0);

    /** Holds the bytes until the body is known to be large. */
    private Body.@Nullable Builder small;

    private int size;
    private boolean outOfMemory;

    /** @param expectedBytes negative if it is not known */
    public StorableBodyBuilder(long expectedBytes) {
        this.expectedBytes = expectedBytes;
        this.small = Body.isLarge(expectedBytes) ? null : new Body.Builder(expectedBytes);
    }

    public int size() {
        return size;
    }

    public boolean isOutOfMemory() {
        return outOfMemory;
    }

    /** Copies the readable bytes, and leaves the part as it was. */
    public void add(ByteBuf part) {
        if (small != null && Body.isLarge((long) size + part.readableBytes())) {
            ByteBuf start = small.piece(0, size);
            small = null;
            size = 0;
            append(start);
        }
        if (small != null) {
            small.add(part);
            size = small.size();
        } else {
            append(part);
        }
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
        add(Unpooled.wrappedBuffer(bytes, offset, length));
    }

    @Override
    public void write(int b) {
        write(new byte[] {(byte) b}, 0, 1);
    }

    /** As {@link Body#piece}. */
    public ByteBuf piece(int from, int to) {
        if (small != null) {
            return small.piece(from, to);
        }
        int start = from % SEGMENT_BYTES;
        return segments.get(from / SEGMENT_BYTES).retainedSlice(start, Math.min(to - from, SEGMENT_BYTES - start));
    }

    /** The caller must {@link Body#release} the result. */
    public Body build() {
        if (small != null || size == 0) {
            Body body = small != null ? small.build() : Body.EMPTY;
            body.retain();
            return body;
        }
        int last = segments.size() - 1;
        if (segments.get(last).isWritable()) {
            resize(last, segments.get(last).readableBytes());
        }
        Body body = Body.retainedOf(segments.toArray(ByteBuf[]::new), size);
        segments.clear();
        return body;
    }

    /** Frees what has been added. It does nothing after {@link #build}. */
    public void discard() {
        segments.forEach(ByteBuf::release);
        segments.clear();
    }

    private void append(ByteBuf part) {
        for (int at = part.readerIndex(); at < part.writerIndex(); ) {
            int index = size / SEGMENT_BYTES;
            if (index == segments.size()) {
                long expectedRest = expectedBytes - size;
                segments.add(allocate(expectedRest > 0 ? (int) Math.min(expectedRest, SEGMENT_BYTES) : SEGMENT_BYTES));
            } else if (!segments.get(index).isWritable()) {
                // The body is longer than was expected.
                resize(index, SEGMENT_BYTES);
            }
            ByteBuf segment = segments.get(index);
            int length = Math.min(part.writerIndex() - at, segment.writableBytes());
            segment.writeBytes(part, at, length);
            size += length;
            at += length;
        }
    }

    /** Copies the segment, since pieces of it may be in use. */
    private void resize(int index, int capacity) {
        ByteBuf old = segments.get(index);
        segments.set(index, allocate(capacity).writeBytes(old, 0, old.readableBytes()));
        old.release();
    }

    private ByteBuf allocate(int capacity) {
        ByteBuf direct = DirectSegments.allocate(capacity);
        outOfMemory |= direct == null;
        return direct != null
                ? direct
                : Unpooled.wrappedBuffer(new byte[capacity]).clear();
    }
}
