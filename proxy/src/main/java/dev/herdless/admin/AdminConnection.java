package dev.herdless.admin;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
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

/** One connection to the admin server. It handles one request at a time, and stops reading in the meantime. */
final class AdminConnection extends SimpleChannelInboundHandler<FullHttpRequest> {
    static final int MAX_BODY_BYTES = 1024 * 1024;

    /** Generous, because browsers send the cookies of every other application on localhost. */
    private static final int MAX_HEADER_BYTES = 64 * 1024;

    private static final int IDLE_SECONDS = 75;
    private static final String CONTENT_POLICY = "default-src 'none'; script-src 'self'; style-src 'self';"
            + " img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
            + " require-trusted-types-for 'script'";

    private final EndpointDispatcher dispatcher;
    private final Queue<FullHttpRequest> pipelined = new ArrayDeque<>(1);
    private boolean busy;
    /**
     * True while an endpoint is running. That may take long, so the idle timeout applies only to reading and writing.
     */
    private boolean awaitingEndpoint;

    private AdminConnection(EndpointDispatcher dispatcher) {
        this.dispatcher = dispatcher;
    }

    static void serve(Channel channel, EndpointDispatcher dispatcher, Supplier<AccessCheck> accessCheck) {
        channel.pipeline()
                .addLast(
                        new PausedReadFilter(),
                        new HttpServerCodec(new HttpDecoderConfig().setMaxHeaderSize(MAX_HEADER_BYTES)),
                        new UnauthorizedBodyFilter(accessCheck),
                        new BodyAggregator(),
                        // After the aggregator, so that a request sent byte by byte does not count as activity.
                        new IdleStateHandler(0, 0, IDLE_SECONDS),
                        new AdminConnection(dispatcher));
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
        pipelined.add(request.retain());
        if (!busy) {
            handleNext(context);
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof IdleStateEvent && !awaitingEndpoint) {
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

    private void handleNext(ChannelHandlerContext context) {
        FullHttpRequest request = pipelined.poll();
        busy = request != null;
        context.channel().config().setAutoRead(!busy);
        if (request == null) {
            return;
        }
        boolean keepAlive = HttpUtil.isKeepAlive(request)
                && request.protocolVersion().isKeepAliveDefault()
                && request.decoderResult().isSuccess();
        ChannelFutureListener next = keepAlive ? written -> handleNext(context) : ChannelFutureListener.CLOSE;
        awaitingEndpoint = true;
        dispatcher
                .dispatch(request)
                .thenAcceptAsync(
                        response -> {
                            awaitingEndpoint = false;
                            context.writeAndFlush(encode(response, keepAlive)).addListener(next);
                        },
                        context.executor());
        request.release();
    }

    private static FullHttpResponse encode(AdminResponse response, boolean keepAlive) {
        FullHttpResponse encoded = new DefaultFullHttpResponse(
                HttpVersion.HTTP_1_1,
                HttpResponseStatus.valueOf(response.status()),
                response.body().whole());
        response.headers().forEach(encoded.headers()::set);
        encoded.headers()
                .setInt(HttpHeaderNames.CONTENT_LENGTH, response.body().size())
                .set(HttpHeaderNames.CACHE_CONTROL, "no-store")
                .set(HttpHeaderNames.CONTENT_SECURITY_POLICY, CONTENT_POLICY)
                .set("x-content-type-options", "nosniff");
        HttpUtil.setKeepAlive(encoded, keepAlive);
        return encoded;
    }

    /** Aggregates a request body, and adds an explanation to Netty's empty 413 response. */
    private static final class BodyAggregator extends HttpObjectAggregator {
        BodyAggregator() {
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

        /**
         * The rest of the body is read and discarded. Closing now could reset the connection before the client reads
         * the 413.
         */
        @Override
        protected void handleOversizedMessage(ChannelHandlerContext context, HttpMessage oversized) {
            context.writeAndFlush(tooLarge());
        }

        private static FullHttpResponse tooLarge() {
            return encode(
                    new ApiException(413, "The request body is larger than 1 MiB. Split it into several requests.")
                            .toResponse(),
                    true);
        }
    }

    /**
     * Netty's decoders ask for more bytes whenever they have part of a request, even while reading is paused. Pipelined requests
     * would then pile up in memory with their bodies, until the codec's limit of 128 closed the connection.
     */
    private static final class PausedReadFilter extends ChannelOutboundHandlerAdapter {
        @Override
        public void read(ChannelHandlerContext context) {
            if (context.channel().config().isAutoRead()) {
                context.read();
            }
        }
    }
}
