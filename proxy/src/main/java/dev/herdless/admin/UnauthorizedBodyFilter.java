package dev.herdless.admin;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpRequest;
import java.util.function.Supplier;

/** Empties the bodies of callers whom the guard will refuse, so that they hold none of the proxy's memory. */
final class UnauthorizedBodyFilter extends ChannelInboundHandlerAdapter {
    private final Supplier<AccessCheck> guard;
    private boolean admitted;

    UnauthorizedBodyFilter(Supplier<AccessCheck> guard) {
        this.guard = guard;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof HttpRequest head) {
            admitted = guard.get().admits(head.headers());
        } else if (!admitted && message instanceof HttpContent part) {
            part.content().skipBytes(part.content().readableBytes());
        }
        context.fireChannelRead(message);
    }
}
