package dev.herdless.server;

import dev.herdless.cache.Exchange;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/** What an exchange is in every version of HTTP: a request, and an attendant who hears from its client until it is over. */
abstract class ClientExchange implements Exchange {
    final Request request;

    /** Once the answer has ended or the client has gone, nothing more passes either way. */
    boolean over;

    private @Nullable Attendant attendant;
    private boolean reading = true;
    private boolean clientGone;

    ClientExchange(Request request) {
        this.request = request;
    }

    /** Hands on as much of the request's body as was held back. */
    abstract void resumeUpload();

    @Override
    public Request request() {
        return request;
    }

    @Override
    public void attend(Attendant next) {
        boolean first = attendant == null;
        attendant = next;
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

    boolean isReading() {
        return attendant != null && reading;
    }

    void uploadPart(ByteBuf part) {
        if (attendant == null || over) {
            part.release();
        } else {
            attendant.uploadPart(part);
        }
    }

    void uploadFlush() {
        if (attendant != null && !over) {
            attendant.uploadFlush();
        }
    }

    void uploadEnd(Fields trailers) {
        if (attendant != null && !over) {
            attendant.uploadEnd(trailers);
        }
    }

    void writable() {
        if (attendant != null && !over) {
            attendant.writable();
        }
    }

    void gone() {
        if (!over) {
            over = true;
            clientGone = true;
            if (attendant != null) {
                attendant.gone();
            }
        }
    }
}
