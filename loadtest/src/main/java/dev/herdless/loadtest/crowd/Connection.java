package dev.herdless.loadtest.crowd;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.herdless.loadtest.crowd.Client.Buffers;
import dev.herdless.loadtest.crowd.Client.Endpoint;
import dev.herdless.loadtest.rig.Rig;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.unix.IntegerUnixChannelOption;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolConfig.SelectedListenerFailureBehavior;
import io.netty.handler.ssl.ApplicationProtocolConfig.SelectorFailureBehavior;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.SSLException;

/** A connection to a loopback port, and the transfers on it. A subclass speaks one version of HTTP. */
abstract class Connection {
    private static final int SMALL_RECEIVE_BUFFER_BYTES = 4 << 10;
    private static final int SMALL_SEND_BUFFER_BYTES = 16 << 10;
    private static final int ETHERNET_SEGMENT_BYTES = 1460;

    /** The level and the number of this option are Linux's. See tcp(7). */
    private static final ChannelOption<Integer> TCP_MAXSEG = new IntegerUnixChannelOption("TCP_MAXSEG", 6, 2);

    private static final SslContext TLS_FOR_HTTP1 = tls(ApplicationProtocolNames.HTTP_1_1);
    private static final SslContext TLS_FOR_HTTP2 = tls(ApplicationProtocolNames.HTTP_2);

    /** Thousands of clients send the same few bodies, so they share the bytes. */
    private static final LoadingCache<String, ByteBuffer> UPLOADS = Caffeine.newBuilder()
            .maximumSize(16)
            .build(text -> ByteBuffer.allocateDirect(text.length())
                    .put(text.getBytes(US_ASCII))
                    .flip());

    final Endpoint endpoint;
    final SocketChannel channel = Crowd.TRANSPORT.sockets().newChannel();
    final List<Transfer> transfers = new ArrayList<>();
    private final Crowd crowd;
    private State state = State.CONNECTING;

    private enum State {
        CONNECTING,
        OPEN,
        CLOSED
    }

    Connection(Endpoint endpoint, Crowd crowd) {
        this.endpoint = endpoint;
        this.crowd = crowd;
    }

    abstract ChannelHandler[] handlers();

    abstract int maxTransfers();

    abstract void write(Transfer transfer);

    /** A transfer is ahead of its client's pace. */
    abstract void pause();

    abstract void resume(Transfer transfer);

    /** Stops what is left of a transfer that has ended. */
    abstract void abandon(Transfer transfer);

    final void connect() {
        // A server may refuse an upload and close. The refusal must still be read after a write has failed.
        channel.config().setAutoClose(false);
        // A reset leaves no port in TIME_WAIT.
        channel.config().setSoLinger(0);
        if (endpoint.buffers() == Buffers.SMALL) {
            channel.config()
                    .setReceiveBufferSize(SMALL_RECEIVE_BUFFER_BYTES)
                    .setSendBufferSize(SMALL_SEND_BUFFER_BYTES);
            channel.config().setOption(TCP_MAXSEG, ETHERNET_SEGMENT_BYTES);
        }
        if (endpoint.protocol().isTls()) {
            var tls = (endpoint.protocol().isHttp2() ? TLS_FOR_HTTP2 : TLS_FOR_HTTP1).newHandler(channel.alloc());
            tls.setHandshakeTimeoutMillis(0);
            channel.pipeline().addLast(tls);
        }
        channel.pipeline().addLast(handlers()).addLast(new Lifecycle());
        Crowd.LOOP
                .register(channel)
                .addListener(registered -> channel.connect(new InetSocketAddress(Rig.LOOPBACK, endpoint.port()))
                        .addListener(connected -> {
                            if (!connected.isSuccess()) {
                                close();
                            }
                        }));
    }

    final boolean hasRoom() {
        return state != State.CLOSED && channel.isOpen() && transfers.size() < maxTransfers();
    }

    final void send(Transfer transfer) {
        transfers.add(transfer);
        if (state == State.OPEN) {
            write(transfer);
        }
    }

    final void release(Transfer transfer) {
        transfers.remove(transfer);
        abandon(transfer);
        if (hasRoom()) {
            crowd.offer(this);
        }
    }

    /** Closes the socket itself, without the goodbyes of TLS and HTTP/2, which a stalled peer would hold up. */
    final void close() {
        state = State.CLOSED;
        if (channel.isOpen()) {
            // An operation on a context starts at the handler before it, so this passes no handler.
            channel.pipeline().firstContext().close();
        }
    }

    /** As much of the request's body as the client sends. */
    static ByteBuf upload(Client client) {
        var body = UPLOADS.get(client.request.body());
        return Unpooled.wrappedBuffer(body.slice(0, Math.min(body.remaining(), client.uploadLimitBytes)));
    }

    private void onClosed() {
        state = State.CLOSED;
        List.copyOf(transfers).forEach(transfer -> transfer.onCutOff("closed"));
        crowd.onClosed(this);
    }

    private static SslContext tls(String protocol) {
        try {
            return SslContextBuilder.forClient()
                    .trustManager(InsecureTrustManagerFactory.INSTANCE)
                    .endpointIdentificationAlgorithm(null)
                    .applicationProtocolConfig(new ApplicationProtocolConfig(
                            ApplicationProtocolConfig.Protocol.ALPN,
                            SelectorFailureBehavior.NO_ADVERTISE,
                            SelectedListenerFailureBehavior.ACCEPT,
                            protocol))
                    .build();
        } catch (SSLException e) {
            throw new UncheckedIOException(e);
        }
    }

    private final class Lifecycle extends ChannelInboundHandlerAdapter {
        @Override
        public void channelActive(ChannelHandlerContext context) {
            state = State.OPEN;
            List.copyOf(transfers).forEach(Connection.this::write);
        }

        /** Comes after a failed connect too, and after the codec has ended a body that the close delimits. */
        @Override
        public void channelUnregistered(ChannelHandlerContext context) {
            onClosed();
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            close();
        }
    }
}
