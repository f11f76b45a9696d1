package dev.herdless.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * A complete body, immutable and safe to share between threads.
 *
 * <p>It is stored in segments, so a large body needs no large array and is not copied as it grows. The segments are on the
 * heap or in direct memory, which the kernel can send from with no copy in between.
 *
 * <p>A body in direct memory is freed as soon as it has no holder: no entry stores it, no client is reading it, and nobody
 * has {@linkplain #retain retained} it. Having a reference to it, or to its entry, is not holding it. Storing moves a body
 * off the heap, so whoever reads a body that is or may be stored must hold it, wherever it lies now. Its size is always
 * known.
 */
public final class Body {
    public static final int SEGMENT_BYTES = 256 * 1024;

    /** Below this size, copying a body behind its head is cheaper than sending two buffers. */
    public static final int SMALLEST_OFF_HEAP_BYTES = 16 * 1024;

    /**
     * Its buffers go back to the system when they are released, which a pool's would not. With Unsafe, Netty runs the JDK's
     * cleaner for that. Without it, Netty calls {@code free}, since the jar's manifest enables native access. Neither stops
     * other threads.
     */
    public static final UnpooledByteBufAllocator OFF_HEAP = new UnpooledByteBufAllocator(true, true);

    public static final Body EMPTY = new Body(new byte[0][], 0);

    private static final ByteBuf[] NOT_MOVED = {};

    // The three counts in holders have 21 bits each. Its sign bit is set when the body is freed.
    private static final long ONE_READER = 1;
    private static final long ONE_ENTRY = 1L << 21;
    private static final long ONE_RETAIN = 1L << 42;
    private static final long FREED = Long.MIN_VALUE;

    private static final AtomicLongFieldUpdater<Body> HOLDERS =
            AtomicLongFieldUpdater.newUpdater(Body.class, "holders");
    private static final AtomicReferenceFieldUpdater<Body, ByteBuf[]> OFF_HEAP_SEGMENTS =
            AtomicReferenceFieldUpdater.newUpdater(Body.class, ByteBuf[].class, "offHeap");

    private final int size;

    @SuppressWarnings("UnusedVariable") // Used through HOLDERS.
    private volatile long holders;

    /** Null once the bytes are in {@link #offHeap}, which is set first. */
    private volatile byte @Nullable [][] onHeap;

    private volatile ByteBuf[] offHeap = NOT_MOVED;

    private Body(byte @Nullable [][] segments, int size) {
        this.onHeap = segments;
        this.size = size;
    }

    /** Takes over the segments. The caller must {@link #release} the result. */
    static Body retainedOf(ByteBuf[] segments, int size) {
        Body body = new Body(null, size);
        body.offHeap = segments;
        body.holders = ONE_RETAIN;
        return body;
    }

    /** Whether a response's body of this size is in direct memory from its start, and not only once it is stored. */
    public static boolean isLarge(long bytes) {
        return bytes > SEGMENT_BYTES;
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
                out.writeBytes(offHeap[at / SEGMENT_BYTES].nioBuffer(start, length));
            }
            at += length;
        }
    }

    /**
     * A view of the bytes at {@code from}, up to {@code to} or the end of their segment, whichever is nearer. The caller
     * must release it. Until then it is valid, even if the body is freed.
     */
    public ByteBuf piece(int from, int to) {
        int start = from % SEGMENT_BYTES;
        int length = Math.min(to - from, SEGMENT_BYTES - start);
        byte[][] arrays = onHeap;
        return arrays != null
                ? Unpooled.wrappedBuffer(arrays[from / SEGMENT_BYTES], start, length)
                : offHeap[from / SEGMENT_BYTES].retainedSlice(start, length);
    }

    /** A view of the whole body, valid until the caller releases it. */
    public ByteBuf whole() {
        ByteBuf[] pieces = new ByteBuf[segmentCount()];
        Arrays.setAll(pieces, index -> piece(index * SEGMENT_BYTES, size));
        return Unpooled.wrappedBuffer(pieces.length, pieces);
    }

    /** The caller must close it. */
    public InputStream stream() {
        return new ByteBufInputStream(whole(), true);
    }

    public byte[] toByteArray() {
        byte[] bytes = new byte[size];
        copyTo(Unpooled.wrappedBuffer(bytes).clear(), 0, size);
        return bytes;
    }

    /**
     * Counts the clients that are reading this body and the entries that store it, for the node's budget. Only a
     * holder may add to the counts.
     *
     * @return its size if only readers hold it now, minus its size if that has just ceased to be so, and otherwise 0
     */
    public int changeHolders(int moreReaders, int moreEntries) {
        if (size == 0) {
            return 0;
        }
        long change = moreReaders * ONE_READER + moreEntries * ONE_ENTRY;
        long after = addHolders(change);
        return bytesHeldOnlyByReaders(after) - bytesHeldOnlyByReaders(after - change);
    }

    /** Keeps the bytes from being freed until {@link #release}. False if they have been freed already. */
    public boolean retain() {
        if (size < SMALLEST_OFF_HEAP_BYTES || HOLDERS.getAndAdd(this, ONE_RETAIN) >= 0) {
            return true;
        }
        HOLDERS.set(this, FREED);
        return false;
    }

    public void release() {
        if (size >= SMALLEST_OFF_HEAP_BYTES) {
            addHolders(-ONE_RETAIN);
        }
    }

    public boolean isOffHeap() {
        return onHeap == null;
    }

    /** Moves the bytes to direct memory, unless they are few or there is no room. Only a holder may call it. */
    public void moveOffHeap() {
        byte[][] arrays = onHeap;
        if (arrays == null || size < SMALLEST_OFF_HEAP_BYTES) {
            return;
        }
        List<ByteBuf> copies = new ArrayList<>(arrays.length);
        for (byte[] array : arrays) {
            ByteBuf copy = DirectSegments.allocate(array.length);
            if (copy == null) {
                break;
            }
            copies.add(copy.writeBytes(array));
        }
        if (copies.size() == arrays.length
                && OFF_HEAP_SEGMENTS.compareAndSet(this, NOT_MOVED, copies.toArray(ByteBuf[]::new))) {
            onHeap = null;
        } else {
            copies.forEach(ByteBuf::release);
        }
    }

    /** Compares the bytes. A body that has been freed equals only itself. */
    @Override
    public boolean equals(@Nullable Object other) {
        if (this == other) {
            return true;
        }
        if (!(other instanceof Body body) || size != body.size || !retain()) {
            return false;
        }
        boolean same = false;
        if (body.retain()) {
            same = Arrays.equals(segments(), body.segments());
            body.release();
        }
        release();
        return same;
    }

    @Override
    public int hashCode() {
        return size;
    }

    /** Returns the counts after the change. A retain may come between the last release and the freeing, and then wins. */
    private long addHolders(long change) {
        long after = HOLDERS.addAndGet(this, change);
        if (after == 0 && isOffHeap() && HOLDERS.compareAndSet(this, 0, FREED)) {
            for (ByteBuf segment : offHeap) {
                segment.release();
            }
        }
        return after;
    }

    private int bytesHeldOnlyByReaders(long counts) {
        long readersAndEntries = counts & (ONE_RETAIN - 1);
        return readersAndEntries > 0 && readersAndEntries < ONE_ENTRY ? size : 0;
    }

    private int segmentCount() {
        return (size + SEGMENT_BYTES - 1) / SEGMENT_BYTES;
    }

    private ByteBuffer[] segments() {
        byte[][] arrays = onHeap;
        ByteBuffer[] views = new ByteBuffer[segmentCount()];
        Arrays.setAll(views, index -> arrays != null ? ByteBuffer.wrap(arrays[index]) : offHeap[index].nioBuffer());
        return views;
    }

    /** Collects a body on the heap, part by part. As an output stream, it is what an encoder writes to. */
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
