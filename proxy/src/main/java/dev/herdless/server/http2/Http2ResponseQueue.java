package dev.herdless.server.http2;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.herdless.budget.BufferBudget;
import dev.herdless.budget.SocketMeter;
import dev.herdless.exchange.Reply;
import dev.herdless.http.Body;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Fields;
import dev.herdless.http.ResponseHead;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http2.Http2Stream;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The unsent part of one stream's response. It is sent as the client's flow-control windows and the socket allow.
 *
 * <p>Even the frame that ends the stream waits until the socket is writable. A client that does not read therefore
 * keeps its streams open, and the limit on concurrent streams bounds how much can be queued for it.
 *
 * <p>What waits here counts against the budget. A reply's body counts as one that is being read, so not while it is stored.
 */
final class Http2ResponseQueue {
    /**
     * A larger head is not encoded until the socket is writable. Flow control does not cover heads, so a client that
     * does not read could otherwise have a copy of a large head queued for each of its streams.
     */
    private static final int LARGEST_QUEUED_HEAD_BYTES = 16 * 1024;

    private static final long NOT_STALLED = -1;

    private final Http2Writer writer;
    private final Http2Stream stream;
    private final Queue<ByteBuf> unsent = new ArrayDeque<>(0);
    private boolean started;
    private long sentBytes;
    private long writtenBytes;

    private final BufferBudget budget;
    private BufferBudget.@Nullable Reservation reservation;

    /** The body of a reply, while {@link #unsent} has views of it. */
    private @Nullable Body reading;

    /** When the response was last sent in part, or began to wait. Only set while it waits. */
    private long stalledSinceNanos;

    private long sentBytesAtStall = NOT_STALLED;

    /** A reply whose head waits for the socket. */
    private @Nullable Reply unsentHead;

    /** Set when the response ends, and cleared once the end has been sent. */
    private @Nullable Fields trailers;

    Http2ResponseQueue(Http2Writer writer, Http2Stream stream, BufferBudget budget) {
        this.budget = budget;
        this.writer = writer;
        this.stream = stream;
    }

    boolean hasStarted() {
        return started;
    }

    /** Whether part of the response is waiting for a window or for the socket. */
    boolean isBlocked() {
        return !unsent.isEmpty() || trailers != null;
    }

    long sentBytes() {
        return sentBytes;
    }

    /** Even a quick client opens a window only after a round trip, so that time does not count. */
    long stalledMillis(long nowNanos) {
        long withheldNanos =
                unsent.isEmpty() ? 0 : writer.windowWithheldNanos(stream, nowNanos - stalledSinceNanos, nowNanos);
        return Math.max(0, NANOSECONDS.toMillis(withheldNanos) - SocketMeter.LONGEST_ROUND_TRIP_MILLIS);
    }

    void reply(Reply reply) {
        started = true;
        if (reply.to() - reply.from() <= writer.capacityBytes(stream)
                && (writer.isWritable() || writer.admitOvertaking(reply))) {
            writer.reply(stream, reply);
            writer.ended(stream);
            return;
        }
        if (reply.head().bytes().length > LARGEST_QUEUED_HEAD_BYTES) {
            unsentHead = reply;
        } else {
            writer.begin(stream, reply);
        }
        reading = reply.body();
        budget.beginReading(reading);
        for (int at = reply.from(); at < reply.to(); ) {
            ByteBuf piece = reply.body().piece(at, reply.to());
            at += piece.readableBytes();
            unsent.add(piece);
        }
        end(new Fields());
    }

    void begin(ResponseHead head, @Nullable CacheStatus status) {
        started = true;
        writer.begin(stream, head, status);
    }

    void write(ByteBuf part) {
        unsent.add(part);
        writtenBytes += part.readableBytes();
        send();
    }

    void end(Fields last) {
        trailers = last;
        send();
    }

    /** Sends as much as the windows and the socket allow. */
    void send() {
        sendFrames();
        if (!isBlocked()) {
            sentBytesAtStall = NOT_STALLED;
            release();
            return;
        }
        if (sentBytesAtStall != sentBytes) {
            sentBytesAtStall = sentBytes;
            stalledSinceNanos = writer.loop().ticker().nanoTime();
        }
        if (reading == null) {
            if (reservation == null) {
                reservation = budget.newBufferReservation();
            }
            reservation.setTo(writtenBytes - sentBytes);
        }
    }

    private void sendFrames() {
        if (unsentHead != null) {
            if (!writer.isWritable()) {
                return;
            }
            Reply reply = unsentHead;
            unsentHead = null;
            writer.begin(stream, reply);
        }
        while (writer.isWritable() && !unsent.isEmpty() && writer.capacityBytes(stream) > 0) {
            ByteBuf part = unsent.element();
            int length = Math.min(part.readableBytes(), writer.capacityBytes(stream));
            sentBytes += length;
            writer.data(stream, part, length);
            if (!part.isReadable()) {
                unsent.remove().release();
            }
        }
        if (trailers != null && unsent.isEmpty() && writer.isWritable()) {
            Fields last = trailers;
            trailers = null;
            writer.end(stream, last);
            writer.ended(stream);
        }
    }

    void discard() {
        unsentHead = null;
        trailers = null;
        while (!unsent.isEmpty()) {
            unsent.remove().release();
        }
        release();
    }

    private void release() {
        if (reading != null) {
            budget.endReading(reading);
            reading = null;
        }
        if (reservation != null) {
            reservation.release();
        }
    }
}
