package dev.herdless.store.packed;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import com.github.luben.zstd.ZstdDictCompress;
import dev.herdless.http.Body;
import dev.herdless.runtime.Workers;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Collects samples of records, and trains dictionaries on them. Training takes about a tenth of a second, so it runs on
 * another thread, one at a time. All groups' samples share one limit, and a group that meets it is trained on what it has.
 */
final class Trainer {
    private static final int MAX_DICTIONARY_BYTES = 16 * 1024;

    /** zstd wants many times the dictionary's size in samples. */
    private static final int SAMPLE_BYTES_PER_DICTIONARY_BYTE = 20;

    private static final int MAX_SAMPLES = 1_000;
    private static final int MIN_SAMPLES = 50;

    /** A dictionary helps only with the start of a large record. */
    private static final int MAX_SAMPLE_BYTES = 8 * 1024;

    private static final int MAX_GROUP_BYTES = 1024 * 1024;
    private static final long MAX_TOTAL_BYTES = 4L * 1024 * 1024;

    /** This share of the samples is left out of training, to judge the result by. */
    private static final int TESTED_FRACTION = 10;

    private static final double BETTER_ENOUGH = 0.97;

    private final long maxBytes;
    private final Executor executor;
    private final AtomicLong sampledBytes = new AtomicLong();
    private CompletableFuture<?> last = CompletableFuture.completedFuture(null);

    Trainer(long memoryBytes, Executor executor) {
        this.maxBytes = Math.min(MAX_TOTAL_BYTES, memoryBytes / 16);
        this.executor = executor;
    }

    /** One group's samples, off the heap. */
    final class Samples {
        private final ByteBuf bytes = Body.OFF_HEAP.directBuffer(0, MAX_GROUP_BYTES + MAX_SAMPLE_BYTES);
        private final int[] lengths = new int[MAX_SAMPLES];
        private int count;

        /** Returns false once there are enough. */
        boolean add(ByteBuf record) {
            int length = Math.min(record.readableBytes(), MAX_SAMPLE_BYTES);
            bytes.writeBytes(record, record.readerIndex(), length);
            lengths[count++] = length;
            boolean overLimit = sampledBytes.addAndGet(length) > maxBytes;
            return count < MAX_SAMPLES && bytes.writerIndex() < MAX_GROUP_BYTES && !(overLimit && count >= MIN_SAMPLES);
        }

        void discard() {
            sampledBytes.addAndGet(-bytes.writerIndex());
            bytes.release();
        }
    }

    /** Of the samples. Any thread may call it. */
    long bytes() {
        return sampledBytes.get();
    }

    Samples newSamples() {
        return new Samples();
    }

    /** Empty if the new dictionary is no better than the present one. It takes over the samples. */
    CompletableFuture<Optional<byte[]>> train(Samples samples, byte[] present) {
        CompletableFuture<Optional<byte[]>> result = last.thenCompose(
                        earlier -> Workers.supply(() -> better(samples, present), executor))
                .exceptionally(refused -> Optional.empty())
                .whenComplete((content, never) -> samples.discard());
        last = result;
        return result;
    }

    private static Optional<byte[]> better(Samples samples, byte[] present) {
        int[] training = Arrays.copyOf(samples.lengths, samples.count - samples.count / TESTED_FRACTION);
        int trainingBytes = Arrays.stream(training).sum();
        int capacity = Math.min(MAX_DICTIONARY_BYTES, trainingBytes / SAMPLE_BYTES_PER_DICTIONARY_BYTE);
        ByteBuf trained = Body.OFF_HEAP.directBuffer(capacity, capacity);
        try {
            long length = Zstd.trainFromBufferDirect(
                    samples.bytes.nioBuffer(0, trainingBytes), training, trained.nioBuffer(0, capacity));
            if (Zstd.isError(length)) {
                return Optional.empty();
            }
            byte[] content = ByteBufUtil.getBytes(trained, 0, (int) length);
            return Optional.of(content)
                    .filter(any -> packedBytes(samples, training.length, trainingBytes, content)
                            < BETTER_ENOUGH * packedBytes(samples, training.length, trainingBytes, present));
        } finally {
            trained.release();
        }
    }

    /** What the samples from this one on, which starts at this offset, compress to. */
    private static long packedBytes(Samples samples, int first, int offset, byte[] content) {
        try (ZstdDictCompress dictionary = new ZstdDictCompress(content, Compressor.LEVEL);
                ZstdCompressCtx context = new ZstdCompressCtx().loadDict(dictionary)) {
            long bytes = 0;
            for (int i = first, at = offset; i < samples.count; at += samples.lengths[i++]) {
                bytes += context.compress(ByteBufUtil.getBytes(samples.bytes, at, samples.lengths[i])).length;
            }
            return bytes;
        }
    }
}
