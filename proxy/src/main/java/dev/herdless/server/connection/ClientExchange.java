package dev.herdless.server.connection;

import dev.herdless.exchange.Exchange;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * The part of an exchange that is the same in every version of HTTP: the request, and the listener that is told about
 * the client's side of it until the response ends.
 *
 * <p>The request's body is not read until a listener is set. A listener that is set after the client has disconnected
 * is told so at once.
 */
public abstract class ClientExchange implements Exchange {
    protected final Request request;

    /** Set once the response has ended or the client has disconnected. After that, nothing is read or written. */
    protected boolean finished;

    private @Nullable Listener listener;
    private boolean reading = true;
    private boolean clientGone;

    protected ClientExchange(Request request) {
        this.request = request;
    }

    /** Delivers the part of the request's body that was buffered while nobody was reading. */
    protected abstract void resumeUpload();

    @Override
    public Request request() {
        return request;
    }

    @Override
    public void listen(Listener next) {
        boolean first = listener == null;
        listener = next;
        if (clientGone) {
            next.gone();
        } else if (first && request.hasBody()) {
            resumeUpload();
        }
    }

    @Override
    public void setReading(boolean on) {
        boolean resumed = on && !reading;
        reading = on;
        if (resumed && !finished) {
            resumeUpload();
        }
    }

    public boolean isReading() {
        return listener != null && reading;
    }

    public void uploadPart(ByteBuf part) {
        if (listener == null || finished) {
            part.release();
        } else {
            listener.uploadPart(part);
        }
    }

    public void uploadFlush() {
        if (listener != null && !finished) {
            listener.uploadFlush();
        }
    }

    public void uploadEnd(Fields trailers) {
        if (listener != null && !finished) {
            listener.uploadEnd(trailers);
        }
    }

    public void writable() {
        if (listener != null && !finished) {
            listener.writable();
        }
    }

    public void gone() {
        if (!finished) {
            finished = true;
            clientGone = true;
            if (listener != null) {
                listener.gone();
            }
        }
    }
}
