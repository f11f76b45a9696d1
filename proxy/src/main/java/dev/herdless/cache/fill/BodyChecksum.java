package dev.herdless.cache.fill;

import io.netty.buffer.ByteBuf;
import java.util.zip.CRC32C;

/** A checksum of a stretch of a body, which grows as bytes are added. Not thread-safe. */
public final class BodyChecksum {
    private final CRC32C crc = new CRC32C();
    private final long from;
    private long to;

    public BodyChecksum(long from) {
        this.from = from;
        this.to = from;
    }

    /** Leaves the buffer as it is. */
    public void add(ByteBuf bytes) {
        crc.update(bytes.nioBuffer());
        to += bytes.readableBytes();
    }

    long from() {
        return from;
    }

    long to() {
        return to;
    }

    boolean matches(BodyChecksum other) {
        return to == other.to && crc.getValue() == other.crc.getValue();
    }
}
