package dev.herdless.admin;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpRequest;
import java.util.function.Supplier;

/** Discards the body of a request that will fail the {@link AccessCheck}, so that it is never buffered in memory. */
final class UnauthorizedBodyFilter extends ChannelInboundHandlerAdapter {
    private final Supplier<AccessCheck> accessCheck;
    private boolean authorized;

    UnauthorizedBodyFilter(Supplier<AccessCheck> accessCheck) {
        this.accessCheck = accessCheck;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof HttpRequest head) {
            authorized = accessCheck.get().allows(head.headers());
        } else if (!authorized && message instanceof HttpContent part) {
            part.content().skipBytes(part.content().readableBytes());
        }
        context.fireChannelRead(message);
    }
}
