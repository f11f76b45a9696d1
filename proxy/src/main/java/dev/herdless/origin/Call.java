package dev.herdless.origin;

import dev.herdless.http.Fields;
import io.netty.buffer.ByteBuf;

/** One request to an origin, under way. Only its event loop may use it. Once it has ended, these do nothing. */
public interface Call {
    /**
     * Sends and releases a part of a streamed body or, after a 101, of the tunnel. What comes before there is a
     * connection is held.
     */
    void write(ByteBuf part);

    /** Ends a streamed body, or this direction of the tunnel. */
    void end(Fields trailers);

    void flush();

    /** False while enough is waiting to be sent. {@link Receiver#writable} says when that has changed. */
    boolean isWritable();

    /** Stops or resumes reading the answer. Parts that were already read still come; the timeout does not run. */
    void setReading(boolean reading);

    /** Gives it up. The receiver hears nothing more. */
    void cancel();
}
