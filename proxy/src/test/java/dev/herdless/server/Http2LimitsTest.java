package dev.herdless.server;

import static dev.herdless.server.Http2Client.FRAME_BYTES;
import static io.netty.handler.codec.http2.Http2FrameTypes.GO_AWAY;
import static io.netty.handler.codec.http2.Http2FrameTypes.HEADERS;
import static io.netty.handler.codec.http2.Http2FrameTypes.RST_STREAM;
import static io.netty.handler.codec.http2.Http2FrameTypes.WINDOW_UPDATE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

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
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http2.Http2Error;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One connection with no socket and no cache, so that the test decides who reads, and how much time passes. */
class Http2LimitsTest {
    private static final int FIRST_WINDOW_BYTES = 65_535;

    private final EmbeddedChannel channel = new EmbeddedChannel();
    private final AtomicInteger open = new AtomicInteger();
    private final List<Exchange> exchanges = new ArrayList<>();
    private final OpenConnections connections = new OpenConnections(channel.eventLoop(), open);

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
        answer(last(), 1).end(new Fields());

        pass(ClientTimeout.NEXT_REQUEST.seconds - 1);
        client.ping();
        assertThat(client.seen(GO_AWAY, 0)).isEmpty();
        pass(2);

        assertThat(client.await(frame -> frame.type() == GO_AWAY).number(0)).isEqualTo(stream);
        assertClosesAfter(ClientTimeout.GOODBYE);
    }

    @Test
    void anAnswerWaitsForTheWindow() {
        Http2Client client = connect();
        int stream = client.get("/a");
        Exchange exchange = answer(last(), 100_000);
        client.ping();
        assertThat(client.bodySoFar(stream)).hasSize(FIRST_WINDOW_BYTES);
        assertThat(exchange.isWritable()).isFalse();
        Listener listener = listen(exchange);
        listener.whenWritable = () -> exchange.end(new Fields());

        client.credit(stream, 100_000);
        client.ping();
        assertThat(client.bodySoFar(stream)).hasSize(FIRST_WINDOW_BYTES);
        client.credit(0, 100_000);

        assertThat(client.bodyOf(stream)).hasSize(100_000);
    }

    @Test
    void streamsTakeTurnsAtTheConnectionsWindow() {
        Http2Client client = connect();
        int first = client.get("/a");
        client.credit(first, 1_000_000);
        answer(last(), 1_000_000);
        int second = client.get("/b");
        answer(last(), 10).end(new Fields());

        client.credit(0, 1000);
        client.credit(0, 1000);

        assertThat(client.bodyOf(second)).hasSize(10);
    }

    @Test
    void anAnswerThatIsNeverTakenIsGivenUp() {
        Http2Client client = connect();
        int stream = client.get("/a");
        Listener listener = listen(answer(last(), 100_000));

        pass(ClientTimeout.DOWNLOAD.seconds - 1);
        client.credit(0, 1);
        client.credit(stream, 1);
        pass(ClientTimeout.DOWNLOAD.seconds - 1);
        assertThat(listener.gone).isFalse();
        pass(2);

        assertThat(listener.gone).isTrue();
        assertThat(client.resetOf(stream)).isEqualTo(Http2Error.CANCEL);
    }

    @Test
    void anUploadThatIsNotReadGetsNoCreditAndHoldsUpNoOther() {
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
    void aBodyIsHeldUntilSomeoneAttends() {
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

        pass(ClientTimeout.UPLOAD.seconds + 1);

        assertThat(client.statusOf(stream)).isEqualTo(408);
        assertThat(listener.gone).isTrue();
    }

    @Test
    void anUploadThatWasAnsweredEarlyIsStoppedWithoutAnError() {
        Http2Client client = connect();
        int stream = client.post("/a");
        answer(last(), 1).end(new Fields());

        pass(ClientTimeout.GOODBYE.seconds + 1);
        upload(client, stream, 3);
        client.ping();

        assertThat(client.bodyOf(stream)).hasSize(1);
        assertThat(client.resetOf(stream)).isEqualTo(Http2Error.NO_ERROR);
        assertThat(client.seen(RST_STREAM, stream)).hasSize(1);
    }

    @Test
    void streamsAreLimitedEvenIfTheyAreAnsweredWhileTheClientReadsNothing() {
        Http2Client client = connect();
        channel.unsafe().outboundBuffer().setUserDefinedWritability(1, false);
        for (int i = 0; i < 128; i++) {
            client.get("/a");
            answer(last(), 0).end(new Fields());
        }

        assertThat(client.resetOf(client.get("/a"))).isEqualTo(Http2Error.REFUSED_STREAM);

        channel.unsafe().outboundBuffer().setUserDefinedWritability(1, true);
        channel.runPendingTasks();
        client.get("/a");
        assertThat(exchanges).hasSize(129);
    }

    @Test
    void aLargeStoredHeadIsNotCopiedForAClientThatReadsNothing() {
        Http2Client client = connect();
        String tags = "a".repeat(400_000);
        EncodedHead head = EncodedHead.of(new ResponseHead(200, new Fields().add("xkey", tags)));
        channel.unsafe().outboundBuffer().setUserDefinedWritability(1, false);
        int stream = client.get("/a");
        last().reply(new Reply(head, Body.of(new byte[] {'x'}), 0, 1, 0, CacheStatus.stored(CacheStatus.Way.URI_MISS)));
        client.ping();
        assertThat(client.seen(HEADERS, stream)).isEmpty();

        channel.unsafe().outboundBuffer().setUserDefinedWritability(1, true);
        channel.runPendingTasks();

        assertThat(client.headOf(stream).get("xkey")).hasToString(tags);
        assertThat(client.bodyOf(stream)).isEqualTo("x");
    }

    @Test
    void anUploadBeyondTheLimitOfStreamsIsRefusedAlone() {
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
    void cancellingIsFineButNotWithoutEnd() {
        Http2Client client = connect();
        for (int i = 0; i < 3000; i++) {
            client.cancel(client.get("/a"));
            pass(i % 100 == 0 ? 1 : 0);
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
    void aRequestThatCrossesTheFirstGoAwayIsServed() {
        Http2Client client = connect();
        connections.drain();

        int crossing = client.get("/a");
        pass(ClientTimeout.LAST_REQUEST.seconds + 1);
        int late = client.get("/b");
        answer(last(), 1).end(new Fields());

        assertThat(client.bodyOf(crossing)).hasSize(1);
        assertThat(client.resetOf(late)).isEqualTo(Http2Error.REFUSED_STREAM);
        assertClosesAfter(ClientTimeout.GOODBYE);
    }

    private Http2Client connect() {
        return new Http2Client(output(), bytes -> {
            if (channel.isOpen()) {
                channel.writeInbound(Unpooled.wrappedBuffer(bytes));
            }
        });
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

    private static Exchange answer(Exchange exchange, int bodyBytes) {
        exchange.begin(new ResponseHead(200, new Fields()), CacheStatus.stored(CacheStatus.Way.URI_MISS));
        exchange.write(Unpooled.wrappedBuffer(new byte[bodyBytes]));
        exchange.flush();
        return exchange;
    }

    private static void upload(Http2Client client, int stream, int frames) {
        for (int i = 0; i < frames; i++) {
            client.data(stream, "x".repeat(FRAME_BYTES), false);
        }
    }

    private void pass(int seconds) {
        for (int i = 0; i < seconds; i++) {
            channel.advanceTimeBy(1, SECONDS);
            channel.runPendingTasks();
        }
    }

    private void assertClosesAfter(ClientTimeout patience) {
        pass(patience.seconds - 1);
        assertThat(channel.isOpen()).isTrue();
        pass(2);
        assertThat(channel.isOpen()).isFalse();
    }
}
