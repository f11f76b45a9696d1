package dev.herdless.admin;

import dev.herdless.runtime.Transport;
import dev.herdless.runtime.Watchdog;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/**
 * The admin API's HTTP server. It has its own event loop, which handles the health probes directly, and one worker
 * thread for all other endpoints. That way neither client traffic nor a slow admin request can delay a probe.
 */
public final class AdminServer implements AutoCloseable {
    static final int MAX_CONNECTIONS = 128;

    /** Oldest first. Only the event loop uses it. */
    private final Set<Channel> connections = new LinkedHashSet<>();

    private final EventLoopGroup loop;
    private final Watchdog watchdog;
    private final ExecutorService worker =
            Executors.newSingleThreadExecutor(new DefaultThreadFactory("herdless-admin-calls", true));
    private final InetSocketAddress address;

    /** @throws IOException if the address cannot be bound */
    public AdminServer(InetSocketAddress listen, Transport transport, Watchdog watchdog, AdminApi api)
            throws IOException {
        this.watchdog = watchdog;
        boolean loopback = listen.getAddress().isLoopbackAddress();
        Supplier<AccessCheck> accessCheck = () -> new AccessCheck(api.token(), loopback);
        EndpointDispatcher dispatcher = new EndpointDispatcher(api.endpoints(), accessCheck, worker);
        loop = transport.newLoops("herdless-admin", 1);
        ChannelFuture bound = new ServerBootstrap()
                .group(loop)
                .channelFactory(transport.listeners())
                .option(ChannelOption.SO_REUSEADDR, true)
                .childHandler(new ChannelInitializer<Channel>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        admit(channel);
                        AdminConnection.serve(channel, dispatcher, accessCheck);
                    }
                })
                .bind(listen)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            close();
            throw new IOException(bound.cause().getMessage(), bound.cause());
        }
        address = (InetSocketAddress) bound.channel().localAddress();
        watchdog.watch("The admin API's loop", loop.next());
    }

    public InetSocketAddress address() {
        return address;
    }

    @Override
    public void close() {
        watchdog.forget(loop.next());
        Transport.stop(loop);
        worker.shutdown();
    }

    /** Past the limit the oldest connection is closed, not the new one, so that a probe always gets through. */
    private void admit(Channel channel) {
        if (connections.size() == MAX_CONNECTIONS) {
            Channel oldest = connections.iterator().next();
            connections.remove(oldest);
            oldest.close();
        }
        connections.add(channel);
        channel.closeFuture().addListener(closed -> connections.remove(channel));
    }
}
