package dev.herdless.server.http1;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.exchange.Reply;
import dev.herdless.http.Body;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Fields;
import dev.herdless.http.HeadBuffer;
import dev.herdless.http.ResponseHead;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.util.ReferenceCountUtil;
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
    private static final int LARGEST_JOINED_BYTES = 4096;

    private final Channel channel;
    private boolean holding;
    private boolean flushWanted;

    /** The head of a streamed answer, kept back so that a small body can join it. */
    private @Nullable ByteBuf open;

    private int openingSent;
    private @Nullable ScheduledFuture<?> nextProbe;

    public Http1Writer(Channel channel) {
        this.channel = channel;
    }

    EventExecutor loop() {
        return channel.eventLoop();
    }

    boolean isWritable() {
        return channel.isWritable();
    }

    public void reply(Reply reply, Persistence persistence) {
        HeadBuffer head = reply.writeHead(HeadBuffer.take());
        Body body = reply.body();
        int length = reply.to() - reply.from();
        boolean joined = length < Body.SMALLEST_OFF_HEAP_BYTES || !body.isOffHeap();
        ByteBuf out = finish(head, persistence, joined ? length : 0);
        if (joined) {
            body.copyTo(out, reply.from(), reply.to());
        }
        send(out);
        for (int at = joined ? reply.to() : reply.from(); at < reply.to(); ) {
            ByteBuf piece = body.piece(at, reply.to());
            at += piece.readableBytes();
            send(piece);
        }
    }

    void inform(ResponseHead interim) {
        send(afterProbes(HeadBuffer.take().head(interim).endLine().toByteBuf(channel.alloc(), 0)));
        flush();
    }

    void begin(ResponseHead head, CacheStatus status, boolean chunked, Persistence persistence) {
        HeadBuffer text = HeadBuffer.take().head(head);
        if (chunked) {
            text.text("Transfer-Encoding: chunked\r\n");
        }
        long length = head.contentLength();
        open = finish(
                text.cacheStatus(status), persistence, length > 0 && length <= LARGEST_JOINED_BYTES ? (int) length : 0);
    }

    void write(ByteBuf part) {
        if (open != null && part.readableBytes() <= open.writableBytes()) {
            open.writeBytes(part);
            part.release();
        } else {
            send(part);
        }
    }

    void chunk(ByteBuf part) {
        HeadBuffer size = HeadBuffer.take()
                .text(Integer.toHexString(part.readableBytes()))
                .endLine();
        if (part.readableBytes() > LARGEST_JOINED_BYTES) {
            send(size.toByteBuf(channel.alloc(), 0));
            send(part);
            send(HeadBuffer.take().endLine().toByteBuf(channel.alloc(), 0));
            return;
        }
        // A copy also lets go of the far larger buffer that it was read into.
        send(size.toByteBuf(channel.alloc(), part.readableBytes() + 2)
                .writeBytes(part)
                .writeByte('\r')
                .writeByte('\n'));
        part.release();
    }

    void lastChunk(Fields trailers) {
        send(HeadBuffer.take().text("0\r\n").fields(trailers).endLine().toByteBuf(channel.alloc(), 0));
    }

    public void flush() {
        sendOpen();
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
        sendOpen();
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
        ReferenceCountUtil.release(open);
        open = null;
        ChannelHandlerContext first = channel.pipeline().firstContext();
        if (first != null) {
            first.close();
        }
    }

    private ByteBuf finish(HeadBuffer head, Persistence persistence, int roomBytes) {
        return afterProbes(head.text(persistence.ending).toByteBuf(channel.alloc(), roomBytes));
    }

    private ByteBuf afterProbes(ByteBuf head) {
        if (openingSent > 0) {
            head.skipBytes(openingSent);
            openingSent = 0;
            if (nextProbe != null) {
                nextProbe.cancel(false);
                nextProbe = null;
            }
        }
        return head;
    }

    private void send(ByteBuf bytes) {
        sendOpen();
        channel.write(bytes, channel.voidPromise());
    }

    private void sendOpen() {
        ByteBuf head = open;
        if (head != null) {
            open = null;
            channel.write(head, channel.voidPromise());
        }
    }
}
