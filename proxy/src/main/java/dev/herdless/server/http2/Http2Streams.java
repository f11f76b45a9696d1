package dev.herdless.server.http2;

import dev.herdless.budget.BufferBudget;
import dev.herdless.exchange.Exchange;
import dev.herdless.exchange.Reply;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.runtime.Clock;
import dev.herdless.server.connection.InvalidRequestException;
import dev.herdless.server.connection.RequestFactory;
import dev.herdless.server.connection.Stall;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2EventAdapter;
import io.netty.handler.codec.http2.Http2Exception;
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

/**
 * The streams of one HTTP/2 connection. It creates an exchange for each stream and passes it the stream's frames. When
 * the socket or a window has capacity again, it resumes the blocked responses in turn.
 */
final class Http2Streams extends Http2EventAdapter {
    /**
     * A reset frees a stream's slot at once, but does not stop the work that its request started. Without a limit on
     * resets, a client could get around the limit on concurrent streams (CVE-2023-44487).
     */
    private static final int MAX_RESET_BURST = 1000;

    private static final int MAX_RESETS_PER_SECOND = 100;

    /** An empty DATA frame takes time to handle but uses no window, so flow control does not limit it (CVE-2019-9518). */
    private static final int MAX_CONSECUTIVE_EMPTY_DATA_FRAMES = 2;

    /** Used when a request could not be parsed, so that its error is sent like any other response. */
    private static final Request PLACEHOLDER_REQUEST = Request.of(HttpMethod.GET, "/", Map.of());

    private final Http2Connection connection;
    private final Http2Writer writer;
    private final DeliveryCheck delivery;
    private final RequestFactory requests;
    private final Consumer<Exchange> handler;
    private final BufferBudget budget;
    private final Clock clock;
    private final IntObjectMap<Http2Exchange> open = new IntObjectHashMap<>();
    private final Set<Http2Exchange> blocked = new LinkedHashSet<>();
    private final Set<Http2Exchange> uploadsToFlush = new LinkedHashSet<>();
    private boolean windowsGrew;
    private boolean receivedRequest;
    private int recentResets;
    private int consecutiveEmptyDataFrames;

    Http2Streams(
            Http2Connection connection,
            Http2Writer writer,
            RequestFactory requests,
            Consumer<Exchange> handler,
            BufferBudget budget,
            Clock clock) {
        this.budget = budget;
        this.connection = connection;
        this.writer = writer;
        this.delivery = new DeliveryCheck(writer);
        this.requests = requests;
        this.handler = handler;
        this.clock = clock;
    }

    /** Netty's decoder calls this overload for every HEADERS frame. Priorities are ignored (RFC 9113 §5.3.2). */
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
        receivedRequest = true;
        consecutiveEmptyDataFrames = 0;
        if (exchange == null && open.size() >= Http2Connection.MAX_STREAMS) {
            connection.resetStream(context, id, Http2Error.REFUSED_STREAM.code(), context.newPromise());
            context.flush();
            countReset();
            return;
        }
        try {
            if (exchange == null) {
                Http2Exchange begun = begin(stream, head.toRequest(requests, last));
                handler.accept(begun);
                begun.count();
            } else {
                exchange.receivedEnd(head.toTrailers());
            }
        } catch (InvalidRequestException error) {
            reject(stream, error, head.isHead());
        }
    }

    @Override
    public int onDataRead(ChannelHandlerContext context, int id, ByteBuf data, int padding, boolean last)
            throws Http2Exception {
        if (last || data.isReadable()) {
            consecutiveEmptyDataFrames = 0;
        } else if (++consecutiveEmptyDataFrames == MAX_CONSECUTIVE_EMPTY_DATA_FRAMES + 1) {
            throw Http2Exception.connectionError(Http2Error.ENHANCE_YOUR_CALM, "too many empty DATA frames");
        }
        Http2Exchange exchange = open.get(id);
        if (exchange == null) {
            return data.readableBytes() + padding;
        }
        int done = exchange.received(data);
        if (last) {
            exchange.receivedEnd(new Fields());
        } else {
            uploadsToFlush.add(exchange);
        }
        return done + padding;
    }

    @Override
    public void onWindowUpdateRead(ChannelHandlerContext context, int id, int increment) {
        windowsGrew = true;
        if (id == Http2CodecUtil.CONNECTION_STREAM_ID) {
            writer.sharedWindowGrew();
        }
    }

    @Override
    public void onSettingsRead(ChannelHandlerContext context, Http2Settings settings) {
        windowsGrew = true;
    }

    /**
     * Turns off Netty's limit on concurrent streams, which it enables on this acknowledgement. When Netty refuses a
     * stream, DATA that is already in transit for it fails the whole connection. {@link #onHeadersRead} enforces the
     * limit instead.
     */
    @Override
    public void onSettingsAckRead(ChannelHandlerContext context) {
        connection.connection().remote().maxActiveStreams(Integer.MAX_VALUE);
    }

    @Override
    public void onPingAckRead(ChannelHandlerContext context, long data) {
        delivery.acknowledged();
    }

    @Override
    public void onRstStreamRead(ChannelHandlerContext context, int id, long errorCode) {
        countReset();
    }

    @Override
    public void onStreamClosed(Http2Stream stream) {
        Http2Exchange exchange = open.remove(stream.id());
        if (exchange != null) {
            if (!blocked.isEmpty()) {
                blocked.remove(exchange);
            }
            exchange.closed();
        }
    }

    void reject(Http2Stream stream, InvalidRequestException error, boolean headOnly) {
        Http2Exchange exchange = open.get(stream.id());
        (exchange == null ? begin(stream, PLACEHOLDER_REQUEST) : exchange).reject(replyTo(error, headOnly));
    }

    Reply replyTo(InvalidRequestException error, boolean headOnly) {
        return error.reply(headOnly, clock);
    }

    void countReset() {
        if (++recentResets == MAX_RESET_BURST + 1) {
            connection.goAway(Http2Error.ENHANCE_YOUR_CALM);
        }
    }

    void readStarted() {
        writer.holdFlushes();
    }

    void readEnded() {
        if (!uploadsToFlush.isEmpty()) {
            takeAll(uploadsToFlush).forEach(Http2Exchange::uploadFlush);
        }
        if (windowsGrew) {
            windowsGrew = false;
            resumeResponses();
        } else {
            writer.releaseFlushes();
        }
    }

    void waitForCapacity(Http2Exchange exchange) {
        blocked.add(exchange);
    }

    /** The first response may use up all the capacity, so it moves to the back of the queue for the next round. */
    void resumeResponses() {
        writer.holdFlushes();
        List<Http2Exchange> waiting = takeAll(blocked);
        waiting.forEach(Http2Exchange::resumeResponse);
        if (!waiting.isEmpty() && blocked.remove(waiting.get(0))) {
            blocked.add(waiting.get(0));
        }
        writer.releaseFlushes();
    }

    /** Called once a second. Returns whether a request has arrived since the last call. */
    boolean tick() {
        if (recentResets <= MAX_RESET_BURST) {
            recentResets = Math.max(0, recentResets - MAX_RESETS_PER_SECOND);
        }
        List.copyOf(open.values()).forEach(Http2Exchange::tick);
        boolean any = receivedRequest;
        receivedRequest = false;
        return any;
    }

    int pieceBytes() {
        return connection.pieceBytes();
    }

    void addStalls(List<Stall> stalls) {
        long nowNanos = writer.loop().ticker().nanoTime();
        long readUntilNanos = delivery.readUntilNanos(nowNanos);
        open.values().forEach(exchange -> exchange.addStall(stalls, readUntilNanos));
        if (blocked.stream().anyMatch(exchange -> exchange.readerStalledMillis(nowNanos) > 0)) {
            delivery.start(nowNanos);
        }
    }

    /** Ends the exchanges of a connection that is being closed, without waiting for Netty to report that. */
    void closeAll() {
        List.copyOf(open.values()).forEach(Http2Exchange::closed);
    }

    private Http2Exchange begin(Http2Stream stream, Request request) {
        Http2Exchange exchange = new Http2Exchange(this, writer, stream, request, budget);
        open.put(stream.id(), exchange);
        return exchange;
    }

    private static List<Http2Exchange> takeAll(Set<Http2Exchange> exchanges) {
        List<Http2Exchange> all = new ArrayList<>(exchanges);
        exchanges.clear();
        return all;
    }
}
