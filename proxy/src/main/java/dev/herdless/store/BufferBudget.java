package dev.herdless.store;

import dev.herdless.http.Body;
import java.util.IdentityHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Bounds the memory taken by bodies that eviction cannot free. Thread-safe.
 *
 * <p>{@link MemoryStore} limits the entries that it holds, but two kinds of body live outside that limit. One is a body
 * that is still being buffered, from the origin or from a client. The other is a body that a slow client is reading:
 * evicting its entry frees nothing, because the garbage collector keeps the body until the client is done. Enough of
 * either would exhaust the heap.
 *
 * <p>Code that buffers a body takes a {@link Reservation} and grows it as bytes arrive. If the budget refuses, the
 * response is streamed through and not stored. Code that sends a stored body calls {@link #beginReading} and
 * {@link #endReading}. Reading is never refused, since the body already exists, but it leaves less for reservations.
 */
public final class BufferBudget {
    /** Bodies up to this size need no budget, so large transfers cannot stop ordinary responses being cached. */
    private static final int ALWAYS_ALLOWED_BYTES = 32 * 1024;

    private static final long MIN_BUDGET_BYTES = 64L * 1024 * 1024;

    private final long maxBytes;
    private final long maxBodyBytes;
    private final AtomicLong usedBytes = new AtomicLong();
    private final IdentityHashMap<Body, Integer> readers = new IdentityHashMap<>();

    /**
     * The budget is half the size of the memory store, or 64 MiB if that is more, but at most half of the heap that the
     * store leaves free. No single body may be larger than half of the store.
     */
    public BufferBudget(long memoryBytes, long heapBytes) {
        this.maxBytes = Math.min(Math.max(memoryBytes / 2, MIN_BUDGET_BYTES), (heapBytes - memoryBytes) / 2);
        this.maxBodyBytes = memoryBytes / 2;
    }

    /** The share of the budget held for one body while it is buffered. Not thread-safe. */
    public final class Reservation {
        private long bytes;

        /** Grows the reservation to this total. Returns false, and changes nothing, if the budget does not allow it. */
        public boolean growTo(long totalBytes) {
            long more = totalBytes - bytes;
            if (totalBytes <= ALWAYS_ALLOWED_BYTES || more <= 0) {
                return true;
            }
            if (usedBytes.addAndGet(more) > maxBytes || totalBytes > maxBodyBytes) {
                usedBytes.addAndGet(-more);
                return false;
            }
            bytes = totalBytes;
            return true;
        }

        /** Sets the reservation to bytes that are held already, and so cannot be refused. */
        public void setTo(long totalBytes) {
            usedBytes.addAndGet(totalBytes - bytes);
            bytes = totalBytes;
        }

        public void release() {
            if (bytes > 0) {
                usedBytes.addAndGet(-bytes);
                bytes = 0;
            }
        }
    }

    /** Whether the budget allows a body that arrives in one piece. Nothing stays reserved. */
    public boolean canFit(int bytes) {
        Reservation reservation = new Reservation();
        boolean fits = reservation.growTo(bytes);
        reservation.release();
        return fits;
    }

    public Reservation newReservation() {
        return new Reservation();
    }

    /** A body counts once, however many clients are reading it. */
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
