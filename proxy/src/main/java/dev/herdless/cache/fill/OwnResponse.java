package dev.herdless.cache.fill;

import dev.herdless.exchange.ResponseStream;
import dev.herdless.http.ResponseHead;
import dev.herdless.store.CacheEntry;
import java.util.function.Consumer;

/** A response that only the flight's requester may have. */
public sealed interface OwnResponse {
    record Complete(CacheEntry entry) implements OwnResponse {}

    /**
     * The body is still to come.
     *
     * @param relay sends the body to a stream, at that stream's pace. Unless it is called before {@link Waiter#finished}
     *     returns, the call to the origin is cancelled
     */
    record Arriving(ResponseHead head, Consumer<ResponseStream> relay) implements OwnResponse {}
}
