package dev.herdless.exchange;

import dev.herdless.http.CacheStatus;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import io.netty.buffer.ByteBuf;
import io.netty.util.concurrent.EventExecutor;

/**
 * One request from a client, and the way back to it. Only its event loop may use it.
 *
 * <p>It is answered either by {@link #reply}, or by {@link #begin}, parts, and then {@link #end} or {@link #abort}.
 * Once the client has gone, these only release what they are given.
 */
public interface Exchange {
    Request request();

    EventExecutor loop();

    /** Says who hears of the request's body and of the client's state. The body is held until someone does. */
    void listen(Listener listener);

    /** Stops or resumes reading the request's body. Parts that were already read still come. */
    void setReading(boolean reading);

    /** A whole answer whose body is small enough to be queued at once. */
    void reply(Reply reply);

    /** A 1xx other than 101. */
    void inform(ResponseHead interim);

    /** After a 101, parts in both directions are the tunnel's bytes. */
    void begin(ResponseHead head, CacheStatus status);

    /** Sends and releases it. */
    void write(ByteBuf part);

    void flush();

    /** False while enough is waiting to be sent. {@link Listener#writable} says when that has changed. */
    boolean isWritable();

    void end(Fields trailers);

    /** Breaks the transfer in a way that the client cannot take for its end. */
    void abort();

    /** Hears from the client. */
    interface Listener {
        /** Of the request's body. The attendant releases it. */
        default void uploadPart(ByteBuf part) {
            part.release();
        }

        /** No more has arrived for now. */
        default void uploadFlush() {}

        /** Only for a request that has a body, or a tunnel. */
        default void uploadEnd(Fields trailers) {}

        default void writable() {}

        /** The client has gone, or has been refused, before its answer ended. One who attends later hears it too. */
        void gone();
    }
}
