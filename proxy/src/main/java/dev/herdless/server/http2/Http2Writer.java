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
import org.jspecify.annotations.Nullable;

/**
 * The writing side of an HTTP/2 connection. Netty tracks the streams' states and windows and sends the control frames,
 * but the HEADERS and DATA frames of responses are built here.
 *
 * <p>This lets a hit be written as one buffer, straight from the stored head, with no header objects and no promises.
 * It saves over a quarter of a hit's CPU time compared with Netty's frame codec. In return, this class must do what
 * Netty's encoder would: subtract each DATA frame from the windows, and report the end of each stream.
 *
 * <p>Flushes are deferred while a read is being handled, so the responses to its requests leave together.
 */
final class Http2Writer {
    /**
     * How much a connection may send in small replies while the budget holds its large responses back. This outlasts
     * the long wait, that of a new connection: once it has sent 32 KiB, it waits only for its client's acknowledgements.
     */
    private static final int MAX_OVERTAKING_BYTES = 64 * 1024;

    private final ChannelHandlerContext context;
    private final Http2ConnectionHandler codec;
    private final Http2RemoteFlowController windows;
    private final Http2Stream connectionStream;
    private boolean firstBlock = true;
    private boolean holding;
    private long sharedWindowGrewNanos;
    private int overtakingBytes;

    Http2Writer(ChannelHandlerContext context, Http2ConnectionHandler codec) {
        this.context = context;
        this.codec = codec;
        this.windows = codec.encoder().flowController();
        this.connectionStream = codec.connection().connectionStream();
        sharedWindowGrew();
    }

    EventExecutor loop() {
        return context.executor();
    }

    boolean isWritable() {
        return context.channel().isWritable();
    }

    /**
     * Whether a reply may be written although the channel is not writable, and if so, counts it. The budget makes a
     * large response wait by marking the whole channel as not writable, which would hold up the other streams' hits too.
     */
    boolean admitOvertaking(Reply reply) {
        int bytes = reply.head().bytes().length + reply.to() - reply.from();
        boolean littleIsQueued = context.channel().bytesBeforeWritable() == 0;
        if (!littleIsQueued || overtakingBytes + bytes > MAX_OVERTAKING_BYTES) {
            return false;
        }
        overtakingBytes += bytes;
        return true;
    }

    /** The most that the stream's next DATA frame may carry. Never negative. */
    int capacityBytes(Http2Stream stream) {
        int window = Math.min(windows.windowSize(stream), windows.windowSize(connectionStream));
        return Math.max(0, Math.min(window, DEFAULT_MAX_FRAME_SIZE));
    }

    /** The client has opened the connection's window, which all streams share. */
    void sharedWindowGrew() {
        sharedWindowGrewNanos = loop().ticker().nanoTime();
    }

    /**
     * For how much of a stream's wait the client has withheld a window that the stream needs. Waiting for its turn at the
     * socket, or at a shared window that keeps being opened, does not count.
     */
    long windowWithheldNanos(Http2Stream stream, long waitedNanos, long nowNanos) {
        if (windows.windowSize(stream) <= 0) {
            return waitedNanos;
        }
        return windows.windowSize(connectionStream) > 0 ? 0 : Math.min(waitedNanos, nowNanos - sharedWindowGrewNanos);
    }

    /** Writes a whole response. Its body must fit in {@link #capacityBytes}. */
    void reply(Http2Stream stream, Reply reply) {
        int length = reply.to() - reply.from();
        ByteBuf out = headerFrames(stream, block(reply), length == 0, FRAME_HEADER_LENGTH + length);
        if (length > 0) {
            startData(out, stream, length, true);
            reply.body().copyTo(out, reply.from(), reply.to());
        }
        send(out);
    }

    void begin(Http2Stream stream, Reply reply) {
        send(headerFrames(stream, block(reply), false, 0));
    }

    void begin(Http2Stream stream, ResponseHead head, @Nullable CacheStatus status) {
        HeadBuffer text = HeadBuffer.take().head(head).cacheStatus(status);
        send(headerFrames(stream, block(head.status(), text), false, 0));
    }

    void inform(Http2Stream stream, ResponseHead interim) {
        send(headerFrames(stream, block(interim.status(), HeadBuffer.take().head(interim)), false, 0));
    }

    /** Writes the next {@code length} bytes of the part as one frame. They must fit in {@link #capacityBytes}. */
    void data(Http2Stream stream, ByteBuf part, int length) {
        ByteBuf out = context.alloc().directBuffer(FRAME_HEADER_LENGTH + length);
        send(startData(out, stream, length, false).writeBytes(part, length));
    }

    void end(Http2Stream stream, Fields trailers) {
        if (trailers.size() == 0) {
            send(startData(context.alloc().directBuffer(FRAME_HEADER_LENGTH), stream, 0, true));
        } else {
            HeadBuffer text = HeadBuffer.take().fields(trailers);
            send(headerFrames(stream, HpackWriter.take(false).fields(text.array(), 0, text.length()), true, 0));
        }
    }

    /** Tells Netty that the stream's last frame has been written. */
    void ended(Http2Stream stream) {
        codec.closeStreamLocal(stream, context.newSucceededFuture());
    }

    /** Resets the stream and closes it at once, without waiting for a slow client to read the frame. */
    void reset(Http2Stream stream, Http2Error error) {
        codec.resetStream(context, stream.id(), error.code(), context.newPromise());
        stream.close();
        flush();
    }

    void ping() {
        codec.encoder().writePing(context, /* ack= */ false, 0, context.newPromise());
        flush();
    }

    /** Returns this many bytes of a request's body to the client's windows. */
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

    /** Defers flushes until {@link #releaseFlushes}. */
    void holdFlushes() {
        holding = true;
    }

    void releaseFlushes() {
        holding = false;
        flush();
    }

    private HpackWriter block(Reply reply) {
        return block(reply.head().status(), reply.writeHead(HeadBuffer.take()));
    }

    private HpackWriter block(int status, HeadBuffer text) {
        HpackWriter block = HpackWriter.take(firstBlock).status(status).head(text.array(), text.length());
        firstBlock = false;
        return block;
    }

    /** A HEADERS frame and any CONTINUATION frames, in a buffer with {@code extraBytes} to spare. */
    private ByteBuf headerFrames(Http2Stream stream, HpackWriter block, boolean last, int extraBytes) {
        int count = block.length() / DEFAULT_MAX_FRAME_SIZE + 1;
        ByteBuf out = context.alloc().directBuffer(count * FRAME_HEADER_LENGTH + block.length() + extraBytes);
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
            windows.incrementWindowSize(connectionStream, -length);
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
