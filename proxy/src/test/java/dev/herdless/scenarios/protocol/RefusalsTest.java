package dev.herdless.scenarios.protocol;

import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.herdless.http.DecodedFields;
import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(StageExtension.class)
class RefusalsTest {
    private static final String EMPTY_CHUNKS = "0\r\n\r\n";

    static Stream<Arguments> refused() {
        return Stream.of(
                arguments("no Host", 400, "GET /a HTTP/1.1\r\n\r\n"),
                arguments(
                        "two Hosts",
                        400,
                        ClientRequest.get("/a", "Host: a", "host: a").text()),
                arguments(
                        "a Host with a path",
                        400,
                        ClientRequest.get("/a", "Host: a/b").text()),
                arguments(
                        "a Host with a user",
                        400,
                        ClientRequest.get("/a", "Host: u@a").text()),
                arguments(
                        "a target with a user",
                        400,
                        ClientRequest.get("http://u@a/").text()),
                arguments(
                        "a target that is no path", 400, ClientRequest.get("a").text()),
                arguments("a star for GET", 400, ClientRequest.get("*").text()),
                arguments(
                        "a space in the target", 400, ClientRequest.get("/a b").text()),
                arguments("a NUL in the target", 400, ClientRequest.get("/a\0b").text()),
                arguments("a fragment", 400, ClientRequest.get("/a#b").text()),
                arguments("both framings", 400, post(EMPTY_CHUNKS, "Content-Length: 5", "Transfer-Encoding: chunked")),
                arguments("two lengths", 400, post("ab", "Content-Length: 2", "Content-Length: 0")),
                arguments("a list of lengths", 400, post("ab", "Content-Length: 2, 2")),
                arguments("a signed length", 400, post("ab", "Content-Length: +2")),
                arguments("a negative length", 400, post("ab", "Content-Length: -2")),
                arguments("an empty length", 400, post("ab", "Content-Length: ")),
                arguments("a length that overflows", 400, post("ab", "Content-Length: 18446744073709551618")),
                arguments(
                        "chunked twice",
                        400,
                        post(EMPTY_CHUNKS, "Transfer-Encoding: chunked", "Transfer-Encoding: chunked")),
                arguments("chunked not last", 400, post(EMPTY_CHUNKS, "Transfer-Encoding: chunked, gzip")),
                arguments("nearly chunked", 400, post(EMPTY_CHUNKS, "Transfer-Encoding: xchunked")),
                arguments("an empty coding", 400, post(EMPTY_CHUNKS, "Transfer-Encoding: ")),
                arguments(
                        "chunks in HTTP/1.0",
                        400,
                        "POST /a HTTP/1.0\r\nConnection: keep-alive\r\nTransfer-Encoding: chunked\r\n\r\n"
                                + EMPTY_CHUNKS),
                arguments(
                        "two lengths in HTTP/1.0",
                        400,
                        "POST /a HTTP/1.0\r\nContent-Length: 2\r\nContent-Length: 0\r\n\r\nab"),
                arguments("a space before the colon", 400, post(EMPTY_CHUNKS, "Transfer-Encoding : chunked")),
                arguments(
                        "a line without a colon",
                        400,
                        ClientRequest.get("/a", "Accept").text()),
                arguments(
                        "a bare CR in a value",
                        400,
                        ClientRequest.get("/a", "X-A: 1\rX-B: 2").text()),
                arguments(
                        "a bare LF",
                        400,
                        ClientRequest.get("/a", "X-A: 1\nX-B: 2").text()),
                arguments(
                        "a NUL in a value",
                        400,
                        ClientRequest.get("/a", "X-A: 1\0 2").text()),
                arguments(
                        "a long target",
                        414,
                        ClientRequest.get("/" + "a".repeat(DecodedFields.MAX_LINE_BYTES))
                                .text()),
                arguments(
                        "a large header",
                        431,
                        ClientRequest.get("/a", "Cookie: " + "a".repeat(DecodedFields.MAX_HEADER_BYTES))
                                .text()),
                arguments(
                        "many headers",
                        431,
                        ClientRequest.get(
                                        "/a",
                                        Collections.nCopies(DecodedFields.MAX_FIELDS, "A: 1")
                                                .toArray(String[]::new))
                                .text()),
                arguments(
                        "CONNECT",
                        501,
                        ClientRequest.of("CONNECT", "shop.test:443").text()),
                arguments("another version", 505, "GET /a HTTP/3.0\r\nHost: a\r\n\r\n"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void refused(String what, int status, String request, Stage stage) {
        Client client = stage.connect()
                .write(request + ClientRequest.get("/smuggled").text())
                .halfClose();

        Response response = client.read();

        assertThat(response.status()).isEqualTo(status);
        assertThat(response.headerLines()).contains("Connection: close", "Content-Type: application/problem+json");
        assertThat(client.readToEnd()).isEmpty();
        assertThat(stage.origin().calls()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "zz\r\nab\r\n",
                "2\r\nabcd\r\n",
                "-2\r\nab\r\n",
                "2\nab\n",
                "10000000000000002\r\nab\r\n",
                "0x2\r\nab\r\n"
            })
    void aMalformedChunkEndsTheConnection(String chunk, Stage stage) {
        Client client = stage.connect()
                .write(post(chunk + EMPTY_CHUNKS, "Transfer-Encoding: chunked")
                        + ClientRequest.get("/smuggled").text())
                .halfClose();

        assertThat(client.read().status()).isEqualTo(400);
        assertThat(client.readToEnd()).isEmpty();
        assertThat(stage.origin().calls("/smuggled")).isEmpty();
    }

    @OnOneNode
    void aRefusalNeverRepeatsWhatWasSent(Stage stage) {
        assertThat(stage.send(ClientRequest.get("/a", "Authorization hunter2")).text())
                .doesNotContain("hunter2");
    }

    @OnOneNode
    void theResponsesBeforeARefusedRequestAreStillSent(Stage stage) {
        Client client = stage.connect().write(ClientRequest.get("/a").text() + "nonsense\r\n\r\n");

        assertThat(List.of(client.read().status(), client.read().status())).containsExactly(404, 400);
    }

    @OnEveryFleet
    void aLongUrlAndLargeHeadersPassBothWaysAndAreCached(Stage stage) {
        String target = "/a?" + "q".repeat(8 * 1024);
        String large = "v".repeat(32 * 1024);
        stage.defaults("ttl: 1m")
                .origin()
                .on("/a", call -> ok().header("X-Large", call.header("X-Large")).body(call.target()));

        stage.fill(target, "X-Large: " + large);

        Response hit = stage.get(target, "X-Large: " + large);
        assertThat(hit.text()).isEqualTo(target);
        assertThat(hit.header("X-Large")).isEqualTo(large);
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnOneNode
    void aRequestMayComeByteByByteAfterABlankLine(Stage stage) {
        stage.origin().on("/a", call -> ok().body(call.body()));
        Client client = stage.connect();

        ("\r\n" + post("2;x=y\r\nab\r\n" + EMPTY_CHUNKS, "Transfer-Encoding: Chunked"))
                .chars()
                .forEach(c -> client.write(Character.toString(c)));

        assertThat(client.read().text()).isEqualTo("ab");
    }

    private static String post(String body, String... headerLines) {
        return ClientRequest.of("POST", "/a", headerLines).text() + body;
    }
}
