package dev.herdless.server;

import static dev.herdless.server.Http2Client.head;
import static dev.herdless.testing.OriginResponse.ok;
import static io.netty.handler.codec.http2.Http2FrameTypes.GO_AWAY;
import static io.netty.handler.codec.http2.Http2FrameTypes.HEADERS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.Client;
import dev.herdless.testing.Gate;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.ReceivedRequest;
import dev.herdless.testing.Stage;
import io.netty.handler.codec.http2.Http2Error;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;

class Http2Test {
    @TempDir
    Path folder;

    @OnOneNode
    void sharesEntriesWithHttp1(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", ok().header("ETag", "\"1\"").body("A"));
        stage.fill("/a");
        stage.clock().advanceSeconds(3);
        Http2Client client = new Http2Client(stage.connect());

        int hit = client.get("/a");

        assertThat(client.bodyOf(hit)).isEqualTo("A");
        assertThat(client.headOf(hit).get("cache-status")).hasToString("herdless; hit; ttl=57; detail=memory");
        assertThat(client.headOf(hit).get("age")).hasToString("3");
        assertThat(client.statusOf(client.get("/a", "if-none-match", "\"1\""))).isEqualTo(304);
        assertThat(client.end(client.open(true, head("HEAD", "/a"))).type()).isEqualTo(HEADERS);
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnOneNode
    void streamsOfOneConnectionShareAFetch(Stage stage) {
        Gate gate = stage.defaults("ttl: 1m").origin().holding("/a", call -> ok().body("A"));
        Http2Client client = new Http2Client(stage.connect());
        List<Integer> streams =
                IntStream.range(0, 100).mapToObj(each -> client.get("/a")).toList();

        stage.openOnceWaiting(gate, 99);

        assertThat(streams).map(client::bodyOf).containsOnly("A");
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnOneNode
    void realClientsGetLargeBodiesWholeBothWays(Stage stage) throws IOException {
        byte[] large = new byte[3_000_000];
        new Random(1).nextBytes(large);
        Files.write(folder.resolve("large"), large);
        Programs programs = new Programs(folder);
        programs.makePair("site");
        stage.start(programs.tls("site") + "defaults: {ttl: 1m}");
        stage.origin().on("/large", ok().body(large)).on("/echo", call -> ok().body(call.body()));
        Server server = stage.node(0).server();

        for (String base : List.of(
                "http://127.0.0.1:" + server.address().getPort(),
                "https://127.0.0.1:" + server.tlsAddress().getPort())) {
            String curl = "curl -sS --cacert site.crt -w %{http_version} -o got "
                    + (base.startsWith("https") ? "--http2 " : "--http2-prior-knowledge ");
            for (String what : List.of(base + "/large", base + "/large", "--data-binary @large " + base + "/echo")) {
                assertThat(programs.run(curl + what)).isEqualTo("2");
                assertThat(folder.resolve("got")).hasBinaryContent(large);
            }
            assertThat(programs.run("nghttp -nsy --header-table-size=0 -w 12 -m 3 " + base + "/large"))
                    .containsPattern("(?s)( 200 +2M /large.*){3}");
        }
    }

    @OnOneNode
    void h2loadGetsEveryResponse(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", ok().body("a".repeat(3000)));
        String url = "http://127.0.0.1:" + stage.node(0).server().address().getPort() + "/a";

        assertThat(new Programs(folder).run("h2load -n 2000 -c 4 -m 100 " + url))
                .contains("2000 succeeded", "2000 2xx", "(6000000) data");
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnOneNode
    void theOriginGetsAnOrdinaryRequest(Stage stage) {
        stage.origin().on("/a", ok());
        Http2Client client = new Http2Client(stage.connect());

        int stream = client.post("/a?b", "cookie", "a=1", "te", "trailers", "cookie", "b=2", "host", "SHOP.test");
        client.data(stream, "body", false);
        client.headers(stream, true, "x-sum", "7");
        client.end(stream);

        ReceivedRequest call = stage.origin().calls("/a").get(0);
        assertThat(call.target()).isEqualTo("/a?b");
        assertThat(call.headers("X-Forwarded-Host")).containsExactly("shop.test");
        assertThat(call.headers("Cookie")).containsExactly("a=1; b=2");
        assertThat(call.header("Via")).startsWith("2 ");
        assertThat(call.text()).isEqualTo("body");
        assertThat(call.trailerLines()).containsExactly("x-sum: 7");
    }

    @OnOneNode
    void aMalformedRequestGetsItsReasonAndTheConnectionStaysOpen(Stage stage) {
        stage.origin().on("/a", ok());
        Http2Client client = new Http2Client(stage.connect());
        Map<String, String[]> requests = Map.ofEntries(
                Map.entry("differs from :authority", head("GET", "/a", "host", "other.test")),
                Map.entry("upper-case", head("GET", "/a", "Accept", "*/*")),
                Map.entry("no transfer-encoding", head("GET", "/a", "transfer-encoding", "chunked")),
                Map.entry("no te header", head("GET", "/a", "te", "gzip")),
                Map.entry("line break", head("GET", "/a", "x", "a\r\nb: c")),
                Map.entry(
                        "control character",
                        new String[] {":method", "GET", ":scheme", "http", ":path", "/a", ":authority", "a\r\nb: c"}),
                Map.entry("names may not have", head("GET", "/a", "x y", "z")),
                Map.entry("given twice", head("GET", "/a", ":path", "/b")),
                Map.entry("after a header", head("GET", "/a", "x", "y", ":status", "200")),
                Map.entry("not one number", head("GET", "/a", "content-length", "-1")),
                Map.entry("not a token", head("GET /b", "/a")),
                Map.entry("has a space", head("GET", "/a b")),
                Map.entry("slash", head("GET", "http://other.test/a")),
                Map.entry("lacks", new String[] {":method", "GET", ":authority", "shop.test"}),
                Map.entry("no Host", new String[] {":method", "GET", ":scheme", "http", ":path", "/a"}));

        requests.forEach((why, fields) -> {
            int stream = client.open(true, fields);
            assertThat(client.statusOf(stream)).as(why).isEqualTo(400);
            assertThat(client.bodyOf(stream)).contains(why);
        });

        assertThat(stage.origin().calls()).isEmpty();
        assertThat(client.statusOf(client.get("/a"))).isEqualTo(200);
    }

    @OnOneNode
    void aBodyThatDiffersFromItsContentLengthIsReset(Stage stage) {
        stage.origin().on("/a", ok());
        Http2Client client = new Http2Client(stage.connect());
        for (String body : List.of("1234", "123456")) {
            int stream = client.post("/a", "content-length", "5");
            client.data(stream, body, true);

            assertThat(client.resetOf(stream)).isEqualTo(Http2Error.PROTOCOL_ERROR);
        }
        assertThat(stage.origin().calls()).allMatch(call -> call.body().length == 0);
    }

    @OnOneNode
    void headsHaveTheLimitsOfHttp1(Stage stage) {
        String large = "x".repeat(40_000);
        stage.origin().on("/a", call -> ok().header("X-Large", call.header("x-large")));
        Http2Client client = new Http2Client(stage.connect());

        assertThat(client.statusOf(client.get("/a?" + large))).isEqualTo(414);
        assertThat(client.statusOf(client.get("/a", "a", large, "b", large))).isEqualTo(431);
        assertThat(client.statusOf(client.get("/a", "a", large, "b", large, "c", large)))
                .isEqualTo(431);
        assertThat(client.headOf(client.get("/a?" + "q".repeat(8000), "x-large", large))
                        .get("x-large"))
                .hasToString(large);
    }

    @OnOneNode
    void passesOnHintsAndTrailers(Stage stage) {
        stage.origin()
                .raw(
                        "/a",
                        (call, wire) -> wire.write("HTTP/1.1 103 Early Hints\r\nLink: </b>\r\n\r\n")
                                .send(ok().body("A").trailer("X-Sum", "7")));
        Http2Client client = new Http2Client(stage.connect());

        int stream = client.open(true, head("POST", "/a"));

        assertThat(client.end(stream).headers().get("x-sum")).hasToString("7");
        assertThat(client.statusOf(stream)).isEqualTo(103);
        assertThat(client.seen(HEADERS, stream).get(1).headers().status()).hasToString("200");
        assertThat(client.bodyOf(stream)).isEqualTo("A");
    }

    @OnOneNode
    void aBrokenBodyIsReset(Stage stage) {
        Gate gate = new Gate();
        stage.origin().raw("/a", (call, wire) -> {
            wire.write("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n").chunk("half");
            gate.pass();
            wire.cut();
        });
        Http2Client client = new Http2Client(stage.connect());
        int stream = client.open(true, head("POST", "/a"));
        assertThat(client.statusOf(stream)).isEqualTo(200);

        gate.open();

        assertThat(client.end(stream).number(0)).isEqualTo(Http2Error.INTERNAL_ERROR.code());
    }

    @OnOneNode
    void aDrainFinishesRequestsInProgress(Stage stage) throws Exception {
        Gate gate = stage.origin().holding("/a", call -> ok().body("A"));
        Client socket = stage.connect();
        Http2Client client = new Http2Client(socket);
        int stream = client.get("/a");
        gate.awaitArrivals(1);

        CompletableFuture<Void> drained = stage.node(0).server().drain().toCompletableFuture();

        assertThat(client.await(frame -> frame.type() == GO_AWAY).number(0)).isEqualTo(Integer.MAX_VALUE);
        client.await(frame -> frame.type() == GO_AWAY && frame.number(0) == stream);
        assertThat(drained).isNotDone();
        gate.open();
        assertThat(client.bodyOf(stream)).isEqualTo("A");
        socket.close();
        drained.get(30, SECONDS);
    }
}
