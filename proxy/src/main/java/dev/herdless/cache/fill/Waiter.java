package dev.herdless.cache.fill;

import dev.herdless.store.CacheEntry;
import io.netty.util.concurrent.EventExecutor;

/** Waits for a flight, holding no thread. */
public interface Waiter {
    EventExecutor loop();

    /** Whether a copy that is fit to serve spares the fetch that this one asked for. */
    default boolean accepts(CacheEntry entry) {
        return true;
    }

    /** Called once, on {@link #loop}. */
    void finished(Flight flight, FillResult result);
}
