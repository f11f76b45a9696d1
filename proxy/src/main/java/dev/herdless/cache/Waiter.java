package dev.herdless.cache;

import io.netty.util.concurrent.EventExecutor;

/** Waits for a flight, holding no thread. */
interface Waiter {
    EventExecutor loop();

    /** Called once, on {@link #loop}. */
    void landed(Flight flight, Landing landing);
}
