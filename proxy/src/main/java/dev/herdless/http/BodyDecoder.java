package dev.herdless.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.handler.codec.compression.BrotliDecompressor;
import io.netty.handler.codec.compression.DecompressionException;
import io.netty.handler.codec.compression.Decompressor;
import io.netty.handler.codec.compression.Decompressor.Status;
import io.netty.handler.codec.compression.JdkZlibDecompressor;
import io.netty.handler.codec.compression.ZlibWrapper;
import io.netty.handler.codec.compression.ZstdDecompressor;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Decompresses one body, part by part. The output comes in steps of at most 64 KiB, and each is checked against the
 * limit first, so a small part that expands enormously is refused early. It holds native memory until it is closed. Not
 * thread-safe, and too slow for an event loop.
 */
public final class BodyDecoder implements AutoCloseable {
    private static final int STEP_BYTES = 64 * 1024;

    /** RFC 9659: in HTTP, a zstd window is at most 8 MiB. */
    private static final int ZSTD_MAX_WINDOW_LOG = 23;

    /** A pooled allocator would keep memory for each thread that has ever decoded. These buffers need no release. */
    private static final ByteBufAllocator ON_HEAP = new UnpooledByteBufAllocator(false);

    private final Decompressor decompressor;
    private final long limitBytes;
    private long decodedBytes;

    /** @param coding any but {@code IDENTITY} */
    public BodyDecoder(Coding coding, long limitBytes) {
        this.decompressor = builderFor(coding).build(ON_HEAP);
        this.limitBytes = limitBytes;
    }

    /** About how much memory a decoder holds by the time it has put out this much: buffers, and a window of output. */
    public static long stateBytes(Coding coding, long decodedBytes) {
        return switch (coding) {
            case IDENTITY -> 0;
            case GZIP -> 48 * 1024;
            case ZSTD -> 512 * 1024 + Math.min(decodedBytes, 1 << ZSTD_MAX_WINDOW_LOG);
            // RFC 7932 section 9.1: the window is at most 16 MiB.
            case BROTLI -> 128 * 1024 + Math.min(decodedBytes, 1 << 24);
        };
    }

    /**
     * Takes the next part. Call it only after {@link #next} has returned null.
     *
     * @throws IOException if the body is damaged
     */
    public void add(ByteBuf encoded) throws IOException {
        try {
            if (decompressor.status() == Status.COMPLETE) {
                encoded.release();
                throw new IOException("bytes follow the end of the compressed data");
            }
            decompressor.addInput(encoded);
        } catch (DecompressionException damage) {
            throw new IOException(damage.getMessage(), damage);
        }
    }

    /**
     * The next step of output, which may be empty. Null once all that was added has been decoded.
     *
     * @throws IOException if the body is damaged, or expands beyond the limit
     */
    public @Nullable ByteBuf next() throws IOException {
        try {
            if (decompressor.status() != Status.NEED_OUTPUT) {
                return null;
            }
            ByteBuf plain = decompressor.takeOutput();
            decodedBytes += plain.readableBytes();
            if (decodedBytes > limitBytes) {
                throw new IOException("the body expands beyond " + limitBytes + " bytes");
            }
            return plain;
        } catch (DecompressionException damage) {
            throw new IOException(damage.getMessage(), damage);
        }
    }

    /** @throws IOException if the compressed data has not reached its end */
    public void finish() throws IOException {
        try {
            if (decompressor.status() == Status.NEED_INPUT) {
                decompressor.endOfInput();
            }
            if (decompressor.status() != Status.COMPLETE) {
                throw new IOException("the compressed data ends too soon");
            }
        } catch (DecompressionException truncation) {
            throw new IOException(truncation.getMessage(), truncation);
        }
    }

    @Override
    public void close() {
        decompressor.close();
    }

    private static Decompressor.AbstractDecompressorBuilder builderFor(Coding coding) {
        return switch (coding) {
            case IDENTITY -> throw new IllegalArgumentException("identity needs no decoder");
            // RFC 1952 section 2.2: a gzip body is a series of members.
            case GZIP ->
                JdkZlibDecompressor.builder()
                        .wrapper(ZlibWrapper.GZIP)
                        .decompressConcatenated(true)
                        .maxAllocation(STEP_BYTES);
            case ZSTD -> ZstdDecompressor.builder().maxWindowLog(ZSTD_MAX_WINDOW_LOG);
            case BROTLI -> BrotliDecompressor.builder().maxOutputChunkSize(STEP_BYTES);
        };
    }
}
