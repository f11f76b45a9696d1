package dev.herdless.scenarios.protocol;

import static dev.herdless.testing.OriginResponse.ok;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.Gate;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.OriginSocket;
import dev.herdless.testing.ReceivedRequest;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import java.io.OutputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(StageExtension.class)
class StreamsTest {
    /** Several times what the kernel's socket buffers can hold. */
    private static final int HUGE_BYTES = 96 << 20;

    private static final byte[] PIECE = new byte[1 << 20];

    @OnEveryFleet
    void twoClientsOfOneEventStreamEachSeeEveryEventAsItIsSent(Stage stage) {
        Gate gate = new Gate();
        stage.defaults("ttl: 1m").origin().raw("/events", (call, socket) -> {
            gate.pass();
            socket.write("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n")
                    .chunk("data: 1\n\n");
            gate.pass();
            socket.chunk("data: 2\n\n").in().read();
        });
        List<Client> clients = stage.sendAtOnce(2, ClientRequest.get("/events", "Accept-Encoding: gzip"))
                .clients();
        stage.awaitWaiting(1);

        gate.let(1).awaitArrivals(3).let(2);
        for (Client client : clients) {
            assertThat(client.readHead().cacheStatus()).endsWith("detail=stream");
            assertThat(client.readChunk()).isEqualTo("data: 1\n\n");
        }
        gate.open();

        assertThat(clients).extracting(Client::readChunk).containsOnly("data: 2\n\n");
        clients.forEach(Client::hangUp);
        Stage.until("the origin's connections are closed", () -> stage.origin().openConnections() == 0);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aHugeResponseIsFetchedNoFasterThanItsClientReads(boolean withLength, Stage stage) {
        AtomicLong sent = new AtomicLong();
        stage.defaults("ttl: 1m, max_body: 1MiB").origin().raw("/huge", (call, socket) -> {
            socket.write("HTTP/1.1 200 OK\r\n" + (withLength ? "Content-Length: " + HUGE_BYTES : "Connection: close")
                    + "\r\n\r\n");
            while (sent.get() < HUGE_BYTES) {
                socket.write(PIECE);
                sent.addAndGet(PIECE.length);
            }
            socket.cut();
        });
        Client client = stage.connect().send(ClientRequest.get("/huge"));
        Response head = client.readHead();

        assertThat(onceStalled(sent)).isLessThan(HUGE_BYTES / 2);
        assertThat(client.readBody(head, OutputStream.nullOutputStream())).isEqualTo(HUGE_BYTES);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aHugeUploadIsAcceptedNoFasterThanTheOriginReads(boolean withLength, Stage stage) {
        Gate gate = new Gate();
        stage.defaults("ttl: 1m, cache_post: body").origin().raw("/huge", (call, socket) -> {
            gate.pass();
            socket.send(ok().body("" + socket.readBody(OutputStream.nullOutputStream())));
        });
        AtomicLong sent = new AtomicLong();
        Client client = stage.connect()
                .send(ClientRequest.of(
                        "POST", "/huge", withLength ? "Content-Length: " + HUGE_BYTES : "Transfer-Encoding: chunked"));
        CompletableFuture.runAsync(() -> {
            client.write(withLength ? "" : Integer.toHexString(HUGE_BYTES) + "\r\n");
            while (sent.get() < HUGE_BYTES) {
                client.write(PIECE);
                sent.addAndGet(PIECE.length);
            }
            client.write(withLength ? "" : "\r\n0\r\n\r\n");
        });
        gate.awaitArrivals(1);

        assertThat(onceStalled(sent)).isLessThan(HUGE_BYTES / 2);
        gate.open();
        assertThat(client.read().text()).isEqualTo("" + HUGE_BYTES);
    }

    @OnOneNode
    void aStalledReaderOfALargeFillDelaysNoOtherClient(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/large", ok().body(new byte[15 << 20]));

        stage.connect().send(ClientRequest.get("/large")).readHead();

        assertThat(stage.get("/large").body().length).isEqualTo(15 << 20);
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnOneNode
    void aWebSocketPassesThrough(Stage stage) throws InterruptedException {
        stage.defaults("ttl: 1m").origin().raw("/socket", StreamsTest::echoFrames);
        BlockingQueue<String> received = new LinkedBlockingQueue<>();
        URI uri =
                URI.create("ws://127.0.0.1:" + stage.node(0).server().address().getPort() + "/socket");
        WebSocket socket = HttpClient.newHttpClient()
                .newWebSocketBuilder()
                .subprotocols("chat")
                .buildAsync(uri, new WebSocket.Listener() {
                    @Override
                    public CompletionStage<?> onText(WebSocket from, CharSequence text, boolean last) {
                        received.add(text.toString());
                        return WebSocket.Listener.super.onText(from, text, last);
                    }

                    @Override
                    public CompletionStage<?> onClose(WebSocket from, int status, String reason) {
                        received.add("closed " + status);
                        return null;
                    }
                })
                .join();

        assertThat(socket.getSubprotocol()).isEqualTo("chat");
        assertThat(received.take()).isEqualTo("hi");
        stage.clock().advance(Duration.ofHours(1));
        socket.sendText("héllo", true).join();
        assertThat(received.take()).isEqualTo("héllo");
        socket.sendClose(WebSocket.NORMAL_CLOSURE, "").join();
        assertThat(received.take()).isEqualTo("closed 1000");
        Stage.until(
                "both ends have closed",
                () -> stage.node(0).server().openConnections() + stage.origin().openConnections() == 0);
    }

    @OnOneNode
    void aDeclinedUpgradeOpensNoTunnel(Stage stage) {
        Client client = stage.connect();

        assertThat(client.exchange(ClientRequest.get("/a", "Connection: Upgrade", "Upgrade: websocket"))
                        .status())
                .isEqualTo(404);

        assertThat(client.exchange(ClientRequest.get("/b")).cacheStatus()).startsWith("herdless");
    }

    /** Just enough of RFC 6455: it greets in the same write as its 101, and then returns short frames unmasked. */
    private static void echoFrames(ReceivedRequest call, OriginSocket socket) throws Exception {
        byte[] key = (call.header("Sec-WebSocket-Key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").getBytes(UTF_8);
        socket.write(
                "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Protocol: chat\r\n"
                        + "Sec-WebSocket-Accept: "
                        + Base64.getEncoder()
                                .encodeToString(
                                        MessageDigest.getInstance("SHA-1").digest(key))
                        + "\r\n\r\n\u0081\u0002hi");
        for (int opening = 0; opening != 0x88; ) {
            opening = socket.in().read();
            int length = socket.in().read() & 0x7f;
            byte[] mask = socket.in().readNBytes(4);
            byte[] payload = socket.in().readNBytes(length);
            for (int i = 0; i < length; i++) {
                payload[i] ^= mask[i % 4];
            }
            socket.write(new byte[] {(byte) opening, (byte) length}).write(payload);
        }
        socket.cut();
    }

    /** Returns the count once it has stopped growing. A stall sends no signal, so this has to poll. */
    private static long onceStalled(AtomicLong bytes) {
        AtomicLong last = new AtomicLong(-1);
        await().pollInterval(Duration.ofMillis(200))
                .atMost(Duration.ofMinutes(1))
                .until(() -> last.getAndSet(bytes.get()) == bytes.get());
        return bytes.get();
    }
}
