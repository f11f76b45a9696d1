package dev.herdless.origin.http1;

import dev.herdless.budget.BufferBudget;
import dev.herdless.budget.SocketMeter;
import dev.herdless.http.DecodedFields;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Problem;
import dev.herdless.http.ResponseHead;
import dev.herdless.origin.OriginProblems;
import dev.herdless.origin.http1.ResponseDecoder.Expected;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.ssl.SslCloseCompletionEvent;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.ReferenceCountUtil;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * One HTTP/1.1 connection to an origin server. It carries one call at a time, passes the decoded response to that call,
 * and then returns to its pool or closes.
 *
 * <p>A connection is reused only when it is certain that both sides agree where the last exchange ended. Otherwise
 * leftover bytes could be read as the response to another client's request. So the request must have been sent in full,
 * the response must allow keep-alive, and any byte that arrives between calls closes the connection.
 */
public final class OriginConnection extends ChannelInboundHandlerAdapter {
    /** The call that is using the connection. It is told what arrives, on the connection's event loop. */
    public interface Listener {
        boolean asksForUpgrade();

        /** Whether the whole request has been written to the socket. If not, the connection cannot be reused. */
        boolean wasSentWhole();

        /** A 1xx response other than 101. */
        void onInterim(ResponseHead head);

        void onHead(ResponseHead head);

        /** The listener must release the part. */
        void onPart(ByteBuf part);

        /** Everything that the last read brought has been passed on. */
        void onReadComplete();

        void onWritabilityChanged();

        void onEnd(Fields trailers);

        /** The connection has failed and is closed. */
        void onFailure(Problem problem);

        /** Called at each sweep of the pool, so that the listener can check its timeouts. */
        void onTick(long nowMillis);
    }

    private enum State {
        IDLE,
        AWAITING_HEAD,
        IN_BODY,
        IN_TUNNEL,
        /** The response is complete. The connection is pooled at the end of this read, if no more bytes follow. */
        RESPONSE_COMPLETE
    }

    private final Channel channel;
    private final SocketMeter meter;
    private final InetAddress address;
    private final ConnectionPool pool;
    private ResponseDecoder decoder = new ResponseDecoder();
    private State state = State.IDLE;
    private @Nullable Listener listener;
    private boolean keepAlive;
    private boolean closing;
    private boolean awaitingCloseNotify;
    private long idleSinceMillis;

    OriginConnection(Channel channel, InetAddress address, ConnectionPool pool, BufferBudget budget) {
        SocketMeter.limitKernelBuffer(channel);
        this.meter = SocketMeter.install(channel, budget);
        this.channel = channel;
        this.address = address;
        this.pool = pool;
        this.awaitingCloseNotify = channel.pipeline().get(SslHandler.class) != null;
        channel.pipeline().addLast(decoder, this);
        pool.opened(this);
    }

    public Channel channel() {
        return channel;
    }

    InetAddress address() {
        return address;
    }

    boolean isOpen() {
        return !closing && channel.isActive();
    }

    void idleSince(long nowMillis) {
        state = State.IDLE;
        idleSinceMillis = nowMillis;
    }

    long idleMillis(long nowMillis) {
        return nowMillis - idleSinceMillis;
    }

    public void begin(Listener next, boolean headOnly) {
        listener = next;
        state = State.AWAITING_HEAD;
        meter.boundInput();
        decoder.expect(headOnly ? Expected.HEAD_ONLY : Expected.WHOLE_RESPONSE);
    }

    public void setReading(boolean reading) {
        meter.setReading(reading);
    }

    /** Closes the connection without telling its listener. */
    public void close() {
        detach();
        closeChannel();
    }

    void tick(long nowMillis) {
        if (listener != null) {
            listener.onTick(nowMillis);
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        Listener current = listener;
        if (current == null) {
            // Unsolicited bytes would be mistaken for the start of the next response.
            ReferenceCountUtil.release(message);
            close();
        } else if (message instanceof ByteBuf tunnelled) {
            current.onPart(tunnelled);
        } else if (((HttpObject) message).decoderResult().isFailure()) {
            ReferenceCountUtil.release(message);
            fail(ReadProblems.ofDecoding(((HttpObject) message).decoderResult().cause()));
        } else if (message instanceof HttpResponse response) {
            readHead(response, current);
        } else {
            readContent((HttpContent) message, current);
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (listener != null) {
            meter.expectMoreInput();
            listener.onReadComplete();
        } else if (state == State.RESPONSE_COMPLETE && isOpen()) {
            if (decoder.holdsLargeBuffer()) {
                ResponseDecoder used = decoder;
                decoder = new ResponseDecoder();
                channel.pipeline().replace(used, null, decoder);
            }
            pool.put(this);
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (listener != null) {
            listener.onWritabilityChanged();
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof SslCloseCompletionEvent closed && closed.isSuccess()) {
            awaitingCloseNotify = false;
            closeChannel();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        pool.closed(this);
        Listener current = listener;
        if (current != null && state == State.IN_TUNNEL) {
            detach();
            current.onEnd(new Fields());
        } else {
            fail(OriginProblems.TERMINATED);
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        fail(ReadProblems.ofOpenConnection(cause));
    }

    private void readHead(HttpResponse response, Listener current) {
        int status = response.status().code();
        Fields fields = DecodedFields.of(response.headers());
        ResponseHead head = new ResponseHead(status, response.status().reasonPhrase(), fields);
        if (status == 101) {
            String protocol = fields.get(Header.UPGRADE);
            if (protocol == null || !current.asksForUpgrade()) {
                fail(OriginProblems.MALFORMED);
                return;
            }
            fields.removeHopByHop().add(Header.UPGRADE, protocol);
            state = State.IN_TUNNEL;
            current.onHead(head);
        } else if (status < 200) {
            fields.removeHopByHop();
            current.onInterim(head);
        } else {
            keepAlive = allowsReuse(response, head);
            fields.removeHopByHop();
            state = State.IN_BODY;
            current.onHead(head);
        }
    }

    /** Whether the connection may be reused (RFC 9112 §9.3). Not after a 204 with a length: its body might follow. */
    private static boolean allowsReuse(HttpResponse response, ResponseHead head) {
        Fields fields = head.fields();
        return !fields.hasMember(Header.CONNECTION, "close")
                && (response.protocolVersion().minorVersion() > 0 || fields.hasMember(Header.CONNECTION, "keep-alive"))
                && !(head.status() == 204 && head.contentLength() > 0);
    }

    private void readContent(HttpContent content, Listener current) {
        if (content.content().isReadable()) {
            current.onPart(content.content());
        } else {
            content.release();
        }
        // Check the state, because the decoder also emits a LastHttpContent after each 1xx. Check the listener, because
        // the receiver may have cancelled the call when it got the last part.
        if (content instanceof LastHttpContent last && state == State.IN_BODY && listener != null) {
            readEnd(last, current);
        }
    }

    private void readEnd(LastHttpContent last, Listener current) {
        if (!isOpen() && awaitingCloseNotify && last.equals(LastHttpContent.EMPTY_LAST_CONTENT)) {
            // RFC 9112 §9.8: over TLS, a body that ends with the connection is complete only after close_notify.
            fail(OriginProblems.TERMINATED);
            return;
        }
        if (keepAlive && current.wasSentWhole() && !meter.isInputBounded()) {
            detach();
            state = State.RESPONSE_COMPLETE;
            setReading(true);
        } else {
            close();
        }
        current.onEnd(DecodedFields.of(last.trailingHeaders()).removeHopByHop());
    }

    private void fail(Problem problem) {
        Listener current = listener;
        close();
        if (current != null) {
            current.onFailure(problem);
        }
    }

    /** Sets a flag as well, because a TLS channel stays active until its close_notify has been sent. */
    private void closeChannel() {
        closing = true;
        if (meter.outputStalledMillis() > 0) {
            meter.discardOutputOnClose();
        }
        meter.stop();
        channel.close();
    }

    private void detach() {
        listener = null;
        decoder.expect(Expected.NOTHING);
    }
}
