package dev.herdless.store;

import dev.herdless.http.Body;
import dev.herdless.runtime.Workers;
import io.netty.util.internal.PlatformDependent;
import java.lang.ref.Cleaner;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Moves large, popular bodies to direct memory, from which they are sent without being copied on every hit.
 *
 * <p>Direct memory is freed only when the garbage collector finds the body unreachable, so a body counts against the
 * limit until then. A body that does not fit stays on the heap. Thread-safe.
 */
public final class OffHeapBodies {
    private static final int FIRST_TRY_AT_HIT = 3;
    private static final int HITS_BETWEEN_TRIES = 32;

    private final long maxBytes;
    private final AtomicLong usedBytes = new AtomicLong();
    private final Executor workers;

    /** A holder class, so that the cleaner's thread is not started until the first body moves. */
    private static final class CleanerHolder {
        static final Cleaner CLEANER = Cleaner.create();
    }

    /** The limit is a third of the memory store or of the JVM's limit on direct memory, whichever is less. */
    public OffHeapBodies(long memoryBytes, Executor workers) {
        this.maxBytes = Math.min(memoryBytes, PlatformDependent.maxDirectMemory()) / 3;
        this.workers = workers;
    }

    /** Counts a hit on one of the entry's bodies, and moves that body once the entry proves popular. */
    public void hit(CacheEntry entry, Body body) {
        if (body.size() >= Body.SMALLEST_OFF_HEAP_BYTES
                && !body.isOffHeap()
                && entry.countHit() % HITS_BETWEEN_TRIES == FIRST_TRY_AT_HIT
                && canFit(body)) {
            // If the workers refuse, a later hit tries again.
            Workers.offer(() -> move(body), workers);
        }
    }

    private boolean canFit(Body body) {
        return usedBytes.get() + body.size() <= maxBytes;
    }

    private synchronized void move(Body body) {
        if (!body.isOffHeap() && canFit(body)) {
            int size = body.size();
            body.moveOffHeap();
            usedBytes.addAndGet(size);
            CleanerHolder.CLEANER.register(body, () -> usedBytes.addAndGet(-size));
        }
    }
}
