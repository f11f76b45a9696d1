package dev.herdless.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.Unpooled;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A complete body, immutable and safe to share. It is held in segments, so that a large one needs no large array and
 * is never copied as it grows. The collector frees it: a slow reader may hold a body long after it was evicted.
 */
public final class Body {
    public static final int SEGMENT_BYTES = 256 * 1024;
    public static final Body EMPTY = new Body(new ByteBuffer[0], 0);

    private final int size;
    private volatile ByteBuffer[] segments;

    private Body(ByteBuffer[] segments, int size) {
        this.segments = segments;
        this.size = size;
    }

    public static Body of(byte[] bytes) {
        return of(Unpooled.wrappedBuffer(bytes));
    }

    /** A copy of the readable bytes. */
    public static Body of(ByteBuf bytes) {
        Builder builder = new Builder(bytes.readableBytes());
        builder.add(bytes);
        return builder.build();
    }

    public int size() {
        return size;
    }

    /** Appends the bytes from {@code from} up to {@code to}. */
    public void copyTo(ByteBuf out, int from, int to) {
        for (int at = from; at < to; ) {
            ByteBuffer segment = segments[at / SEGMENT_BYTES];
            int start = at % SEGMENT_BYTES;
            int length = Math.min(to - at, SEGMENT_BYTES - start);
            if (segment.hasArray()) {
                out.writeBytes(segment.array(), segment.arrayOffset() + start, length);
            } else {
                out.writeBytes(segment.slice(start, length));
            }
            at += length;
        }
    }

    /** A view of the bytes at {@code from}, up to {@code to} or the end of their segment, whichever is nearer. */
    public ByteBuf piece(int from, int to) {
        int start = from % SEGMENT_BYTES;
        return Unpooled.wrappedBuffer(
                segments[from / SEGMENT_BYTES].slice(start, Math.min(to - from, SEGMENT_BYTES - start)));
    }

    /** A view of it all. */
    public ByteBuf whole() {
        return Unpooled.wrappedBuffer(
                Arrays.stream(segments).map(ByteBuffer::duplicate).toArray(ByteBuffer[]::new));
    }

    public InputStream stream() {
        return new ByteBufInputStream(whole(), true);
    }

    public byte[] toByteArray() {
        byte[] bytes = new byte[size];
        copyTo(Unpooled.wrappedBuffer(bytes).clear(), 0, size);
        return bytes;
    }

    public boolean isOffHeap() {
        return size > 0 && segments[0].isDirect();
    }

    /** Moves the bytes to direct memory, which the kernel can send from with no copy in between. */
    public void moveOffHeap() {
        segments = Arrays.stream(segments)
                .map(segment -> ByteBuffer.allocateDirect(segment.capacity())
                        .put(segment.duplicate())
                        .flip())
                .toArray(ByteBuffer[]::new);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Body body && size == body.size && Arrays.equals(segments, body.segments);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(segments);
    }

    /** Collects a body part by part. As an output stream, it is what an encoder writes to. */
    public static final class Builder extends OutputStream {
        private final List<ByteBuffer> full = new ArrayList<>(1);
        private byte[] open;
        private int openLength;
        private int size;

        /** @param expectedBytes negative if it is not known */
        public Builder(long expectedBytes) {
            open = new byte[expectedBytes < 0 ? 1024 : (int) Math.min(expectedBytes, SEGMENT_BYTES)];
        }

        public int size() {
            return size;
        }

        /** Copies the readable bytes, and leaves the part as it was. */
        public void add(ByteBuf part) {
            for (int at = part.readerIndex(); at < part.writerIndex(); ) {
                int length = makeRoom(part.writerIndex() - at);
                part.getBytes(at, open, openLength, length);
                openLength += length;
                size += length;
                at += length;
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

        /** The bytes so far. More may be added afterwards. */
        public Body build() {
            ByteBuffer[] segments = full.toArray(new ByteBuffer[full.size() + (openLength > 0 ? 1 : 0)]);
            if (openLength > 0) {
                segments[full.size()] =
                        ByteBuffer.wrap(openLength == open.length ? open : Arrays.copyOf(open, openLength));
            }
            return new Body(segments, size);
        }

        private int makeRoom(int wanted) {
            if (openLength == SEGMENT_BYTES) {
                full.add(ByteBuffer.wrap(open));
                open = new byte[SEGMENT_BYTES];
                openLength = 0;
            }
            int length = Math.min(wanted, SEGMENT_BYTES - openLength);
            if (openLength + length > open.length) {
                open = Arrays.copyOf(open, Math.min(SEGMENT_BYTES, 2 * (openLength + length)));
            }
            return length;
        }
    }
}
