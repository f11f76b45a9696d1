package dev.herdless.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * A complete body, immutable and safe to share between threads.
 *
 * <p>It is stored in segments, so a large body needs no large array and is not copied as it grows. It is freed by the
 * garbage collector, not by a reference count, because a slow client may still be reading it long after its entry was
 * evicted.
 */
public final class Body {
    public static final int SEGMENT_BYTES = 256 * 1024;

    /** Below this size, copying a body behind its head is cheaper than sending two buffers. */
    public static final int SMALLEST_OFF_HEAP_BYTES = 16 * 1024;

    /** Its buffers go back to the system when they are released, which a pool's would not. */
    public static final ByteBufAllocator OFF_HEAP = new UnpooledByteBufAllocator(true, true);

    public static final Body EMPTY = new Body(new byte[0][], 0);

    private static final ByteBuffer[] NOT_MOVED = {};

    /** {@link #holders} has the count of readers in its low bits, and the count of entries above them. */
    private static final int ONE_ENTRY = 1 << 22;

    private static final AtomicIntegerFieldUpdater<Body> HOLDERS =
            AtomicIntegerFieldUpdater.newUpdater(Body.class, "holders");

    private final int size;

    @SuppressWarnings("UnusedVariable") // Used through HOLDERS.
    private volatile int holders;

    /** Null once the bytes have moved to {@link #offHeap}, which is set first. */
    private volatile byte @Nullable [][] onHeap;

    private volatile ByteBuffer[] offHeap = NOT_MOVED;

    private Body(byte[][] segments, int size) {
        this.onHeap = segments;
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
        byte[][] arrays = onHeap;
        for (int at = from; at < to; ) {
            int start = at % SEGMENT_BYTES;
            int length = Math.min(to - at, SEGMENT_BYTES - start);
            if (arrays != null) {
                out.writeBytes(arrays[at / SEGMENT_BYTES], start, length);
            } else {
                out.writeBytes(offHeap[at / SEGMENT_BYTES].slice(start, length));
            }
            at += length;
        }
    }

    /** A view of the bytes at {@code from}, up to {@code to} or the end of their segment, whichever is nearer. */
    public ByteBuf piece(int from, int to) {
        int start = from % SEGMENT_BYTES;
        return Unpooled.wrappedBuffer(
                segment(from / SEGMENT_BYTES).slice(start, Math.min(to - from, SEGMENT_BYTES - start)));
    }

    /** A view of the whole body. */
    public ByteBuf whole() {
        return Unpooled.wrappedBuffer(segments());
    }

    public InputStream stream() {
        return new ByteBufInputStream(whole(), true);
    }

    public byte[] toByteArray() {
        byte[] bytes = new byte[size];
        copyTo(Unpooled.wrappedBuffer(bytes).clear(), 0, size);
        return bytes;
    }

    /**
     * Counts the clients that are reading this body and the entries that store it, for the node's budget.
     *
     * @return its size if only readers hold it now, minus its size if that has just ceased to be so, and otherwise 0
     */
    public int changeHolders(int moreReaders, int moreEntries) {
        if (size == 0) {
            return 0;
        }
        int change = moreReaders + moreEntries * ONE_ENTRY;
        int before = HOLDERS.getAndAdd(this, change);
        return bytesHeldOnlyByReaders(before + change) - bytesHeldOnlyByReaders(before);
    }

    /** Keeps the bytes from being freed until {@link #release}. False if they have been freed already. */
    public boolean retain() {
        return true;
    }

    public void release() {}

    public boolean isOffHeap() {
        return onHeap == null;
    }

    /** Moves the bytes to direct memory, which the kernel can send from with no copy in between. */
    public void moveOffHeap() {
        offHeap = Arrays.stream(segments())
                .map(segment -> ByteBuffer.allocateDirect(segment.capacity())
                        .put(segment)
                        .flip())
                .toArray(ByteBuffer[]::new);
        onHeap = null;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Body body
                && size == body.size
                && (this == body || Arrays.equals(segments(), body.segments()));
    }

    @Override
    public int hashCode() {
        return size;
    }

    private int bytesHeldOnlyByReaders(int counts) {
        return counts > 0 && counts < ONE_ENTRY ? size : 0;
    }

    private ByteBuffer[] segments() {
        ByteBuffer[] views = new ByteBuffer[(size + SEGMENT_BYTES - 1) / SEGMENT_BYTES];
        Arrays.setAll(views, this::segment);
        return views;
    }

    private ByteBuffer segment(int index) {
        byte[][] arrays = onHeap;
        return arrays != null ? ByteBuffer.wrap(arrays[index]) : offHeap[index].duplicate();
    }

    /** Collects a body part by part. As an output stream, it is what an encoder writes to. */
    public static final class Builder extends OutputStream {
        private final List<byte[]> full = new ArrayList<>(1);
        private byte[] current;
        private int currentLength;
        private int size;

        /** @param expectedBytes negative if it is not known */
        public Builder(long expectedBytes) {
            current = new byte[expectedBytes < 0 ? 1024 : (int) Math.min(expectedBytes, SEGMENT_BYTES)];
        }

        public int size() {
            return size;
        }

        /** Copies the readable bytes, and leaves the part as it was. */
        public void add(ByteBuf part) {
            for (int at = part.readerIndex(); at < part.writerIndex(); ) {
                int length = makeRoom(part.writerIndex() - at);
                part.getBytes(at, current, currentLength, length);
                currentLength += length;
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

        /** As {@link Body#piece}. The view stays valid while more is added. */
        public ByteBuf piece(int from, int to) {
            int index = from / SEGMENT_BYTES;
            int start = from % SEGMENT_BYTES;
            return Unpooled.wrappedBuffer(
                    index < full.size() ? full.get(index) : current, start, Math.min(to - from, SEGMENT_BYTES - start));
        }

        /** The bytes so far. More may be added afterwards. */
        public Body build() {
            byte[][] segments = full.toArray(new byte[full.size() + (currentLength > 0 ? 1 : 0)][]);
            if (currentLength > 0) {
                segments[full.size()] =
                        currentLength == current.length ? current : Arrays.copyOf(current, currentLength);
            }
            return new Body(segments, size);
        }

        private int makeRoom(int wanted) {
            if (currentLength == SEGMENT_BYTES) {
                full.add(current);
                current = new byte[SEGMENT_BYTES];
                currentLength = 0;
            }
            int length = Math.min(wanted, SEGMENT_BYTES - currentLength);
            if (currentLength + length > current.length) {
                current = Arrays.copyOf(current, Math.min(SEGMENT_BYTES, 2 * (currentLength + length)));
            }
            return length;
        }
    }
}
