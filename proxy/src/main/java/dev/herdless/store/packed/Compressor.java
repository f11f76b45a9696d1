package dev.herdless.store.packed;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import com.github.luben.zstd.ZstdDictCompress;
import com.github.luben.zstd.util.Native;
import dev.herdless.http.Body;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compresses records with zstd and a dictionary for each <em>group</em>, which is a route's responses of one kind.
 * Only the packing thread uses it.
 *
 * <p>One API's responses resemble each other: the same field names, headers and URLs. A dictionary holds what they have in
 * common, so that each record has to hold only the rest. Each {@link CompressionGroup} learns its own from the records that
 * pass through here, and learns again when they change.
 */
final class Compressor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Compressor.class);

    static final int LEVEL = 3;

    /** A hit decompresses on its event loop, which for this size takes about 2 ms. */
    private static final int MAX_PLAIN_BYTES = 2 * 1024 * 1024;

    /** Below this size a body is sent as it is stored until it is in demand, so its other codings are not worth keeping. */
    private static final int KEEP_OPTIONAL_FROM_BYTES = Body.SMALLEST_OFF_HEAP_BYTES;

    /** Each group's dictionary takes a few hundred KiB. A store that is too small for one does not compress. */
    private static final long MEMORY_PER_GROUP = 4L * 1024 * 1024;

    private static final int MAX_GROUPS = 256;

    /** Shared by the groups past the limit. */
    private static final int OTHER_GROUPS = 0;

    private final AtomicLong bytes = new AtomicLong();
    private final Trainer trainer;
    private final Map<Integer, CompressionGroup> groups = new HashMap<>();

    // Reused, since arrays this large would each take their own region of the heap.
    private final ByteBuf joined = Unpooled.buffer(0);
    private final ByteBuf packed = Unpooled.buffer(0);

    private int maxGroups;
    private @Nullable ZstdCompressCtx context;

    Compressor(long memoryBytes, Executor training) {
        this.trainer = new Trainer(memoryBytes, training);
        this.maxGroups = (int) Math.min(MAX_GROUPS, memoryBytes / MEMORY_PER_GROUP);
        if (maxGroups > 0) {
            // Loading takes 20 ms, too long for the packing thread, which event loops wait for. A failure is logged on
            // first use.
            CompletableFuture.runAsync(Native::load, training);
        }
    }

    /** Of all dictionaries and samples. Any thread may call it. */
    long bytes() {
        return bytes.get() + trainer.bytes();
    }

    /**
     * The result is valid until the next call. It is the record itself if compressing would gain too little.
     *
     * @param used whether the record has been asked for, so that the optional part of its payload may be worth keeping
     */
    PackedRecord compress(PackedRecord record, boolean used) {
        boolean keepsOptional = used && record.plainBytes() >= KEEP_OPTIONAL_FROM_BYTES;
        long plainBytes =
                keepsOptional ? record.payload().readableBytes() + record.attachedBytes() : record.plainBytes();
        if (maxGroups == 0 || plainBytes > MAX_PLAIN_BYTES) {
            return record;
        }
        try {
            CompressionGroup group = groupOf(record.payload().getInt(0));
            ByteBuf plain = group.isWorthTrying() ? join(record, (int) plainBytes) : null;
            return plain != null
                            && group.packed(
                                    plain, pack(plain, group.compressing()).readableBytes())
                    ? new PackedRecord(
                            record.header(), record.label(), packed, (int) plainBytes, group.dictionary(), List.of())
                    : record;
        } catch (LinkageError noZstd) {
            LOG.warn("Could not load zstd, so the cache holds fewer entries: {}", noZstd.toString());
            maxGroups = 0;
            return record;
        }
    }

    @Override
    public void close() {
        maxGroups = 0;
        groups.values().forEach(CompressionGroup::close);
        groups.clear();
        if (context != null) {
            context.close();
        }
    }

    private CompressionGroup groupOf(int name) {
        return groups.computeIfAbsent(
                groups.size() < maxGroups || groups.containsKey(name) ? name : OTHER_GROUPS,
                any -> new CompressionGroup(trainer, bytes));
    }

    /** The start of the payload and attachments, in one array. Null if an attachment has been freed. */
    private @Nullable ByteBuf join(PackedRecord record, int length) {
        ByteBuf payload = record.payload();
        if (length <= payload.readableBytes()) {
            return payload.slice(0, length);
        }
        joined.clear().ensureWritable(length);
        joined.writeBytes(payload, 0, payload.readableBytes());
        for (Body body : record.attachments()) {
            if (!body.retain()) {
                return null;
            }
            body.copyTo(joined, 0, Math.min(body.size(), length - joined.writerIndex()));
            body.release();
        }
        return joined;
    }

    private ByteBuf pack(ByteBuf plain, ZstdDictCompress dictionary) {
        if (context == null) {
            context = new ZstdCompressCtx();
        }
        int bound = (int) Zstd.compressBound(plain.readableBytes());
        packed.clear().ensureWritable(bound);
        int length = context.loadDict(dictionary)
                .setContentSize(false)
                .setDictID(false)
                .compressByteArray(packed.array(), 0, bound, plain.array(), plain.arrayOffset(), plain.readableBytes());
        // The library refuses to close a dictionary that a context still has.
        context.reset();
        return packed.writerIndex(length);
    }
}
