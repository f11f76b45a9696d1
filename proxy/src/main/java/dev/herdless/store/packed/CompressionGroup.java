package dev.herdless.store.packed;

import com.github.luben.zstd.ZstdDictCompress;
import io.netty.buffer.ByteBuf;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One group's dictionary, and the decisions when to train another and when not to compress at all. Only the packing thread
 * uses it.
 *
 * <p>A group starts with an empty dictionary. It takes samples of its first records, has a dictionary trained on them, and
 * then measures how well that does. It trains again when records compress clearly worse than they did, which means that
 * the API's responses have changed. It also trains again now and then, ever more seldom while that gains nothing.
 *
 * <p>After a few records in a row that did not shrink, as with images, only a dwindling share of them is tried.
 */
final class CompressionGroup {
    /** A record stays uncompressed unless it shrinks to this share, since each hit on it pays for decompressing. */
    private static final double USEFUL_SHARE = 0.88;

    private static final int FAILURES_BEFORE_SKIPPING = 8;
    private static final int MAX_SKIPPED = 256;

    /** How well records compress is measured over this many. */
    private static final int WINDOW_RECORDS = 500;

    private static final double WORSE_ENOUGH_TO_TRAIN = 1.1;
    private static final int FIRST_TRAINING_INTERVAL = 80_000;
    private static final int MAX_TRAINING_INTERVAL = 1_280_000;

    /** zstd's match tables for a dictionary at this level. */
    private static final int COMPRESSING_BYTES = 320 * 1024;

    private final Trainer trainer;
    private final AtomicLong totalBytes;

    private byte[] content = {};
    private ZstdDictCompress compressing;
    private Dictionary dictionary;

    private Trainer.@Nullable Samples samples;
    private @Nullable CompletableFuture<Optional<byte[]>> training;
    private int trainingInterval = FIRST_TRAINING_INTERVAL;
    private int recordsUntilTraining;

    private int windowRecords;
    private double windowShares;

    /** The share that records shrank to in the best window since the last training. */
    private double bestShare = Double.POSITIVE_INFINITY;

    private int failures;
    private int toSkip;

    CompressionGroup(Trainer trainer, AtomicLong totalBytes) {
        this.trainer = trainer;
        this.totalBytes = totalBytes;
        this.compressing = new ZstdDictCompress(content, Compressor.LEVEL);
        this.dictionary = new Dictionary(content, totalBytes);
        totalBytes.addAndGet(COMPRESSING_BYTES);
    }

    ZstdDictCompress compressing() {
        return compressing;
    }

    Dictionary dictionary() {
        return dictionary;
    }

    /** Call it once for each record, before using the dictionary. */
    boolean isWorthTrying() {
        if (training != null && training.isDone()) {
            trained(training.join());
        }
        if (samples == null && training == null && --recordsUntilTraining <= 0) {
            samples = trainer.newSamples();
        }
        // Small records may shrink only with a dictionary, so sampling goes on though they fail without one.
        return samples != null || toSkip-- <= 0;
    }

    /** Learns from a record that was compressed. Returns whether it shrank enough. */
    boolean packed(ByteBuf plain, int packedBytes) {
        if (samples != null && !samples.add(plain)) {
            training = trainer.train(samples, content);
            samples = null;
        }
        double share = (double) packedBytes / plain.readableBytes();
        measure(share);
        failures = share <= USEFUL_SHARE ? 0 : failures + 1;
        toSkip = Math.min(MAX_SKIPPED, failures - FAILURES_BEFORE_SKIPPING);
        return failures == 0;
    }

    void close() {
        if (samples != null) {
            samples.discard();
        }
        compressing.close();
        dictionary.release();
        totalBytes.addAndGet(-COMPRESSING_BYTES);
    }

    private void measure(double share) {
        windowShares += share;
        if (++windowRecords == WINDOW_RECORDS) {
            double mean = windowShares / WINDOW_RECORDS;
            if (mean > bestShare * WORSE_ENOUGH_TO_TRAIN) {
                recordsUntilTraining = 0;
            }
            bestShare = Math.min(bestShare, mean);
            startWindow();
        }
    }

    /** @param better empty if training found nothing better than the present dictionary */
    private void trained(Optional<byte[]> better) {
        training = null;
        trainingInterval =
                better.isPresent() ? FIRST_TRAINING_INTERVAL : Math.min(MAX_TRAINING_INTERVAL, 2 * trainingInterval);
        recordsUntilTraining = trainingInterval;
        bestShare = Double.POSITIVE_INFINITY;
        startWindow();
        if (better.isPresent()) {
            compressing.close();
            dictionary.release();
            content = better.get();
            compressing = new ZstdDictCompress(content, Compressor.LEVEL);
            dictionary = new Dictionary(content, totalBytes);
            toSkip = 0;
        }
    }

    private void startWindow() {
        windowRecords = 0;
        windowShares = 0;
    }
}
