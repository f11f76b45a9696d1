package dev.herdless.store;

import dev.herdless.http.Body;
import java.util.IdentityHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts the bytes of bodies outside the memory tier: those being collected, and those that slow clients keep alive.
 * When they reach the limit, large answers stream through unstored. Thread-safe.
 */
public final class Transit {
    /** So little is never refused, so that large transfers cannot stop ordinary answers from being cached. */
    private static final int ALWAYS_ALLOWED_BYTES = 32 * 1024;

    private final long maxBytes;
    private final AtomicLong usedBytes = new AtomicLong();
    private final IdentityHashMap<Body, Integer> readers = new IdentityHashMap<>();

    public Transit(long maxBytes) {
        this.maxBytes = maxBytes;
    }

    /** Room for one body that is being collected. For one thread. */
    public final class Room {
        private long bytes;

        /** Makes room for this many bytes in all. False if there is none. */
        public boolean growTo(long totalBytes) {
            long more = totalBytes - bytes;
            if (totalBytes <= ALWAYS_ALLOWED_BYTES || more <= 0) {
                return true;
            }
            if (usedBytes.addAndGet(more) > maxBytes) {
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

    public Room newRoom() {
        return new Room();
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
