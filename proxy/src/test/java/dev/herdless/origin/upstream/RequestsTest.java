package dev.herdless.origin.upstream;

import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Body;
import dev.herdless.http.Request;
import dev.herdless.origin.OriginProblems;
import dev.herdless.origin.OriginRequest;
import dev.herdless.testing.Gate;
import dev.herdless.testing.OriginResponse;
import dev.herdless.testing.ReceivedRequest;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpMethod;
import java.io.OutputStream;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How requests reach the origin. */
class RequestsTest extends OriginRig {
    @BeforeEach
    void echo() {
        server.on("*", request -> ok().body(request.body()));
    }

    @Test
    void targetAndFieldsArriveAsTheyWereWithHostReplacedInPlace() {
        String target = "/a//../%2f\u00c3\u00a9?q=%zz&q";

        get(target, "x-b: 1", "hOST: shop.example", "X-A: \u00ff", "x-b: 2").status();

        assertThat(last().target()).isEqualTo(target);
        assertThat(last().headerLines())
                .containsExactly("x-b: 1", "hOST: 127.0.0.1:" + server.port(), "X-A: \u00ff", "x-b: 2");
    }

    @Test
    void preserveHostKeepsTheClientsHostIfThereIsOne() {
        preserveHost = true;

        get("/", "Host: shop.example").status();
        assertThat(last().header("Host")).isEqualTo("shop.example");

        get("/").status();
        assertThat(last().header("Host")).isEqualTo("127.0.0.1:" + server.port());
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 16 * 1024, 16 * 1024 + 1, 600_000})
    void aBufferedBodyArrivesWithItsTrueLength(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);

        send(new OriginRequest(HttpMethod.PUT, "/", fields("content-length: 7", "A: b"), Body.of(bytes), 0, false))
                .status();

        assertThat(last().body()).isEqualTo(bytes);
        assertThat(last().headerLines()).endsWith("content-length: " + size, "A: b");
    }

    @Test
    void anEmptyPostStatesItsLengthAndAGetDoesNot() {
        post("/", "").status();
        assertThat(last().header("Content-Length")).isEqualTo("0");

        get("/").status();
        assertThat(last().header("Content-Length")).isNull();
    }

    @Test
    void aStreamOfUnknownLengthGoesInChunksWithItsTrailers() {
        RecordingReceiver receiver = upload("/", Request.UNKNOWN_LENGTH, "Content-Length: 3")
                .write("one ")
                .write("")
                .write("and seventeen more")
                .finish("Digest: abc");

        assertThat(receiver.text()).isEqualTo("one and seventeen more");
        assertThat(last().header("Content-Length")).isNull();
        assertThat(last().trailerLines()).containsExactly("Digest: abc");
    }

    @Test
    void aStreamNeverExceedsOrFallsShortOfItsLength() {
        assertThat(upload("/", 3)
                        .write("abcGET /smuggled HTTP/1.1\r\n\r\n")
                        .problem()
                        .status())
                .isEqualTo(400);
        assertThat(upload("/", 3).write("ab").finish().problem().status()).isEqualTo(400);

        assertThat(upload("/", 3).write("ab").write("c").finish().text()).isEqualTo("abc");
        assertThat(server.calls("/smuggled")).isEmpty();
    }

    @Test
    void theHeadGoesAheadOfTheBodySoThatTheOriginCanSayContinue() {
        RecordingReceiver receiver = upload("/", 4, "Expect: 100-continue");
        until(() -> receiver.flushes.get() > 0);

        assertThat(receiver.interims).singleElement().matches(head -> head.status() == 100);
        assertThat(receiver.write("body").finish().text()).isEqualTo("body");
        assertThat(server.calls()).hasSize(1);
    }

    @Test
    void aHugeUploadWaitsForAnOriginThatIsNotReading() {
        long size = 256L << 20;
        Gate gate = new Gate();
        server.raw("/sink", (request, wire) -> {
            gate.pass();
            wire.send(ok().body("" + wire.readBody(OutputStream.nullOutputStream())));
        });
        RecordingReceiver receiver = upload("/sink", size);
        AtomicLong sent = pump(receiver, size);

        gate.awaitArrivals(1);
        awaitSweep();
        assertThat(sent.get()).isLessThan(size / 4);

        gate.open();
        assertThat(receiver.text()).isEqualTo("" + size);
    }

    @Test
    void aResponseBeforeTheUploadsEndIsRelayedAndItsConnectionClosed() {
        server.raw(
                "/early",
                (request, wire) -> wire.send(OriginResponse.status(413).body("too large")));

        RecordingReceiver receiver = upload("/early", 1000);

        assertThat(receiver.text()).isEqualTo("too large");
        receiver.write("late").finish();
        assertThat(get("/").status()).isEqualTo(200);
        assertThat(last().connection()).isEqualTo(2);
    }

    @Test
    void aResponseIsReadEvenThoughTheOriginsCloseBreaksTheUpload() {
        Gate gate = new Gate();
        server.raw("/early", (request, wire) -> {
            gate.pass();
            wire.send(OriginResponse.status(413).body("too large")).reset();
        });
        RecordingReceiver receiver = upload("/early", 1L << 40);
        pump(receiver, 1L << 40);

        gate.awaitArrivals(1).open();

        assertThat(receiver.text()).isEqualTo("too large");
    }

    @Test
    void bothBodiesFlowAtOnce() {
        server.raw("/duplex", (request, wire) -> {
            wire.write("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n");
            wire.write(wire.in().readNBytes(1)).write(wire.in().readNBytes(1));
        });

        RecordingReceiver receiver =
                upload("/duplex", 2).write("a").awaitText("a").write("b").finish();

        assertThat(receiver.text()).isEqualTo("ab");
    }

    @Test
    void anOriginThatStopsReadingTheUploadTimesOut() {
        Gate gate = new Gate();
        server.raw("/stuck", (request, wire) -> gate.pass());
        RecordingReceiver receiver = upload("/stuck", 1L << 40);
        pump(receiver, 1L << 40);

        until(() -> {
            advance(TIMEOUT.toMillis());
            return receiver.isOver();
        });

        assertThat(receiver.problem()).isEqualTo(OriginProblems.TIMED_OUT);
    }

    private ReceivedRequest last() {
        return server.calls().get(server.calls().size() - 1);
    }

    /** Writes for as long as the call takes it, as the server does for a fast client. */
    private AtomicLong pump(RecordingReceiver receiver, long size) {
        AtomicLong sent = new AtomicLong();
        byte[] block = new byte[64 * 1024];
        receiver.with(call -> {
            Runnable more = () -> {
                while (sent.get() < size && !receiver.isOver() && call.isWritable()) {
                    call.write(Unpooled.wrappedBuffer(block));
                    if (sent.addAndGet(block.length) == size) {
                        call.end(fields());
                    }
                }
                call.flush();
            };
            receiver.onWritable = () -> loop.execute(more);
            more.run();
        });
        return sent;
    }
}
