package dev.herdless.loadtest.crowd;

import static java.util.Objects.requireNonNull;

import dev.herdless.loadtest.crowd.Client.Endpoint;
import dev.herdless.loadtest.load.LoadGenerator;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2ConnectionHandlerBuilder;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2FrameAdapter;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2HeadersEncoder;
import io.netty.handler.codec.http2.Http2Settings;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/**
 * Carries many transfers, each on a stream. A slow client keeps reading from the socket, but holds back its stream's
 * window.
 */
final class Http2Connection extends Connection {
    /** The least that RFC 9113 §6.5.2 recommends a server to allow. */
    private static final int MAX_STREAMS = 100;

    private static final int CONNECTION_WINDOW_BYTES = 1 << 30;

    // Nothing is indexed, so the server gets each request's own copy of every header, as it would from many users.
    private final Http2ConnectionHandler codec = new Http2ConnectionHandlerBuilder()
            .server(false)
            .headerSensitivityDetector(Http2HeadersEncoder.ALWAYS_SENSITIVE)
            .frameListener(new Reader())
            .build();
    private final Map<Integer, Transfer> transfersByStream = new HashMap<>();
    private final Map<Transfer, Integer> streamsByTransfer = new HashMap<>();

    Http2Connection(Endpoint endpoint, Crowd crowd) {
        super(endpoint, crowd);
    }

    @Override
    ChannelHandler[] handlers() {
        return new ChannelHandler[] {codec};
    }

    @Override
    int maxTransfers() {
        return codec.connection().goAwayReceived() ? 0 : MAX_STREAMS;
    }

    @Override
    void write(Transfer transfer) {
        var client = transfer.client;
        var request = client.request;
        var headers = new DefaultHttp2Headers()
                .method(request.method())
                .scheme(client.protocol.isTls() ? "https" : "http")
                .authority(LoadGenerator.HOST)
                .path(request.target());
        request.headers().forEach((name, value) -> headers.set(name.toLowerCase(Locale.ROOT), value));
        int stream = codec.connection().local().incrementAndGetNextStreamId();
        transfersByStream.put(stream, transfer);
        streamsByTransfer.put(transfer, stream);
        boolean hasBody = !request.body().isEmpty();
        codec.encoder().writeHeaders(context(), stream, headers, 0, !hasBody, channel.newPromise());
        if (hasBody) {
            codec.encoder()
                    .writeData(context(), stream, upload(client), 0, client.finishesUpload(), channel.newPromise());
        }
        channel.flush();
    }

    @Override
    void pause() {
        // The reader returns no window for a transfer that is paused.
    }

    @Override
    void resume(Transfer transfer) {
        var stream = codec.connection().stream(requireNonNull(streamsByTransfer.get(transfer)));
        if (stream == null) {
            return;
        }
        var windows = codec.decoder().flowController();
        try {
            windows.consumeBytes(stream, windows.unconsumedBytes(stream));
            channel.flush();
        } catch (Http2Exception e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    void abandon(Transfer transfer) {
        Integer stream = streamsByTransfer.remove(transfer);
        if (stream != null) {
            transfersByStream.remove(stream);
            // Deferred, because the codec closes a finished stream only after it has passed on the last frame.
            Crowd.LOOP.execute(() -> resetIfOpen(stream));
        }
    }

    private void resetIfOpen(int stream) {
        if (channel.isActive() && codec.connection().stream(stream) != null) {
            codec.resetStream(context(), stream, Http2Error.CANCEL.code(), channel.newPromise());
            channel.flush();
        }
    }

    private ChannelHandlerContext context() {
        return channel.pipeline().context(codec);
    }

    private final class Reader extends Http2FrameAdapter {
        /** Opens the connection's window wide, so that stalled streams do not hold up the others. */
        @Override
        public void onSettingsRead(ChannelHandlerContext context, Http2Settings settings) throws Http2Exception {
            var windows = codec.decoder().flowController();
            var whole = codec.connection().connectionStream();
            windows.incrementWindowSize(whole, CONNECTION_WINDOW_BYTES - windows.initialWindowSize(whole));
        }

        @Override
        public void onHeadersRead(
                ChannelHandlerContext context,
                int stream,
                Http2Headers headers,
                int dependency,
                short weight,
                boolean exclusive,
                int padding,
                boolean last) {
            var transfer = transfersByStream.get(stream);
            if (transfer != null) {
                transfer.onHead(
                        Integer.parseInt(headers.status().toString()),
                        name -> headers.get(name.toLowerCase(Locale.ROOT)));
                if (last) {
                    transfer.onEnd();
                }
            }
        }

        @Override
        public int onDataRead(ChannelHandlerContext context, int stream, ByteBuf data, int padding, boolean last) {
            int length = data.readableBytes() + padding;
            var transfer = transfersByStream.get(stream);
            if (transfer == null) {
                return length;
            }
            transfer.onBytes(data);
            if (last) {
                transfer.onEnd();
            }
            return transfer.isPaused() ? 0 : length;
        }

        @Override
        public void onRstStreamRead(ChannelHandlerContext context, int stream, long error) {
            var transfer = transfersByStream.get(stream);
            if (transfer != null) {
                transfer.onCutOff("reset with " + Http2Error.valueOf(error));
            }
        }
    }
}
