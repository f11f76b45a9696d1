package dev.herdless.loadtest.origin;

import static io.netty.handler.codec.http.HttpHeaderNames.CACHE_CONTROL;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_LENGTH;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_TYPE;
import static io.netty.handler.codec.http.HttpHeaderNames.ETAG;
import static io.netty.handler.codec.http.HttpHeaderNames.VARY;
import static io.netty.handler.codec.http.HttpVersion.HTTP_1_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.runtime.Transport;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpServerKeepAliveHandler;
import io.netty.handler.codec.http.LastHttpContent;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** An API that answers any method and path as its {@link ResponseSpec} says, always in full, on one thread. */
public final class SampleOrigin implements AutoCloseable {
    /** Epoll where there is one, because NIO's timers are no finer than a millisecond. */
    private static final Transport TRANSPORT = Transport.named("epoll");

    /** The header with the {@link System#nanoTime} of the answer, so a client in this JVM knows a copy's true age. */
    public static final String MADE_AT = "X-Made-At";

    public static final String ENTITY_TAG = "\"v1\"";

    private static final int MAX_REQUEST_BYTES = 1 << 20;

    private final EventLoopGroup loop = TRANSPORT.newDaemonLoops("origin", 1);
    private final long defaultDelayMillis;
    private final int port;
    private volatile FetchCounter watched = new FetchCounter("/");

    public SampleOrigin(InetSocketAddress address, Duration defaultDelay) throws IOException {
        defaultDelayMillis = defaultDelay.toMillis();
        var listener = new ServerBootstrap()
                .group(loop)
                .channelFactory(TRANSPORT.listeners())
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline()
                                .addLast(new HttpServerCodec(MAX_REQUEST_BYTES, MAX_REQUEST_BYTES, MAX_REQUEST_BYTES))
                                .addLast(new HttpServerKeepAliveHandler())
                                .addLast(new HttpObjectAggregator(MAX_REQUEST_BYTES))
                                .addLast(new Responder());
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!listener.isSuccess()) {
            throw new IOException(listener.cause().getMessage(), listener.cause());
        }
        port = ((InetSocketAddress) listener.channel().localAddress()).getPort();
    }

    public int port() {
        return port;
    }

    /** Counts, until the next call, the requests whose target starts with the prefix. */
    public FetchCounter watch(String prefix) {
        var fetches = new FetchCounter(prefix);
        watched = fetches;
        return fetches;
    }

    @Override
    public void close() {
        loop.shutdownGracefully(0, 0, MILLISECONDS).awaitUninterruptibly(3000, MILLISECONDS);
    }

    private final class Responder extends SimpleChannelInboundHandler<FullHttpRequest> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
            ResponseSpec order;
            try {
                order = ResponseSpec.parse(request.uri(), defaultDelayMillis);
            } catch (IllegalArgumentException e) {
                var reason = Unpooled.copiedBuffer(e.getMessage() + "\n", UTF_8);
                var refusal = new DefaultFullHttpResponse(HTTP_1_1, HttpResponseStatus.BAD_REQUEST, reason);
                refusal.headers().set(CONTENT_TYPE, "text/plain").setInt(CONTENT_LENGTH, reason.readableBytes());
                context.writeAndFlush(refusal);
                return;
            }
            var document =
                    order.document(request.headers()::get, request.content().toString(UTF_8));
            var fetches = watched;
            fetches.began(order.target());
            Runnable answer = () -> {
                fetches.ended(order.target());
                send(context, order, document);
            };
            if (order.delayMillis() == 0) {
                answer.run();
            } else {
                context.executor().schedule(answer, order.delayMillis(), MILLISECONDS);
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close();
        }
    }

    private static void send(ChannelHandlerContext context, ResponseSpec order, SampleBody document) {
        var head = new DefaultHttpResponse(HTTP_1_1, HttpResponseStatus.valueOf(order.status()));
        // Not last: HAProxy 2.6 reads past the end of max-age, and takes any digits that it finds there for more
        // seconds.
        setIfOrdered(head, CACHE_CONTROL, order.cacheControl());
        head.headers()
                .set(CONTENT_TYPE, "application/json")
                .set(CONTENT_LENGTH, (long) order.sizeBytes() * order.repeat())
                .set(ETAG, ENTITY_TAG)
                .set(MADE_AT, System.nanoTime());
        setIfOrdered(head, VARY, order.vary());
        setIfOrdered(head, "Surrogate-Key", order.tag());
        context.write(head);
        for (int i = 0; i < order.repeat(); i++) {
            context.write(new DefaultHttpContent(Unpooled.wrappedBuffer(document.opening())));
            context.write(new DefaultHttpContent(Unpooled.wrappedBuffer(document.items())));
        }
        context.writeAndFlush(LastHttpContent.EMPTY_LAST_CONTENT);
    }

    private static void setIfOrdered(DefaultHttpResponse head, CharSequence name, @Nullable String value) {
        if (value != null) {
            head.headers().set(name, value);
        }
    }
}
