package dev.herdless.server.http1;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.budget.BufferBudget;
import dev.herdless.exchange.Exchange;
import dev.herdless.exchange.Reply;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Fields;
import dev.herdless.http.Problem;
import dev.herdless.http.ResponseHead;
import dev.herdless.server.connection.ClientTimeout;
import dev.herdless.server.connection.OpenConnections;
import dev.herdless.server.connection.RequestFactory;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.FakeClock;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.embedded.EmbeddedChannel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Slow and silent clients, and pipelining, on an in-memory channel whose clock the test advances. */
class Http1LimitsTest {
    private static final String GET = ClientRequest.get("/a").text();

    private final BufferBudget budget = new BufferBudget(64 << 20, 64 << 20);
    private final EmbeddedChannel channel = new EmbeddedChannel();
    private final List<Exchange> exchanges = new ArrayList<>();
    private final FakeClock clock = new FakeClock();
    private Consumer<Exchange> handler = exchange -> {};
    private OpenConnections connections;
    private boolean clientReads = true;
    private boolean gone;

    @BeforeEach
    void accept() {
        channel.freezeTime();
        connections = new OpenConnections(channel.eventLoop(), new AtomicInteger(), budget);
        channel.pipeline().addLast(new ChannelOutboundHandlerAdapter() {
            @Override
            public void flush(ChannelHandlerContext context) {
                if (clientReads) {
                    context.flush();
                }
            }
        });
        RequestFactory requests =
                new RequestFactory(new InetSocketAddress(InetAddress.getLoopbackAddress(), 1), false, List::of);
        Http1Connection.serve(
                channel,
                requests,
                exchange -> {
                    exchanges.add(exchange);
                    exchange.listen(() -> gone = true);
                    handler.accept(exchange);
                },
                connections,
                clock);
    }

    @AfterEach
    void release() {
        channel.finishAndReleaseAll();
        assertThat(budget.usedBytes()).isZero();
    }

    @Test
    void aSilentConnectionIsClosedWithoutAResponse() {
        assertClosesAfter(ClientTimeout.HEAD);

        assertThat(output()).isEmpty();
    }

    @Test
    void aHeadThatTricklesGets408() {
        send("GET /a HTTP/1.1\r\n");

        for (int second = 1; second < ClientTimeout.HEAD.seconds; second++) {
            advanceSeconds(1);
            send("X-" + second + ": 1\r\n");
        }
        assertThat(output()).isEmpty();
        advanceSeconds(2);

        assertThat(output()).startsWith("HTTP/1.1 408");
        advanceSeconds(ClientTimeout.LINGER.seconds + 1);
        assertThat(channel.isOpen()).isFalse();
    }

    @Test
    void anUploadMayBeSlowButNotStall() {
        send(ClientRequest.of("POST", "/a", "Content-Length: 100").text());

        for (int i = 0; i < 5; i++) {
            advanceSeconds(ClientTimeout.UPLOAD.seconds - 1);
            send("x");
        }
        assertThat(output()).isEmpty();
        advanceSeconds(ClientTimeout.UPLOAD.seconds + 1);

        assertThat(output()).startsWith("HTTP/1.1 408");
        assertThat(gone).isTrue();
    }

    @Test
    void interimResponsesDoNotPileUpForAClientThatReadsNothing() {
        send(GET);
        clientReads = false;
        ResponseHead hints = new ResponseHead(103, new Fields().add("Link", "a".repeat(1000)));

        for (int i = 0; i < 1000; i++) {
            exchanges.get(0).inform(hints);
        }
        exchanges.get(0).inform(new ResponseHead(100, new Fields()));
        exchanges.get(0).inform(new ResponseHead(100, new Fields()));
        clientReads = true;
        respond(exchanges.get(0));

        String output = output();
        assertThat(output.length()).isLessThan(100_000);
        assertThat(output)
                .startsWith("HTTP/1.1 103")
                .containsOnlyOnce("HTTP/1.1 100")
                .contains("HTTP/1.1 404");
    }

    @Test
    void waitingForTheOriginDoesNotTimeOutTheClient() {
        handler = exchange -> exchange.setReading(false);
        send(ClientRequest.post("/a", "x", "Content-Length: 100").text());

        advanceSeconds(2 * ClientTimeout.KEEP_ALIVE_IDLE.seconds);

        assertThat(channel.isOpen()).isTrue();
        assertThat(output()).isEmpty();
    }

    @Test
    void anIdleConnectionClosesAfterTheKeepAliveTimeout() {
        handler = this::respond;
        send(GET);

        assertClosesAfter(ClientTimeout.KEEP_ALIVE_IDLE);
    }

    @Test
    void aClientThatReadsNothingIsDisconnected() {
        clientReads = false;
        send(GET);
        exchanges
                .get(0)
                .begin(new ResponseHead(200, new Fields()), CacheStatus.stored(CacheStatus.Disposition.URI_MISS));
        exchanges.get(0).write(channel.alloc().buffer().writeZero(100_000));

        assertThat(exchanges.get(0).isWritable()).isFalse();
        assertClosesAfter(ClientTimeout.DOWNLOAD);
        assertThat(gone).isTrue();
    }

    @Test
    void pipeliningWithoutReadingStopsBeingRead() {
        clientReads = false;
        handler = this::respond;

        send(GET.repeat(2_000));

        assertThat(exchanges.size()).isLessThan(500);
        assertThat(channel.config().isAutoRead()).isFalse();
        clientReads = true;
        channel.flush();
        while (exchanges.size() < 2_000 && !output().isEmpty()) {
            channel.runPendingTasks();
        }
        assertThat(exchanges).hasSize(2_000);
    }

    @Test
    void aDrainFinishesTheCurrentResponseAndThenCloses() {
        send(GET);

        connections.drain();
        advanceSeconds(100);
        respond(exchanges.get(0));

        assertThat(output()).contains("Connection: close");
        advanceSeconds(ClientTimeout.LINGER.seconds + 1);
        assertThat(channel.isOpen()).isFalse();
    }

    @Test
    void onlyAnIdleConnectionIsClosedToMakeRoom() {
        send(GET);
        assertThat(connections.closeOneIdle()).isFalse();

        respond(exchanges.get(0));
        assertThat(connections.closeOneIdle()).as("still in use").isFalse();
        advanceSeconds(2);

        assertThat(connections.closeOneIdle()).isTrue();
        assertThat(channel.isOpen()).isFalse();
    }

    private void respond(Exchange exchange) {
        exchange.reply(Reply.of(
                Problem.ofRequest(404, "None."),
                CacheStatus.stored(CacheStatus.Disposition.URI_MISS),
                false,
                clock.wallMillis()));
    }

    private void assertClosesAfter(ClientTimeout timeout) {
        advanceSeconds(timeout.seconds - 1);
        assertThat(channel.isOpen()).isTrue();
        advanceSeconds(2);
        assertThat(channel.isOpen()).isFalse();
    }

    private void advanceSeconds(int seconds) {
        for (int i = 0; i < seconds; i++) {
            channel.advanceTimeBy(1, TimeUnit.SECONDS);
            channel.runPendingTasks();
        }
    }

    private void send(String text) {
        channel.writeInbound(Unpooled.copiedBuffer(text, ISO_8859_1));
    }

    private String output() {
        StringBuilder text = new StringBuilder();
        for (ByteBuf bytes = channel.readOutbound(); bytes != null; bytes = channel.readOutbound()) {
            text.append(bytes.toString(ISO_8859_1));
            bytes.release();
        }
        return text.toString();
    }
}
