package dev.herdless.loadtest.origin;

import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_LENGTH;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_TYPE;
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
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpServerKeepAliveHandler;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * An API that responds to any method and path as the query's {@link ResponseSpec} says. It ignores ranges and
 * validators, and runs on one thread.
 */
public final class SampleOrigin implements AutoCloseable {
    /** Epoll where there is one, because NIO's timers are no finer than a millisecond. */
    private static final Transport TRANSPORT = Transport.named("epoll");

    /** Carries the {@link System#nanoTime} of the response, so that a client in this JVM knows an entry's true age. */
    public static final String MADE_AT = "X-Made-At";

    /** A request with this header gets {@code no-store}, so that asking for a key does not put it in a cache. */
    public static final String FORBID_STORING = "X-Forbid-Storing";

    public static final String ENTITY_TAG = "\"v1\"";

    private static final int MAX_REQUEST_BYTES = 1 << 20;

    private final EventLoopGroup loop = TRANSPORT.newDaemonLoops("origin", 1);
    private final long defaultDelayMillis;
    private final int port;
    private final Map<String, FetchCounter> countersByPrefix = new ConcurrentHashMap<>();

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

    /** Counts, until the next call with the same prefix, the requests whose target starts with the prefix. */
    public FetchCounter watch(String prefix) {
        var fetches = new FetchCounter(prefix);
        countersByPrefix.put(prefix, fetches);
        return fetches;
    }

    /** Accepts, reads and sends nothing for this long, as a process that is frozen. Returns at once. */
    public void stall(Duration length) {
        loop.submit(() -> {
            Thread.sleep(length.toMillis());
            return null;
        });
    }

    @Override
    public void close() {
        loop.shutdownGracefully(0, 0, MILLISECONDS).awaitUninterruptibly(3000, MILLISECONDS);
    }

    private final class Responder extends SimpleChannelInboundHandler<FullHttpRequest> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
            ResponseSpec spec;
            try {
                spec = ResponseSpec.parse(request.uri(), defaultDelayMillis);
            } catch (IllegalArgumentException e) {
                var reason = Unpooled.copiedBuffer(e.getMessage() + "\n", UTF_8);
                var refusal = new DefaultFullHttpResponse(HTTP_1_1, HttpResponseStatus.BAD_REQUEST, reason);
                refusal.headers().set(CONTENT_TYPE, "text/plain").setInt(CONTENT_LENGTH, reason.readableBytes());
                context.writeAndFlush(refusal);
                return;
            }
            var body = spec.body(request.headers()::get, request.content().toString(UTF_8));
            var fetches = List.copyOf(countersByPrefix.values());
            fetches.forEach(counter -> counter.began(spec.target()));
            var response = new SampleResponse(context, spec, body, cacheControl(spec, request));
            Runnable send = request.method().equals(HttpMethod.HEAD) ? response::sendHeadOnly : response::send;
            Runnable respond = () -> {
                fetches.forEach(counter -> counter.ended(spec.target()));
                send.run();
            };
            if (spec.delayMillis() == 0) {
                respond.run();
            } else {
                context.executor().schedule(respond, spec.delayMillis(), MILLISECONDS);
            }
        }

        private static @Nullable String cacheControl(ResponseSpec spec, FullHttpRequest request) {
            if (request.headers().contains(FORBID_STORING)) {
                return "no-store";
            }
            return spec.cacheControl() == null && spec.corpus() != null ? "public, max-age=3600" : spec.cacheControl();
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close();
        }
    }
}
