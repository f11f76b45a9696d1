package dev.herdless.origin;

import io.netty.util.concurrent.EventExecutor;

/** Somewhere to send requests. */
public interface Origin {
    /** Who goes first when the origin is at its limit. */
    enum Priority {
        CLIENT,
        REFRESH,
        WARMING
    }

    /**
     * Starts a call. It must be made on {@code loop}, where the call and its receiver then live. The receiver hears
     * nothing before this has returned.
     */
    Call send(OriginRequest request, Priority priority, EventExecutor loop, Receiver receiver);
}
