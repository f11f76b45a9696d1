package dev.herdless.origin.upstream;

import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Problem.Cause;
import dev.herdless.origin.Call;
import dev.herdless.origin.OriginProblems;
import dev.herdless.testing.Gate;
import dev.herdless.testing.OriginResponse;
import io.netty.handler.codec.http.HttpMethod;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How an origin's responses reach the receiver. */
class ResponsesTest extends OriginRig {
    @Test
    void theHeadKeepsItsOrderAndSpellingAndLosesItsHopByHopFields() {
        RecordingReceiver receiver =
                respondingWith("HTTP/1.1 999 Quite Odd\r\nx-b: 1\r\nConnection: X-Mine\r\nX-Mine: 1\r\n"
                        + "Keep-Alive: timeout=5\r\nX-A: \u00ff\r\nx-b: 2\r\nContent-Length: 2\r\n\r\nhi");

        assertThat(receiver.text()).isEqualTo("hi");
        assertThat(receiver.status()).isEqualTo(999);
        assertThat(receiver.awaitHead().reason()).isEqualTo("Quite Odd");
        assertThat(RecordingReceiver.lines(receiver.awaitHead().fields()))
                .containsExactly("x-b: 1", "X-A: \u00ff", "x-b: 2", "Content-Length: 2");
    }

    @Test
    void chunksAndTrailersArrive() {
        server.on("/", ok().body("hello").trailer("Digest", "abc"));

        RecordingReceiver receiver = get("/");

        assertThat(receiver.text()).isEqualTo("hello");
        assertThat(receiver.trailers()).containsExactly("Digest: abc");
        assertThat(receiver.awaitHead().fields().size()).isZero();
    }

    @Test
    void anInterimResponseIsNotTheEndOfTheExchange() {
        Gate gate = new Gate();
        server.on("/other", ok().body("other")).raw("/hints", (request, wire) -> {
            wire.send(OriginResponse.status(103).header("Link", "</a.css>"));
            gate.pass();
            wire.send(ok().body("page"));
        });
        RecordingReceiver page = get("/hints");
        until(() -> page.flushes.get() == 1);

        assertThat(RecordingReceiver.lines(page.interims.get(0).fields())).containsExactly("Link: </a.css>");
        assertThat(get("/other").text()).isEqualTo("other");
        gate.open();
        assertThat(page.text()).isEqualTo("page");
    }

    @Test
    void responsesWithoutABodyLeaveTheConnectionReusable() {
        server.on("/sized", ok().body("hello"))
                .on("/chunked", ok().body("hello").chunked())
                .on("/304", OriginResponse.status(304).header("Content-Length", 5))
                .on("/204", OriginResponse.status(204));

        RecordingReceiver head = send(request(HttpMethod.HEAD, "/sized"));
        assertThat(head.text()).isEmpty();
        assertThat(head.awaitHead().contentLength()).isEqualTo(5);
        assertThat(send(request(HttpMethod.HEAD, "/chunked")).text()).isEmpty();
        assertThat(get("/304").text()).isEmpty();
        assertThat(get("/204").text()).isEmpty();

        assertThat(get("/sized").text()).isEqualTo("hello");
        assertThat(server.connections()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "HTTP/1.1 200 OK\r\n\r\nhello",
                "HTTP/1.0 200 OK\r\n\r\nhello",
                "HTTP/1.1 200\r\nContent-Length: 5\r\n\r\nhello",
                "HTTP/1.1 200 OK\nContent-Length: 5\nA: b\n\nhello",
                "HTTP/1.1 200 OK\r\nContent-Length: 5\r\nContent-Length: 5\r\n\r\nhello",
                "HTTP/1.1 200 OK\r\nTransfer-Encoding: unheard-of\r\n\r\nhello",
                "HTTP/1.1 200 OK\r\nTransfer-Encoding: identity, Chunked\r\n\r\n5;a=b\r\nhello\r\n0\r\n\r\n"
            })
    void unusualButUnambiguousResponsesAreAccepted(String response) {
        assertThat(respondingWith(response).text()).isEqualTo("hello");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "HTTP/1.1 099 Low\r\n\r\n",
                "HTTP/1.1 1000 High\r\n\r\n",
                "HTTP/1.1 +20 Signed\r\n\r\n",
                "HTTP/2.0 200 OK\r\n\r\n",
                "SSH-2.0-OpenSSH\r\n",
                "HTTP/1.1 101 Unasked\r\nUpgrade: websocket\r\n\r\n",
                "HTTP/1.1 200 OK\r\nBad(Name: 1\r\n\r\n",
                "HTTP/1.1 200 OK\r\nA: b\rSet-Cookie: c\r\n\r\n",
                "HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n",
                "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
                "HTTP/1.0 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
                "HTTP/1.1 200 OK\r\nContent-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
                "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nTransfer-Encoding: unheard-of\r\n\r\nab",
                "HTTP/1.0 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
                "HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
                "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n"
            })
    void malformedOrAmbiguousResponsesAreA502(String response) {
        assertThat(respondingWith(response).problem()).isEqualTo(OriginProblems.MALFORMED);
    }

    @Test
    void headersPastTheLimitAreNamedAsTheCause() {
        server.on("/large", ok().header("A", "x".repeat(500_000))).on("/huge", ok().header("A", "x".repeat(530_000)));

        assertThat(get("/large").status()).isEqualTo(200);
        assertThat(get("/huge").problem().cause()).isEqualTo(Cause.HTTP_RESPONSE_HEADER_SECTION_SIZE);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Content-Length: 5\r\n\r\n",
                "Content-Length: 5\r\n\r\nhell",
                "Transfer-Encoding: chunked\r\n\r\n5\r\nhell",
                "Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n",
                "Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\nDigest: a"
            })
    void aTruncatedBodyIsReportedAsIncomplete(String rest) {
        assertThat(respondingWith("HTTP/1.1 200 OK\r\n" + rest).problem()).isEqualTo(OriginProblems.INCOMPLETE);
    }

    @Test
    void aResetDoesNotEndABodyOfUnknownLength() {
        Gate gate = new Gate();
        server.raw("/", (request, wire) -> {
            wire.write("HTTP/1.1 200 OK\r\n\r\nhalf");
            gate.pass();
            wire.reset();
        });
        RecordingReceiver receiver = get("/").awaitText("half");

        gate.open();

        assertThat(receiver.problem()).isEqualTo(OriginProblems.INCOMPLETE);
    }

    @Test
    void eachEventIsFlushedAsItIsSentAndOncePerRead() {
        Gate gate = new Gate();
        server.raw("/", (request, wire) -> {
            wire.write("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n1\r\nb\r\n");
            gate.pass();
            wire.chunk("c");
        });

        RecordingReceiver receiver = get("/").awaitText("ab");
        assertThat(receiver.flushes).hasValue(1);

        gate.open();
        assertThat(receiver.awaitText("abc").flushes).hasValue(2);
    }

    @Test
    void aPausedReaderHoldsTheOriginBackAndStopsTheTimeout() {
        long size = 256L << 20;
        AtomicLong written = new AtomicLong();
        Gate gate = new Gate();
        server.raw("/", (request, wire) -> {
            wire.write("HTTP/1.1 200 OK\r\nContent-Length: " + size + "\r\n\r\n");
            gate.pass();
            for (byte[] block = new byte[64 * 1024]; written.get() < size; written.addAndGet(block.length)) {
                wire.write(block);
            }
        });
        RecordingReceiver receiver = get("/");
        receiver.awaitHead();

        receiver.with(call -> call.setReading(false));
        gate.open();
        until(() -> written.get() > 0);
        awaitSweep();
        advance(10 * TIMEOUT.toMillis());
        awaitSweep();
        assertThat(written.get()).isLessThan(size / 4);

        receiver.with(call -> call.setReading(true));
        assertThat(receiver.status()).isEqualTo(200);
        assertThat(receiver.bytes).hasValue(size);
    }

    @Test
    void aSilentOriginTimesOutAtItsTimeoutAndNotBefore() {
        Gate gate = server.holding("/", request -> ok());
        RecordingReceiver receiver = get("/");
        gate.awaitArrivals(1);

        advance(TIMEOUT.toMillis() - 1);
        awaitSweep();
        assertThat(receiver.isOver()).isFalse();

        advance(1);
        assertThat(receiver.problem().cause()).isEqualTo(Cause.HTTP_RESPONSE_TIMEOUT);
        assertThat(receiver.problem().status()).isEqualTo(504);
        assertThat(server.calls()).hasSize(1);
    }

    @Test
    void anInterimResponseRestartsTheTimeout() {
        Gate gate = new Gate();
        server.raw("/", (request, wire) -> {
            gate.pass();
            wire.send(OriginResponse.status(102));
        });
        RecordingReceiver receiver = get("/");
        gate.awaitArrivals(1);
        advance(TIMEOUT.toMillis() - 1);
        gate.open();
        until(() -> receiver.flushes.get() == 1);

        advance(TIMEOUT.toMillis() - 1);
        awaitSweep();
        assertThat(receiver.isOver()).isFalse();

        advance(1);
        assertThat(receiver.problem()).isEqualTo(OriginProblems.TIMED_OUT);
    }

    @Test
    void theTimeoutRunsBetweenPartsAndNotOverTheWholeBody() {
        Gate gate = new Gate();
        server.raw("/", (request, wire) -> {
            wire.write("HTTP/1.1 200 OK\r\n\r\na");
            gate.pass();
            wire.write("b");
        });
        RecordingReceiver receiver = get("/").awaitText("a");
        advance(TIMEOUT.toMillis() - 1);
        gate.open();
        receiver.awaitText("ab");

        advance(TIMEOUT.toMillis() - 1);
        awaitSweep();
        assertThat(receiver.isOver()).isFalse();

        advance(1);
        assertThat(receiver.problem()).isEqualTo(OriginProblems.TIMED_OUT);
    }

    @Test
    void theTimeoutStartsOnlyOnceTheClientHasUploaded() {
        Gate gate = server.holding("/", request -> ok().body(request.body()));
        RecordingReceiver receiver = upload("/", 2).write("a");
        until(() -> server.calls().size() == 1);

        advance(10 * TIMEOUT.toMillis());
        awaitSweep();
        receiver.write("b").finish();
        awaitSweep();
        gate.open();

        assertThat(receiver.text()).isEqualTo("ab");
    }

    @Test
    void aTunnelCarriesBothWaysHoweverQuietAndClosesEachWayInTurn() {
        maxConcurrency = 1;
        server.on("/other", ok()).raw("/ws", (request, wire) -> {
            wire.write("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\nhi ");
            wire.write(wire.in().readNBytes(4));
            wire.write(wire.in().readAllBytes()).write(" bye").cut();
        });
        RecordingReceiver tunnel = get("/ws", "Upgrade: websocket").awaitText("hi ");
        assertThat(RecordingReceiver.lines(tunnel.awaitHead().fields())).containsExactly("Upgrade: websocket");
        assertThat(server.calls().get(0).header("Connection")).isEqualTo("Upgrade");
        assertThat(get("/other").status()).isEqualTo(200);

        advance(100 * TIMEOUT.toMillis());
        awaitSweep();
        tunnel.write("ping").awaitText("hi ping").write("!").finish();

        assertThat(tunnel.text()).isEqualTo("hi ping! bye");
    }

    @Test
    void aDeclinedUpgradeIsAnOrdinaryResponse() {
        server.on("/ws", OriginResponse.status(403).body("no"));

        assertThat(get("/ws", "Upgrade: websocket").text()).isEqualTo("no");
    }

    @Test
    void aCancelledCallClosesItsConnectionAndGetsNoCallbacks() {
        server.raw("/", (request, wire) -> wire.in().read());
        RecordingReceiver receiver = get("/");
        until(() -> server.calls().size() == 1);

        receiver.with(Call::cancel).write("ignored").finish();

        until(() -> server.openConnections() == 0);
        assertThat(receiver.isOver()).isFalse();
        assertThat(status().inFlight()).isZero();
        assertThat(status().servers().get(0).inFlight()).isZero();
    }

    private RecordingReceiver respondingWith(String bytes) {
        server.raw("/", (request, wire) -> wire.write(bytes).cut());
        return get("/");
    }
}
