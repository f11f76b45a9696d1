package dev.herdless.server.http2;

import static io.netty.handler.codec.http2.Http2CodecUtil.DEFAULT_MAX_FRAME_SIZE;
import static io.netty.handler.codec.http2.Http2CodecUtil.FRAME_HEADER_LENGTH;

import dev.herdless.exchange.Reply;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Fields;
import dev.herdless.http.HeadBuffer;
import dev.herdless.http.ResponseHead;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Flags;
import io.netty.handler.codec.http2.Http2FrameTypes;
import io.netty.handler.codec.http2.Http2RemoteFlowController;
import io.netty.handler.codec.http2.Http2Stream;
import io.netty.util.concurrent.EventExecutor;

/**
 * The writing side of an HTTP/2 connection. Netty keeps the streams' states and windows and sends the control frames.
 * Answers are framed here, so that a hit leaves in one buffer with no promise, and one read's answers in one flush.
 */
final class Http2Writer {
    private final ChannelHandlerContext context;
    private final Http2ConnectionHandler codec;
    private final Http2RemoteFlowController windows;
    private final Http2Stream wholeConnection;
    private boolean firstBlock = true;
    private boolean holding;

    Http2Writer(ChannelHandlerContext context, Http2ConnectionHandler codec) {
        this.context = context;
        this.codec = codec;
        this.windows = codec.encoder().flowController();
        this.wholeConnection = codec.connection().connectionStream();
    }

    EventExecutor loop() {
        return context.executor();
    }

    boolean isWritable() {
        return context.channel().isWritable();
    }

    /** The most that the stream's next DATA frame may carry. Never negative. */
    int roomBytes(Http2Stream stream) {
        int window = Math.min(windows.windowSize(stream), windows.windowSize(wholeConnection));
        return Math.max(0, Math.min(window, DEFAULT_MAX_FRAME_SIZE));
    }

    /** All of an answer whose body fits {@link #roomBytes}. */
    void reply(Http2Stream stream, Reply reply) {
        int length = reply.to() - reply.from();
        ByteBuf out = frames(stream, block(reply), length == 0, FRAME_HEADER_LENGTH + length);
        if (length > 0) {
            startData(out, stream, length, true);
            reply.body().copyTo(out, reply.from(), reply.to());
        }
        send(out);
    }

    void begin(Http2Stream stream, Reply reply) {
        send(frames(stream, block(reply), false, 0));
    }

    void begin(Http2Stream stream, ResponseHead head, CacheStatus status) {
        HeadBuffer text = HeadBuffer.take().head(head).cacheStatus(status).endLine();
        send(frames(stream, block(head.status(), text), false, 0));
    }

    void inform(Http2Stream stream, ResponseHead interim) {
        send(frames(stream, block(interim.status(), HeadBuffer.take().head(interim)), false, 0));
    }

    /** Takes this many bytes of the part, which is no more than {@link #roomBytes}. */
    void data(Http2Stream stream, ByteBuf part, int length) {
        ByteBuf out = context.alloc().directBuffer(FRAME_HEADER_LENGTH + length);
        send(startData(out, stream, length, false).writeBytes(part, length));
    }

    void end(Http2Stream stream, Fields trailers) {
        if (trailers.size() == 0) {
            send(startData(context.alloc().directBuffer(FRAME_HEADER_LENGTH), stream, 0, true));
        } else {
            HeadBuffer text = HeadBuffer.take().fields(trailers);
            send(frames(stream, HpackWriter.take(false).fields(text.array(), 0, text.length()), true, 0));
        }
    }

    /** Tells Netty that the stream's last frame has been written. */
    void ended(Http2Stream stream) {
        codec.closeStreamLocal(stream, context.newSucceededFuture());
    }

    /** The stream closes now, not when a slow client has taken the frame. */
    void reset(Http2Stream stream, Http2Error error) {
        codec.resetStream(context, stream.id(), error.code(), context.newPromise());
        stream.close();
        flush();
    }

    /** Lets the client send this many more bytes of bodies. */
    void consumed(Http2Stream stream, int bytes) {
        try {
            if (codec.decoder().flowController().consumeBytes(stream, bytes)) {
                flush();
            }
        } catch (Http2Exception e) {
            codec.onError(context, true, e);
        }
    }

    void flush() {
        if (!holding) {
            context.flush();
        }
    }

    /** Puts flushes off until {@link #releaseFlushes}. */
    void holdFlushes() {
        holding = true;
    }

    void releaseFlushes() {
        holding = false;
        flush();
    }

    private HpackWriter block(Reply reply) {
        return block(reply.head().status(), reply.writeHead(HeadBuffer.take()).endLine());
    }

    private HpackWriter block(int status, HeadBuffer text) {
        HpackWriter block = HpackWriter.take(firstBlock).status(status).head(text.array(), text.length());
        firstBlock = false;
        return block;
    }

    /** HEADERS, and as many CONTINUATION as it takes, in a buffer with room for this many more bytes. */
    private ByteBuf frames(Http2Stream stream, HpackWriter block, boolean last, int roomBytes) {
        int frames = block.length() / DEFAULT_MAX_FRAME_SIZE + 1;
        ByteBuf out = context.alloc().directBuffer(frames * FRAME_HEADER_LENGTH + block.length() + roomBytes);
        for (int at = 0; at < block.length(); at += DEFAULT_MAX_FRAME_SIZE) {
            int length = Math.min(block.length() - at, DEFAULT_MAX_FRAME_SIZE);
            int flags = (at == 0 && last ? Http2Flags.END_STREAM : 0)
                    | (at + length == block.length() ? Http2Flags.END_HEADERS : 0);
            startFrame(out, length, at == 0 ? Http2FrameTypes.HEADERS : Http2FrameTypes.CONTINUATION, flags, stream);
            block.copyTo(out, at, length);
        }
        return out;
    }

    private ByteBuf startData(ByteBuf out, Http2Stream stream, int length, boolean last) {
        try {
            windows.incrementWindowSize(stream, -length);
            windows.incrementWindowSize(wholeConnection, -length);
        } catch (Http2Exception e) {
            throw new IllegalStateException("only a window that grows can overflow", e);
        }
        return startFrame(out, length, Http2FrameTypes.DATA, last ? Http2Flags.END_STREAM : 0, stream);
    }

    /** RFC 9113 §4.1. */
    private static ByteBuf startFrame(ByteBuf out, int length, byte type, int flags, Http2Stream stream) {
        return out.writeMedium(length).writeByte(type).writeByte(flags).writeInt(stream.id());
    }

    private void send(ByteBuf frames) {
        context.write(frames, context.voidPromise());
    }
}
