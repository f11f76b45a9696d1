package dev.herdless.store;

import dev.herdless.http.Body;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.TreeMap;

/** The latest parts of a body that is not kept whole, by their positions in it. Not thread-safe. */
final class BodyWindow {
    /** What each part costs besides its bytes, which matters when an origin sends tiny chunks. */
    private static final int PART_OVERHEAD_BYTES = 128;

    private final TreeMap<Long, ByteBuffer> parts = new TreeMap<>();
    private long start;
    private long end;

    /** @param first the bytes that begin at {@code start}. They are not copied */
    BodyWindow(long start, Body first) {
        this.start = start;
        this.end = start;
        for (int at = 0; at < first.size(); at += Body.SEGMENT_BYTES) {
            append(first.piece(at, first.size()).nioBuffer());
        }
    }

    /** The position of the first byte that is still here. */
    long start() {
        return start;
    }

    long weight() {
        return end - start + (long) PART_OVERHEAD_BYTES * parts.size();
    }

    /** Copies the readable bytes. */
    void add(ByteBuf part) {
        if (part.isReadable()) {
            append(ByteBuffer.wrap(ByteBufUtil.getBytes(part)));
        }
    }

    /** A view of the bytes at {@code from}, up to {@code to} or the end of their part, whichever is nearer. */
    ByteBuf piece(long from, long to) {
        Map.Entry<Long, ByteBuffer> part = parts.floorEntry(from);
        int offset = (int) (from - part.getKey());
        return Unpooled.wrappedBuffer(part.getValue()
                .slice(offset, (int) Math.min(to - from, part.getValue().capacity() - offset)));
    }

    /** Frees the parts that end at or before the position. */
    void discardBefore(long position) {
        while (!parts.isEmpty() && start + parts.firstEntry().getValue().capacity() <= position) {
            start += parts.pollFirstEntry().getValue().capacity();
        }
    }

    private void append(ByteBuffer part) {
        parts.put(end, part.slice());
        end += part.remaining();
    }
}
