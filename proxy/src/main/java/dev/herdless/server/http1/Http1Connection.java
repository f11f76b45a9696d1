package dev.herdless.server.http1;

import dev.herdless.exchange.Exchange;
import dev.herdless.http.DecodedFields;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import dev.herdless.runtime.Clock;
import dev.herdless.server.connection.ClientConnection;
import dev.herdless.server.connection.ClientTimeout;
import dev.herdless.server.connection.InvalidRequestException;
import dev.herdless.server.connection.OpenConnections;
import dev.herdless.server.connection.RequestFactory;
import dev.herdless.server.connection.TimeoutCounter;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import io.netty.handler.codec.http.TooLongHttpLineException;
import io.netty.util.NetUtil;
import io.netty.util.ReferenceCountUtil;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The reading side of an HTTP/1 connection: one request at a time, in order.
 *
 * <p>What has been decoded but cannot be taken yet, such as a pipelined request or a body that nobody reads, waits in
 * the inbox. While anything does, nothing more is decoded or read, which holds the client back.
 */
public final class Http1Connection extends ChannelInboundHandlerAdapter implements ClientConnection {
    private final Channel channel;
    private final RequestDecoder decoder;
    private final RequestFactory reader;
    private final Http1Writer writer;
    private final Consumer<Exchange> handler;
    private final OpenConnections connections;
    private final Clock clock;
    private final Queue<Object> inbox = new ArrayDeque<>(2);
    private final TimeoutCounter wait = new TimeoutCounter();

    private @Nullable Http1Exchange current;
    private boolean bodyOpen;
    private boolean taking;
    private boolean inputEnded;
    private boolean closing;
    private boolean draining;
    private boolean used;

    private Http1Connection(
            Channel channel,
            RequestDecoder decoder,
            RequestFactory reader,
            Consumer<Exchange> handler,
            OpenConnections connections,
            Clock clock) {
        this.channel = channel;
        this.decoder = decoder;
        this.reader = reader;
        this.writer = new Http1Writer(channel);
        this.handler = handler;
        this.connections = connections;
        this.clock = clock;
    }

    public static void serve(
            Channel channel,
            RequestFactory reader,
            Consumer<Exchange> handler,
            OpenConnections connections,
            Clock clock) {
        RequestDecoder decoder = new RequestDecoder();
        Http1Connection connection = new Http1Connection(channel, decoder, reader, handler, connections, clock);
        channel.pipeline().addLast(decoder, connection);
        connections.add(connection);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (closing) {
            ReferenceCountUtil.release(message);
            return;
        }
        writer.holdFlushes();
        inbox.add(message);
        take();
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        writer.releaseFlushes();
        if (current != null && bodyOpen) {
            current.uploadFlush();
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (!channel.isWritable()) {
            return;
        }
        wait.progressed();
        if (current != null || !inbox.isEmpty()) {
            // Not from within the flush that made the room, since that is often within a write.
            channel.eventLoop().execute(this::writable);
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (RequestDecoder.endsInput(event) && !inputEnded) {
            inputEnded = true;
            resume();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        connections.remove(this);
        close();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        closeAfter(cause);
    }

    private void writable() {
        if (current != null) {
            current.writable();
        }
        resume();
    }

    /** Takes from the inbox what can now be taken, outside a read. */
    void resume() {
        if (taking) {
            return;
        }
        boolean hadMore = !inbox.isEmpty();
        boolean withinRead = writer.holdFlushes();
        take();
        if (!withinRead) {
            writer.releaseFlushes();
            if (hadMore && current != null && bodyOpen) {
                current.uploadFlush();
            }
        }
    }

    private void take() {
        if (taking) {
            return;
        }
        taking = true;
        try {
            while (!closing && !inbox.isEmpty() && canTake(inbox.peek())) {
                wait.progressed();
                accept(inbox.remove());
            }
        } finally {
            taking = false;
        }
        if (inbox.isEmpty()) {
            decoder.resume();
        } else {
            decoder.pause();
        }
        boolean read = closing || inbox.isEmpty();
        if (read != channel.config().isAutoRead()) {
            channel.config().setAutoRead(read);
        }
        if (inputEnded && inbox.isEmpty()) {
            afterInput();
        }
    }

    private boolean canTake(Object message) {
        if (message instanceof HttpRequest) {
            return current == null && channel.isWritable();
        }
        return !bodyOpen || (current != null && current.isReading());
    }

    private void accept(Object message) {
        try {
            if (message instanceof HttpRequest head) {
                begin(head);
            } else if (message instanceof HttpContent content) {
                upload(content);
            } else if (current != null) {
                current.uploadPart((ByteBuf) message);
            } else {
                ReferenceCountUtil.release(message);
            }
        } catch (InvalidRequestException refusal) {
            ReferenceCountUtil.release(message);
            refuse(refusal, message instanceof HttpRequest head && head.method().equals(HttpMethod.HEAD));
        }
    }

    private void begin(HttpRequest head) throws InvalidRequestException {
        if (head.decoderResult().isFailure()) {
            throw malformed(head.decoderResult().cause());
        }
        boolean old = head.protocolVersion().equals(HttpVersion.HTTP_1_0);
        if (!old && !head.protocolVersion().equals(HttpVersion.HTTP_1_1)) {
            throw new InvalidRequestException(505, "Only HTTP/1.0, HTTP/1.1 and HTTP/2 are spoken here.");
        }
        Fields fields = DecodedFields.of(head.headers());
        boolean keepAlive = !fields.hasMember(Header.CONNECTION, "close")
                && (!old || fields.hasMember(Header.CONNECTION, "keep-alive"));
        if (old && !fields.has(Header.HOST)) {
            fields.add(Header.HOST, NetUtil.toSocketAddressString((InetSocketAddress) channel.localAddress()));
        }
        Request request = reader.read(head.method(), head.uri(), fields, old ? "1.0" : "1.1", bodyLength(fields));
        used = true;
        bodyOpen = request.hasBody();
        current = new Http1Exchange(this, writer, request, keepAlive);
        handler.accept(current);
    }

    private static long bodyLength(Fields fields) throws InvalidRequestException {
        String codings = fields.get(Header.TRANSFER_ENCODING);
        if (codings != null && !codings.equalsIgnoreCase("chunked")) {
            throw new InvalidRequestException(400, "The only transfer coding that a request may have is chunked.");
        }
        return codings != null ? Request.UNKNOWN_LENGTH : Math.max(0, Syntax.number(fields.get(Header.CONTENT_LENGTH)));
    }

    private static InvalidRequestException malformed(Throwable cause) {
        if (cause instanceof TooLongHttpLineException) {
            return InvalidRequestException.lineTooLong();
        }
        if (cause instanceof TooLongHttpHeaderException) {
            return InvalidRequestException.headersTooLarge();
        }
        return InvalidRequestException.malformed(
                Objects.toString(cause.getMessage(), cause.getClass().getSimpleName()));
    }

    private void upload(HttpContent content) throws InvalidRequestException {
        if (content.decoderResult().isFailure()) {
            throw malformed(content.decoderResult().cause());
        }
        if (!bodyOpen && content.content().isReadable()) {
            // Netty gives a draft of WebSocket a body that no field announces.
            throw new InvalidRequestException(400, "The request has a body but no Content-Length.");
        }
        if (!bodyOpen || current == null) {
            return;
        }
        Http1Exchange exchange = current;
        Fields trailers = content instanceof LastHttpContent last ? DecodedFields.of(last.trailingHeaders()) : null;
        if (content.content().isReadable()) {
            exchange.uploadPart(content.content());
        } else {
            content.release();
        }
        if (trailers != null) {
            bodyOpen = false;
            exchange.uploadEnd(trailers);
        }
    }

    /** The client will send nothing more. It may have left, or may only have closed its half and still be listening. */
    private void afterInput() {
        if (closing) {
            writer.closeWhenSent();
        } else if (current == null) {
            finish();
        } else if (current.isTunnel()) {
            if (bodyOpen) {
                bodyOpen = false;
                current.uploadEnd(new Fields());
            }
        } else if (bodyOpen) {
            refuse(new InvalidRequestException(400, "The request ended within its body."), false);
        } else if (!current.hasBegun()) {
            writer.probe();
        }
    }

    /** Whether the connection can carry another request, as far as this side is concerned. */
    boolean mayStayOpen() {
        return !draining && !bodyOpen;
    }

    /** From here on the client's bytes belong to the tunnel. */
    void becomeTunnel() {
        bodyOpen = true;
        // A tunnel has no timeout, so only the kernel can notice a client that has vanished.
        channel.config().setOption(ChannelOption.SO_KEEPALIVE, true);
        channel.pipeline().remove(decoder);
    }

    void answered(boolean keepAlive) {
        current = null;
        if (!keepAlive) {
            finish();
        } else if (!inbox.isEmpty() || inputEnded) {
            resume();
        }
    }

    private void refuse(InvalidRequestException refusal, boolean headOnly) {
        boolean begun = current != null && current.hasBegun();
        if (begun) {
            close();
            return;
        }
        writer.reply(refusal.reply(headOnly, clock), Http1Writer.Persistence.CLOSE);
        bodyOpen = true;
        finish();
    }

    /** Closes once all is sent. If the client may still be sending, it gets a moment to read first. */
    private void finish() {
        boolean quiet =
                inputEnded || (!bodyOpen && !draining && inbox.stream().noneMatch(HttpRequest.class::isInstance));
        stopTaking();
        if (quiet) {
            writer.closeWhenSent();
            return;
        }
        channel.config().setAutoRead(true);
        writer.whenSent(() -> {
            if (!reader.isSecure() && channel instanceof DuplexChannel socket) {
                socket.shutdownOutput();
            }
        });
    }

    private void stopTaking() {
        closing = true;
        inbox.forEach(ReferenceCountUtil::release);
        inbox.clear();
        Http1Exchange unanswered = current;
        current = null;
        if (unanswered != null) {
            unanswered.gone();
        }
    }

    @Override
    public void tick() {

        long unsent = ClientConnection.unsentBytes(channel);
        ClientTimeout now = patience(unsent);
        if (!wait.tick(now, unsent)) {
            return;
        }
        if (now == ClientTimeout.UPLOAD || (now == ClientTimeout.HEAD && decoder.isWithinHead())) {
            refuse(InvalidRequestException.tooSlow(), false);
        } else {
            close();
        }
    }

    private ClientTimeout patience(long unsentBytes) {
        if (unsentBytes > 0) {
            return ClientTimeout.DOWNLOAD;
        }
        if (closing) {
            return ClientTimeout.GOODBYE;
        }
        if (current != null) {
            return bodyOpen && !current.isTunnel() && current.isReading() && inbox.isEmpty()
                    ? ClientTimeout.UPLOAD
                    : ClientTimeout.NOTHING;
        }
        if (decoder.isWithinHead()) {
            return ClientTimeout.HEAD;
        }
        return draining ? ClientTimeout.LAST_REQUEST : used ? ClientTimeout.NEXT_REQUEST : ClientTimeout.HEAD;
    }

    @Override
    public boolean isIdle() {
        return wait.isStalled() && current == null && ClientConnection.unsentBytes(channel) == 0;
    }

    @Override
    public void drain() {
        draining = true;
    }

    @Override
    public void close() {
        stopTaking();
        writer.closeNow();
    }
}
