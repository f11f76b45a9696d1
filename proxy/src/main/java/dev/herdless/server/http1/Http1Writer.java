package dev.herdless.server.http1;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.exchange.Reply;
import dev.herdless.http.Body;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Fields;
import dev.herdless.http.HeadBuffer;
import dev.herdless.http.MessageWriter;
import dev.herdless.http.ResponseHead;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/** The writing side of an HTTP/1 connection. A small answer leaves in one buffer, and one read's answers in one flush. */
public final class Http1Writer {
    /** What the {@code ClientConnection} field says. */
    public enum Persistence {
        IMPLIED("\r\n\r\n"),
        KEEP_ALIVE("\r\nConnection: keep-alive\r\n\r\n"),
        CLOSE("\r\nConnection: close\r\n\r\n"),
        UPGRADE("\r\nConnection: upgrade\r\n\r\n");

        /** Ends the line before it, and the head. */
        private final String ending;

        Persistence(String ending) {
            this.ending = ending;
        }
    }

    /** How every answer begins, and so what may be sent before there is one. */
    private static final String OPENING = "HTTP/1.1 ";

    private static final long FIRST_PROBE_PAUSE_MILLIS = 50;

    /** A streamed body up to this size is copied behind its head, so that both leave in one buffer. */
    private static final int LARGEST_COPIED_BODY_BYTES = 4096;

    private final Channel channel;
    private final MessageWriter message;
    private boolean holding;
    private boolean flushWanted;

    private int openingSent;
    private @Nullable ScheduledFuture<?> nextProbe;

    public Http1Writer(Channel channel) {
        this.channel = channel;
        this.message = new MessageWriter(channel.alloc(), bytes -> channel.write(bytes, channel.voidPromise()));
    }

    EventExecutor loop() {
        return channel.eventLoop();
    }

    boolean isWritable() {
        return channel.isWritable();
    }

    public void reply(Reply reply, Persistence persistence) {
        Body body = reply.body();
        int length = reply.to() - reply.from();
        boolean copied = length < Body.SMALLEST_OFF_HEAP_BYTES || !body.isOffHeap();
        writeHead(reply.writeHead(HeadBuffer.take()).text(persistence.ending), copied ? length : 0);
        message.write(body, reply.from(), reply.to());
        message.sendHead();
    }

    void inform(ResponseHead interim) {
        writeHead(HeadBuffer.take().head(interim).endLine(), 0);
        flush();
    }

    void begin(ResponseHead head, CacheStatus status, boolean chunked, Persistence persistence) {
        HeadBuffer text = HeadBuffer.take().head(head);
        if (chunked) {
            text.text(MessageWriter.CHUNKED_LINE);
        }
        long length = head.contentLength();
        int bodyRoomBytes = length > 0 && length <= LARGEST_COPIED_BODY_BYTES ? (int) length : 0;
        writeHead(text.cacheStatus(status).text(persistence.ending), bodyRoomBytes);
    }

    void write(ByteBuf part) {
        message.write(part);
    }

    void chunk(ByteBuf part) {
        message.chunk(part);
    }

    void lastChunk(Fields trailers) {
        message.lastChunk(trailers);
    }

    public void flush() {
        message.sendHead();
        if (holding) {
            flushWanted = true;
        } else {
            channel.flush();
        }
    }

    /** Puts flushes off until {@link #releaseFlushes}. Returns whether they were put off already. */
    boolean holdFlushes() {
        boolean before = holding;
        holding = true;
        return before;
    }

    void releaseFlushes() {
        holding = false;
        if (flushWanted) {
            flushWanted = false;
            channel.flush();
        }
    }

    /**
     * Finds out whether a client that has closed its half is still listening. The two look the same until something
     * is sent, which a client that has left answers with a reset. So the coming answer's first bytes go ahead, one by
     * one and ever more slowly.
     */
    void probe() {
        if (nextProbe == null && openingSent < OPENING.length() && channel.isActive()) {
            channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[] {(byte) OPENING.charAt(openingSent)}))
                    .addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
            nextProbe = loop().schedule(
                            () -> {
                                nextProbe = null;
                                probe();
                            },
                            FIRST_PROBE_PAUSE_MILLIS << openingSent++,
                            MILLISECONDS);
        }
    }

    void whenSent(Runnable next) {
        message.sendHead();
        channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(sent -> next.run());
    }

    public void closeWhenSent() {
        whenSent(channel::close);
    }

    /**
     * Ends a body early.
     *
     * @param reset whether a plain close would pass for the body's end
     */
    void breakOff(boolean reset) {
        whenSent(() -> {
            if (reset && channel.isActive()) {
                channel.config().setOption(ChannelOption.SO_LINGER, 0);
            }
            closeNow();
        });
    }

    /** Without TLS's farewell, which would tell the client that all was sent. */
    void closeNow() {
        message.discard();
        ChannelHandlerContext first = channel.pipeline().firstContext();
        if (first != null) {
            first.close();
        }
    }

    private void writeHead(HeadBuffer head, int bodyRoomBytes) {
        message.head(head, bodyRoomBytes);
        if (openingSent > 0) {
            message.skipHeadBytes(openingSent);
            openingSent = 0;
            if (nextProbe != null) {
                nextProbe.cancel(false);
                nextProbe = null;
            }
        }
    }
}
