package dev.herdless.server;

import dev.herdless.exchange.Exchange;
import dev.herdless.runtime.Clock;
import dev.herdless.server.connection.ClientConnection;
import dev.herdless.server.connection.ClientTimeout;
import dev.herdless.server.connection.InvalidRequestException;
import dev.herdless.server.connection.OpenConnections;
import dev.herdless.server.connection.RequestFactory;
import dev.herdless.server.connection.TimeoutCounter;
import dev.herdless.server.http1.Http1Connection;
import dev.herdless.server.http1.Http1Writer;
import dev.herdless.server.http2.Http2Connection;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import java.util.List;
import java.util.function.Consumer;

/**
 * Handles a new connection until its version of HTTP is known. With TLS, ALPN decides. Without TLS, a connection that
 * starts with the HTTP/2 preface is HTTP/2 and any other is HTTP/1 (RFC 9113 §3).
 *
 * <p>It then installs the handlers for that version and removes itself from the pipeline, so it adds nothing to the
 * cost of a request.
 */
final class ProtocolDetector extends ByteToMessageDecoder implements ClientConnection {
    private static final byte[] HTTP2_PREFACE = ByteBufUtil.getBytes(Http2CodecUtil.connectionPrefaceBuf());

    private final Channel channel;
    private final RequestFactory requests;
    private final Consumer<Exchange> handler;
    private final OpenConnections connections;
    private final Clock clock;
    private final TimeoutCounter timeoutCounter = new TimeoutCounter();
    private ClientTimeout timeout = ClientTimeout.HEAD;

    ProtocolDetector(
            Channel channel,
            RequestFactory requests,
            Consumer<Exchange> handler,
            OpenConnections connections,
            Clock clock) {
        this.channel = channel;
        this.requests = requests;
        this.handler = handler;
        this.connections = connections;
        this.clock = clock;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        connections.add(this);
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        if (!requests.isSecure()) {
            int matching = matchingPreface(in);
            if (matching == HTTP2_PREFACE.length || matching < in.readableBytes()) {
                switchProtocol(matching == HTTP2_PREFACE.length);
            }
        } else if (context.pipeline().get(SslHandler.class) == null) {
            in.skipBytes(in.readableBytes());
            rejectPlainText();
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof SslHandshakeCompletionEvent handshake && handshake.isSuccess()) {
            String protocol = context.pipeline().get(SslHandler.class).applicationProtocol();
            switchProtocol(ApplicationProtocolNames.HTTP_2.equals(protocol));
        } else if (event instanceof ChannelInputShutdownEvent) {
            close();
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        closeOnError(cause);
    }

    @Override
    protected void handlerRemoved0(ChannelHandlerContext context) {
        connections.remove(this);
    }

    @Override
    public void tick() {
        if (timeoutCounter.tick(timeout, 0)) {
            close();
        }
    }

    @Override
    public boolean isIdle() {
        return timeoutCounter.isStalled();
    }

    @Override
    public void drain() {
        if (timeout == ClientTimeout.HEAD) {
            timeout = ClientTimeout.DRAIN;
        }
    }

    @Override
    public void close() {
        channel.close();
    }

    private static int matchingPreface(ByteBuf in) {
        int limit = Math.min(in.readableBytes(), HTTP2_PREFACE.length);
        int matching = 0;
        while (matching < limit && in.getByte(in.readerIndex() + matching) == HTTP2_PREFACE[matching]) {
            matching++;
        }
        return matching;
    }

    /** When this handler is removed, Netty passes the bytes that it has buffered to the new handlers. */
    private void switchProtocol(boolean http2) {
        if (http2) {
            Http2Connection.serve(channel, requests, handler, connections, clock);
        } else {
            Http1Connection.serve(channel, requests, handler, connections, clock);
        }
        channel.pipeline().remove(this);
    }

    private void rejectPlainText() {
        if (timeout != ClientTimeout.LINGER) {
            timeout = ClientTimeout.LINGER;
            Http1Writer writer = new Http1Writer(channel);
            writer.reply(
                    new InvalidRequestException(400, "This port requires TLS. Use https://.").reply(false, clock),
                    Http1Writer.Persistence.CLOSE);
            writer.flush();
        }
    }
}
