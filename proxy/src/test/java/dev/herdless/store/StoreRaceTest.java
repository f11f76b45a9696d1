package dev.herdless.store;

import static dev.herdless.store.StoreRig.A_MINUTE;
import static dev.herdless.store.StoreRig.MIB;
import static dev.herdless.store.StoreRig.key;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Readers check every byte while other threads replace entries, and free and reuse the memory that they were in. */
class StoreRaceTest {
    private static final int KEYS = 6_000;
    private static final int WRITES = 30_000;
    private static final int[] SIZES = {3_000, 3_000, 3_000, 3_000, 3_000, 200, 20_000, 70_000};

    @AutoClose
    private final StoreRig rig = new StoreRig(8 * MIB);

    @AutoClose("shutdownNow")
    private final ExecutorService threads = Executors.newCachedThreadPool();

    private final Documents documents = new Documents(1);

    /** For each key, the oldest version that a read may find from now on. */
    private final AtomicIntegerArray oldestAllowed = new AtomicIntegerArray(KEYS);

    private final AtomicInteger packedReads = new AtomicInteger();

    @Test
    void aReaderNeverSeesAnotherEntrysBytesOrAPurgedVersion() {
        CompletableFuture<Void> writing = CompletableFuture.runAsync(this::write, threads);
        List<CompletableFuture<Void>> others = IntStream.range(0, 3)
                .mapToObj(thread -> CompletableFuture.runAsync(
                        () -> {
                            Random random = new Random(thread);
                            while (!writing.isDone()) {
                                if (thread > 0) {
                                    read(random.nextInt(1 + random.nextInt(KEYS)));
                                } else if (!rig.runBackgroundWork()) {
                                    rig.memory.sweep(0, true);
                                }
                            }
                        },
                        threads))
                .toList();

        writing.join();
        others.forEach(CompletableFuture::join);

        assertThat(packedReads).hasPositiveValue();
        assertThat(rig.memory.usage().evictions()).isPositive();
        assertThat(rig.memory.usage().damagedEntries()).isZero();
    }

    private void write() {
        Random random = new Random(7);
        for (int version = 1; version <= WRITES; version++) {
            int number = random.nextInt(KEYS);
            if (random.nextInt(10) == 0) {
                rig.memory.purge(StoreRig.purge("url", "/" + number, false), 0);
            } else {
                rig.put(key("/" + number), A_MINUTE, Integer.toString(version), body(number, version));
            }
            oldestAllowed.set(number, version);
        }
    }

    private void read(int number) {
        int oldest = oldestAllowed.get(number);
        if (rig.memory.get(key("/" + number)) instanceof CacheEntry entry) {
            int version = Integer.parseInt(entry.envelope().tags().get(0));
            byte[] bytes = StoreRig.bytesOf(entry);
            assertThat(version).isGreaterThanOrEqualTo(oldest);
            if (bytes != null) {
                assertThat(bytes).isEqualTo(body(number, version));
                packedReads.addAndGet(entry.isPacked() ? 1 : 0);
            }
        }
    }

    private byte[] body(int number, int version) {
        return documents.document((long) number * WRITES + version, SIZES[number % SIZES.length]);
    }
}
