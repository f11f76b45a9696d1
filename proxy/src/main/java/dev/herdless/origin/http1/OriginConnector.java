package dev.herdless.origin.http1;

import dev.herdless.budget.BufferBudget;
import dev.herdless.budget.MeteredReads;
import dev.herdless.origin.OriginSettings;
import dev.herdless.origin.OriginTls;
import dev.herdless.origin.dns.ServerAddresses;
import dev.herdless.runtime.Transport;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Iterator;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Opens connections to one server: resolves its name, tries each address in turn, and makes the TLS handshake. */
public final class OriginConnector {
    private final OriginSettings.Server server;
    private final ServerAddresses addresses;
    private final OriginTls tls;
    private final Transport transport;
    private final BufferBudget budget;
    private final int timeoutMillis;

    public OriginConnector(
            OriginSettings.Server server,
            ServerAddresses addresses,
            Duration timeout,
            OriginTls tls,
            Transport transport,
            BufferBudget budget) {
        this.budget = budget;
        this.server = server;
        this.addresses = addresses;
        this.tls = tls;
        this.transport = transport;
        this.timeoutMillis = (int) Math.min(timeout.toMillis(), Integer.MAX_VALUE);
    }

    ServerAddresses addresses() {
        return addresses;
    }

    /** The future completes on {@code loop}, and never before this method returns. */
    Future<OriginConnection> connect(ConnectionPool pool, EventLoop loop) {
        Promise<OriginConnection> result = loop.newPromise();
        addresses
                .inConnectOrder(loop)
                .whenCompleteAsync(
                        (all, failure) -> {
                            if (failure == null) {
                                tryNextAddress(all.iterator(), null, pool, loop, result);
                            } else {
                                result.setFailure(failure);
                            }
                        },
                        loop);
        return result;
    }

    /** If all addresses fail, reports the first failure. Later ones are often just an IP version that has no route. */
    private void tryNextAddress(
            Iterator<InetAddress> rest,
            @Nullable Throwable firstFailure,
            ConnectionPool pool,
            EventLoop loop,
            Promise<OriginConnection> result) {
        InetAddress address = rest.next();
        ChannelFuture connecting = bootstrap(loop).connect(new InetSocketAddress(address, server.port()));
        connecting.addListener(done -> {
            if (done.isSuccess()) {
                addresses.onReached(address);
                prepare(
                        connecting.channel(),
                        new OriginConnection(connecting.channel(), address, pool, budget),
                        result);
                return;
            }
            // If no socket could be created, Netty calls this listener from a thread of its own.
            loop.execute(() -> {
                Throwable failure = firstFailure == null ? done.cause() : firstFailure;
                if (rest.hasNext()) {
                    tryNextAddress(rest, failure, pool, loop, result);
                } else {
                    addresses.onAllUnreachable(loop);
                    result.setFailure(failure);
                }
            });
        });
    }

    private void prepare(Channel channel, OriginConnection connection, Promise<OriginConnection> result) {
        if (!server.secure()) {
            result.setSuccess(connection);
            return;
        }
        channel.pipeline().get(SslHandler.class).handshakeFuture().addListener(done -> {
            if (done.isSuccess()) {
                result.setSuccess(connection);
            } else {
                result.setFailure(new SSLException("the TLS handshake failed", done.cause()));
            }
        });
    }

    private Bootstrap bootstrap(EventLoop loop) {
        return new Bootstrap()
                .group(loop)
                .channelFactory(transport.sockets())
                .disableResolver()
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, timeoutMillis)
                .option(ChannelOption.TCP_NODELAY, true)
                // Tunnels have no timeout, so TCP keep-alive has to detect a dead one.
                .option(ChannelOption.SO_KEEPALIVE, true)
                // When an origin rejects an upload our write fails, but its response must still be read.
                .option(ChannelOption.AUTO_CLOSE, false)
                .handler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        MeteredReads.installForOrigin(channel, budget);
                        if (server.secure()) {
                            SslHandler handler = tls.newHandler(channel.alloc(), server);
                            handler.setHandshakeTimeoutMillis(timeoutMillis);
                            channel.pipeline().addLast(handler);
                        }
                    }
                });
    }
}
