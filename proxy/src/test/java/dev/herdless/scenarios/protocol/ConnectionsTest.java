package dev.herdless.scenarios.protocol;

import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.Gate;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.OriginResponse;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** HTTP/1 connections: keep-alive, pipelining, interim responses, trailers and truncated messages. */
class ConnectionsTest {
    @OnOneNode
    void pipelinedRequestsGetResponsesInOrderEvenAfterAHalfClose(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/*", call -> ok().body(call.path() + call.text()));
        stage.fill("/hit");
        var gate = stage.origin().holding("/slow", call -> ok().body("/slow"));
        Client client = stage.connect();

        Stream.of(
                        ClientRequest.get("/slow"),
                        ClientRequest.get("/hit"),
                        ClientRequest.post("/post", "+body"),
                        ClientRequest.of("HEAD", "/hit"),
                        ClientRequest.get("/miss"))
                .forEach(client::send);
        client.halfClose();
        gate.awaitArrivals(1).open();

        assertThat(Stream.generate(client::read).limit(5).map(Response::text))
                .containsExactly("/slow", "/hit", "/post+body", "", "/miss");
        assertThat(client.readToEnd()).isEmpty();
    }

    @OnOneNode
    void aThousandPipelinedRequestsInOneWriteAllGetResponses(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", ok().body(new byte[20_000]));

        Client client = stage.connect().write(ClientRequest.get("/a").text().repeat(1_000));

        assertThat(Stream.generate(client::read)
                        .limit(1_000)
                        .filter(response -> response.body().length == 20_000)
                        .count())
                .isEqualTo(1_000);
    }

    @OnOneNode
    void requestsAfterConnectionCloseAreIgnored(Stage stage) {
        Client client = stage.connect()
                .write(ClientRequest.get("/a", "Connection: close").text()
                        + ClientRequest.post("/pay", "1").text());

        assertThat(client.read().header("Connection")).isEqualTo("close");
        assertThat(client.readToEnd()).isEmpty();
        assertThat(stage.origin().calls("/pay")).isEmpty();
    }

    @OnOneNode
    void anHttp10ClientGetsNeitherChunksNorInterimResponses(Stage stage) {
        stage.origin()
                .raw(
                        "/a",
                        (call, socket) -> socket.send(OriginResponse.status(103))
                                .send(ok().chunked().body("hello")));
        Client client = stage.connect();

        Response response = client.write("GET /a HTTP/1.0\r\nConnection: keep-alive\r\n\r\n")
                .read();

        assertThat(response.text()).isEqualTo("hello");
        assertThat(response.headerLines())
                .contains("Connection: close")
                .noneMatch(line -> line.startsWith("Transfer-Encoding"));
        assertThat(stage.origin().calls().get(0).header("Via")).startsWith("1.0 ");
    }

    @OnOneNode
    void anHttp10ClientKeepsItsConnectionOnlyIfItAsks(Stage stage) {
        Client client = stage.connect();

        assertThat(client.write("GET /a HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n")
                        .read()
                        .header("Connection"))
                .isEqualTo("keep-alive");
        assertThat(client.write("GET /a HTTP/1.0\r\n\r\n").read().status()).isEqualTo(404);
        assertThat(client.readToEnd()).isEmpty();
    }

    @OnOneNode
    void aBodyCutShortNeverEndsCleanlyInAnyFraming(Stage stage) {
        stage.origin()
                .on("/counted", ok().body("whole").cutAfter(2))
                .on("/chunked", ok().chunked().body("whole").cutAfter(2));

        for (String request : List.of(
                ClientRequest.get("/counted").text(),
                ClientRequest.get("/chunked").text(),
                "GET /chunked HTTP/1.0\r\n\r\n")) {
            assertThatThrownBy(stage.connect().write(request)::read, request).isInstanceOf(UncheckedIOException.class);
        }
    }

    @OnOneNode
    void earlyHintsReachTheirRequesterAndEachRequestGetsItsOwnFinalResponse(Stage stage) {
        Gate gate = new Gate();
        stage.defaults("ttl: 1m").origin().raw("/*", (call, socket) -> {
            socket.send(OriginResponse.status(103).header("Link", "</style.css>"));
            gate.pass();
            socket.send(ok().body(call.path()));
        });
        Client client = stage.connect();

        for (ClientRequest request :
                List.of(ClientRequest.get("/a"), ClientRequest.of("POST", "/b"), ClientRequest.get("/c"))) {
            assertThat(client.exchange(request).headerLines()).containsExactly("Link: </style.css>");
            gate.let(1);
            assertThat(client.read().text()).isEqualTo(request.target());
        }

        assertThat(client.exchange(ClientRequest.get("/a")).headerLines())
                .contains("Age: 0")
                .noneMatch(line -> line.startsWith("Link"));
    }

    @OnOneNode
    void anUploadThatExpectsContinueArrivesOnceWhetherOrNotTheOriginSends100(Stage stage) {
        stage.origin().on("/polite", call -> ok().body(call.body()));
        stage.origin()
                .raw(
                        "/silent",
                        (call, socket) -> socket.send(ok().body(socket.in().readNBytes(5))));
        Client client = stage.connect();

        for (String path : List.of("/polite", "/silent")) {
            assertThat(client.exchange(ClientRequest.of("PUT", path, "Expect: 100-continue", "Content-Length: 5"))
                            .status())
                    .isEqualTo(100);
            assertThat(client.write("hello").read().text()).isEqualTo("hello");
            assertThat(stage.origin().calls(path)).hasSize(1);
        }
    }

    @OnOneNode
    void anUploadThatTheOriginRefusesIsNeverTakenForTheNextRequest(Stage stage) {
        stage.origin().raw("/a", (call, socket) -> socket.send(OriginResponse.status(413)));
        String body = ClientRequest.post("/pay", "1").text();
        Client client = stage.connect();

        Response refusal = client.exchange(ClientRequest.of("PUT", "/a", "Content-Length: " + body.length()));
        client.write(body);

        assertThat(refusal.status()).isEqualTo(413);
        assertThat(client.readToEnd()).isEmpty();
        assertThat(stage.origin().calls("/pay")).isEmpty();
    }

    @OnOneNode
    void trailersPassBothWaysAndKeepAResponseOutOfTheCache(Stage stage) {
        stage.defaults("ttl: 1m")
                .origin()
                .on("/a", call -> numbered("Trailer: X-Sum").apply(call).trailer("X-Sum", "9"));

        stage.send(ClientRequest.post("/a", "2\r\nhi\r\n0\r\nX-Check: 7\r\n\r\n", "Transfer-Encoding: chunked"));

        assertThat(stage.origin().calls().get(0).trailerLines()).containsExactly("X-Check: 7");
        assertThat(stage.get("/a").trailerLines()).containsExactly("X-Sum: 9");
        assertThat(stage.get("/a").trailerLines()).containsExactly("X-Sum: 9");
    }

    @OnOneNode
    void anUploadCutShortNeverLooksWholeToTheOrigin(Stage stage) {
        CompletableFuture<Exception> outcome = new CompletableFuture<>();
        Gate begun = new Gate().let(1);
        stage.origin().raw("/a", (call, socket) -> {
            begun.pass();
            try {
                socket.acceptBody();
                outcome.complete(null);
            } catch (IOException broken) {
                outcome.complete(broken);
            }
        });
        Client client = stage.connect().send(ClientRequest.post("/a", "2\r\nhi\r\n", "Transfer-Encoding: chunked"));
        begun.awaitArrivals(1);

        client.close();

        assertThat(outcome.join()).isNotNull();
    }

    @OnOneNode
    void surplusBytesFromTheOriginAreNeverAnotherClientsResponse(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/next", numbered());
        stage.origin()
                .raw(
                        "/a",
                        (call, socket) -> socket.write("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
                                + "HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nevil"));
        Client client = stage.connect();

        assertThat(client.exchange(ClientRequest.get("/a")).text()).isEqualTo("ok");
        assertThat(client.exchange(ClientRequest.get("/next")).text()).isEqualTo("v1");
    }

    @OnOneNode
    void whenTheOriginClosesAnIdleConnectionAGetIsRetriedAndAPostIsNot(Stage stage) {
        stage.origin()
                .on("/*", call -> call.number() == 1 ? OriginResponse.none() : ok())
                .on("/warm", ok());
        Client client = stage.connect();

        client.exchange(ClientRequest.get("/warm"));
        assertThat(client.exchange(ClientRequest.get("/get")).status()).isEqualTo(200);
        assertThat(client.exchange(ClientRequest.of("POST", "/post")).status()).isEqualTo(502);
        assertThat(stage.origin().calls("/post")).hasSize(1);
    }
}
