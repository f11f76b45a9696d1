package dev.herdless.server.http1;

import dev.herdless.budget.Pressure;
import dev.herdless.budget.Refusal;
import dev.herdless.budget.SocketMeter;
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
import dev.herdless.server.connection.Stall;
import dev.herdless.server.connection.TimeoutCounter;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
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
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The reading side of an HTTP/1 connection. It handles one request at a time, in order, and {@link State} says how far
 * that request has come. Each request becomes an {@link Http1Exchange}, which writes its response through the
 * connection's {@link Http1Writer}.
 *
 * <p>Everything from the decoder goes through the {@code pending} queue. A message stays there while it cannot be
 * dispatched: a pipelined request until the previous response has ended and the socket is writable, and a part of a
 * body until the exchange is reading. While anything is pending, the decoder is paused and the socket is not read, so
 * TCP's flow control slows the client down.
 *
 * <p>Two things can happen in any state, and so are flags beside it: the client closes its sending side, and the server
 * starts to drain. There are no timers. Once a second, {@link #tick} works out from the state what the client is being
 * waited for, and enforces that timeout.
 */
public final class Http1Connection extends ChannelInboundHandlerAdapter implements ClientConnection {
    private static final int LARGE_INPUT_BYTES = 32 * 1024;

    private enum State {
        /** Waiting for the first request. */
        NEW,
        /** Between two requests. */
        IDLE,
        /** The current request's body is still arriving. Its response may already have started. */
        RECEIVING_BODY,
        /** Everything has been received for the current request, and its response has not ended. */
        RESPONDING,
        /** After a 101 response, until the client stops sending. */
        TUNNELING,
        /** No more requests are handled, and input is discarded. No other state follows. */
        CLOSING;

        /** Whether the next bytes from the client belong to the current exchange. */
        boolean isUploading() {
            return this == RECEIVING_BODY || this == TUNNELING;
        }
    }

    private final Channel channel;
    private final SocketMeter meter;
    private final RequestDecoder decoder;
    private final RequestFactory requests;
    private final Http1Writer writer;
    private final Consumer<Exchange> handler;
    private final OpenConnections connections;
    private final Clock clock;
    private final Queue<Object> pending = new ArrayDeque<>(2);
    private final TimeoutCounter timeoutCounter = new TimeoutCounter();

    private State state = State.NEW;

    /** Null while the state is NEW, IDLE or CLOSING. */
    private @Nullable Http1Exchange current;

    private boolean inputEnded;
    private boolean draining;

    /** Guards {@link #dispatchPending} against reentry: a hit ends its response from inside the dispatch. */
    private boolean dispatching;

    private Http1Connection(
            Channel channel,
            RequestDecoder decoder,
            RequestFactory requests,
            Consumer<Exchange> handler,
            OpenConnections connections,
            Clock clock) {
        this.channel = channel;
        this.meter = SocketMeter.install(channel, connections.budget());
        this.decoder = decoder;
        this.requests = requests;
        this.writer = new Http1Writer(channel);
        this.handler = handler;
        this.connections = connections;
        this.clock = clock;
    }

    public static void serve(
            Channel channel,
            RequestFactory requests,
            Consumer<Exchange> handler,
            OpenConnections connections,
            Clock clock) {
        RequestDecoder decoder = new RequestDecoder();
        Http1Connection connection = new Http1Connection(channel, decoder, requests, handler, connections, clock);
        decoder.afterEachRead(connection::countInput);
        channel.pipeline().addLast(decoder, connection);
        connections.add(connection);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (state == State.CLOSING) {
            ReferenceCountUtil.release(message);
            return;
        }
        writer.holdFlushes();
        pending.add(message);
        dispatchPending();
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        writer.releaseFlushes();
        if (current != null && state.isUploading()) {
            current.uploadFlush();
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (!channel.isWritable()) {
            return;
        }
        timeoutCounter.recordProgress();
        if (current != null || !pending.isEmpty()) {
            // Deferred, because this event fires inside a flush, which a writer may be in the middle of calling.
            channel.eventLoop().execute(this::onWritable);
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
        closeOnError(cause);
    }

    private void onWritable() {
        if (current != null) {
            current.writable();
        }
        resume();
    }

    /** Dispatches the pending messages that have become ready, such as after a response has ended. */
    void resume() {
        if (dispatching) {
            return;
        }
        boolean hadMore = !pending.isEmpty();
        boolean withinRead = writer.holdFlushes();
        dispatchPending();
        if (!withinRead) {
            writer.releaseFlushes();
            if (hadMore && current != null && state.isUploading()) {
                current.uploadFlush();
            }
            countInput();
        }
    }

    private void countInput() {
        long bytes = state == State.CLOSING ? 0 : decoder.bufferedBytes();
        meter.setBufferedInput(bytes);
        // One round of reads can bring thousands of large heads, so this cannot wait for the search for stalls.
        if (bytes > LARGE_INPUT_BYTES
                && decoder.isWithinHead()
                && !connections.budget().admits(Refusal.STALLED_SENDER, Pressure.HITS_ONLY)) {
            drop();
        }
    }

    private void dispatchPending() {
        if (dispatching) {
            return;
        }
        dispatching = true;
        try {
            while (state != State.CLOSING && !pending.isEmpty() && canDispatch(pending.peek())) {
                timeoutCounter.recordProgress();
                dispatch(pending.remove());
            }
        } finally {
            dispatching = false;
        }
        if (pending.isEmpty()) {
            decoder.resume();
        } else {
            decoder.pause();
        }
        meter.setReading(state == State.CLOSING || pending.isEmpty());
        if (inputEnded && pending.isEmpty()) {
            onInputEnded();
        }
    }

    private boolean canDispatch(Object message) {
        if (message instanceof HttpRequest) {
            return current == null && channel.isWritable();
        }
        return !state.isUploading() || (current != null && current.isReading());
    }

    private void dispatch(Object message) {
        try {
            if (message instanceof HttpRequest head) {
                beginRequest(head);
            } else if (message instanceof HttpContent content) {
                receiveContent(content);
            } else if (current != null) {
                current.uploadPart((ByteBuf) message);
            } else {
                ReferenceCountUtil.release(message);
            }
        } catch (InvalidRequestException error) {
            ReferenceCountUtil.release(message);
            reject(error, message instanceof HttpRequest head && head.method().equals(HttpMethod.HEAD));
        }
    }

    private void beginRequest(HttpRequest head) throws InvalidRequestException {
        if (head.decoderResult().isFailure()) {
            throw malformed(head.decoderResult().cause());
        }
        boolean http10 = head.protocolVersion().equals(HttpVersion.HTTP_1_0);
        if (!http10 && !head.protocolVersion().equals(HttpVersion.HTTP_1_1)) {
            throw new InvalidRequestException(505, "Only HTTP/1.0, HTTP/1.1 and HTTP/2 are supported.");
        }
        Fields fields = DecodedFields.of(head.headers());
        boolean keepAlive = !fields.hasMember(Header.CONNECTION, "close")
                && (!http10 || fields.hasMember(Header.CONNECTION, "keep-alive"));
        if (http10 && !fields.has(Header.HOST)) {
            fields.add(Header.HOST, NetUtil.toSocketAddressString((InetSocketAddress) channel.localAddress()));
        }
        Request request =
                requests.create(head.method(), head.uri(), fields, http10 ? "1.0" : "1.1", bodyLength(fields));
        moveTo(request.hasBody() ? State.RECEIVING_BODY : State.RESPONDING);
        Http1Exchange exchange = new Http1Exchange(this, writer, request, keepAlive, connections.budget());
        current = exchange;
        meter.beginResponse();
        handler.accept(exchange);
        exchange.count();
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

    private void receiveContent(HttpContent content) throws InvalidRequestException {
        if (content.decoderResult().isFailure()) {
            throw malformed(content.decoderResult().cause());
        }
        if (!state.isUploading() && content.content().isReadable()) {
            // Netty reads an 8-byte body after a handshake of an old WebSocket draft, although no header declares it.
            throw new InvalidRequestException(400, "The request has a body but no Content-Length.");
        }
        if (!state.isUploading() || current == null) {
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
            moveTo(State.RESPONDING);
            exchange.uploadEnd(trailers);
        }
    }

    /** Handles the end of the input. The client may have disconnected, or only half-closed and still be reading. */
    private void onInputEnded() {
        if (state == State.CLOSING) {
            writer.closeWhenSent();
        } else if (current == null) {
            finish(/* unreadInput= */ false);
        } else if (state == State.TUNNELING) {
            moveTo(State.RESPONDING);
            current.uploadEnd(new Fields());
        } else if (state == State.RECEIVING_BODY) {
            reject(new InvalidRequestException(400, "The request's body is incomplete."), false);
        } else if (!current.hasResponseStarted()) {
            writer.probe();
        }
    }

    /** Any write or callback may close the connection before it returns, and a closed connection must stay closed. */
    private void moveTo(State next) {
        if (state != State.CLOSING) {
            state = next;
        }
    }

    /** Whether the connection can be reused: the server is not draining, and no request body is left unread. */
    boolean mayStayOpen() {
        return !draining && !state.isUploading();
    }

    boolean isSecure() {
        return requests.isSecure();
    }

    int pieceBytes() {
        return meter.pieceBytes();
    }

    /** After a 101 response, the bytes from the client are passed on without being decoded. */
    void becomeTunnel() {
        moveTo(State.TUNNELING);
        // A tunnel has no timeout, so only the kernel can notice a client that has vanished.
        channel.config().setOption(ChannelOption.SO_KEEPALIVE, true);
        channel.pipeline().remove(decoder);
    }

    void responseEnded(boolean keepAlive) {
        current = null;
        if (!keepAlive) {
            finish(state.isUploading());
            return;
        }
        moveTo(State.IDLE);
        if (!pending.isEmpty() || inputEnded) {
            resume();
        }
    }

    private void reject(InvalidRequestException error, boolean headOnly) {
        if (current != null && current.hasResponseStarted()) {
            close();
            return;
        }
        writer.reply(error.reply(headOnly, clock), Http1Writer.Persistence.CLOSE);
        finish(/* unreadInput= */ true);
    }

    /**
     * Closes the connection once everything has been sent. If the client may still be sending, closing could cause a
     * TCP reset that destroys the response, so its input is read and discarded until {@link ClientTimeout#LINGER}.
     * It also stays open while the kernel may hold much of the response, which the budget could not count otherwise.
     *
     * @param unreadInput whether the rest of the current request may still arrive
     */
    private void finish(boolean unreadInput) {
        boolean clientIsDone = inputEnded || (!unreadInput && !draining && !hasPendingRequest());
        enterClosing();
        if (clientIsDone && (inputEnded || !meter.mayHoldOutput())) {
            writer.closeWhenSent();
            return;
        }
        meter.setReading(true);
        writer.endOutputWhenSent();
    }

    private boolean hasPendingRequest() {
        for (Object message : pending) {
            if (message instanceof HttpRequest) {
                return true;
            }
        }
        return false;
    }

    private void enterClosing() {
        state = State.CLOSING;
        pending.forEach(ReferenceCountUtil::release);
        pending.clear();
        Http1Exchange unfinished = current;
        current = null;
        if (unfinished != null) {
            unfinished.release();
            unfinished.gone();
        }
    }

    @Override
    public void tick() {
        long unsent = meter.unsentBytes();
        ClientTimeout timeout = currentTimeout(unsent);
        if (!timeoutCounter.tick(timeout, unsent)) {
            return;
        }
        if (timeout == ClientTimeout.UPLOAD || (timeout == ClientTimeout.HEAD && decoder.isWithinHead())) {
            reject(InvalidRequestException.timedOut(), false);
        } else if (timeout == ClientTimeout.DOWNLOAD) {
            drop();
        } else {
            close();
        }
    }

    @Override
    public void addStalls(List<Stall> stalls) {
        long senderMillis =
                current == null ? meter.inputStalledMillis() : timeoutCounter.stalledMillis(ClientTimeout.UPLOAD);
        if (meter.outputStalledMillis() > 0) {
            stalls.add(new Stall(Stall.Kind.READER, meter.outputStalledMillis(), this::drop));
        } else if (senderMillis > 0) {
            stalls.add(new Stall(Stall.Kind.SENDER, senderMillis, this::drop));
        } else if (!pending.isEmpty() && meter.inputStalledMillis() > 0) {
            stalls.add(new Stall(Stall.Kind.HELD_UP, meter.inputStalledMillis(), this::drop));
        }
    }

    private void drop() {
        meter.discardOutputOnClose();
        close();
    }

    private ClientTimeout currentTimeout(long unsentBytes) {
        if (unsentBytes > 0) {
            return ClientTimeout.DOWNLOAD;
        }
        return switch (state) {
            case NEW -> draining && !decoder.isWithinHead() ? ClientTimeout.DRAIN : ClientTimeout.HEAD;
            case IDLE -> {
                if (decoder.isWithinHead()) {
                    yield ClientTimeout.HEAD;
                }
                yield draining ? ClientTimeout.DRAIN : ClientTimeout.KEEP_ALIVE_IDLE;
            }
            case RECEIVING_BODY ->
                current != null && current.isReading() && pending.isEmpty() ? ClientTimeout.UPLOAD : ClientTimeout.NONE;
            case RESPONDING, TUNNELING -> ClientTimeout.NONE;
            case CLOSING -> ClientTimeout.LINGER;
        };
    }

    @Override
    public boolean isIdle() {
        return timeoutCounter.isStalled() && current == null && meter.unsentBytes() == 0;
    }

    @Override
    public void drain() {
        draining = true;
    }

    @Override
    public void close() {
        meter.stop();
        enterClosing();
        writer.closeNow();
    }
}
