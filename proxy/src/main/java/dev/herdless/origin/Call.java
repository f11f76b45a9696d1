package dev.herdless.origin;

import dev.herdless.http.Fields;
import io.netty.buffer.ByteBuf;

/** A request to an origin that is in progress. Use it only on its event loop. After it ends, its methods do nothing. */
public interface Call {
    /**
     * Sends a part of a streamed request body or, after a 101, bytes of the tunnel. The call releases the buffer. Parts
     * written before there is a connection are buffered.
     */
    void write(ByteBuf part);

    /** Ends a streamed body, or this direction of the tunnel. */
    void end(Fields trailers);

    void flush();

    /** False while too much is waiting to be sent. {@link Receiver#writable} is called when that changes. */
    boolean isWritable();

    /**
     * Pauses or resumes reading the response. During a pause the timeout stops, but parts already read still arrive.
     */
    void setReading(boolean reading);

    /** Abandons the call. The receiver gets no further callbacks. */
    void cancel();
}
