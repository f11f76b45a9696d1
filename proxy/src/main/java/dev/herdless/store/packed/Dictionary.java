package dev.herdless.store.packed;

import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdDictDecompress;
import com.github.luben.zstd.ZstdException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.util.concurrent.FastThreadLocal;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * What is needed to decompress a record. It never leaves the node. Thread-safe.
 *
 * <p>It is in native memory, so it has a reference count. Its holders are the {@link Compressor} while it is current, each
 * segment with a record that needs it, and a reader while it decompresses.
 */
public final class Dictionary {
    /** The size of zstd's decoding tables, which it keeps beside the content. */
    private static final int TABLE_BYTES = 28 * 1024;

    private static final Scratch PLAIN = new Scratch();

    private static final FastThreadLocal<ZstdDecompressCtx> CONTEXTS = new FastThreadLocal<>() {
        @Override
        protected ZstdDecompressCtx initialValue() {
            return new ZstdDecompressCtx();
        }

        @Override
        protected void onRemoval(ZstdDecompressCtx context) {
            context.close();
        }
    };

    private final ZstdDictDecompress zstd;
    private final long bytes;
    private final AtomicLong totalBytes;
    private final AtomicInteger holders = new AtomicInteger(1);

    /** @param totalBytes counts this dictionary's memory until it is freed */
    Dictionary(byte[] content, AtomicLong totalBytes) {
        this.zstd = new ZstdDictDecompress(content);
        this.bytes = (long) TABLE_BYTES + content.length;
        this.totalBytes = totalBytes;
        totalBytes.addAndGet(bytes);
    }

    /** Only for a caller that knows of another holder. */
    void retain() {
        holders.incrementAndGet();
    }

    void release() {
        if (holders.decrementAndGet() == 0) {
            zstd.close();
            totalBytes.addAndGet(-bytes);
        }
    }

    /** Valid until this thread decompresses again. Null if the bytes are not what they should be. */
    @Nullable
    ByteBuf decompress(ByteBuf packed, int plainBytes) {
        byte[] plain = PLAIN.atLeast(plainBytes);
        ZstdDecompressCtx context = CONTEXTS.get();
        try {
            int length = context.loadDict(zstd)
                    .decompressByteArray(
                            plain,
                            0,
                            plainBytes,
                            packed.array(),
                            packed.arrayOffset() + packed.readerIndex(),
                            packed.readableBytes());
            return length == plainBytes ? Unpooled.wrappedBuffer(plain, 0, length) : null;
        } catch (ZstdException damaged) {
            return null;
        } finally {
            // The library refuses to close a dictionary that a context still has.
            context.reset();
        }
    }
}
