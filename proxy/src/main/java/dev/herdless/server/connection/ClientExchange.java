package dev.herdless.server.connection;

import dev.herdless.budget.BufferBudget;
import dev.herdless.exchange.Exchange;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * The part of an exchange that is the same in every version of HTTP: the request, and the listener that is told about
 * the client's side of it until the response ends.
 *
 * <p>The request's body is not read until a listener is set. A listener that is set after the client has disconnected
 * is told so at once.
 *
 * <p>A request that gets no response at once counts against the budget until its connection or stream is done with it.
 */
public abstract class ClientExchange implements Exchange {
    /** Reserved for an upload before any of it is read, since about this much arrives before it can be paused. */
    private static final int UPLOAD_BYTES = 128 * 1024;

    protected final Request request;

    /** Set once the response has ended or the client has disconnected. After that, nothing is read or written. */
    protected boolean finished;

    private @Nullable Listener listener;
    private boolean reading = true;
    private boolean clientGone;

    private final BufferBudget budget;
    private BufferBudget.@Nullable Reservation reservation;
    private long bufferedBodyBytes;
    private long uploadedBytes;
    private boolean uploaded;
    private boolean released;
    private boolean sentContinue;

    protected ClientExchange(Request request, BufferBudget budget) {
        this.budget = budget;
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

    @Override
    public void countBufferedBody(long bytes) {
        bufferedBodyBytes = bytes;
        count();
    }

    /** Counts the request against the budget, unless it has been released. */
    public void count() {
        if (!released) {
            if (reservation == null) {
                reservation = budget.newBufferReservation();
            }
            long length = uploaded ? uploadedBytes : request.bodyLength();
            long uploadBytes = length == Request.UNKNOWN_LENGTH ? UPLOAD_BYTES : Math.min(length, UPLOAD_BYTES);
            reservation.setTo(request.weight() + Math.max(uploadBytes, bufferedBodyBytes) + heldBytes());
        }
    }

    /** Returns the request's share to the budget, for good. */
    public void release() {
        released = true;
        if (reservation != null) {
            reservation.release();
        }
    }

    /**
     * Whether to send a 1xx response. An origin can send any number of them, and no flow control slows it down, so they
     * are dropped while the client is behind. The first 100 is always sent, because the client may be waiting for it.
     */
    protected boolean admitInterim(ResponseHead interim, boolean socketWritable) {
        boolean firstContinue = interim.status() == 100 && !sentContinue;
        sentContinue |= firstContinue;
        return firstContinue || socketWritable;
    }

    /** What this version of HTTP holds for the exchange, besides its request. */
    protected long heldBytes() {
        return 0;
    }

    public boolean isReading() {
        return listener != null && reading;
    }

    public void uploadPart(ByteBuf part) {
        uploadedBytes += part.readableBytes();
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
        uploaded = true;
        if (reservation != null) {
            count();
        }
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
