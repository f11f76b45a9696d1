package dev.herdless.cache.fill;

import dev.herdless.store.CacheEntry;
import io.netty.util.concurrent.EventExecutor;

/** Waits for a flight, holding no thread. */
public interface Waiter {
    EventExecutor loop();

    /** Whether this waiter is content with a usable entry that the fleet already has, instead of a fetch. */
    default boolean accepts(CacheEntry entry) {
        return true;
    }

    /** Called once, on {@link #loop}. */
    void finished(Flight flight, FillResult result);
}
