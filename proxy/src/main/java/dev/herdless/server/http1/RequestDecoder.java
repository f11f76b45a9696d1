package dev.herdless.server.http1;

import static java.util.Objects.requireNonNull;

import dev.herdless.http.DecodedFields;
import dev.herdless.http.FieldName;
import dev.herdless.http.Header;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.ssl.SslCloseCompletionEvent;
import io.netty.util.AsciiString;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Netty's request decoder, with two changes.
 *
 * <p>It fills {@code Fields} directly, which saves building Netty's own header table for every request.
 *
 * <p>It can be paused. A decoded request takes many times the memory of its bytes, so when a client pipelines thousands
 * of requests without reading the responses, they are kept here as bytes.
 */
final class RequestDecoder extends HttpRequestDecoder {
    /** Netty keeps a buffer the size of the longest line. Up to this size, that is part of any connection's cost. */
    private static final int USUAL_HEAD_BYTES = 16 * 1024;

    /** Input that arrived while paused: buffers, and possibly an event for the end of the input. */
    private final ArrayDeque<Object> held = new ArrayDeque<>(0);

    private @Nullable ChannelHandlerContext context;
    private Runnable afterRead = () -> {};
    private boolean paused;
    private boolean resuming;
    private boolean withinHead;
    private boolean sawLength;

    /** How much of an incomplete head has been decoded. */
    private int headBytes;

    private int largestHeadBytes;

    RequestDecoder() {
        super(DecodedFields.decoderConfig(DecodedFields.MAX_HEADER_BYTES, DecodedFields.MAX_FIELDS));
    }

    /** Whether part of a request head has arrived, but not all of it. */
    boolean isWithinHead() {
        return withinHead || actualReadableBytes() > 0;
    }

    /** The memory that input takes here. */
    long bufferedBytes() {
        long bytes = headBytes + (largestHeadBytes > USUAL_HEAD_BYTES ? largestHeadBytes : 0L);
        if (actualReadableBytes() > 0) {
            // Twice, because a growing buffer leaves gaps in the allocator's chunks.
            bytes += 2L * internalBuffer().capacity();
        }
        if (!held.isEmpty()) {
            for (Object input : held) {
                bytes += input instanceof ByteBuf buffer ? buffer.readableBytes() : 0;
            }
        }
        return bytes;
    }

    /** Whether the event says that the client will send nothing more. */
    static boolean endsInput(Object event) {
        return event instanceof ChannelInputShutdownEvent
                || event instanceof ChannelInputShutdownReadComplete
                || event instanceof SslCloseCompletionEvent;
    }

    /** @param action runs after each read, even one that completes no message */
    void afterEachRead(Runnable action) {
        afterRead = action;
    }

    void pause() {
        paused = true;
    }

    /** Decodes the input that arrived while paused, stopping if it is paused again. */
    void resume() {
        paused = false;
        if (resuming || held.isEmpty()) {
            return;
        }
        resuming = true;
        try {
            while (!paused && !held.isEmpty()) {
                Object next = held.remove();
                if (next instanceof ByteBuf) {
                    super.channelRead(requireNonNull(context), next);
                } else {
                    super.userEventTriggered(requireNonNull(context), next);
                }
            }
        } catch (Exception failure) {
            requireNonNull(context).fireExceptionCaught(failure);
        } finally {
            resuming = false;
        }
    }

    @Override
    public void handlerAdded(ChannelHandlerContext added) {
        context = added;
    }

    @Override
    public void channelRead(ChannelHandlerContext ctx, Object bytes) throws Exception {
        if (held.isEmpty()) {
            super.channelRead(ctx, bytes);
        } else {
            held.add(bytes);
        }
        afterRead.run();
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext ctx, Object event) throws Exception {
        if (held.isEmpty() || !endsInput(event)) {
            super.userEventTriggered(ctx, event);
        } else {
            held.add(event);
        }
    }

    /** Netty's version requests another read when a read produced no message, which would defeat the pause. */
    @Override
    public void channelReadComplete(ChannelHandlerContext ctx) {
        discardSomeReadBytes();
        ctx.fireChannelReadComplete();
    }

    @Override
    protected void decode(ChannelHandlerContext ctx, ByteBuf in, List<Object> out) throws Exception {
        if (paused) {
            held.addFirst(in.readRetainedSlice(in.readableBytes()));
        } else {
            int start = in.readerIndex();
            super.decode(ctx, in, out);
            if (withinHead) {
                headBytes += in.readerIndex() - start;
            }
            if (!out.isEmpty()) {
                largestHeadBytes = Math.max(largestHeadBytes, headBytes);
                headBytes = 0;
                withinHead = false;
            }
        }
    }

    @Override
    protected void handlerRemoved0(ChannelHandlerContext ctx) throws Exception {
        held.forEach(ReferenceCountUtil::release);
        held.clear();
        super.handlerRemoved0(ctx);
    }

    @Override
    protected HttpMessage createMessage(String[] initialLine) {
        sawLength = false;
        HttpVersion version = HttpVersion.valueOf(initialLine[2]);
        HttpMethod method = HttpMethod.valueOf(initialLine[0]);
        withinHead = true;
        // RequestFactory validates the target, in the same way for every version of HTTP.
        return new DefaultHttpRequest(version, method, initialLine[1], headersFactory.newHeaders(), false);
    }

    @Override
    protected AsciiString splitHeaderName(byte[] line, int start, int length) {
        FieldName name = FieldName.of(line, start, length);
        if (name.is(Header.CONTENT_LENGTH)) {
            // Netty would accept two of them in an HTTP/1.0 request.
            if (sawLength) {
                throw new IllegalArgumentException("more than one Content-Length");
            }
            sawLength = true;
        }
        return name.spelling();
    }
}
