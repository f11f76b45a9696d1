package dev.herdless.testing;

import dev.herdless.http.Body;

/** The direct memory that bodies and stores have taken since this was created. */
public final class OffHeapMemory {
    private final long bytesAtStart = allocatedBytes();

    public long bytes() {
        return allocatedBytes() - bytesAtStart;
    }

    public void awaitAllFreed() {
        Stage.until("all direct memory is freed", () -> bytes() <= 0);
    }

    private static long allocatedBytes() {
        return Body.OFF_HEAP.metric().usedDirectMemory();
    }
}
