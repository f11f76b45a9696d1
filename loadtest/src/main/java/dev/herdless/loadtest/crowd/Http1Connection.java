package dev.herdless.loadtest.crowd;

import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_LENGTH;
import static io.netty.handler.codec.http.HttpHeaderNames.HOST;
import static io.netty.handler.codec.http.HttpVersion.HTTP_1_1;

import dev.herdless.loadtest.crowd.Client.Endpoint;
import dev.herdless.loadtest.load.LoadGenerator;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.PrematureChannelClosureException;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpContentDecompressor;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.concurrent.Future;

/** Carries one transfer at a time. A slow client stops reading from the socket. */
final class Http1Connection extends Connection {
    private Future<?> requestWritten = Crowd.LOOP.newPromise();
    private Reuse reuse = Reuse.NEVER;

    private enum Reuse {
        NEVER,
        AFTER_THIS_RESPONSE,
        NOW
    }

    Http1Connection(Endpoint endpoint, Crowd crowd) {
        super(endpoint, crowd);
    }

    @Override
    ChannelHandler[] handlers() {
        var codec = new HttpClientCodec(new HttpDecoderConfig().setMaxChunkSize(Integer.MAX_VALUE), false, false);
        return new ChannelHandler[] {codec, new HttpContentDecompressor(0), new Reader()};
    }

    @Override
    int maxTransfers() {
        return 1;
    }

    @Override
    void write(Transfer transfer) {
        var request = transfer.client.request;
        var head = new DefaultHttpRequest(HTTP_1_1, HttpMethod.valueOf(request.method()), request.target());
        head.headers().set(HOST, LoadGenerator.HOST);
        request.headers().forEach(head.headers()::set);
        if (!request.body().isEmpty()) {
            head.headers().setInt(CONTENT_LENGTH, request.body().length());
        }
        reuse = Reuse.NEVER;
        channel.write(head);
        requestWritten = channel.write(new DefaultHttpContent(upload(transfer.client)));
        if (transfer.client.finishesUpload()) {
            channel.write(LastHttpContent.EMPTY_LAST_CONTENT);
        }
        channel.flush();
    }

    @Override
    void pause() {
        channel.config().setAutoRead(false);
    }

    @Override
    void resume(Transfer transfer) {
        channel.config().setAutoRead(true);
    }

    @Override
    void abandon(Transfer transfer) {
        if (reuse != Reuse.NOW || !requestWritten.isSuccess() || endpoint.slow()) {
            close();
        }
    }

    private final class Reader extends SimpleChannelInboundHandler<HttpObject> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, HttpObject message) {
            if (transfers.isEmpty() || message.decoderResult().cause() instanceof PrematureChannelClosureException) {
                close();
                return;
            }
            var transfer = transfers.get(0);
            if (message.decoderResult().isFailure()) {
                transfer.fail("a malformed response");
                return;
            }
            if (message instanceof HttpResponse head) {
                reuse = HttpUtil.isKeepAlive(head) ? Reuse.AFTER_THIS_RESPONSE : Reuse.NEVER;
                transfer.onHead(head.status().code(), head.headers()::get);
            }
            if (message instanceof HttpContent content) {
                transfer.onBytes(content.content());
            }
            if (message instanceof LastHttpContent) {
                reuse = reuse == Reuse.NEVER ? Reuse.NEVER : Reuse.NOW;
                transfer.onEnd();
            }
        }
    }
}
