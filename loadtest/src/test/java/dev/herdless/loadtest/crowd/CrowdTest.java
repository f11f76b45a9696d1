package dev.herdless.loadtest.crowd;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.origin.SampleOrigin;
import dev.herdless.loadtest.rig.Rig;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CrowdTest {
    private static final Duration LIMIT = Duration.ofSeconds(30);
    private static final LoadRequest REQUEST = LoadRequest.get("/a");
    private static final String BODY =
            US_ASCII.decode(REQUEST.expectedBody().bytes()).toString();
    private static final String OK = "HTTP/1.1 200 OK\r\nX-Made-At: 1\r\n";
    private static final String HALF_SENT = OK + "Content-Length: 1024\r\n\r\n" + BODY.substring(0, 512);

    @AutoClose
    private final SampleOrigin origin = new SampleOrigin(new InetSocketAddress(Rig.LOOPBACK, 0), Duration.ZERO);

    CrowdTest() throws IOException {}

    @Test
    void bodiesThatComeInPartsAreServed() {
        assertThat(fromOrigin("/a?size=100000&spread=12", LIMIT)).hasToString("3 served");
        assertThat(fromOrigin("/a?size=64&spread=12&framing=chunked", LIMIT)).hasToString("3 served");
    }

    @Test
    void aBodyThatTheOriginBreaksOffIsNotServed() {
        assertThat(fromOrigin("/a?break=50", LIMIT)).hasToString("3 broken off");
        assertThat(fromOrigin("/a?break=0&framing=chunked", LIMIT)).hasToString("3 broken off");
    }

    @Test
    void aClientWithoutAResponseHasFailed() {
        assertThat(fromOrigin("/a?delay=600000", Duration.ZERO).failures()).contains("no whole response in time=3");
    }

    @Test
    void oneWrongByteIsAFailure() throws IOException {
        var corrupt = BODY.substring(0, 700) + '~' + BODY.substring(701);

        assertThat(given(OK + "\r\n" + BODY)).hasToString("1 served");
        assertThat(given(OK + "\r\n" + corrupt).failures()).contains("wrong bytes");
    }

    @Test
    void aShortBodyThatEndsCleanlyIsAFailureEvenForASlowClient() throws IOException {
        var response = OK + "Content-Length: 512\r\n\r\n" + BODY.substring(0, 512);

        assertThat(given(response, client -> client.reading(1_000_000)).failures())
                .contains("wrong length");
    }

    @Test
    void onlyASlowClientMayBeDropped() throws IOException {
        assertThat(given(HALF_SENT, client -> client.reading(1_000_000))).hasToString("1 dropped");
        assertThat(given(HALF_SENT).failures()).contains("closed in the body");
    }

    @Test
    void aRefusalNeedsRetryAfter() throws IOException {
        var refusal = "HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n";

        assertThat(given(refusal + "Retry-After: 1\r\n\r\n")).hasToString("1 refused");
        assertThat(given(refusal + "\r\n").failures()).contains("503 without Retry-After");
    }

    private CrowdResult fromOrigin(String target, Duration limit) {
        return Crowd.atOnce(3, n -> new Client(origin.port(), 0, LoadRequest.get(target)))
                .await(limit);
    }

    private static CrowdResult given(String response) throws IOException {
        return given(response, client -> client);
    }

    /** What a client makes of a server that sends this and closes. */
    private static CrowdResult given(String response, UnaryOperator<Client> behaviour) throws IOException {
        try (var server = new ServerSocket(0, 1, Rig.LOOPBACK)) {
            var crowd = Crowd.atOnce(1, n -> behaviour.apply(new Client(server.getLocalPort(), 0, REQUEST)));
            try (var socket = server.accept()) {
                var request = new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII));
                assertThat(request.lines().takeWhile(line -> !line.isEmpty()).toList())
                        .startsWith("GET /a HTTP/1.1");
                socket.getOutputStream().write(response.getBytes(US_ASCII));
            }
            return crowd.await(LIMIT);
        }
    }
}
