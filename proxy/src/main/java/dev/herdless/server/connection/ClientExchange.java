package dev.herdless.server.connection;

import dev.herdless.exchange.Exchange;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/** What an exchange is in every version of HTTP: a request, and an attendant who hears from its client until it is over. */
public abstract class ClientExchange implements Exchange {
    protected final Request request;

    /** Once the answer has ended or the client has gone, nothing more passes either way. */
    protected boolean over;

    private @Nullable Listener listener;
    private boolean reading = true;
    private boolean clientGone;

    protected ClientExchange(Request request) {
        this.request = request;
    }

    /** Hands on as much of the request's body as was held back. */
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
        if (resumed && !over) {
            resumeUpload();
        }
    }

    public boolean isReading() {
        return listener != null && reading;
    }

    public void uploadPart(ByteBuf part) {
        if (listener == null || over) {
            part.release();
        } else {
            listener.uploadPart(part);
        }
    }

    public void uploadFlush() {
        if (listener != null && !over) {
            listener.uploadFlush();
        }
    }

    public void uploadEnd(Fields trailers) {
        if (listener != null && !over) {
            listener.uploadEnd(trailers);
        }
    }

    public void writable() {
        if (listener != null && !over) {
            listener.writable();
        }
    }

    public void gone() {
        if (!over) {
            over = true;
            clientGone = true;
            if (listener != null) {
                listener.gone();
            }
        }
    }
}
