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
 * A connection until it has chosen its version of HTTP: by ALPN over TLS, and otherwise by its first bytes (RFC 9113
 * §3). Then this leaves the pipeline, so it costs a request nothing.
 */
final class ProtocolDetector extends ByteToMessageDecoder implements ClientConnection {
    private static final byte[] HTTP2_PREFACE = ByteBufUtil.getBytes(Http2CodecUtil.connectionPrefaceBuf());

    private final Channel channel;
    private final RequestFactory reader;
    private final Consumer<Exchange> handler;
    private final OpenConnections connections;
    private final Clock clock;
    private final TimeoutCounter wait = new TimeoutCounter();
    private ClientTimeout patience = ClientTimeout.HEAD;

    ProtocolDetector(
            Channel channel,
            RequestFactory reader,
            Consumer<Exchange> handler,
            OpenConnections connections,
            Clock clock) {
        this.channel = channel;
        this.reader = reader;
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
        if (!reader.isSecure()) {
            int matching = matchingPreface(in);
            if (matching == HTTP2_PREFACE.length || matching < in.readableBytes()) {
                handOver(matching == HTTP2_PREFACE.length);
            }
        } else if (context.pipeline().get(SslHandler.class) == null) {
            in.skipBytes(in.readableBytes());
            refusePlainText();
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof SslHandshakeCompletionEvent handshake && handshake.isSuccess()) {
            String protocol = context.pipeline().get(SslHandler.class).applicationProtocol();
            handOver(ApplicationProtocolNames.HTTP_2.equals(protocol));
        } else if (event instanceof ChannelInputShutdownEvent) {
            close();
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        closeAfter(cause);
    }

    @Override
    protected void handlerRemoved0(ChannelHandlerContext context) {
        connections.remove(this);
    }

    @Override
    public void tick() {
        if (wait.tick(patience, 0)) {
            close();
        }
    }

    @Override
    public boolean isIdle() {
        return wait.isStalled();
    }

    @Override
    public void drain() {
        if (patience == ClientTimeout.HEAD) {
            patience = ClientTimeout.LAST_REQUEST;
        }
    }

    @Override
    public void close() {
        channel.close();
    }

    private static int matchingPreface(ByteBuf in) {
        int most = Math.min(in.readableBytes(), HTTP2_PREFACE.length);
        int matching = 0;
        while (matching < most && in.getByte(in.readerIndex() + matching) == HTTP2_PREFACE[matching]) {
            matching++;
        }
        return matching;
    }

    /** What has been read already goes to the successor when this is removed. */
    private void handOver(boolean http2) {
        if (http2) {
            Http2Connection.serve(channel, reader, handler, connections, clock);
        } else {
            Http1Connection.serve(channel, reader, handler, connections, clock);
        }
        channel.pipeline().remove(this);
    }

    private void refusePlainText() {
        if (patience != ClientTimeout.GOODBYE) {
            patience = ClientTimeout.GOODBYE;
            Http1Writer writer = new Http1Writer(channel);
            writer.reply(
                    new InvalidRequestException(400, "This port speaks TLS. Use https://.").reply(false, clock),
                    Http1Writer.Persistence.CLOSE);
            writer.flush();
        }
    }
}
