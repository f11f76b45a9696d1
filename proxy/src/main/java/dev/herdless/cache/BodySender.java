package dev.herdless.cache;

import dev.herdless.cache.fill.BodyChecksum;
import dev.herdless.exchange.Exchange;
import dev.herdless.exchange.ResponseStream;
import dev.herdless.http.Body;
import dev.herdless.http.Fields;
import dev.herdless.store.GrowingBody;
import io.netty.buffer.ByteBuf;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Sends a growing body to one client, as fast as that client takes it. Only the request's event loop uses it. */
final class BodySender implements Exchange.Listener {
    private enum State {
        READY,
        /** A write to the exchange can call {@link #writable}, which must not start to send again. */
        SENDING,
        CLOSED
    }

    private final Exchange exchange;
    private final ResponseStream stream;
    private final long to;
    private final BodyChecksum sent;

    private State state = State.READY;
    private GrowingBody.Reader reader;
    private @Nullable Function<BodyChecksum, GrowingBody.@Nullable Reader> resume;

    /**
     * @param to the position at which to stop
     * @param resume called at most once, if the reader fails. It gives a reader of the rest, or null if there is none
     */
    BodySender(
            Exchange exchange,
            ResponseStream stream,
            GrowingBody.Reader reader,
            long to,
            Function<BodyChecksum, GrowingBody.@Nullable Reader> resume) {
        this.exchange = exchange;
        this.stream = stream;
        this.reader = reader;
        this.to = to;
        this.sent = new BodyChecksum(reader.position());
        this.resume = resume;
    }

    void start() {
        reader.listen(this::send);
        exchange.listen(this);
        send();
    }

    @Override
    public void writable() {
        // The stream holds a piece if the budget made the response wait after that piece was taken.
        stream.writable();
        send();
    }

    @Override
    public void gone() {
        close();
        stream.gone();
    }

    private void send() {
        if (state != State.READY) {
            return;
        }
        Body whole = reader.whole();
        if (whole != null && whole.retain()) {
            int from = (int) reader.position();
            handOver();
            stream.add(whole, from, (int) Math.min(to, whole.size()));
            whole.release();
            stream.end(new Fields());
            return;
        }
        state = State.SENDING;
        for (ByteBuf piece = nextPiece(); piece != null; piece = nextPiece()) {
            if (resume != null) {
                sent.add(piece);
            }
            stream.add(piece);
        }
        if (state == State.SENDING) {
            state = State.READY;
            endOrFlush();
        }
    }

    private @Nullable ByteBuf nextPiece() {
        return state == State.SENDING && exchange.isWritable()
                ? reader.next(Math.min(to, reader.position() + exchange.pieceBytes(/* offHeap= */ false)))
                : null;
    }

    private void endOrFlush() {
        GrowingBody.State body = reader.state();
        if (body == GrowingBody.State.COMPLETE || reader.position() >= to) {
            handOver();
            stream.end(new Fields());
        } else if (body == GrowingBody.State.GROWING) {
            stream.flush();
        } else {
            resumeOrAbort();
        }
    }

    private void resumeOrAbort() {
        GrowingBody.Reader rest = resume == null ? null : resume.apply(sent);
        resume = null;
        if (rest == null) {
            handOver();
            stream.abort();
        } else {
            reader.close();
            reader = rest;
            reader.listen(this::send);
            // A reader is woken only after it has asked for bytes.
            send();
        }
    }

    /** The stream finishes the response by itself. */
    private void handOver() {
        close();
        exchange.listen(stream);
    }

    private void close() {
        state = State.CLOSED;
        reader.close();
    }
}
