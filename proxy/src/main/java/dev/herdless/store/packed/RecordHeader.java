package dev.herdless.store.packed;

import io.netty.buffer.ByteBuf;

/**
 * What the packed tier knows of a record without reading the rest.
 *
 * @param id tells a record from a later one with the same key
 * @param isEntry whether it counts as an entry in the statistics
 * @param pinned whether it is exempt from eviction
 * @param weight the bytes that it would take unpacked
 * @param expiresMillis from when on a sweep looks at it
 */
public record RecordHeader(long id, boolean isEntry, boolean pinned, int weight, long expiresMillis) {
    static final int BYTES = 1 + Integer.BYTES + 2 * Long.BYTES;

    private static final int ENTRY = 1;
    private static final int PINNED = 2;

    static RecordHeader read(ByteBuf in, int at) {
        int flags = in.getByte(at);
        return new RecordHeader(
                in.getLong(at + 1),
                (flags & ENTRY) != 0,
                (flags & PINNED) != 0,
                in.getInt(at + 9),
                in.getLong(at + 13));
    }

    void write(ByteBuf out) {
        out.writeByte((isEntry ? ENTRY : 0) | (pinned ? PINNED : 0))
                .writeLong(id)
                .writeInt(weight)
                .writeLong(expiresMillis);
    }
}
