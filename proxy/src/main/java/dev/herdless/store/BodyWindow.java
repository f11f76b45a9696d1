package dev.herdless.store;

import dev.herdless.http.Body;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.Map;
import java.util.TreeMap;

/** The latest parts of a body that is not kept whole, by their positions in it. Not thread-safe. */
final class BodyWindow {
    /** What each part costs besides its bytes, which matters when an origin sends tiny chunks. */
    private static final int PART_OVERHEAD_BYTES = 128;

    private final TreeMap<Long, ByteBuf> parts = new TreeMap<>();

    /** Where the parts of the first body end, and the copies on the heap begin. */
    private final long copiesFrom;

    private long start;
    private long end;

    /** @param first the bytes that begin at {@code start}. They are not copied, and the caller may release it */
    BodyWindow(long start, Body first) {
        this.start = start;
        this.end = start;
        this.copiesFrom = start + first.size();
        for (int at = 0; at < first.size(); at += Body.SEGMENT_BYTES) {
            append(first.piece(at, first.size()));
        }
    }

    /** The position of the first byte that is still here. */
    long start() {
        return start;
    }

    long weight() {
        return end - start + (long) PART_OVERHEAD_BYTES * parts.size();
    }

    /** How much of the {@link #weight} is left of the first body. */
    long firstBodyBytes() {
        return Math.max(0, copiesFrom - start);
    }

    /** Copies the readable bytes. */
    void add(ByteBuf part) {
        if (part.isReadable()) {
            append(Unpooled.wrappedBuffer(ByteBufUtil.getBytes(part)));
        }
    }

    /** As {@link Body#piece}, up to the end of a part. */
    ByteBuf piece(long from, long to) {
        Map.Entry<Long, ByteBuf> part = parts.floorEntry(from);
        int offset = (int) (from - part.getKey());
        return part.getValue()
                .retainedSlice(offset, (int) Math.min(to - from, part.getValue().readableBytes() - offset));
    }

    /** Frees the parts that end at or before the position. */
    void discardBefore(long position) {
        while (!parts.isEmpty() && start + parts.firstEntry().getValue().readableBytes() <= position) {
            ByteBuf oldest = parts.pollFirstEntry().getValue();
            start += oldest.readableBytes();
            oldest.release();
        }
    }

    private void append(ByteBuf part) {
        parts.put(end, part);
        end += part.readableBytes();
    }
}
