package dev.herdless.scenarios.freshness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.herdless.policy.PurgeRequest;
import dev.herdless.store.MemoryStore;
import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.Gate;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;

/** A slow body is fetched once, and every client that may have it gets its bytes as they come. */
class StreamingFillTest {
    private static final String CHUNKED = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n";

    private final Gate rest = new Gate();

    /** A client that has the head and the first chunk, while the origin holds back the rest. */
    private record Begun(Client client, Response head) {
        String rest() {
            return client.readRest(head).text();
        }
    }

    /** The first call sends "v1 " and, once the gate opens, "end". The second sends "v2 ", and so on. */
    private void slowOrigin(Stage stage, String headerLines) {
        stage.origin().raw("/a", (call, socket) -> {
            socket.write(CHUNKED + headerLines + "\r\n").chunk("v" + call.number() + " ");
            rest.pass();
            socket.chunk("end").chunk("");
        });
    }

    private static Begun begin(Stage stage, String firstBytes, String... headerLines) {
        return begun(stage.connect().send(ClientRequest.get("/a", headerLines)), firstBytes);
    }

    private static Begun begun(Client client, String firstBytes) {
        Response head = client.readHead();
        assertThat(client.readChunks(firstBytes.length())).isEqualTo(firstBytes);
        return new Begun(client, head);
    }

    private static List<Begun> beginSix(Stage stage) {
        return IntStream.range(0, 6).mapToObj(any -> begin(stage, "v1 ")).toList();
    }

    @OnEveryFleet
    void clientsThatWaitedForTheHeadGetTheBytesAsTheyCome(Stage stage) {
        Gate head = new Gate();
        stage.defaults("ttl: 1m").origin().raw("/a", (call, socket) -> {
            head.pass();
            socket.write(CHUNKED + "\r\n").chunk("v1 ");
            rest.pass();
            socket.chunk("end").chunk("");
        });
        var waiting = stage.sendAtOnce(30, ClientRequest.get("/a"));
        stage.openOnceWaiting(head, 29);

        List<Begun> clients =
                waiting.clients().stream().map(client -> begun(client, "v1 ")).toList();
        rest.open();

        assertThat(clients).map(Begun::rest).containsOnly("end");
        assertThat(clients)
                .map(client -> client.head.cacheStatus())
                .containsOnlyOnce("herdless; fwd=uri-miss; stored")
                .containsOnly("herdless; fwd=uri-miss; stored", "herdless; fwd=uri-miss; collapsed");
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnEveryFleet
    void clientsThatJoinHalfwayGetTheBodyFromItsStartAndThenFindTheEntry(Stage stage) {
        slowOrigin(stage.defaults("ttl: 1m"), "");
        List<Begun> clients = beginSix(stage);

        rest.open();

        assertThat(clients).map(Begun::rest).containsOnly("end");
        assertThat(stage.nodes())
                .map(node -> stage.get(node, "/a"))
                .allMatch(
                        hit -> hit.text().equals("v1 end") && hit.cacheStatus().contains("detail=memory"));
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnEveryFleet
    void aBodyThatTakesLongerThanItsLifetimeIsSharedAndStored(Stage stage) {
        slowOrigin(stage.defaults("ttl: 2s"), "");
        Begun first = begin(stage, "v1 ");
        stage.clock().advanceSeconds(30);
        List<Begun> late = beginSix(stage);

        rest.open();

        assertThat(first.rest()).isEqualTo("end");
        assertThat(late).map(Begun::rest).containsOnly("end");
        assertThat(stage.get("/a").cacheStatus()).startsWith("herdless; hit; ttl=");
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnEveryFleet
    void theBodyIsStoredThoughEveryClientHasLeft(Stage stage) {
        slowOrigin(stage.defaults("ttl: 1m"), "");
        beginSix(stage).forEach(begun -> begun.client.hangUp());

        rest.open();
        stage.settle();

        assertThat(stage.get("/a").text()).isEqualTo("v1 end");
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnEveryFleet
    void aBodyThatBreaksOffEndsCleanlyForNobody(Stage stage) {
        stage.defaults("ttl: 1m").origin().raw("/a", (call, socket) -> {
            socket.write(CHUNKED + "\r\n").chunk("v1 ");
            rest.pass();
            socket.cut();
        });
        List<Begun> clients = beginSix(stage);

        rest.open();

        assertThat(clients)
                .allSatisfy(client -> assertThatThrownBy(client::rest).isInstanceOf(UncheckedIOException.class));
        assertThat(stage.stored(MemoryStore.Usage::entries)).isZero();
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnEveryFleet
    void aHeadARangeAndAConditionAreAnsweredBeforeTheBodyEnds(Stage stage) {
        stage.defaults("ttl: 1m").origin().raw("/a", (call, socket) -> {
            socket.write("HTTP/1.1 200 OK\r\nETag: \"1\"\r\nContent-Length: 10\r\n\r\n01234");
            rest.pass();
            socket.write("56789");
        });

        assertThat(stage.send(ClientRequest.of("HEAD", "/a")).header("Content-Length"))
                .isEqualTo("10");
        Response early = stage.get("/a", "Range: bytes=1-3");
        assertThat(early.text()).isEqualTo("123");
        assertThat(early.header("Content-Range")).isEqualTo("bytes 1-3/10");
        assertThat(stage.get("/a", "If-None-Match: \"1\"").status()).isEqualTo(304);
        assertThat(stage.get("/a", "Range: bytes=10-").status()).isEqualTo(416);
        Client suffix = stage.connect().send(ClientRequest.get("/a", "Range: bytes=-2"));
        Response head = suffix.readHead();
        rest.open();

        assertThat(suffix.readRest(head).text()).isEqualTo("89");
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnEveryFleet
    void aRangeOfABodyOfUnknownLengthIsSentOnceItsBytesHaveCome(Stage stage) {
        slowOrigin(stage.defaults("ttl: 1m"), "");

        Response early = stage.get("/a", "Range: bytes=0-1");
        Begun all = begin(stage, "v1 ", "Range: bytes=0-");
        Client beyond = stage.connect().send(ClientRequest.get("/a", "Range: bytes=3-99"));
        Client suffix = stage.connect().send(ClientRequest.get("/a", "Range: bytes=-2"));
        rest.open();

        assertThat(early.text()).isEqualTo("v1");
        assertThat(early.header("Content-Range")).isEqualTo("bytes 0-1/*");
        assertThat(all.head.status()).isEqualTo(200);
        assertThat(beyond.read().header("Content-Range")).isEqualTo("bytes 3-5/6");
        assertThat(suffix.read().text()).isEqualTo("nd");
    }

    @OnEveryFleet
    void aClientThatArrivesAfterAPurgeGetsANewBodyAndEarlierOnesKeepTheirs(Stage stage) {
        slowOrigin(stage.defaults("ttl: 1m"), "Cache-Tag: shop\r\n");
        List<Begun> before = beginSix(stage);

        stage.node(0)
                .cache()
                .purge(new PurgeRequest(List.of(), List.of(), List.of(), List.of("shop"), false, false))
                .toCompletableFuture()
                .join();
        Begun after = begin(stage, "v2 ");
        rest.open();

        assertThat(before).map(Begun::rest).containsOnly("end");
        assertThat(after.rest()).isEqualTo("end");
        assertThat(stage.fill("/a")).noneMatch(response -> response.text().startsWith("v1"));
    }

    @OnEveryFleet
    void clientsThatArriveAfterAPurgeShareOneFetchWhileTheOldBodyPauses(Stage stage) {
        slowOrigin(stage.defaults("ttl: 1m"), "Cache-Tag: shop\r\n");
        beginSix(stage);

        stage.node(0)
                .cache()
                .purge(new PurgeRequest(List.of(), List.of(), List.of(), List.of("shop"), false, false))
                .toCompletableFuture()
                .join();
        stage.sendAtOnce(6, ClientRequest.get("/a")).clients().forEach(client -> begun(client, "v2 "));
        rest.open();

        assertThat(stage.origin().calls()).hasSize(2);
    }

    @OnOneNode
    void aStrictRequestThatCannotUseASlowBodyGetsAnotherFetchWithinMaxWait(Stage stage) {
        slowOrigin(stage.defaults("ttl: 0s, consistency: strict, max_wait: 400ms"), "");
        Begun first = begin(stage, "v1 ");

        Begun second = begin(stage, "v2 ");
        rest.open();

        assertThat(List.of(first, second)).map(Begun::rest).containsOnly("end");
    }

    @OnOneNode
    void aRangeAtTheEndOfABodyThatKeepsComingOutlastsMaxWait(Stage stage) {
        stage.defaults("ttl: 1m, consistency: strict, max_wait: 200ms");
        slowOrigin(stage, "");
        begin(stage, "v1 ");
        Client suffix = stage.connect().send(ClientRequest.get("/a", "Range: bytes=-2"));

        // A request that does time out shows that max_wait has passed.
        Gate called = new Gate();
        stage.origin().raw("/b", (call, socket) -> {
            called.open();
            rest.pass();
            socket.write(CHUNKED + "\r\n").chunk("");
        });
        stage.connect().send(ClientRequest.get("/b"));
        called.pass();
        assertThat(stage.get("/b").status()).isEqualTo(503);
        rest.open();

        assertThat(suffix.read().text()).isEqualTo("nd");
    }

    @OnEveryFleet
    void aStrictRequestAfterAWriteDoesNotJoinAnOlderBody(Stage stage) {
        stage.defaults("ttl: 1m, consistency: strict").origin().raw("/a", (call, socket) -> {
            socket.write(CHUNKED + "\r\n").chunk("v" + call.number() + " ");
            if (call.method().equals("GET")) {
                rest.pass();
            }
            socket.chunk("end").chunk("");
        });
        List<Begun> before = beginSix(stage);

        stage.send(ClientRequest.of("PUT", "/a"));
        Client after = stage.connect().send(ClientRequest.get("/a"));
        rest.open();

        assertThat(after.read().text()).isEqualTo("v3 end");
        assertThat(before).map(Begun::rest).containsOnly("end");
    }

    @OnOneNode
    void eachVariantStreamsToItsOwnClients(Stage stage) {
        slowOrigin(stage.defaults("ttl: 1m"), "Vary: User-Agent\r\n");

        List<Begun> clients = List.of(
                begin(stage, "v1 ", "User-Agent: phone"),
                begin(stage, "v2 ", "User-Agent: laptop"),
                begin(stage, "v1 ", "User-Agent: phone"),
                begin(stage, "v2 ", "User-Agent: laptop"));
        rest.open();

        assertThat(clients).map(Begun::rest).containsOnly("end");
        assertThat(stage.origin().calls()).hasSize(2);
    }

    @OnEveryFleet
    void onlyTheRequesterGetsTheFieldsThatDescribeItsRequest(Stage stage) {
        slowOrigin(stage.defaults("ttl: 1m, drop_set_cookie: true"), "X-Request-Id: 7\r\nSet-Cookie: a=b\r\n");

        List<Begun> clients = beginSix(stage);

        assertThat(clients)
                .map(client -> client.head.header("X-Request-Id"))
                .containsExactly("7", null, null, null, null, null);
        assertThat(clients).allMatch(client -> client.head.header("Set-Cookie") == null);
    }

    @OnEveryFleet
    void aStreamThatDeclaresItselfIsNotShared(Stage stage) {
        slowOrigin(stage.defaults("ttl: 1m"), "X-Accel-Buffering: no\r\n");

        assertThat(List.of(begin(stage, "v1 "), begin(stage, "v2 "), begin(stage, "v3 ")))
                .map(client -> client.head.cacheStatus())
                .containsOnly("herdless; fwd=uri-miss; detail=stream");
    }

    @OnOneNode
    void aResponseThatWillNotBeKeptIsNotCalledStored(Stage stage) {
        slowOrigin(stage.defaults("ttl: 0s, consistency: strict"), "");

        assertThat(begin(stage, "v1 ").head.cacheStatus()).isEqualTo("herdless; fwd=uri-miss; detail=expired");
    }

    @OnOneNode
    void aGraphQlResponseIsSharedOnlyOnceItIsKnownToHaveNoErrors(Stage stage) {
        stage.defaults("ttl: 1m, cache_post: graphql").origin().raw("/a", (call, socket) -> {
            socket.write(CHUNKED + "Content-Type: application/json\r\n\r\n").chunk("{");
            rest.pass();
            socket.chunk("\"errors\":[" + call.number() + "]}").chunk("");
        });
        ClientRequest query = ClientRequest.post("/a", "{\"query\":\"{a}\"}", "Content-Type: application/json");
        Begun requester = begun(stage.connect().send(query), "{");
        Client waiter = stage.connect().send(query);

        stage.openOnceWaiting(rest, 1);

        assertThat(requester.head.cacheStatus()).isEqualTo("herdless; fwd=uri-miss");
        assertThat(requester.rest()).isEqualTo("\"errors\":[1]}");
        assertThat(waiter.read().text()).isEqualTo("{\"errors\":[2]}");
    }

    @OnEveryFleet
    void aClientThatDoesNotAcceptTheCodingGetsTheBytesDecodedAsTheyCome(Stage stage) throws IOException {
        ByteArrayOutputStream compressed = new ByteArrayOutputStream();
        String first;
        try (GZIPOutputStream gzip = new GZIPOutputStream(compressed, true)) {
            gzip.write("v1 ".getBytes(ISO_8859_1));
            gzip.flush();
            first = compressed.toString(ISO_8859_1);
            gzip.write("end".getBytes(ISO_8859_1));
        }
        String second = compressed.toString(ISO_8859_1).substring(first.length());
        stage.defaults("ttl: 1m").origin().raw("/a", (call, socket) -> {
            socket.write(CHUNKED + "Content-Encoding: gzip\r\n\r\n").chunk(first);
            rest.pass();
            socket.chunk(second).chunk("");
        });

        Begun accepting = begin(stage, first, "Accept-Encoding: gzip");
        List<Begun> others = beginSix(stage);
        rest.open();

        assertThat(accepting.head.header("Content-Encoding")).isEqualTo("gzip");
        assertThat(others).allMatch(other -> other.head.header("Content-Encoding") == null);
        assertThat(others).map(Begun::rest).containsOnly("end");
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnEveryFleet
    void aBodyThatIsExpiredOnArrivalDoesNotKeepOthersFromTheirOwn(Stage stage) {
        slowOrigin(stage.defaults("ttl: 1m"), "Cache-Control: no-cache\r\nETag: \"1\"\r\n");

        List<Begun> clients = List.of(begin(stage, "v1 "), begin(stage, "v2 "));
        rest.open();

        assertThat(clients).map(Begun::rest).containsOnly("end");
    }

    @OnOneNode
    void anHttp10ClientCanTellThatTheNodeStoppedInMidBody(Stage stage) {
        slowOrigin(stage.defaults("ttl: 1m"), "");
        Client client = stage.connect().write("GET /a HTTP/1.0\r\nHost: shop.test\r\n\r\n");
        client.readHead();

        stage.stop(stage.node(0));

        assertThatThrownBy(client::readToEnd).isInstanceOf(UncheckedIOException.class);
    }
}
