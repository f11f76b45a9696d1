package dev.herdless.admin;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.timeout.IdleStateEvent;
import io.netty.handler.timeout.IdleStateHandler;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One connection to the admin listener. It answers one request at a time, and reads no more meanwhile. */
final class AdminConnection extends SimpleChannelInboundHandler<FullHttpRequest> {
    static final int MAX_BODY_BYTES = 1024 * 1024;

    /** Browsers send along the cookies of everything else on localhost. */
    private static final int MAX_HEADER_BYTES = 64 * 1024;

    private static final int IDLE_SECONDS = 75;
    private static final String CONTENT_POLICY = "default-src 'none'; script-src 'self'; style-src 'self';"
            + " img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
            + " require-trusted-types-for 'script'";

    private final EndpointDispatcher dispatcher;
    private final Queue<FullHttpRequest> pipelined = new ArrayDeque<>(1);
    private boolean answering;
    /** Whether the answer is still being worked out, which may rightly take long. Writing it may not. */
    private boolean calling;

    private AdminConnection(EndpointDispatcher dispatcher) {
        this.dispatcher = dispatcher;
    }

    static void serve(Channel channel, EndpointDispatcher dispatcher, Supplier<AccessCheck> guard) {
        channel.pipeline()
                .addLast(
                        new HttpServerCodec(new HttpDecoderConfig().setMaxHeaderSize(MAX_HEADER_BYTES)),
                        new UnauthorizedBodyFilter(guard),
                        new BoundedBodies(),
                        // Behind the aggregator, so that a request sent byte by byte does not count as activity.
                        new IdleStateHandler(0, 0, IDLE_SECONDS),
                        new AdminConnection(dispatcher));
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
        pipelined.add(request.retain());
        if (!answering) {
            answerNext(context);
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof IdleStateEvent && !calling) {
            context.close();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        pipelined.forEach(FullHttpRequest::release);
        pipelined.clear();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        context.close();
    }

    private void answerNext(ChannelHandlerContext context) {
        FullHttpRequest request = pipelined.poll();
        answering = request != null;
        context.channel().config().setAutoRead(!answering);
        if (request == null) {
            return;
        }
        boolean keepAlive = HttpUtil.isKeepAlive(request)
                && request.protocolVersion().isKeepAliveDefault()
                && request.decoderResult().isSuccess();
        ChannelFutureListener next = keepAlive ? written -> answerNext(context) : ChannelFutureListener.CLOSE;
        calling = true;
        dispatcher
                .answer(request)
                .thenAcceptAsync(
                        answer -> {
                            calling = false;
                            context.writeAndFlush(response(answer, keepAlive)).addListener(next);
                        },
                        context.executor());
        request.release();
    }

    private static FullHttpResponse response(AdminResponse answer, boolean keepAlive) {
        FullHttpResponse response = new DefaultFullHttpResponse(
                HttpVersion.HTTP_1_1,
                HttpResponseStatus.valueOf(answer.status()),
                answer.body().whole());
        answer.headers().forEach(response.headers()::set);
        response.headers()
                .setInt(HttpHeaderNames.CONTENT_LENGTH, answer.body().size())
                .set(HttpHeaderNames.CACHE_CONTROL, "no-store")
                .set(HttpHeaderNames.CONTENT_SECURITY_POLICY, CONTENT_POLICY)
                .set("x-content-type-options", "nosniff");
        HttpUtil.setKeepAlive(response, keepAlive);
        return response;
    }

    /** Says why it refuses a body that is too large. */
    private static final class BoundedBodies extends HttpObjectAggregator {
        BoundedBodies() {
            super(MAX_BODY_BYTES);
        }

        @Override
        protected @Nullable Object newContinueResponse(HttpMessage start, int maxLength, ChannelPipeline pipeline) {
            Object reply = super.newContinueResponse(start, maxLength, pipeline);
            if (reply instanceof HttpResponse head && head.status().code() == 413) {
                ReferenceCountUtil.release(reply);
                return tooLarge();
            }
            return reply;
        }

        /** The rest is read and dropped: closing now would reset the connection before the caller has the answer. */
        @Override
        protected void handleOversizedMessage(ChannelHandlerContext context, HttpMessage oversized) {
            context.writeAndFlush(tooLarge());
        }

        private static FullHttpResponse tooLarge() {
            return response(
                    new ApiException(413, "The request body is larger than 1 MiB. Split it into several requests.")
                            .answer(),
                    true);
        }
    }
}
