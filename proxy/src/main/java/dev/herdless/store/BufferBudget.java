package dev.herdless.store;

import dev.herdless.http.Body;
import java.util.IdentityHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts the bytes of bodies that eviction cannot free: those being collected, and those that slow clients are reading.
 * When they reach the limit, large answers stream through unstored. Thread-safe.
 */
public final class BufferBudget {
    /** So little is never refused, so that large transfers cannot stop ordinary answers from being cached. */
    private static final int ALWAYS_ALLOWED_BYTES = 32 * 1024;

    private static final long AMPLE_BYTES = 64L * 1024 * 1024;

    private final long maxBytes;
    private final long largestBytes;
    private final AtomicLong usedBytes = new AtomicLong();
    private final IdentityHashMap<Body, Integer> readers = new IdentityHashMap<>();

    /** Bodies on their way share the heap with the memory tier. No one of them may be more than half of that. */
    public BufferBudget(long memoryBytes, long heapBytes) {
        this.maxBytes = Math.min(Math.max(memoryBytes / 2, AMPLE_BYTES), (heapBytes - memoryBytes) / 2);
        this.largestBytes = memoryBytes / 2;
    }

    /** Room for one body that is being collected. For one thread. */
    public final class Reservation {
        private long bytes;

        /** Makes room for this many bytes in all. False if there is none. */
        public boolean growTo(long totalBytes) {
            long more = totalBytes - bytes;
            if (totalBytes <= ALWAYS_ALLOWED_BYTES || more <= 0) {
                return true;
            }
            if (usedBytes.addAndGet(more) > maxBytes || totalBytes > largestBytes) {
                usedBytes.addAndGet(-more);
                return false;
            }
            bytes = totalBytes;
            return true;
        }

        public void release() {
            if (bytes > 0) {
                usedBytes.addAndGet(-bytes);
                bytes = 0;
            }
        }
    }

    /** For a body that comes whole. */
    public boolean canFit(int bytes) {
        Reservation room = new Reservation();
        boolean fits = room.growTo(bytes);
        room.release();
        return fits;
    }

    public Reservation newReservation() {
        return new Reservation();
    }

    /** A body counts once, however many are reading it. */
    public synchronized void beginReading(Body body) {
        if (readers.merge(body, 1, Integer::sum) == 1) {
            usedBytes.addAndGet(body.size());
        }
    }

    public synchronized void endReading(Body body) {
        if (readers.merge(body, -1, Integer::sum) == 0) {
            readers.remove(body);
            usedBytes.addAndGet(-body.size());
        }
    }
}
