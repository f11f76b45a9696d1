package dev.herdless.server;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.herdless.budget.BufferBudget;
import dev.herdless.budget.MeteredReads;
import dev.herdless.budget.Refusal;
import dev.herdless.budget.SocketMeter;
import dev.herdless.exchange.Exchange;
import dev.herdless.exchange.Reply;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Problem;
import dev.herdless.http.Reason;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.LogThrottle;
import dev.herdless.runtime.Transport;
import dev.herdless.server.connection.OpenConnections;
import dev.herdless.server.connection.RequestFactory;
import dev.herdless.server.connection.Subnet;
import dev.herdless.server.http1.Http1Writer;
import dev.herdless.server.tls.TlsContexts;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.ServerChannelRecvByteBufAllocator;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.ScheduledFuture;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Listens for clients, and passes each request to the handler as an {@link Exchange}, on its connection's event loop.
 *
 * <p>A new connection starts with a {@link ProtocolDetector}, which hands it to the HTTP/1 or HTTP/2 handlers. Each
 * event loop tracks its own connections in an {@link OpenConnections}, and only the total count is shared. At the
 * connection limit, an idle connection is closed to make room. If none is found, the new one is rejected.
 */
public final class Server implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Server.class);

    private static final int HEAP_BYTES_PER_CONNECTION = 6 * 1024;
    private static final int MAX_RESERVED_FILES = 4096;
    private static final long DRAIN_CHECK_MILLIS = 20;

    /** The kernel takes about this much of an upload before its connection is accepted, where no meter sees it. */
    private static final int UNACCEPTED_BYTES = 128 * 1024;

    private static final int MIN_BACKLOG = 512;

    /** With Netty's default of 16, a burst of connections would overflow the backlog of a busy event loop. */
    private static final int MAX_ACCEPTS_IN_A_ROW = 256;

    private final Transport transport;
    private final EventLoopGroup loops;
    private final Consumer<Exchange> handler;
    private final BufferBudget budget;
    private final Clock clock;
    private final AtomicInteger open = new AtomicInteger();
    private final Map<EventExecutor, OpenConnections> connections = new HashMap<>();
    private final List<Channel> listeners = new CopyOnWriteArrayList<>();
    private final int maxConnections = maxConnections();
    private final LogThrottle limitWarning = new LogThrottle();
    private volatile List<Subnet> trustedProxies = List.of();
    private volatile @Nullable TlsContexts tlsContexts;

    public Server(
            Transport transport, EventLoopGroup loops, Consumer<Exchange> handler, BufferBudget budget, Clock clock) {
        this.budget = budget;
        this.transport = transport;
        this.loops = loops;
        this.handler = handler;
        this.clock = clock;
        loops.forEach(loop -> connections.put(loop, new OpenConnections(loop, open, budget)));
    }

    /** @throws IOException naming the address that cannot be listened on, or the file that TLS cannot use */
    public void start(ServerSettings settings) throws IOException {
        trust(settings.trustedProxies());
        ServerSettings.Tls tls = settings.tls();
        tlsContexts = tls == null ? null : new TlsContexts(tls.certificate(), tls.key());
        listen(settings.listen(), null);
        if (tls != null) {
            listen(tls.listen(), tlsContexts);
        }
    }

    /** Sets the trusted proxies, for connections that are already open too. */
    public void trust(List<Subnet> proxies) {
        trustedProxies = List.copyOf(proxies);
    }

    /**
     * Rereads the TLS files, and switches to a renewed pair once two calls in a row have seen it. Call it about once a
     * second, from a background thread.
     */
    public void renewCertificate() {
        if (tlsContexts != null) {
            tlsContexts.renew();
        }
    }

    /** The address of the plain listener, with the port that was actually bound. */
    public InetSocketAddress address() {
        return (InetSocketAddress) listeners.get(0).localAddress();
    }

    /** Null if TLS is off. */
    public @Nullable InetSocketAddress tlsAddress() {
        return listeners.size() > 1 ? (InetSocketAddress) listeners.get(1).localAddress() : null;
    }

    public int openConnections() {
        return open.get();
    }

    /** Stops listening. The stage completes when every connection has finished its responses and closed. */
    public CompletionStage<Void> drain() {
        listeners.forEach(listener -> listener.close().awaitUninterruptibly());
        connections.forEach((loop, loopConnections) -> loop.execute(loopConnections::drain));
        CompletableFuture<Void> drained = new CompletableFuture<>();
        ScheduledFuture<?> check = loops.scheduleWithFixedDelay(
                () -> {
                    if (open.get() == 0) {
                        drained.complete(null);
                    }
                },
                0,
                DRAIN_CHECK_MILLIS,
                MILLISECONDS);
        return drained.whenComplete((done, failure) -> check.cancel(false));
    }

    @Override
    public void close() {
        listeners.forEach(listener -> listener.close().awaitUninterruptibly());
        connections.forEach(
                (loop, loopConnections) -> loop.submit(loopConnections::close).awaitUninterruptibly());
        if (tlsContexts != null) {
            tlsContexts.close();
        }
    }

    private void listen(InetSocketAddress address, @Nullable TlsContexts tls) throws IOException {
        ChannelFuture bound = new ServerBootstrap()
                .group(loops)
                .channelFactory(transport.listeners())
                .option(ChannelOption.SO_REUSEADDR, true)
                .option(ChannelOption.SO_BACKLOG, backlog())
                .option(
                        ChannelOption.RECVBUF_ALLOCATOR,
                        new ServerChannelRecvByteBufAllocator().maxMessagesPerRead(MAX_ACCEPTS_IN_A_ROW))
                .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
                .childHandler(new ChannelInitializer<Channel>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        accept(channel, tls);
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            String cause = String.valueOf(bound.cause().getMessage()).replaceFirst(".*: ", "");
            throw new IOException(
                    "cannot listen on " + NetUtil.toSocketAddressString(address) + ": " + cause, bound.cause());
        }
        SocketMeter.limitKernelBuffer(bound.channel());
        bound.channel().pipeline().addLast(new ChannelInboundHandlerAdapter() {
            /** Netty stops accepting for a second, and then tries again. */
            @Override
            public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
                if (limitWarning.isDue()) {
                    LOG.warn("Cannot accept a client: {}", cause.getMessage());
                }
            }
        });
        listeners.add(bound.channel());
    }

    private void accept(Channel channel, @Nullable TlsContexts tls) {
        OpenConnections loopConnections = requireNonNull(connections.get(channel.eventLoop()));
        if (!(channel.remoteAddress() instanceof InetSocketAddress peer)) {
            channel.close();
        } else if (open.get() >= maxConnections && !loopConnections.closeOneIdle()) {
            rejectOverLimit(channel, tls != null);
        } else {
            MeteredReads.installForClient(channel, budget);
            if (tls != null) {
                channel.pipeline().addLast(tls.newHandler());
            }
            RequestFactory requests = new RequestFactory(peer, tls != null, () -> trustedProxies);
            channel.pipeline().addLast(new ProtocolDetector(channel, requests, handler, loopConnections, clock));
        }
    }

    private void rejectOverLimit(Channel channel, boolean secure) {
        budget.count(Refusal.CONNECTION);
        if (limitWarning.isDue()) {
            LOG.warn(
                    "Rejecting new connections: {} connections are busy. More open files (ulimit -n) or heap raise the limit.",
                    maxConnections);
        }
        if (secure) {
            // An error response would need a TLS handshake, which is the most expensive part of a connection.
            channel.close();
            return;
        }
        Problem problem =
                new Problem(Problem.Cause.PROXY_INTERNAL_RESPONSE, "Too many connections are open.").retryAfter(1);
        Http1Writer writer = new Http1Writer(channel);
        writer.reply(
                Reply.of(
                        problem,
                        CacheStatus.notCached(CacheStatus.Disposition.BYPASS, Reason.REFUSED),
                        false,
                        clock.wallMillis()),
                Http1Writer.Persistence.CLOSE);
        writer.closeWhenSent();
    }

    /** How many connections may wait to be accepted. Past that, the kernel makes clients retry. */
    private int backlog() {
        return (int) Math.min(NetUtil.SOMAXCONN, Math.max(MIN_BACKLOG, budget.limitBytes() / UNACCEPTED_BYTES));
    }

    /**
     * As many as the heap and the open-file limit allow, with some files reserved for origins, Redis and the admin API.
     */
    private static int maxConnections() {
        long byHeap = Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_CONNECTION;
        long files = ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
                ? unix.getMaxFileDescriptorCount()
                : Integer.MAX_VALUE;
        return (int) Math.min(byHeap, files - Math.min(files / 2, MAX_RESERVED_FILES));
    }
}
