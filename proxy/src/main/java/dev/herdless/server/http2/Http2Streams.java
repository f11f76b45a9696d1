package dev.herdless.server.http2;

import dev.herdless.exchange.Exchange;
import dev.herdless.exchange.Reply;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.runtime.Clock;
import dev.herdless.server.connection.InvalidRequestException;
import dev.herdless.server.connection.RequestFactory;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2EventAdapter;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2Stream;
import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** The streams of one HTTP/2 connection: makes an exchange of each, hands it its frames, and shares out room to send. */
final class Http2Streams extends Http2EventAdapter {
    /** A reset frees a stream's place at once but not the work that it began, so resets have a limit of their own. */
    private static final int MAX_RESETS_AT_ONCE = 1000;

    private static final int MAX_RESETS_PER_SECOND = 100;

    /** Stands in where no request could be read, so that the refusal is sent like any answer. */
    private static final Request UNREADABLE = Request.of(HttpMethod.GET, "/", Map.of());

    private final Http2Connection connection;
    private final Http2Writer writer;
    private final RequestFactory reader;
    private final Consumer<Exchange> handler;
    private final Clock clock;
    private final IntObjectMap<Http2Exchange> open = new IntObjectHashMap<>();
    private final Set<Http2Exchange> awaitingRoom = new LinkedHashSet<>();
    private final Set<Http2Exchange> uploadedTo = new LinkedHashSet<>();
    private boolean windowsGrew;
    private boolean anyRequest;
    private int recentResets;

    Http2Streams(
            Http2Connection connection,
            Http2Writer writer,
            RequestFactory reader,
            Consumer<Exchange> handler,
            Clock clock) {
        this.connection = connection;
        this.writer = writer;
        this.reader = reader;
        this.handler = handler;
        this.clock = clock;
    }

    /** Netty's decoder calls this form for every HEADERS. Priorities are not heeded (RFC 9113 §5.3.2). */
    @Override
    public void onHeadersRead(
            ChannelHandlerContext context,
            int id,
            Http2Headers headers,
            int dependency,
            short weight,
            boolean exclusive,
            int padding,
            boolean last) {
        Http2RequestHeaders head = (Http2RequestHeaders) headers;
        Http2Stream stream = connection.connection().stream(id);
        Http2Exchange exchange = open.get(id);
        anyRequest = true;
        if (exchange == null && open.size() >= Http2Connection.MAX_STREAMS) {
            connection.resetStream(context, id, Http2Error.REFUSED_STREAM.code(), context.newPromise());
            context.flush();
            countReset();
            return;
        }
        try {
            if (exchange == null) {
                handler.accept(begin(stream, head.toRequest(reader, last)));
            } else {
                exchange.receivedEnd(head.toTrailers());
            }
        } catch (InvalidRequestException refusal) {
            refuse(stream, refusal, head.isHead());
        }
    }

    @Override
    public int onDataRead(ChannelHandlerContext context, int id, ByteBuf data, int padding, boolean last) {
        Http2Exchange exchange = open.get(id);
        if (exchange == null) {
            return data.readableBytes() + padding;
        }
        int done = exchange.received(data);
        if (last) {
            exchange.receivedEnd(new Fields());
        } else {
            uploadedTo.add(exchange);
        }
        return done + padding;
    }

    @Override
    public void onWindowUpdateRead(ChannelHandlerContext context, int id, int increment) {
        windowsGrew = true;
    }

    @Override
    public void onSettingsRead(ChannelHandlerContext context, Http2Settings settings) {
        windowsGrew = true;
    }

    /** Netty has just begun to hold the limit on streams. Its refusal makes the stream's DATA an error of the whole connection. */
    @Override
    public void onSettingsAckRead(ChannelHandlerContext context) {
        connection.connection().remote().maxActiveStreams(Integer.MAX_VALUE);
    }

    @Override
    public void onRstStreamRead(ChannelHandlerContext context, int id, long errorCode) {
        countReset();
    }

    @Override
    public void onStreamClosed(Http2Stream stream) {
        Http2Exchange exchange = open.remove(stream.id());
        if (exchange != null) {
            if (!awaitingRoom.isEmpty()) {
                awaitingRoom.remove(exchange);
            }
            exchange.closed();
        }
    }

    void refuse(Http2Stream stream, InvalidRequestException refusal, boolean headOnly) {
        Http2Exchange exchange = open.get(stream.id());
        (exchange == null ? begin(stream, UNREADABLE) : exchange).refuse(replyTo(refusal, headOnly));
    }

    Reply replyTo(InvalidRequestException refusal, boolean headOnly) {
        return refusal.reply(headOnly, clock);
    }

    void countReset() {
        if (++recentResets == MAX_RESETS_AT_ONCE + 1) {
            connection.goAway(Http2Error.ENHANCE_YOUR_CALM);
        }
    }

    void readBegins() {
        writer.holdFlushes();
    }

    void readEnded() {
        if (!uploadedTo.isEmpty()) {
            takeAll(uploadedTo).forEach(Http2Exchange::uploadFlush);
        }
        if (windowsGrew) {
            windowsGrew = false;
            resumeAnswers();
        } else {
            writer.releaseFlushes();
        }
    }

    void awaitRoom(Http2Exchange exchange) {
        awaitingRoom.add(exchange);
    }

    /** The first in line may take all the room that there is, so it goes to the back. */
    void resumeAnswers() {
        writer.holdFlushes();
        List<Http2Exchange> line = takeAll(awaitingRoom);
        line.forEach(Http2Exchange::resumeAnswer);
        if (!line.isEmpty() && awaitingRoom.remove(line.get(0))) {
            awaitingRoom.add(line.get(0));
        }
        writer.releaseFlushes();
    }

    /** Called once a second. Whether a request has come since the last time. */
    boolean tick() {
        if (recentResets <= MAX_RESETS_AT_ONCE) {
            recentResets = Math.max(0, recentResets - MAX_RESETS_PER_SECOND);
        }
        List.copyOf(open.values()).forEach(Http2Exchange::tick);
        boolean any = anyRequest;
        anyRequest = false;
        return any;
    }

    private Http2Exchange begin(Http2Stream stream, Request request) {
        Http2Exchange exchange = new Http2Exchange(this, writer, stream, request);
        open.put(stream.id(), exchange);
        return exchange;
    }

    private static List<Http2Exchange> takeAll(Set<Http2Exchange> exchanges) {
        List<Http2Exchange> all = new ArrayList<>(exchanges);
        exchanges.clear();
        return all;
    }
}
