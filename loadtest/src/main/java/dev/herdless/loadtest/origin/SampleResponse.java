package dev.herdless.loadtest.origin;

import static io.netty.handler.codec.http.HttpHeaderNames.CACHE_CONTROL;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_LENGTH;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_TYPE;
import static io.netty.handler.codec.http.HttpHeaderNames.DATE;
import static io.netty.handler.codec.http.HttpHeaderNames.ETAG;
import static io.netty.handler.codec.http.HttpHeaderNames.VARY;
import static io.netty.handler.codec.http.HttpVersion.HTTP_1_1;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.loadtest.origin.ResponseSpec.Framing;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.DateFormatter;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import java.time.Instant;
import java.util.Date;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Writes one response of the sample origin: at once, or in equal parts of which the first goes with the head. */
final class SampleResponse {
    private static final int SPREAD_PARTS = 13;

    private final ChannelHandlerContext context;
    private final ResponseSpec spec;
    private final SampleBody body;
    private final @Nullable String cacheControl;
    private final int parts;

    SampleResponse(ChannelHandlerContext context, ResponseSpec spec, SampleBody body, @Nullable String cacheControl) {
        this.context = context;
        this.spec = spec;
        this.body = body;
        this.cacheControl = cacheControl;
        parts = spec.spreadMillis() == 0 ? 1 : SPREAD_PARTS;
    }

    void send() {
        context.write(head());
        for (int i = 1; i < spec.repeat(); i++) {
            write(0, body.length());
        }
        sendPart(0);
    }

    /** Ends at once, because the client may send its next request as soon as it has the head. */
    void sendHeadOnly() {
        context.write(head());
        context.writeAndFlush(LastHttpContent.EMPTY_LAST_CONTENT);
    }

    private HttpResponse head() {
        var head = new DefaultHttpResponse(HTTP_1_1, HttpResponseStatus.valueOf(spec.status()));
        // This header must not come last: HAProxy 2.6 reads past the end of max-age, and takes any digits that it finds
        // there as part of the number.
        setIfPresent(head, CACHE_CONTROL, cacheControl);
        head.headers()
                .set(CONTENT_TYPE, "application/json")
                .set(CONTENT_LENGTH, (long) spec.sizeBytes() * spec.repeat())
                .set(ETAG, SampleOrigin.ENTITY_TAG)
                .set(SampleOrigin.MADE_AT, System.nanoTime());
        if (spec.corpus() != null) {
            describeDocument(head, spec.corpus());
        }
        setIfPresent(head, VARY, spec.vary());
        setIfPresent(head, "Surrogate-Key", spec.tag());
        if (spec.framing() != Framing.LENGTH) {
            HttpUtil.setTransferEncodingChunked(head, true);
        }
        if (spec.framing() == Framing.STREAM) {
            head.headers().set(CONTENT_TYPE, "application/x-ndjson").set("X-Accel-Buffering", "no");
        }
        return head;
    }

    /** The headers of an ordinary API, some of which differ in every response. */
    private void describeDocument(HttpResponse head, Corpus corpus) {
        head.headers()
                .remove(SampleOrigin.MADE_AT)
                .set(CONTENT_TYPE, corpus.contentType())
                .set(ETAG, '"' + HexFormat.of().toHexDigits(Corpus.seed(spec.target())) + '"')
                .set(DATE, DateFormatter.format(Date.from(Instant.now())))
                .set(
                        "X-Request-Id",
                        HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong()))
                .set("X-Content-Type-Options", "nosniff")
                .set("Access-Control-Allow-Origin", "*");
    }

    private void sendPart(int part) {
        write(offsetOf(part), offsetOf(part + 1));
        if (part + 1 < parts) {
            context.flush();
            context.executor().schedule(() -> sendPart(part + 1), spec.spreadMillis() / (parts - 1), MILLISECONDS);
        } else if (spec.breaksOff()) {
            context.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
        } else {
            context.writeAndFlush(LastHttpContent.EMPTY_LAST_CONTENT);
        }
    }

    private int offsetOf(int part) {
        return (int) ((long) body.length() * spec.sentPercent() / 100 * part / parts);
    }

    private void write(int from, int to) {
        for (var bytes : body.range(from, to)) {
            context.write(new DefaultHttpContent(Unpooled.wrappedBuffer(bytes)));
        }
    }

    private static void setIfPresent(HttpResponse head, CharSequence name, @Nullable String value) {
        if (value != null) {
            head.headers().set(name, value);
        }
    }
}
