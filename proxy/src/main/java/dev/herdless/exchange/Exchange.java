package dev.herdless.exchange;

import dev.herdless.http.Body;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import io.netty.buffer.ByteBuf;
import io.netty.util.concurrent.EventExecutor;
import org.jspecify.annotations.Nullable;

/**
 * One request from a client, and the means to respond to it. Only its event loop may use it.
 *
 * <p>Respond either with {@link #reply}, or with {@link #begin}, any number of parts, and then {@link #end} or {@link
 * #abort}. Once the client has gone, these methods only release what they are given.
 */
public interface Exchange {
    Request request();

    EventExecutor loop();

    /**
     * Sets who is told of the request's body and of the client's state. The body is held back until there is a
     * listener.
     */
    void listen(Listener listener);

    /** Stops or resumes reading the request's body. Parts that were already read are still delivered. */
    void setReading(boolean reading);

    /** Counts this much of the request's body, which the caller keeps, against the budget until the exchange is over. */
    default void countBufferedBody(long bytes) {}

    /** The most that one {@link #write} should be given of a large body, so that little is queued if the client stalls. */
    default int pieceBytes(boolean offHeap) {
        return Body.SEGMENT_BYTES;
    }

    /** Sends a complete response whose body is small enough to be queued at once. */
    void reply(Reply reply);

    /** Sends a 1xx response other than 101. Except for the first 100, it is dropped if the client is behind. */
    void inform(ResponseHead interim);

    /**
     * Sends the head. After a 101, parts in both directions are the tunnel's bytes.
     *
     * @param status null to send no {@code Cache-Status}
     */
    void begin(ResponseHead head, @Nullable CacheStatus status);

    /** Queues a part of the body, and releases it. */
    void write(ByteBuf part);

    void flush();

    /** False while too much is waiting to be sent. {@link Listener#writable} is called when that changes. */
    boolean isWritable();

    void end(Fields trailers);

    /** Breaks off the response in a way that the client cannot mistake for its end. */
    void abort();

    /** Is told what the client does. */
    interface Listener {
        /** A part of the request's body. The listener releases it. */
        default void uploadPart(ByteBuf part) {
            part.release();
        }

        /** No more of the body has arrived for now. */
        default void uploadFlush() {}

        /** Called only for a request that has a body, or for a tunnel. */
        default void uploadEnd(Fields trailers) {}

        default void writable() {}

        /**
         * The client has gone, or has been refused, before its response ended. A listener that is set later is told
         * too.
         */
        void gone();
    }
}
