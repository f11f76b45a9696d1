package dev.herdless.exchange;

import dev.herdless.http.Body;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Fields;
import dev.herdless.http.ResponseHead;
import dev.herdless.origin.Call;
import dev.herdless.store.BufferBudget;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * An answer on its way to a client, no faster than the client takes it. What cannot be sent yet waits here on the
 * heap, and is counted as in transit. On the request's loop.
 */
public final class ResponseStream implements Exchange.Listener {
    /** Bytes on the heap are copied when they are queued, so a stalled client is given only this many. */
    private static final int HEAP_PIECE_BYTES = 64 * 1024;

    /** Is told how the response ended. */
    public interface Reporter {
        /** @param failed whether the origin broke off the transfer, or Herdless made an error response */
        void report(CacheStatus cacheStatus, int status, long bodyBytes, boolean failed);

        /** The client left before its response began. */
        void abandoned(CacheStatus cacheStatus);
    }

    private static final class Waiting {
        final Body body;
        final int to;
        int from;

        Waiting(Body body, int from, int to) {
            this.body = body;
            this.from = from;
            this.to = to;
        }
    }

    private final Reporter reporter;
    private final Exchange exchange;
    private final BufferBudget budget;
    private final Queue<Waiting> backlog = new ArrayDeque<>(1);
    private @Nullable Call source;
    private @Nullable Runnable whenGone;
    private boolean paused;

    /** Null until the answer has begun. */
    private @Nullable CacheStatus cacheStatus;

    private int status;
    private long sentBytes;
    private @Nullable Fields trailers;
    private boolean broken;
    private boolean over;
    private boolean draining;
    private boolean flushWanted;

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
        if (over) {
            cancel.run();
        }
    }

    /** Parts, and even the end, may come first. They wait for this. */
    public void begin(ResponseHead head, CacheStatus how) {
        cacheStatus = how;
        status = head.status();
        if (!over) {
            exchange.begin(head, how);
            drain();
            if (flushWanted) {
                flush();
            }
        } else {
            reporter.abandoned(how);
        }
    }

    /** Takes over the part. */
    public void add(ByteBuf part) {
        if (over) {
            part.release();
        } else if (isOpen() && backlog.isEmpty() && (source != null || exchange.isWritable())) {
            send(part);
            regulate();
        } else {
            add(Body.of(part));
            part.release();
        }
    }

    public void add(Body body) {
        add(body, 0, body.size());
    }

    public void add(Body body, int from, int to) {
        if (!over && from < to) {
            budget.beginReading(body);
            backlog.add(new Waiting(body, from, to));
            drain();
        }
    }

    public void flush() {
        flushWanted = cacheStatus == null;
        if (isOpen()) {
            exchange.flush();
        }
    }

    public void end(Fields last) {
        trailers = last;
        drain();
    }

    /** The origin broke off. */
    public void abort() {
        broken = true;
        drain();
    }

    @Override
    public void writable() {
        drain();
        flush();
    }

    @Override
    public void gone() {
        if (!over) {
            close();
            if (whenGone != null) {
                whenGone.run();
            }
        }
    }

    private boolean isOpen() {
        return cacheStatus != null && !over;
    }

    private void drain() {
        if (draining) {
            return;
        }
        draining = true;
        while (isOpen() && !broken && !backlog.isEmpty() && exchange.isWritable()) {
            sendPiece(backlog.element());
        }
        draining = false;
        if (isOpen() && broken) {
            close();
            exchange.abort();
        } else if (isOpen() && backlog.isEmpty() && trailers != null) {
            close();
            exchange.end(trailers);
        } else {
            regulate();
            if (isOpen() && !backlog.isEmpty()) {
                exchange.flush();
            }
        }
    }

    private void sendPiece(Waiting next) {
        ByteBuf piece = next.body.piece(
                next.from, next.body.isOffHeap() ? next.to : Math.min(next.to, next.from + HEAP_PIECE_BYTES));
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

    private void regulate() {
        boolean behind = !backlog.isEmpty() || !exchange.isWritable();
        if (source != null && behind != paused && !over) {
            paused = behind;
            source.setReading(!behind);
        }
    }

    private void close() {
        over = true;
        backlog.forEach(waiting -> budget.endReading(waiting.body));
        backlog.clear();
        if (cacheStatus != null) {
            reporter.report(cacheStatus, status, sentBytes, broken);
        }
    }
}
