package dev.herdless.cache.fill;

import dev.herdless.exchange.ResponseStream;
import dev.herdless.http.Reason;
import dev.herdless.http.ResponseHead;
import org.jspecify.annotations.Nullable;

/** A waiter with a client behind it. If it started the flight, the fetch may stream the origin's response to it. */
public interface ClientWaiter extends Waiter {
    /** Whether the operator has frozen its route, so that an entry of any age may serve it. */
    boolean isFrozen();

    /** Whether it has a stale entry to serve if the origin fails. */
    boolean hasFallback();

    /** Passes on a 1xx response. */
    void inform(ResponseHead interim);

    /**
     * Begins to send the client the response that the origin is sending for this very request.
     *
     * @param reason why the response is not stored; null if it is expected to be
     * @return where to write the body; null if the client has no use for it and has been served in another way
     */
    @Nullable
    ResponseStream stream(ResponseHead head, @Nullable Reason reason);
}
