package dev.herdless.server.http2;

import dev.herdless.exchange.Reply;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.server.connection.ClientExchange;
import dev.herdless.server.connection.ClientTimeout;
import dev.herdless.server.connection.InvalidRequestException;
import dev.herdless.server.connection.TimeoutCounter;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Stream;
import io.netty.util.concurrent.EventExecutor;
import org.jspecify.annotations.Nullable;

/**
 * One request on an HTTP/2 stream. What nobody reads of its body is held here and not credited to the client's window,
 * which bounds it and holds the client back.
 */
final class Http2Exchange extends ClientExchange {
    private final Http2Streams streams;
    private final Http2Writer writer;
    private final Http2Stream stream;
    private final Http2ResponseQueue answer;
    private final TimeoutCounter wait = new TimeoutCounter();
    private @Nullable ByteBuf heldBody;
    private @Nullable Fields heldTrailers;

    Http2Exchange(Http2Streams streams, Http2Writer writer, Http2Stream stream, Request request) {
        super(request);
        this.streams = streams;
        this.writer = writer;
        this.stream = stream;
        this.answer = new Http2ResponseQueue(writer, stream);
    }

    @Override
    public EventExecutor loop() {
        return writer.loop();
    }

    @Override
    public void reply(Reply reply) {
        if (!over) {
            over = true;
            sendWhole(reply);
        }
    }

    @Override
    public void inform(ResponseHead interim) {
        if (!over && !answer.hasBegun()) {
            writer.inform(stream, interim);
            writer.flush();
        }
    }

    @Override
    public void begin(ResponseHead head, CacheStatus status) {
        if (!over) {
            answer.begin(head, status);
        }
    }

    @Override
    public void write(ByteBuf part) {
        if (over || !part.isReadable()) {
            part.release();
        } else {
            answer.write(part);
            awaitRoom();
        }
    }

    @Override
    public void flush() {
        writer.flush();
    }

    @Override
    public boolean isWritable() {
        return over || !answer.isBehind();
    }

    @Override
    public void end(Fields trailers) {
        if (!over) {
            over = true;
            answer.end(trailers);
            finish();
        }
    }

    @Override
    public void abort() {
        if (!over) {
            over = true;
            writer.reset(stream, Http2Error.INTERNAL_ERROR);
        }
    }

    /** A part of the request's body, which stays the caller's. Returns how many of its bytes are done with. */
    int received(ByteBuf part) {
        int bytes = part.readableBytes();
        if (over || bytes == 0) {
            return bytes;
        }
        wait.progressed();
        if (heldBody == null && isReading()) {
            uploadPart(part.retainedSlice());
            return bytes;
        }
        // A copy, since a small slice would keep all of its read alive.
        heldBody = (heldBody == null ? Unpooled.buffer(bytes) : heldBody).writeBytes(part);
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
        if (part != null && (over || isReading())) {
            heldBody = null;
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

    /** The socket or a window may have room again. */
    void resumeAnswer() {
        answer.send();
        if (answer.isBehind()) {
            awaitRoom();
        } else {
            writable();
        }
    }

    void refuse(Reply refusal) {
        if (answer.hasBegun()) {
            writer.reset(stream, Http2Error.CANCEL);
        } else {
            gone();
            sendWhole(refusal);
        }
    }

    void closed() {
        heldBody = null;
        answer.discard();
        gone();
    }

    /** Called once a second. */
    void tick() {
        ClientTimeout now = patience();
        if (!wait.tick(now, answer.sentBytes())) {
            return;
        }
        if (now == ClientTimeout.UPLOAD) {
            refuse(streams.replyTo(InvalidRequestException.tooSlow(), request.isHead()));
        } else {
            // RFC 9113 §8.1: NO_ERROR stops the upload and leaves the answer standing.
            writer.reset(stream, now == ClientTimeout.GOODBYE ? Http2Error.NO_ERROR : Http2Error.CANCEL);
        }
    }

    private ClientTimeout patience() {
        if (answer.isBehind()) {
            return ClientTimeout.DOWNLOAD;
        }
        if (over) {
            return ClientTimeout.GOODBYE;
        }
        return request.hasBody() && stream.state().remoteSideOpen() && isReading()
                ? ClientTimeout.UPLOAD
                : ClientTimeout.NOTHING;
    }

    private void sendWhole(Reply reply) {
        answer.reply(reply);
        finish();
    }

    private void finish() {
        resumeUpload();
        awaitRoom();
        writer.flush();
    }

    private void awaitRoom() {
        if (answer.isBehind()) {
            streams.awaitRoom(this);
        }
    }
}
