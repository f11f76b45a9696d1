package dev.herdless.origin;

import dev.herdless.http.DecodedFields;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Problem;
import dev.herdless.http.ResponseHead;
import dev.herdless.origin.ResponseDecoder.Expected;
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
final class Connection extends ChannelInboundHandlerAdapter {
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
    private final Pool pool;
    private ResponseDecoder decoder = new ResponseDecoder();
    private State state = State.IDLE;
    private @Nullable OriginCall call;
    private boolean keepAlive;
    private boolean closing;
    private boolean awaitingCloseNotify;
    private long idleSinceMillis;

    Connection(Channel channel, InetAddress address, Pool pool) {
        this.channel = channel;
        this.address = address;
        this.pool = pool;
        this.awaitingCloseNotify = channel.pipeline().get(SslHandler.class) != null;
        channel.pipeline().addLast(decoder, this);
        pool.opened(this);
    }

    Channel channel() {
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

    void begin(OriginCall next, boolean headOnly) {
        call = next;
        state = State.AWAITING_HEAD;
        decoder.expect(headOnly ? Expected.HEAD_ONLY : Expected.WHOLE_ANSWER);
    }

    void setReading(boolean reading) {
        channel.config().setAutoRead(reading);
    }

    /** Its call hears nothing more. */
    void close() {
        detach();
        closeChannel();
    }

    void checkTime(long nowMillis) {
        if (call != null) {
            call.checkTime(nowMillis);
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        OriginCall current = call;
        if (current == null) {
            // Bytes that answer no request would be taken for the start of the next answer.
            ReferenceCountUtil.release(message);
            close();
        } else if (message instanceof ByteBuf tunnelled) {
            current.part(tunnelled);
        } else if (((HttpObject) message).decoderResult().isFailure()) {
            ReferenceCountUtil.release(message);
            broke(Failures.ofDecoding(((HttpObject) message).decoderResult().cause()));
        } else if (message instanceof HttpResponse response) {
            readHead(response, current);
        } else {
            readContent((HttpContent) message, current);
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (call != null) {
            call.readAllForNow();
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
            call.writabilityChanged();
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
        OriginCall current = call;
        if (current != null && state == State.IN_TUNNEL) {
            detach();
            current.ended(new Fields());
        } else {
            broke(Failures.TERMINATED);
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        broke(Failures.ofOpenConnection(cause));
    }

    private void readHead(HttpResponse response, OriginCall current) {
        int status = response.status().code();
        Fields fields = DecodedFields.of(response.headers());
        ResponseHead head = new ResponseHead(status, response.status().reasonPhrase(), fields);
        if (status == 101) {
            String protocol = fields.get(Header.UPGRADE);
            if (protocol == null || !current.asksForUpgrade()) {
                broke(Failures.MALFORMED);
                return;
            }
            fields.removeHopByHop().add(Header.UPGRADE, protocol);
            state = State.IN_TUNNEL;
            current.head(head);
        } else if (status < 200) {
            fields.removeHopByHop();
            current.interim(head);
        } else {
            keepAlive = allowsAnother(response, head);
            fields.removeHopByHop();
            state = State.IN_BODY;
            current.head(head);
        }
    }

    /** RFC 9112 §9.3. A 204 that announces a body may yet send it. */
    private static boolean allowsAnother(HttpResponse response, ResponseHead head) {
        Fields fields = head.fields();
        return !fields.hasMember(Header.CONNECTION, "close")
                && (response.protocolVersion().minorVersion() > 0 || fields.hasMember(Header.CONNECTION, "keep-alive"))
                && !(head.status() == 204 && head.contentLength() > 0);
    }

    private void readContent(HttpContent content, OriginCall current) {
        if (content.content().isReadable()) {
            current.part(content.content());
        } else {
            content.release();
        }
        // The decoder gives each 1xx an end of its own, and the receiver may have cancelled on that last part.
        if (content instanceof LastHttpContent last && state == State.IN_BODY && call != null) {
            readEnd(last, current);
        }
    }

    private void readEnd(LastHttpContent last, OriginCall current) {
        if (!isOpen() && awaitingCloseNotify && last.equals(LastHttpContent.EMPTY_LAST_CONTENT)) {
            // RFC 9112 §9.8: over TLS, only the closure alert tells the end of such a body from a cut.
            broke(Failures.TERMINATED);
            return;
        }
        if (keepAlive && current.wasSentWhole()) {
            detach();
            state = State.ANSWERED;
            setReading(true);
        } else {
            close();
        }
        current.ended(DecodedFields.of(last.trailingHeaders()).removeHopByHop());
    }

    private void broke(Problem problem) {
        OriginCall current = call;
        close();
        if (current != null) {
            current.broke(problem);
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
