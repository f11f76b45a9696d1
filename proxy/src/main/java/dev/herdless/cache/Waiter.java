package dev.herdless.cache;

import dev.herdless.store.CacheEntry;
import io.netty.util.concurrent.EventExecutor;

/** Waits for a flight, holding no thread. */
interface Waiter {
    EventExecutor loop();

    /** Whether a copy that is fit to serve spares the fetch that this one asked for. */
    default boolean accepts(CacheEntry copy) {
        return true;
    }

    /** Called once, on {@link #loop}. */
    void finished(Flight flight, FillResult landing);
}
