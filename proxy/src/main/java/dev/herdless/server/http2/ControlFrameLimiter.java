package dev.herdless.server.http2;

import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http2.DecoratingHttp2ConnectionEncoder;
import io.netty.handler.codec.http2.Http2ConnectionEncoder;

/**
 * Closes a connection on which too many control frames are waiting to be sent.
 *
 * <p>A client can make the server send a frame with every PING, SETTINGS or invalid stream, and flow control covers
 * none of them. If it never reads, they pile up in memory (CVE-2019-9512, CVE-2019-9514 and CVE-2019-9515). No GOAWAY
 * is sent, because it would only wait behind them.
 */
final class ControlFrameLimiter extends DecoratingHttp2ConnectionEncoder {
    private static final int MAX_UNSENT_FRAMES = 10_000;

    private int unsentFrames;

    ControlFrameLimiter(Http2ConnectionEncoder encoder) {
        super(encoder);
    }

    @Override
    public ChannelFuture writeSettingsAck(ChannelHandlerContext context, ChannelPromise promise) {
        return countUntilSent(context, super.writeSettingsAck(context, promise.unvoid()));
    }

    @Override
    public ChannelFuture writePing(ChannelHandlerContext context, boolean ack, long data, ChannelPromise promise) {
        return countUntilSent(context, super.writePing(context, ack, data, promise.unvoid()));
    }

    @Override
    public ChannelFuture writeRstStream(ChannelHandlerContext context, int id, long errorCode, ChannelPromise promise) {
        return countUntilSent(context, super.writeRstStream(context, id, errorCode, promise.unvoid()));
    }

    private ChannelFuture countUntilSent(ChannelHandlerContext context, ChannelFuture write) {
        unsentFrames++;
        write.addListener(sent -> unsentFrames--);
        if (unsentFrames == MAX_UNSENT_FRAMES + 1) {
            // Flushes are deferred during a read, so the client may not have had a chance to read these yet.
            // On io_uring a flush completes later, so there the limit also bounds what one read may provoke.
            context.flush();
            if (unsentFrames > MAX_UNSENT_FRAMES) {
                context.close();
            }
        }
        return write;
    }
}
