package dev.herdless.server.http2;

import dev.herdless.budget.BufferBudget;
import dev.herdless.exchange.Reply;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.server.connection.ClientExchange;
import dev.herdless.server.connection.ClientTimeout;
import dev.herdless.server.connection.InvalidRequestException;
import dev.herdless.server.connection.Stall;
import dev.herdless.server.connection.TimeoutCounter;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Stream;
import io.netty.util.concurrent.EventExecutor;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One request on an HTTP/2 stream. While nobody is reading the request's body, it is buffered here and the client gets
 * no WINDOW_UPDATE for it. The stream's window therefore bounds the buffer and slows the client down.
 */
final class Http2Exchange extends ClientExchange {
    private final Http2Streams streams;
    private final Http2Writer writer;
    private final Http2Stream stream;
    private final Http2ResponseQueue response;
    private final TimeoutCounter timeoutCounter = new TimeoutCounter();
    private @Nullable ByteBuf heldBody;
    private @Nullable Fields heldTrailers;

    Http2Exchange(Http2Streams streams, Http2Writer writer, Http2Stream stream, Request request, BufferBudget budget) {
        super(request, budget);
        this.streams = streams;
        this.writer = writer;
        this.stream = stream;
        this.response = new Http2ResponseQueue(writer, stream, budget);
    }

    @Override
    public EventExecutor loop() {
        return writer.loop();
    }

    @Override
    public int pieceBytes(boolean offHeap) {
        return Math.min(streams.pieceBytes(), Http2CodecUtil.DEFAULT_MAX_FRAME_SIZE);
    }

    @Override
    protected long heldBytes() {
        return heldBody == null ? 0 : heldBody.capacity();
    }

    @Override
    public void reply(Reply reply) {
        if (!finished) {
            finished = true;
            sendReply(reply);
        }
    }

    @Override
    public void inform(ResponseHead interim) {
        if (!finished && !response.hasStarted() && admitInterim(interim, writer.isWritable())) {
            writer.inform(stream, interim);
            writer.flush();
        }
    }

    @Override
    public void begin(ResponseHead head, @Nullable CacheStatus status) {
        if (!finished) {
            response.begin(head, status);
        }
    }

    @Override
    public void write(ByteBuf part) {
        if (finished || !part.isReadable()) {
            part.release();
        } else {
            response.write(part);
            waitForCapacity();
        }
    }

    @Override
    public void flush() {
        writer.flush();
    }

    @Override
    public boolean isWritable() {
        return finished || !response.isBlocked();
    }

    @Override
    public void end(Fields trailers) {
        if (!finished) {
            finished = true;
            response.end(trailers);
            finish();
        }
    }

    @Override
    public void abort() {
        if (!finished) {
            finished = true;
            writer.reset(stream, Http2Error.INTERNAL_ERROR);
        }
    }

    /**
     * Receives a part of the request's body, which the caller still owns.
     *
     * @return how many bytes were consumed, and so can be returned to the client's window
     */
    int received(ByteBuf part) {
        int bytes = part.readableBytes();
        if (finished || bytes == 0) {
            return bytes;
        }
        timeoutCounter.recordProgress();
        if (heldBody == null && isReading()) {
            uploadPart(part.retainedSlice());
            return bytes;
        }
        // Copy it, because a small slice would keep its whole read buffer in memory.
        heldBody = (heldBody == null ? Unpooled.buffer(bytes) : heldBody).writeBytes(part);
        count();
        return 0;
    }

    void receivedEnd(Fields trailers) {
        if (request.hasBody()) {
            heldTrailers = trailers;
            resumeUpload();
        }
    }

    @Override
    protected void resumeUpload() {
        ByteBuf part = heldBody;
        if (part != null && (finished || isReading())) {
            heldBody = null;
            count();
            writer.consumed(stream, part.readableBytes());
            uploadPart(part);
            uploadFlush();
        }
        Fields trailers = heldTrailers;
        if (trailers != null && heldBody == null && isReading()) {
            heldTrailers = null;
            uploadEnd(trailers);
        }
    }

    /** Called when the socket has become writable or a window has grown. */
    void resumeResponse() {
        response.send();
        if (response.isBlocked()) {
            waitForCapacity();
        } else {
            writable();
        }
    }

    void reject(Reply errorReply) {
        if (response.hasStarted()) {
            writer.reset(stream, Http2Error.CANCEL);
        } else {
            gone();
            sendReply(errorReply);
        }
    }

    void closed() {
        heldBody = null;
        response.discard();
        release();
        gone();
    }

    long readerStalledMillis(long untilNanos) {
        return response.stalledMillis(untilNanos);
    }

    /** @param readUntilNanos see {@link DeliveryCheck#readUntilNanos} */
    void addStall(List<Stall> stalls, long readUntilNanos) {
        long readerMillis = readerStalledMillis(readUntilNanos);
        long senderMillis = timeoutCounter.stalledMillis(ClientTimeout.UPLOAD);
        long heldUpMillis = heldBody == null ? 0 : timeoutCounter.stalledMillis(ClientTimeout.NONE);
        if (readerMillis > 0) {
            stalls.add(new Stall(Stall.Kind.READER, readerMillis, this::drop));
        } else if (senderMillis > 0) {
            stalls.add(new Stall(Stall.Kind.SENDER, senderMillis, this::drop));
        } else if (heldUpMillis > 0) {
            stalls.add(new Stall(Stall.Kind.HELD_UP, heldUpMillis, this::drop));
        }
    }

    private void drop() {
        writer.reset(stream, Http2Error.CANCEL);
    }

    /** Called once a second. */
    void tick() {
        ClientTimeout timeout = currentTimeout();
        if (!timeoutCounter.tick(timeout, response.sentBytes())) {
            return;
        }
        if (timeout == ClientTimeout.UPLOAD) {
            reject(streams.replyTo(InvalidRequestException.timedOut(), request.isHead()));
        } else {
            // RFC 9113 §8.1: NO_ERROR stops the upload without making the client discard the response.
            writer.reset(stream, timeout == ClientTimeout.LINGER ? Http2Error.NO_ERROR : Http2Error.CANCEL);
        }
    }

    private ClientTimeout currentTimeout() {
        if (response.isBlocked()) {
            return ClientTimeout.DOWNLOAD;
        }
        if (finished) {
            return ClientTimeout.LINGER;
        }
        return request.hasBody() && stream.state().remoteSideOpen() && isReading()
                ? ClientTimeout.UPLOAD
                : ClientTimeout.NONE;
    }

    private void sendReply(Reply reply) {
        response.reply(reply);
        finish();
    }

    private void finish() {
        resumeUpload();
        waitForCapacity();
        writer.flush();
    }

    private void waitForCapacity() {
        if (response.isBlocked()) {
            streams.waitForCapacity(this);
        }
    }
}
