package dev.herdless.store;

import dev.herdless.http.Body;
import io.netty.util.internal.PlatformDependent;
import java.lang.ref.Cleaner;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Moves large bodies that are in demand to direct memory, which saves a copy on every hit.
 *
 * <p>Direct memory comes back only when the collector gets round to a dead body. So its use is counted until then, and
 * a body that finds no room simply stays on the heap. Thread-safe.
 */
public final class OffHeapBodies {
    private static final int FIRST_TRY_AT_HIT = 3;
    private static final int HITS_BETWEEN_TRIES = 32;

    private final long maxBytes;
    private final AtomicLong usedBytes = new AtomicLong();
    private final Executor workers;

    /** Its thread starts with the first body that moves. */
    private static final class Reaper {
        static final Cleaner CLEANER = Cleaner.create();
    }

    /** A third of the memory tier may move, into a third of the direct memory that Java allows. */
    public OffHeapBodies(long memoryBytes, Executor workers) {
        this.maxBytes = Math.min(memoryBytes, PlatformDependent.maxDirectMemory()) / 3;
        this.workers = workers;
    }

    /** Notes a hit on one of the copy's bodies. */
    public void hit(CacheEntry copy, Body body) {
        if (body.size() >= Body.SMALLEST_OFF_HEAP_BYTES
                && !body.isOffHeap()
                && copy.countHit() % HITS_BETWEEN_TRIES == FIRST_TRY_AT_HIT
                && hasRoom(body)) {
            workers.execute(() -> move(body));
        }
    }

    private boolean hasRoom(Body body) {
        return usedBytes.get() + body.size() <= maxBytes;
    }

    private synchronized void move(Body body) {
        if (!body.isOffHeap() && hasRoom(body)) {
            int size = body.size();
            body.moveOffHeap();
            usedBytes.addAndGet(size);
            Reaper.CLEANER.register(body, () -> usedBytes.addAndGet(-size));
        }
    }
}
