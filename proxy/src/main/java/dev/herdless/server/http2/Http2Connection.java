package dev.herdless.server.http2;

import static java.util.Objects.requireNonNull;

import dev.herdless.exchange.Exchange;
import dev.herdless.runtime.Clock;
import dev.herdless.server.connection.ClientConnection;
import dev.herdless.server.connection.ClientTimeout;
import dev.herdless.server.connection.InvalidRequestException;
import dev.herdless.server.connection.OpenConnections;
import dev.herdless.server.connection.RequestFactory;
import dev.herdless.server.connection.TimeoutCounter;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.handler.codec.http2.DefaultHttp2Connection;
import io.netty.handler.codec.http2.DefaultHttp2ConnectionDecoder;
import io.netty.handler.codec.http2.DefaultHttp2ConnectionEncoder;
import io.netty.handler.codec.http2.DefaultHttp2FrameReader;
import io.netty.handler.codec.http2.DefaultHttp2FrameWriter;
import io.netty.handler.codec.http2.DefaultHttp2LocalFlowController;
import io.netty.handler.codec.http2.DefaultHttp2RemoteFlowController;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2ConnectionDecoder;
import io.netty.handler.codec.http2.Http2ConnectionEncoder;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2PromisedRequestVerifier;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2Stream;
import io.netty.handler.codec.http2.UniformStreamByteDistributor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An HTTP/2 connection as a whole: its limits, its flushes and its end. {@link Http2Streams} has what goes on inside. */
public final class Http2Connection extends Http2ConnectionHandler implements ClientConnection {
    static final int MAX_STREAMS = 128;

    /** How much of one request's body, and of all of a connection's, may wait to be read. */
    private static final int STREAM_WINDOW_BYTES = 256 * 1024;

    private static final int CONNECTION_WINDOW_BYTES = 1024 * 1024;

    /** Credit goes back once a tenth of a window is used, so that stalled uploads keep none from the others. */
    private static final float WINDOW_UPDATE_RATIO = 0.9f;

    /** Bodies stop well short of it. Past it, a client is not read until it has taken its heads and acknowledgements. */
    private static final int MAX_UNSENT_BYTES = 256 * 1024;

    private final Channel channel;
    private final OpenConnections connections;
    private final TimeoutCounter wait = new TimeoutCounter();
    private @Nullable Http2Streams streams;
    private int drainingSeconds = -1;
    private boolean closing;

    private Http2Connection(
            Http2ConnectionDecoder decoder,
            Http2ConnectionEncoder encoder,
            Channel channel,
            OpenConnections connections) {
        super(
                decoder,
                encoder,
                new Http2Settings()
                        .maxConcurrentStreams(MAX_STREAMS)
                        .initialWindowSize(STREAM_WINDOW_BYTES)
                        .maxHeaderListSize(Http2RequestHeaders.MAX_BYTES),
                /* decoupleCloseAndGoAway= */ true,
                /* flushPreface= */ false);
        this.channel = channel;
        this.connections = connections;
    }

    public static void serve(
            Channel channel,
            RequestFactory reader,
            Consumer<Exchange> handler,
            OpenConnections connections,
            Clock clock) {
        DefaultHttp2Connection state = new DefaultHttp2Connection(true);

        state.remote()
                .flowController(new DefaultHttp2RemoteFlowController(state, new UniformStreamByteDistributor(state)));
        state.local().flowController(new DefaultHttp2LocalFlowController(state, WINDOW_UPDATE_RATIO, false));
        Http2ConnectionEncoder encoder = new DefaultHttp2ConnectionEncoder(state, new DefaultHttp2FrameWriter());
        Http2ConnectionDecoder decoder = new DefaultHttp2ConnectionDecoder(
                state,
                encoder,
                new DefaultHttp2FrameReader(Http2RequestHeaders.newDecoder()),
                Http2PromisedRequestVerifier.ALWAYS_VERIFY,
                /* autoAckSettings= */ true,
                /* autoAckPing= */ true,
                /* validateHeaders= */ false);
        Http2Connection connection = new Http2Connection(decoder, encoder, channel, connections);
        channel.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, false);
        channel.pipeline().addLast(connection);
        connection.start(reader, handler, clock);
    }

    private void start(RequestFactory reader, Consumer<Exchange> handler, Clock clock) {
        Http2Streams listener = new Http2Streams(this, new Http2Writer(context(), this), reader, handler, clock);
        streams = listener;
        decoder().frameListener(listener);
        connection().addListener(listener);
        try {
            decoder()
                    .flowController()
                    .incrementWindowSize(
                            connection().connectionStream(),
                            CONNECTION_WINDOW_BYTES - Http2CodecUtil.DEFAULT_WINDOW_SIZE);
        } catch (Http2Exception e) {
            onError(context(), true, e);
        }
        context().flush();
        connections.add(this);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) throws Exception {
        streams().readBegins();
        super.channelRead(context, message);
    }

    /** In place of Netty's, which asks for another read even when reading is off. */
    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        discardSomeReadBytes();
        streams().readEnded();
        if (channel.bytesBeforeWritable() > MAX_UNSENT_BYTES) {
            channel.config().setAutoRead(false);
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (channel.isWritable()) {
            wait.progressed();
            channel.config().setAutoRead(true);
            // Not from within the flush that made the room, since that is often within a write.
            channel.eventLoop().execute(streams()::resumeAnswers);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) throws Exception {
        connections.remove(this);
        super.channelInactive(context);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        closeAfter(cause);
    }

    @Override
    protected void onConnectionError(
            ChannelHandlerContext context, boolean outbound, Throwable cause, @Nullable Http2Exception known) {
        if (known == null) {
            closeAfter(cause);
        } else {
            super.onConnectionError(context, outbound, cause, known);
        }
    }

    @Override
    protected void onStreamError(
            ChannelHandlerContext context, boolean outbound, Throwable cause, Http2Exception.StreamException error) {
        // RFC 9113 §5.1: frames that were on their way when their stream was reset are ignored.
        if (error.error() != Http2Error.STREAM_CLOSED || connection().stream(error.streamId()) != null) {
            super.onStreamError(context, outbound, cause, error);
            streams().countReset();
        }
    }

    @Override
    protected void handleServerHeaderDecodeSizeError(ChannelHandlerContext context, Http2Stream stream) {
        streams().refuse(stream, InvalidRequestException.headersTooLarge(), false);
    }

    @Override
    public void tick() {
        if (drainingSeconds >= 0 && drainingSeconds++ == ClientTimeout.LAST_REQUEST.seconds) {
            goAway(Http2Error.NO_ERROR);
        }
        if (streams().tick()) {
            wait.progressed();
        }
        long unsent = ClientConnection.unsentBytes(channel);
        ClientTimeout now = patience(unsent);
        if (wait.tick(now, unsent)) {
            if (now == ClientTimeout.NEXT_REQUEST) {
                goAway(Http2Error.NO_ERROR);
            } else {
                close();
            }
        }
    }

    private ClientTimeout patience(long unsentBytes) {
        if (unsentBytes > 0) {
            return ClientTimeout.DOWNLOAD;
        }
        if (connection().numActiveStreams() > 0) {
            return ClientTimeout.NOTHING;
        }
        if (closing) {
            return ClientTimeout.GOODBYE;
        }
        boolean unused = connection().remote().lastStreamCreated() == 0;
        return unused || actualReadableBytes() > 0 ? ClientTimeout.HEAD : ClientTimeout.NEXT_REQUEST;
    }

    @Override
    public boolean isIdle() {
        return wait.isStalled() && connection().numActiveStreams() == 0 && ClientConnection.unsentBytes(channel) == 0;
    }

    /** RFC 9113 §6.8: the first GOAWAY only warns, so that requests on their way are still served. */
    @Override
    public void drain() {
        if (!closing && drainingSeconds < 0) {
            drainingSeconds = 0;
            sendGoAway(Integer.MAX_VALUE, Http2Error.NO_ERROR);
        }
    }

    @Override
    public void close() {
        if (channel.isActive()) {
            goAway(Http2Error.NO_ERROR);
        }
        channel.close();
    }

    /** Takes no more streams. For an error, Netty closes the connection once that is sent. */
    void goAway(Http2Error error) {
        if (!closing || error != Http2Error.NO_ERROR) {
            closing = true;
            sendGoAway(connection().remote().lastStreamCreated(), error);
        }
    }

    private void sendGoAway(int lastStreamId, Http2Error error) {
        ChannelHandlerContext context = context();
        goAway(context, lastStreamId, error.code(), Unpooled.EMPTY_BUFFER, context.newPromise());
        context.flush();
    }

    private ChannelHandlerContext context() {
        return encoder().flowController().channelHandlerContext();
    }

    private Http2Streams streams() {
        return requireNonNull(streams);
    }
}
