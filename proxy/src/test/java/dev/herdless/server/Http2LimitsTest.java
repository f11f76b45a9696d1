package dev.herdless.server;

import static dev.herdless.server.Http2Client.FRAME_BYTES;
import static io.netty.handler.codec.http2.Http2FrameTypes.CONTINUATION;
import static io.netty.handler.codec.http2.Http2FrameTypes.GO_AWAY;
import static io.netty.handler.codec.http2.Http2FrameTypes.HEADERS;
import static io.netty.handler.codec.http2.Http2FrameTypes.PING;
import static io.netty.handler.codec.http2.Http2FrameTypes.RST_STREAM;
import static io.netty.handler.codec.http2.Http2FrameTypes.SETTINGS;
import static io.netty.handler.codec.http2.Http2FrameTypes.WINDOW_UPDATE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.budget.BufferBudget;
import dev.herdless.budget.Refusal;
import dev.herdless.exchange.Exchange;
import dev.herdless.exchange.Reply;
import dev.herdless.http.Body;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.EncodedHead;
import dev.herdless.http.Fields;
import dev.herdless.http.ResponseHead;
import dev.herdless.server.connection.ClientTimeout;
import dev.herdless.server.connection.OpenConnections;
import dev.herdless.server.connection.RequestFactory;
import dev.herdless.testing.FakeClock;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http2.AbstractHttp2ConnectionHandlerBuilder;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Flags;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One connection with no socket and no cache, so that the test decides who reads, and how much time passes. */
class Http2LimitsTest {
    private static final int FIRST_WINDOW_BYTES = 65_535;

    private final BufferBudget budget = new BufferBudget(64 << 20, 64 << 20);
    private final EmbeddedChannel channel = new EmbeddedChannel();
    private final AtomicInteger open = new AtomicInteger();
    private final List<Exchange> exchanges = new ArrayList<>();
    private final OpenConnections connections = new OpenConnections(channel.eventLoop(), open, budget);

    private static final class Listener implements Exchange.Listener {
        int uploadedBytes;
        boolean ended;
        boolean gone;
        Runnable whenWritable = () -> {};

        @Override
        public void uploadPart(ByteBuf part) {
            uploadedBytes += part.readableBytes();
            part.release();
        }

        @Override
        public void uploadEnd(Fields trailers) {
            ended = true;
        }

        @Override
        public void writable() {
            whenWritable.run();
        }

        @Override
        public void gone() {
            gone = true;
        }
    }

    @BeforeEach
    void accept() {
        channel.freezeTime();
        RequestFactory reader =
                new RequestFactory(new InetSocketAddress(InetAddress.getLoopbackAddress(), 1), false, List::of);
        channel.pipeline().addLast(new ProtocolDetector(channel, reader, exchanges::add, connections, new FakeClock()));
    }

    @AfterEach
    void leaveNothingOpen() {
        channel.finishAndReleaseAll();
        assertThat(open).hasValue(0);
        assertThat(budget.usedBytes()).isZero();
    }

    @Test
    void aStreamWithNoWindowCountsAndIsResetWhenTheBudgetIsExhausted() {
        Http2Client client = connect();
        client.get("/a");
        Exchange stalled = last();
        Listener listener = new Listener();
        stalled.listen(listener);
        respond(stalled, FIRST_WINDOW_BYTES + 50_000);
        assertThat(budget.usedBytes()).isGreaterThan(50_000);
        advanceSeconds(10);
        assertThat(listener.gone).as("with no pressure").isFalse();

        BufferBudget.Reservation others = budget.newBufferReservation();
        others.setTo(budget.limitBytes());
        advanceSeconds(1);
        others.release();

        assertThat(listener.gone).isTrue();
        assertThat(channel.isActive()).isTrue();
        assertThat(budget.usedBytes()).isZero();
    }

    @Test
    void aStreamWhoseWindowOpensWithinARoundTripIsNotReset() {
        Http2Client client = connect();
        int stream = client.get("/a");
        respond(last(), 2 * FIRST_WINDOW_BYTES).end(new Fields());
        BufferBudget.Reservation others = budget.newBufferReservation();
        others.setTo(budget.limitBytes());

        advanceSeconds(1);
        client.windowUpdate(0, FIRST_WINDOW_BYTES);
        client.windowUpdate(stream, FIRST_WINDOW_BYTES);
        others.release();

        assertThat(client.bodyOf(stream)).hasSize(2 * FIRST_WINDOW_BYTES);
    }

    @Test
    void aStreamThatWaitsForItsTurnAtTheConnectionsWindowIsNotReset() {
        Http2Client client = connect();
        for (int i = 0; i < 10; i++) {
            client.windowUpdate(client.get("/a"), 1 << 20);
            respond(last(), 1 << 20);
        }
        BufferBudget.Reservation others = budget.newBufferReservation();
        others.setTo(budget.limitBytes());

        for (int i = 0; i < 8; i++) {
            client.windowUpdate(0, FRAME_BYTES);
            advanceSeconds(1);
        }
        assertThat(budget.usage().refusals()).containsEntry(Refusal.STALLED_READER, 0L);

        advanceSeconds(6);
        others.release();
        assertThat(budget.usage().refusals()).containsEntry(Refusal.STALLED_READER, 10L);
    }

    @Test
    void aStreamIsResetOnceItsClientIsKnownToHaveReadItsFrames() {
        Http2Client client = connect();
        int stream = client.get("/a");
        respond(last(), 2 * FIRST_WINDOW_BYTES);
        advanceSeconds(2);
        BufferBudget.Reservation others = budget.newBufferReservation();
        others.setTo(budget.limitBytes());
        advanceSeconds(2);
        assertThat(budget.usage().refusals()).containsEntry(Refusal.STALLED_READER, 0L);

        Http2Client.Frame ping = client.await(frame -> frame.type() == PING);
        client.send(PING, Http2Flags.ACK, 0, ping.payload().array());
        advanceSeconds(1);
        others.release();

        assertThat(client.resetOf(stream)).isEqualTo(Http2Error.CANCEL);
    }

    @Test
    void anUnfinishedHeaderBlockCountsAndItsSenderIsDropped() {
        Http2Client client = connect();
        client.get("/a", "x-long", "~".repeat(2 * FRAME_BYTES));
        respond(last(), 1).end(new Fields());
        assertThat(budget.usedBytes()).as("after a finished block").isZero();

        client.get("/b");
        client.send(HEADERS, 0, 5, new byte[FRAME_BYTES]);
        client.send(CONTINUATION, 0, 5, new byte[FRAME_BYTES]);
        assertThat(budget.usedBytes()).isGreaterThanOrEqualTo(2 * FRAME_BYTES);

        BufferBudget.Reservation others = budget.newBufferReservation();
        others.setTo(budget.limitBytes());
        advanceSeconds(5);
        others.release();
        assertThat(channel.isActive()).isFalse();
    }

    @Test
    void thePrefaceMayComeByteByByte() {
        Http2Client client = new Http2Client(output(), bytes -> {
            for (byte one : bytes) {
                channel.writeInbound(Unpooled.wrappedBuffer(new byte[] {one}));
            }
        });

        client.get("/a");

        assertThat(last().request().version()).isEqualTo("2");
        assertThat(open).hasValue(1);
    }

    @Test
    void aConnectionThatChoosesNoProtocolTimesOut() {
        channel.writeInbound(Unpooled.copiedBuffer("PRI", ISO_8859_1));

        assertClosesAfter(ClientTimeout.HEAD);
    }

    @Test
    void anIdleConnectionIsToldToGoAway() {
        Http2Client client = connect();
        int stream = client.get("/a");
        respond(last(), 1).end(new Fields());

        advanceSeconds(ClientTimeout.KEEP_ALIVE_IDLE.seconds - 1);
        client.ping();
        assertThat(client.seen(GO_AWAY, 0)).isEmpty();
        advanceSeconds(2);

        assertThat(client.await(frame -> frame.type() == GO_AWAY).number(0)).isEqualTo(stream);
        assertClosesAfter(ClientTimeout.LINGER);
    }

    @Test
    void aResponseWaitsForTheWindow() {
        Http2Client client = connect();
        int stream = client.get("/a");
        Exchange exchange = respond(last(), 100_000);
        client.ping();
        assertThat(client.bodySoFar(stream)).hasSize(FIRST_WINDOW_BYTES);
        assertThat(exchange.isWritable()).isFalse();
        Listener listener = listen(exchange);
        listener.whenWritable = () -> exchange.end(new Fields());

        client.windowUpdate(stream, 100_000);
        client.ping();
        assertThat(client.bodySoFar(stream)).hasSize(FIRST_WINDOW_BYTES);
        client.windowUpdate(0, 100_000);

        assertThat(client.bodyOf(stream)).hasSize(100_000);
    }

    @Test
    void streamsTakeTurnsAtTheConnectionsWindow() {
        Http2Client client = connect();
        int first = client.get("/a");
        client.windowUpdate(first, 1_000_000);
        respond(last(), 1_000_000);
        int second = client.get("/b");
        respond(last(), 10).end(new Fields());

        client.windowUpdate(0, 1000);
        client.windowUpdate(0, 1000);

        assertThat(client.bodyOf(second)).hasSize(10);
    }

    @Test
    void aResponseThatIsNeverReadIsCancelled() {
        Http2Client client = connect();
        int stream = client.get("/a");
        Listener listener = listen(respond(last(), 100_000));

        advanceSeconds(ClientTimeout.DOWNLOAD.seconds - 1);
        client.windowUpdate(0, 1);
        client.windowUpdate(stream, 1);
        advanceSeconds(ClientTimeout.DOWNLOAD.seconds - 1);
        assertThat(listener.gone).isFalse();
        advanceSeconds(2);

        assertThat(listener.gone).isTrue();
        assertThat(client.resetOf(stream)).isEqualTo(Http2Error.CANCEL);
    }

    @Test
    void anUnreadUploadGetsNoWindowUpdateAndBlocksNoOther() {
        Http2Client client = connect();
        int stalled = client.post("/a");
        Exchange exchange = last();
        Listener listener = listen(exchange);
        exchange.setReading(false);
        upload(client, stalled, 16);
        int other = client.post("/b");
        Listener reader = listen(last());
        upload(client, other, 100);
        client.ping();

        assertThat(reader.uploadedBytes).isEqualTo(100 * FRAME_BYTES);
        assertThat(listener.uploadedBytes).isZero();
        assertThat(client.seen(WINDOW_UPDATE, stalled)).isEmpty();

        exchange.setReading(true);

        assertThat(listener.uploadedBytes).isEqualTo(16 * FRAME_BYTES);
        assertThat(client.await(frame -> frame.stream() == stalled).number(0)).isEqualTo(16 * FRAME_BYTES);
    }

    @Test
    void anUploadPastItsWindowIsReset() {
        Http2Client client = connect();
        int stream = client.post("/a");

        upload(client, stream, 20);

        assertThat(client.resetOf(stream)).isEqualTo(Http2Error.FLOW_CONTROL_ERROR);
        assertThat(listen(last()).gone).isTrue();
    }

    @Test
    void aBodyIsBufferedUntilAListenerIsSet() {
        Http2Client client = connect();
        client.data(client.post("/a"), "early", true);

        Listener listener = listen(last());

        assertThat(listener.uploadedBytes).isEqualTo(5);
        assertThat(listener.ended).isTrue();
    }

    @Test
    void anUploadThatStopsGets408() {
        Http2Client client = connect();
        int stream = client.post("/a");
        Listener listener = listen(last());

        advanceSeconds(ClientTimeout.UPLOAD.seconds + 1);

        assertThat(client.statusOf(stream)).isEqualTo(408);
        assertThat(listener.gone).isTrue();
    }

    @Test
    void anUploadIsStoppedWithoutAnErrorAfterAnEarlyResponse() {
        Http2Client client = connect();
        int stream = client.post("/a");
        respond(last(), 1).end(new Fields());

        advanceSeconds(ClientTimeout.LINGER.seconds + 1);
        upload(client, stream, 3);
        client.ping();

        assertThat(client.bodyOf(stream)).hasSize(1);
        assertThat(client.resetOf(stream)).isEqualTo(Http2Error.NO_ERROR);
        assertThat(client.seen(RST_STREAM, stream)).hasSize(1);
    }

    @Test
    void streamsWithUnreadResponsesCountTowardsTheLimit() {
        Http2Client client = connect();
        channel.unsafe().outboundBuffer().setUserDefinedWritability(1, false);
        for (int i = 0; i < 128; i++) {
            client.get("/a");
            respond(last(), 0).end(new Fields());
        }

        assertThat(client.resetOf(client.get("/a"))).isEqualTo(Http2Error.REFUSED_STREAM);

        channel.unsafe().outboundBuffer().setUserDefinedWritability(1, true);
        channel.runPendingTasks();
        client.get("/a");
        assertThat(exchanges).hasSize(129);
    }

    @Test
    void interimResponsesDoNotPileUpForAClientThatReadsNothing() {
        connect().get("/a");
        stopReading();
        ResponseHead hints = new ResponseHead(103, new Fields().add("Link", "a".repeat(1000)));

        for (int i = 0; i < 1000; i++) {
            last().inform(hints);
        }

        assertThat(channel.unsafe().outboundBuffer().totalPendingWriteBytes()).isBetween(1000L, 100_000L);
    }

    @Test
    void aLimitedAmountOfSmallHitsOvertakesALargeResponseThatWaitsForTheBudget() {
        Http2Client client = connect();
        client.windowUpdate(0, 1 << 20);
        channel.unsafe().outboundBuffer().setUserDefinedWritability(1, false);
        int large = client.get("/large");
        respond(last(), 50_000).end(new Fields());
        EncodedHead head = EncodedHead.of(new ResponseHead(200, new Fields()));
        Reply hit = new Reply(head, Body.of(new byte[10_000]), 0, 10_000, 0, null);

        List<Integer> hits = new ArrayList<>();
        for (int i = 0; i < 7; i++) {
            hits.add(client.get("/small"));
            last().reply(hit);
        }
        client.ping();

        assertThat(hits.stream().map(stream -> client.bodySoFar(stream).length()))
                .containsExactly(10_000, 10_000, 10_000, 10_000, 10_000, 10_000, 0);
        assertThat(client.bodySoFar(large)).isEmpty();

        channel.unsafe().outboundBuffer().setUserDefinedWritability(1, true);
        channel.runPendingTasks();

        assertThat(client.bodyOf(large)).hasSize(50_000);
        assertThat(client.bodyOf(hits.get(6))).hasSize(10_000);
    }

    @Test
    void aLargeStoredHeadIsNotCopiedForAClientThatReadsNothing() {
        Http2Client client = connect();
        String tags = "a".repeat(400_000);
        EncodedHead head = EncodedHead.of(new ResponseHead(200, new Fields().add("xkey", tags)));
        channel.unsafe().outboundBuffer().setUserDefinedWritability(1, false);
        int stream = client.get("/a");
        last().reply(new Reply(
                head, Body.of(new byte[] {'x'}), 0, 1, 0, CacheStatus.stored(CacheStatus.Disposition.URI_MISS)));
        client.ping();
        assertThat(client.seen(HEADERS, stream)).isEmpty();

        channel.unsafe().outboundBuffer().setUserDefinedWritability(1, true);
        channel.runPendingTasks();

        assertThat(client.headOf(stream).get("xkey")).hasToString(tags);
        assertThat(client.bodyOf(stream)).isEqualTo("x");
    }

    @Test
    void anUploadBeyondTheStreamLimitIsRefusedWithoutClosingTheConnection() {
        Http2Client client = connect();
        for (int i = 0; i < 128; i++) {
            client.get("/a");
        }

        int surplus = client.post("/a");
        client.data(surplus, "body", true);

        assertThat(client.resetOf(surplus)).isEqualTo(Http2Error.REFUSED_STREAM);
        assertThat(channel.isOpen()).isTrue();
    }

    @Test
    void steadyCancellingIsAllowedButAFloodClosesTheConnection() {
        Http2Client client = connect();
        for (int i = 0; i < 3000; i++) {
            client.cancel(client.get("/a"));
            advanceSeconds(i % 100 == 0 ? 1 : 0);
        }
        assertThat(listen(last()).gone).isTrue();
        assertThat(channel.isOpen()).isTrue();

        for (int i = 0; i < 1001 && channel.isOpen(); i++) {
            client.cancel(client.get("/a"));
        }

        assertThat(client.await(frame -> frame.type() == GO_AWAY).number(1))
                .isEqualTo(Http2Error.ENHANCE_YOUR_CALM.code());
        assertThat(channel.isOpen()).isFalse();
    }

    @Test
    void aFloodOfStreamErrorsClosesTheConnection() {
        Http2Client client = connect();
        for (int i = 0; i < 1000; i++) {
            client.windowUpdate(client.get("/a"), 0);
        }
        assertThat(channel.isOpen()).isTrue();

        client.windowUpdate(client.get("/a"), 0);

        assertClosedWith(client, Http2Error.ENHANCE_YOUR_CALM);
    }

    @Test
    void aFloodOfRefusedStreamsClosesTheConnection() {
        Http2Client client = connect();
        for (int i = 0; i < 128 + 1000; i++) {
            client.get("/a");
        }
        assertThat(channel.isOpen()).isTrue();

        client.get("/a");

        assertClosedWith(client, Http2Error.ENHANCE_YOUR_CALM);
    }

    @Test
    void streamsAreLimitedBeforeTheClientAcknowledgesTheLimit() {
        Http2Client client = new Http2Client(output(), this::receive, /* acknowledgeSettings= */ false);
        for (int i = 0; i < 128; i++) {
            client.get("/a");
        }

        assertThat(client.resetOf(client.get("/a"))).isEqualTo(Http2Error.REFUSED_STREAM);
        assertThat(exchanges).hasSize(128);
    }

    @Test
    void aThirdEmptyDataFrameInARowClosesTheConnection() {
        Http2Client client = connect();
        int stream = client.post("/a");
        client.data(stream, "", false);
        client.data(stream, "", false);
        assertThat(channel.isOpen()).isTrue();

        client.data(stream, "", false);

        assertClosedWith(client, Http2Error.ENHANCE_YOUR_CALM);
    }

    @Test
    void emptyDataFramesAreAllowedBetweenOthersAndAtTheEndOfABody() {
        Http2Client client = connect();
        int stream = client.post("/a");
        Listener listener = listen(last());

        for (String part : List.of("", "", "x", "", "")) {
            client.data(stream, part, false);
        }
        client.get("/b");
        client.data(stream, "", false);
        client.data(stream, "", false);
        client.data(stream, "", true);

        assertThat(listener.ended).isTrue();
        assertThat(channel.isOpen()).isTrue();
    }

    @Test
    void aFloodOfSmallContinuationFramesClosesTheConnection() {
        Http2Client client = connect();
        client.send(HEADERS, 0, 1, new byte[0]);
        for (int i = 0; i < 10; i++) {
            client.send(CONTINUATION, 0, 1, new byte[0]);
        }
        assertThat(channel.isOpen()).isTrue();

        for (int i = 0; i < 7; i++) {
            client.send(CONTINUATION, 0, 1, new byte[0]);
        }

        assertClosedWith(client, Http2Error.ENHANCE_YOUR_CALM);
    }

    @Test
    void anEndlessHeaderBlockClosesTheConnection() {
        Http2Client client = connect();
        client.send(HEADERS, 0, 1, new byte[0]);

        for (int i = 0; i < 10; i++) {
            client.send(CONTINUATION, 0, 1, new byte[FRAME_BYTES]);
        }

        assertClosedWith(client, Http2Error.PROTOCOL_ERROR);
    }

    @ParameterizedTest
    @ValueSource(bytes = {PING, SETTINGS})
    void tooManyUnreadAcknowledgementsCloseTheConnection(byte type) {
        Http2Client client = connect();
        byte[] payload = new byte[type == PING ? 8 : 0];
        stopReading();

        for (int i = 0; i < 10_000; i++) {
            client.send(type, 0, 0, payload);
        }
        assertThat(channel.config().isAutoRead()).isFalse();
        assertThat(channel.isOpen()).isTrue();
        client.send(type, 0, 0, payload);

        assertThat(channel.isOpen()).isFalse();
    }

    @Test
    void unreadResetsCountTogetherWithUnreadAcknowledgements() {
        Http2Client client = connect();
        stopReading();
        for (int i = 0; i < 10_000; i++) {
            client.send(PING, 0, 0, new byte[8]);
        }

        client.windowUpdate(client.get("/a"), 0);

        assertThat(channel.isOpen()).isFalse();
    }

    @Test
    void acknowledgementsThatAFlushSendsAtOnceDoNotCountTowardTheLimit() {
        Http2Client client = connect();
        ByteBuf pings = Unpooled.buffer();
        for (int i = 0; i < 10_100; i++) {
            pings.writeMedium(8).writeByte(PING).writeByte(0).writeInt(0).writeLong(i);
        }

        channel.writeInbound(pings);

        assertThat(channel.isOpen()).isTrue();
        client.await(frame -> frame.type() == PING && frame.number(1) == 10_099);
    }

    /** The server does not use Netty's builder, so a guard that a new Netty adds to it must be added here by hand. */
    @Test
    void nettysBuilderHasNoGuardThatTheServerLacks() {
        assertThat(AbstractHttp2ConnectionHandlerBuilder.class.getDeclaredMethods())
                .extracting(Method::getName)
                .filteredOn(name -> name.contains("Enforce"))
                .containsOnly(
                        "decoderEnforceMaxConsecutiveEmptyDataFrames",
                        "decoderEnforceMaxRstFramesPerWindow",
                        "decoderEnforceMaxSmallContinuationFrames",
                        "encoderEnforceMaxQueuedControlFrames",
                        "encoderEnforceMaxRstFramesPerWindow",
                        // Only for clients.
                        "encoderEnforceMaxConcurrentStreams");
    }

    @Test
    void aRequestThatCrossesTheFirstGoAwayIsServed() {
        Http2Client client = connect();
        connections.drain();

        int crossing = client.get("/a");
        advanceSeconds(ClientTimeout.DRAIN.seconds + 1);
        int late = client.get("/b");
        respond(last(), 1).end(new Fields());

        assertThat(client.bodyOf(crossing)).hasSize(1);
        assertThat(client.resetOf(late)).isEqualTo(Http2Error.REFUSED_STREAM);
        assertClosesAfter(ClientTimeout.LINGER);
    }

    private Http2Client connect() {
        return new Http2Client(output(), this::receive);
    }

    private void receive(byte[] bytes) {
        if (channel.isOpen()) {
            channel.writeInbound(Unpooled.wrappedBuffer(bytes));
        }
    }

    /** From now on, whatever the server writes stays queued, as it does when a client's socket buffer is full. */
    private void stopReading() {
        channel.pipeline().addFirst(new ChannelOutboundHandlerAdapter() {
            @Override
            public void flush(ChannelHandlerContext context) {}
        });
    }

    private void assertClosedWith(Http2Client client, Http2Error error) {
        assertThat(client.await(frame -> frame.type() == GO_AWAY).number(1)).isEqualTo(error.code());
        assertThat(channel.isOpen()).isFalse();
    }

    private InputStream output() {
        ByteBuf unread = Unpooled.buffer();
        return new InputStream() {
            @Override
            public int read() {
                takeSent();
                return unread.isReadable() ? unread.readUnsignedByte() : -1;
            }

            private void takeSent() {
                for (ByteBuf sent = channel.readOutbound(); sent != null; sent = channel.readOutbound()) {
                    unread.writeBytes(sent);
                    sent.release();
                }
            }

            @Override
            public int read(byte[] bytes, int offset, int length) {
                takeSent();
                int count = Math.min(length, unread.readableBytes());
                unread.readBytes(bytes, offset, count);
                return count == 0 && length > 0 ? -1 : count;
            }
        };
    }

    private Exchange last() {
        return exchanges.get(exchanges.size() - 1);
    }

    private static Listener listen(Exchange exchange) {
        Listener listener = new Listener();
        exchange.listen(listener);
        return listener;
    }

    private static Exchange respond(Exchange exchange, int bodyBytes) {
        exchange.begin(new ResponseHead(200, new Fields()), CacheStatus.stored(CacheStatus.Disposition.URI_MISS));
        exchange.write(Unpooled.wrappedBuffer(new byte[bodyBytes]));
        exchange.flush();
        return exchange;
    }

    private static void upload(Http2Client client, int stream, int frames) {
        for (int i = 0; i < frames; i++) {
            client.data(stream, "x".repeat(FRAME_BYTES), false);
        }
    }

    private void advanceSeconds(int seconds) {
        for (int i = 0; i < seconds; i++) {
            channel.advanceTimeBy(1, SECONDS);
            channel.runPendingTasks();
        }
    }

    private void assertClosesAfter(ClientTimeout timeout) {
        advanceSeconds(timeout.seconds - 1);
        assertThat(channel.isOpen()).isTrue();
        advanceSeconds(2);
        assertThat(channel.isOpen()).isFalse();
    }
}
