package dev.herdless.cache.fill;

import dev.herdless.http.Body;
import dev.herdless.http.ResponseHead;
import dev.herdless.store.GrowingBody;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Those who wait for one flight. The requester shares the flight's event loop and is called directly. The others join
 * and leave from any loop, under this object's monitor, and are called by a task on their own loop.
 */
final class FlightWaiters {
    private final Flights flights;
    private @Nullable Waiter requester;

    private @Nullable Set<Waiter> joined;
    private @Nullable StreamingResponse shared;
    private boolean closed;

    FlightWaiters(Flights flights, Waiter requester) {
        this.flights = flights;
        this.requester = requester;
    }

    /** Null once it has left. */
    @Nullable
    Waiter requester() {
        return requester;
    }

    void requesterLeft() {
        requester = null;
    }

    /** Returns false if the flight has finished. */
    synchronized boolean join(Waiter waiter) {
        if (closed) {
            return false;
        }
        if (joined == null) {
            joined = new LinkedHashSet<>();
        }
        joined.add(waiter);
        if (shared != null) {
            offer(shared, waiter);
        }
        return true;
    }

    synchronized void leave(Waiter waiter) {
        flights.waitersLeft(!closed && joined != null && joined.remove(waiter) ? 1 : 0);
    }

    void interim(ResponseHead head) {
        if (requester != null) {
            requester.interim(head);
        }
    }

    /** Offers the response to those who wait now, and to those who join later. */
    void stream(StreamingResponse response) {
        if (response.isJudged()) {
            synchronized (this) {
                shared = response;
                if (joined != null) {
                    joined.forEach(waiter -> offer(response, waiter));
                }
            }
        }
        if (requester != null) {
            requester.streaming(response, response.body().open(0, requester.loop()));
        }
    }

    /** From now on nobody joins or leaves. */
    synchronized void close() {
        closed = true;
        flights.waitersLeft(joined == null ? 0 : joined.size());
    }

    /** Call it after {@link #close}, while holding the result's body. Each waiter then holds that until it has been told. */
    void finished(FillResult result) {
        if (requester != null) {
            requester.finished(result);
        }
        if (joined != null) {
            Body body = result instanceof FillResult.Filled filled
                    ? filled.entry().envelope().body()
                    : Body.EMPTY;
            for (Waiter waiter : joined) {
                body.retain();
                waiter.loop().execute(() -> {
                    try {
                        waiter.finished(result);
                    } finally {
                        body.release();
                    }
                });
            }
        }
    }

    /** The reader is opened here, so that the start of the body cannot be discarded before the waiter's task runs. */
    private static void offer(StreamingResponse response, Waiter waiter) {
        GrowingBody.Reader reader = response.body().open(0, waiter.loop());
        waiter.loop().execute(() -> waiter.streaming(response, reader));
    }
}
