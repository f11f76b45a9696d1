package dev.herdless.exchange;

import static java.util.Objects.requireNonNull;

import dev.herdless.budget.BufferBudget;
import dev.herdless.http.Body;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Fields;
import dev.herdless.http.ResponseHead;
import dev.herdless.origin.Call;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Sends a response to a client, no faster than the client takes it. Only the request's event loop uses it.
 *
 * <p>What cannot be sent yet waits in a backlog, which counts against the {@link BufferBudget}. If the body comes from
 * an origin call that only this client needs, {@link #pace} stops reading that call while the client is behind, so the
 * backlog stays small.
 *
 * <p>The two ends advance separately, and each has its own state. The body can begin, and even end, before the head may
 * be sent: the head of a write's response waits until its invalidation is done.
 */
public final class ResponseStream implements Exchange.Listener {
    /** Is told how the response ended. */
    public interface Reporter {
        /** @param failed whether the origin broke off the transfer, or Herdless made an error response */
        void report(CacheStatus cacheStatus, int status, long bodyBytes, boolean failed);

        /** The client left before its response began. */
        void abandoned(CacheStatus cacheStatus);
    }

    private enum Output {
        AWAITING_HEAD,
        /** The head has not been given yet, and a flush is due as soon as it is sent. */
        AWAITING_HEAD_TO_FLUSH,
        SENDING,
        /** The response has ended or been aborted, or the client has gone. */
        CLOSED
    }

    private enum Input {
        OPEN,
        /** The whole body has been added. The response ends when the backlog is sent. */
        ENDED,
        ABORTED
    }

    private static final class Unsent {
        final Body body;
        final int to;
        int from;

        Unsent(Body body, int from, int to) {
            this.body = body;
            this.from = from;
            this.to = to;
        }
    }

    private final Reporter reporter;
    private final Exchange exchange;
    private final BufferBudget budget;
    private final Queue<Unsent> backlog = new ArrayDeque<>(1);
    private Output output = Output.AWAITING_HEAD;
    private Input input = Input.OPEN;

    private @Nullable Call source;
    private @Nullable Runnable whenGone;
    private boolean sourcePaused;

    /** Null until the head is given. */
    private @Nullable CacheStatus cacheStatus;

    private int status;
    private long sentBytes;
    private @Nullable Fields trailers;

    /** Guards {@link #drain} against re-entry: a write to the exchange can call {@link #writable}. */
    private boolean draining;

    public ResponseStream(Exchange exchange, Reporter reporter, BufferBudget budget) {
        this.reporter = reporter;
        this.exchange = exchange;
        this.budget = budget;
    }

    /**
     * From now on the call is read only while the client keeps up.
     *
     * @param cancel run if the client leaves
     */
    public void pace(Call call, Runnable cancel) {
        source = call;
        whenGone = cancel;
        if (output == Output.CLOSED) {
            cancel.run();
        }
    }

    /** Sends the head, and then whatever has come of the body. */
    public void begin(ResponseHead head, CacheStatus how) {
        cacheStatus = how;
        status = head.status();
        if (output == Output.CLOSED) {
            reporter.abandoned(how);
            return;
        }
        boolean flushDue = output == Output.AWAITING_HEAD_TO_FLUSH;
        output = Output.SENDING;
        exchange.begin(head, how);
        drain();
        if (flushDue) {
            flush();
        }
    }

    /** Adds a part of the body, and takes over releasing it. */
    public void add(ByteBuf part) {
        if (output == Output.CLOSED) {
            part.release();
        } else if (isSending() && backlog.isEmpty() && (source != null || exchange.isWritable())) {
            send(part);
            pauseOrResumeSource();
        } else {
            add(Body.of(part));
            part.release();
        }
    }

    public void add(Body body) {
        add(body, 0, body.size());
    }

    public void add(Body body, int from, int to) {
        if (output != Output.CLOSED && from < to) {
            budget.beginReading(body);
            backlog.add(new Unsent(body, from, to));
            drain();
        }
    }

    public void flush() {
        if (isSending()) {
            exchange.flush();
        } else if (output == Output.AWAITING_HEAD) {
            output = Output.AWAITING_HEAD_TO_FLUSH;
        }
    }

    public void end(Fields last) {
        trailers = last;
        if (input == Input.OPEN) {
            input = Input.ENDED;
        }
        drain();
    }

    /** The origin broke off the body. */
    public void abort() {
        input = Input.ABORTED;
        drain();
    }

    @Override
    public void writable() {
        drain();
        flush();
    }

    @Override
    public void gone() {
        if (output != Output.CLOSED) {
            close();
            if (whenGone != null) {
                whenGone.run();
            }
        }
    }

    private boolean isSending() {
        return output == Output.SENDING;
    }

    private void drain() {
        if (draining) {
            return;
        }
        draining = true;
        while (isSending() && input != Input.ABORTED && !backlog.isEmpty() && exchange.isWritable()) {
            sendPiece(backlog.element());
        }
        draining = false;
        if (isSending() && input == Input.ABORTED) {
            close();
            exchange.abort();
        } else if (isSending() && input == Input.ENDED && backlog.isEmpty()) {
            close();
            exchange.end(requireNonNull(trailers));
        } else {
            pauseOrResumeSource();
            if (isSending() && !backlog.isEmpty()) {
                exchange.flush();
            }
        }
    }

    private void sendPiece(Unsent next) {
        ByteBuf piece = next.body.piece(
                next.from, next.from + Math.min(next.to - next.from, exchange.pieceBytes(next.body.isOffHeap())));
        next.from += piece.readableBytes();
        if (next.from == next.to) {
            budget.endReading(backlog.remove().body);
        }
        send(piece);
    }

    private void send(ByteBuf part) {
        sentBytes += part.readableBytes();
        exchange.write(part);
    }

    private void pauseOrResumeSource() {
        boolean behind = !backlog.isEmpty() || !exchange.isWritable();
        if (source != null && behind != sourcePaused && output != Output.CLOSED) {
            sourcePaused = behind;
            source.setReading(!behind);
        }
    }

    private void close() {
        output = Output.CLOSED;
        backlog.forEach(unsent -> budget.endReading(unsent.body));
        backlog.clear();
        if (cacheStatus != null) {
            reporter.report(cacheStatus, status, sentBytes, input == Input.ABORTED);
        }
    }
}
