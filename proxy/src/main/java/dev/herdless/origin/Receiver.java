package dev.herdless.origin;

import dev.herdless.http.Fields;
import dev.herdless.http.Problem;
import dev.herdless.http.ResponseHead;
import io.netty.buffer.ByteBuf;

/** Hears an origin's answer: any interim heads, one head, parts, and then either {@code end} or {@code failed}. */
public interface Receiver {
    /** A 1xx other than 101. */
    void interim(ResponseHead head);

    /**
     * Its hop-by-hop fields are gone, and it is the receiver's to change. A 101 keeps {@code Upgrade}, and the parts
     * after it are the tunnel's bytes.
     */
    void head(ResponseHead head);

    /** The receiver releases it. */
    void part(ByteBuf part);

    /** No more has arrived for now. */
    void flush();

    /** The body is whole. */
    void end(Fields trailers);

    /** There is no answer or, after {@link #head}, no whole one. */
    void failed(Problem problem);

    /** The call takes more of the request's body. */
    void writable();
}
