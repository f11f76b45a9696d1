package dev.herdless.server.http2;

import static java.util.Objects.requireNonNull;

import dev.herdless.budget.SocketMeter;
import dev.herdless.exchange.Exchange;
import dev.herdless.runtime.Clock;
import dev.herdless.server.connection.ClientConnection;
import dev.herdless.server.connection.ClientTimeout;
import dev.herdless.server.connection.InvalidRequestException;
import dev.herdless.server.connection.OpenConnections;
import dev.herdless.server.connection.RequestFactory;
import dev.herdless.server.connection.Stall;
import dev.herdless.server.connection.TimeoutCounter;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.handler.codec.http2.DefaultHttp2Connection;
import io.netty.handler.codec.http2.DefaultHttp2ConnectionDecoder;
import io.netty.handler.codec.http2.DefaultHttp2ConnectionEncoder;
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
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP/2 connection as a whole: its settings, timeouts and shutdown. Netty parses the frames and tracks the streams.
 * {@link Http2Streams} turns the streams into exchanges, and {@link Http2Writer} writes the responses.
 *
 * <p>The codec is assembled by hand, because Netty's builder has no way to decode headers into {@link
 * Http2RequestHeaders}. The builder would also add guards against floods, so each of those has its counterpart here.
 * {@link Http2Streams} limits concurrent streams, resets in both directions and empty DATA frames. {@link
 * ControlFrameLimiter} limits unsent acknowledgements and resets. Netty's frame reader limits the size of a header
 * block and its number of small CONTINUATION frames.
 */
public final class Http2Connection extends Http2ConnectionHandler implements ClientConnection {
    static final int MAX_STREAMS = 128;

    /** How many unread bytes of one request's body may be buffered. The next limit is for all streams together. */
    private static final int STREAM_WINDOW_BYTES = 256 * 1024;

    private static final int CONNECTION_WINDOW_BYTES = 1024 * 1024;

    /**
     * A WINDOW_UPDATE is sent once a tenth of a window has been consumed. With a later threshold, stalled uploads could
     * hold so much of the connection's window that it is never reached, which would block the other uploads.
     */
    private static final float WINDOW_UPDATE_RATIO = 0.9f;

    /**
     * Reading stops while more than this is queued for the client. Bodies are held back long before that, so only heads
     * and acknowledgements, which have no flow control, can reach it.
     */
    private static final int MAX_UNSENT_BYTES = 256 * 1024;

    private static final int NOT_DRAINING = -1;

    private final Channel channel;
    private final CountingFrameReader frames;
    private final SocketMeter meter;
    private final OpenConnections connections;
    private final TimeoutCounter timeoutCounter = new TimeoutCounter();
    private @Nullable Http2Streams streams;
    private int drainingSeconds = NOT_DRAINING;
    private boolean closing;

    private Http2Connection(
            Http2ConnectionDecoder decoder,
            Http2ConnectionEncoder encoder,
            CountingFrameReader frames,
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
        this.frames = frames;
        this.meter = SocketMeter.install(channel, connections.budget());
        this.connections = connections;
    }

    public static void serve(
            Channel channel,
            RequestFactory requests,
            Consumer<Exchange> handler,
            OpenConnections connections,
            Clock clock) {
        DefaultHttp2Connection state = new DefaultHttp2Connection(true);

        state.remote()
                .flowController(new DefaultHttp2RemoteFlowController(state, new UniformStreamByteDistributor(state)));
        state.local().flowController(new DefaultHttp2LocalFlowController(state, WINDOW_UPDATE_RATIO, false));
        Http2ConnectionEncoder encoder =
                new ControlFrameLimiter(new DefaultHttp2ConnectionEncoder(state, new DefaultHttp2FrameWriter()));
        CountingFrameReader frames = new CountingFrameReader();
        Http2ConnectionDecoder decoder = new DefaultHttp2ConnectionDecoder(
                state,
                encoder,
                frames,
                Http2PromisedRequestVerifier.ALWAYS_VERIFY,
                /* autoAckSettings= */ true,
                /* autoAckPing= */ true,
                /* validateHeaders= */ false);
        Http2Connection connection = new Http2Connection(decoder, encoder, frames, channel, connections);
        channel.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, false);
        channel.pipeline().addLast(connection);
        connection.start(requests, handler, clock);
    }

    private void start(RequestFactory requests, Consumer<Exchange> handler, Clock clock) {
        Http2Streams listener = new Http2Streams(
                this, new Http2Writer(context(), this), requests, handler, connections.budget(), clock);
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
        if (connection().numActiveStreams() == 0) {
            // Not for every request: small ones would then hide a large response on another stream from the meter.
            meter.beginResponse();
        }
        streams().readStarted();
        super.channelRead(context, message);
    }

    /** Replaces Netty's version, which requests another read even when reading is turned off. */
    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        discardSomeReadBytes();
        streams().readEnded();
        if (channel.bytesBeforeWritable() > MAX_UNSENT_BYTES) {
            meter.setReading(false);
        }
        long unfinishedFrameBytes =
                actualReadableBytes() == 0 ? 0 : internalBuffer().capacity();
        meter.setBufferedInput(unfinishedFrameBytes + frames.unfinishedBlockBytes());
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (channel.isWritable()) {
            timeoutCounter.recordProgress();
            meter.setReading(true);
            // Deferred, because this event fires inside a flush, which a writer may be in the middle of calling.
            channel.eventLoop().execute(streams()::resumeResponses);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) throws Exception {
        connections.remove(this);
        super.channelInactive(context);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        closeOnError(cause);
    }

    @Override
    protected void onConnectionError(
            ChannelHandlerContext context, boolean outbound, Throwable cause, @Nullable Http2Exception known) {
        if (known == null) {
            closeOnError(cause);
        } else {
            super.onConnectionError(context, outbound, cause, known);
        }
    }

    @Override
    protected void onStreamError(
            ChannelHandlerContext context, boolean outbound, Throwable cause, Http2Exception.StreamException error) {
        // RFC 9113 §5.1: ignore frames that were in transit when their stream was reset.
        if (error.error() != Http2Error.STREAM_CLOSED || connection().stream(error.streamId()) != null) {
            super.onStreamError(context, outbound, cause, error);
            streams().countReset();
        }
    }

    @Override
    protected void handleServerHeaderDecodeSizeError(ChannelHandlerContext context, Http2Stream stream) {
        streams().reject(stream, InvalidRequestException.headersTooLarge(), false);
    }

    @Override
    public void tick() {
        if (drainingSeconds != NOT_DRAINING && drainingSeconds++ == ClientTimeout.DRAIN.seconds) {
            goAway(Http2Error.NO_ERROR);
        }
        if (streams().tick()) {
            timeoutCounter.recordProgress();
        }
        long unsent = meter.unsentBytes();
        ClientTimeout timeout = currentTimeout(unsent);
        if (timeoutCounter.tick(timeout, unsent)) {
            if (timeout == ClientTimeout.KEEP_ALIVE_IDLE) {
                goAway(Http2Error.NO_ERROR);
            } else if (timeout == ClientTimeout.DOWNLOAD) {
                drop();
            } else {
                close();
            }
        }
    }

    @Override
    public void addStalls(List<Stall> stalls) {
        if (meter.outputStalledMillis() > 0) {
            stalls.add(new Stall(Stall.Kind.READER, meter.outputStalledMillis(), this::drop));
        } else if (connection().numActiveStreams() > 0 && frames.unfinishedBlockBytes() == 0) {
            streams().addStalls(stalls);
        } else if (meter.inputStalledMillis() > 0) {
            stalls.add(new Stall(Stall.Kind.SENDER, meter.inputStalledMillis(), this::drop));
        }
    }

    /** Closes at once, since a GOAWAY or TLS's {@code close_notify} would wait behind the unsent output. */
    private void drop() {
        meter.discardOutputOnClose();
        meter.stop();
        channel.pipeline().firstContext().close();
        streams().closeAll();
    }

    private ClientTimeout currentTimeout(long unsentBytes) {
        if (unsentBytes > 0) {
            return ClientTimeout.DOWNLOAD;
        }
        if (connection().numActiveStreams() > 0) {
            return ClientTimeout.NONE;
        }
        if (closing) {
            return ClientTimeout.LINGER;
        }
        boolean unused = connection().remote().lastStreamCreated() == 0;
        boolean withinHead = actualReadableBytes() > 0 || frames.unfinishedBlockBytes() > 0;
        return unused || withinHead ? ClientTimeout.HEAD : ClientTimeout.KEEP_ALIVE_IDLE;
    }

    @Override
    public boolean isIdle() {
        return timeoutCounter.isStalled() && connection().numActiveStreams() == 0 && meter.unsentBytes() == 0;
    }

    /** RFC 9113 §6.8: the first GOAWAY is only a warning, so that requests in transit are still served. */
    @Override
    public void drain() {
        if (!closing && drainingSeconds == NOT_DRAINING) {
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

    int pieceBytes() {
        return meter.pieceBytes();
    }

    /** Refuses new streams from now on. If it is for an error, Netty closes the connection once the frame is sent. */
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
