package dev.herdless.origin.http1;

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

/** One connection to a server. It tells its present call what arrives, and decides whether it can carry another. */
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
        /** The answer is whole. The connection is pooled once this read has shown that nothing follows it. */
        ANSWERED
    }

    private final Channel channel;
    private final InetAddress address;
    private final ConnectionPool pool;
    private ResponseDecoder decoder = new ResponseDecoder();
    private State state = State.IDLE;
    private @Nullable Listener call;
    private boolean keepAlive;
    private boolean closing;
    private boolean awaitingCloseNotify;
    private long idleSinceMillis;

    OriginConnection(Channel channel, InetAddress address, ConnectionPool pool) {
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
        call = next;
        state = State.AWAITING_HEAD;
        decoder.expect(headOnly ? Expected.HEAD_ONLY : Expected.WHOLE_RESPONSE);
    }

    public void setReading(boolean reading) {
        channel.config().setAutoRead(reading);
    }

    /** Its call hears nothing more. */
    public void close() {
        detach();
        closeChannel();
    }

    void checkTime(long nowMillis) {
        if (call != null) {
            call.onTick(nowMillis);
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        Listener current = call;
        if (current == null) {
            // Bytes that answer no request would be taken for the start of the next answer.
            ReferenceCountUtil.release(message);
            close();
        } else if (message instanceof ByteBuf tunnelled) {
            current.onPart(tunnelled);
        } else if (((HttpObject) message).decoderResult().isFailure()) {
            ReferenceCountUtil.release(message);
            broke(ReadProblems.ofDecoding(((HttpObject) message).decoderResult().cause()));
        } else if (message instanceof HttpResponse response) {
            readHead(response, current);
        } else {
            readContent((HttpContent) message, current);
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (call != null) {
            call.onReadComplete();
        } else if (state == State.ANSWERED && isOpen()) {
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
        if (call != null) {
            call.onWritabilityChanged();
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
        Listener current = call;
        if (current != null && state == State.IN_TUNNEL) {
            detach();
            current.onEnd(new Fields());
        } else {
            broke(OriginProblems.TERMINATED);
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        broke(ReadProblems.ofOpenConnection(cause));
    }

    private void readHead(HttpResponse response, Listener current) {
        int status = response.status().code();
        Fields fields = DecodedFields.of(response.headers());
        ResponseHead head = new ResponseHead(status, response.status().reasonPhrase(), fields);
        if (status == 101) {
            String protocol = fields.get(Header.UPGRADE);
            if (protocol == null || !current.asksForUpgrade()) {
                broke(OriginProblems.MALFORMED);
                return;
            }
            fields.removeHopByHop().add(Header.UPGRADE, protocol);
            state = State.IN_TUNNEL;
            current.onHead(head);
        } else if (status < 200) {
            fields.removeHopByHop();
            current.onInterim(head);
        } else {
            keepAlive = allowsAnother(response, head);
            fields.removeHopByHop();
            state = State.IN_BODY;
            current.onHead(head);
        }
    }

    /** RFC 9112 §9.3. A 204 that announces a body may yet send it. */
    private static boolean allowsAnother(HttpResponse response, ResponseHead head) {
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
        // The decoder gives each 1xx an end of its own, and the receiver may have cancelled on that last part.
        if (content instanceof LastHttpContent last && state == State.IN_BODY && call != null) {
            readEnd(last, current);
        }
    }

    private void readEnd(LastHttpContent last, Listener current) {
        if (!isOpen() && awaitingCloseNotify && last.equals(LastHttpContent.EMPTY_LAST_CONTENT)) {
            // RFC 9112 §9.8: over TLS, only the closure alert tells the end of such a body from a cut.
            broke(OriginProblems.TERMINATED);
            return;
        }
        if (keepAlive && current.wasSentWhole()) {
            detach();
            state = State.ANSWERED;
            setReading(true);
        } else {
            close();
        }
        current.onEnd(DecodedFields.of(last.trailingHeaders()).removeHopByHop());
    }

    private void broke(Problem problem) {
        Listener current = call;
        close();
        if (current != null) {
            current.onFailure(problem);
        }
    }

    /** With TLS, the channel stays active until its closure alert is out. */
    private void closeChannel() {
        closing = true;
        channel.close();
    }

    private void detach() {
        call = null;
        decoder.expect(Expected.NOTHING);
    }
}
