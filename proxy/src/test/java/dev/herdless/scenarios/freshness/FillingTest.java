package dev.herdless.scenarios.freshness;

import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.scenarios.OriginHandlers.unchanging;
import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.herdless.cache.Cache;
import dev.herdless.http.Body;
import dev.herdless.store.MemoryStore;
import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.OriginResponse;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Concurrent misses share one fetch. The fetch belongs to the cache, so the first client's conditions, or its
 * disconnecting, make no difference to the others.
 */
class FillingTest {
    @OnEveryFleet
    void concurrentRequestsForAColdKeyShareOneFetch(Stage stage) {
        stage.defaults("ttl: 1m");
        var gate = stage.origin().holding("/a", numbered());
        var clients = stage.sendAtOnce(600, ClientRequest.get("/a"));

        stage.openOnceWaiting(gate, 599);

        assertThat(clients.texts()).containsOnly("v1");
        assertThat(clients.headers("Cache-Status"))
                .containsOnlyOnce("herdless; fwd=uri-miss; stored")
                .containsOnly("herdless; fwd=uri-miss; stored", "herdless; fwd=uri-miss; collapsed");
        assertThat(stage.origin().calls()).hasSize(1);
        assertThat(stage.total(Cache.Stats::waiters)).isZero();
    }

    @OnEveryFleet
    void theFirstClientsConditionsAreLeftOutOfTheFetch(Stage stage) {
        stage.defaults("ttl: 1m");
        List<ClientRequest> firsts = List.of(
                ClientRequest.get("/1", "If-None-Match: \"1\""),
                ClientRequest.get("/2", "If-Modified-Since: " + stage.clock().date(0)),
                ClientRequest.get("/3", "Range: bytes=1-2", "If-Range: \"1\""),
                ClientRequest.of("HEAD", "/4"));
        var gate = stage.origin().holding("/*", unchanging());
        var first = stage.sendAtOnce(4, firsts::get);
        gate.awaitArrivals(4);
        var second = stage.sendAtOnce(4, i -> ClientRequest.get(firsts.get(i).target()));

        stage.openOnceWaiting(gate, 4);

        assertThat(first.statuses()).containsExactly(304, 304, 206, 200);
        assertThat(first.texts()).containsExactly("", "", "am", "");
        assertThat(second.texts()).containsOnly("same");
        assertThat(stage.origin().calls()).hasSize(4).allSatisfy(call -> {
            assertThat(call.method()).isEqualTo("GET");
            assertThat(call.headerLines()).noneMatch(line -> line.matches("(If-|Range).*"));
        });
    }

    @OnOneNode
    void conditionsAreStillHonouredWhenTheResponseCannotBeStored(Stage stage) {
        stage.origin()
                .on(
                        "/*",
                        call -> call.header("Range") == null
                                ? unchanging("Cache-Control: no-store").apply(call)
                                : OriginResponse.status(206)
                                        .header("Content-Range", "bytes 1-2/4")
                                        .body("am"));

        for (int again = 0; again < 2; again++) {
            Client client = stage.connect();
            assertThat(client.exchange(ClientRequest.get("/1", "If-None-Match: \"1\""))
                            .status())
                    .isEqualTo(304);
            assertThat(client.exchange(ClientRequest.get("/2", "Range: bytes=1-2"))
                            .text())
                    .isEqualTo("am");
            assertThat(client.exchange(ClientRequest.of("HEAD", "/3")).header("Content-Length"))
                    .isEqualTo("4");
            assertThat(client.exchange(ClientRequest.get("/3")).text()).isEqualTo("same");
        }
    }

    /** A client gets the head if the origin's close comes over 3 ms after it, which a test cannot rule out. */
    @OnEveryFleet
    void aBodyThatIsCutShortFailsEveryWaiterAndIsNotStored(Stage stage) {
        stage.defaults("ttl: 1m");
        var gate = stage.origin()
                .holding(
                        "/*",
                        call -> (call.path().equals("/counted") ? ok() : ok().chunked())
                                .body("whole")
                                .cutAfter(2));
        var clients = stage.sendAtOnce(8, i -> ClientRequest.get(i < 4 ? "/counted" : "/chunked"));

        stage.openOnceWaiting(gate, 6);

        for (Client client : clients.clients()) {
            Response head = client.readHead();
            if (head.status() == 200) {
                assertThatThrownBy(() -> client.readRest(head)).isInstanceOf(UncheckedIOException.class);
            } else {
                assertThat(head.status()).isEqualTo(502);
            }
        }
        assertThat(stage.origin().calls()).hasSize(2);
        assertThat(stage.stored(MemoryStore.Usage::entries)).isZero();
    }

    /** A range from the end cannot begin before the body's length is known. */
    @OnEveryFleet
    void waitersThatHaveNotBegunGet502WhenTheBodyIsCutShort(Stage stage) {
        stage.defaults("ttl: 1m");
        var gate = stage.origin()
                .holding("/a", call -> ok().chunked().body("whole").cutAfter(2));
        var clients = stage.sendAtOnce(4, ClientRequest.get("/a", "Range: bytes=-1"));

        stage.openOnceWaiting(gate, 3);

        assertThat(clients.statuses()).containsOnly(502);
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnEveryFleet
    void theFetchOutlivesTheClientThatStartedIt(Stage stage) {
        stage.defaults("ttl: 1m");
        var gate = stage.origin().holding("/a", numbered());
        Client first = stage.connect(stage.node(0)).send(ClientRequest.get("/a"));
        gate.awaitArrivals(1);

        first.hangUp();
        Stage.until("the connection is closed", () -> stage.node(0).server().openConnections() == 0);
        var clients = stage.sendAtOnce(10, ClientRequest.get("/a"));
        stage.openOnceWaiting(gate, 10);

        assertThat(clients.texts()).containsOnly("v1");
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnOneNode
    void waitersThatDisconnectAreRemovedAtOnce(Stage stage) {
        stage.defaults("ttl: 1m");
        var gate = stage.origin().holding("/a", numbered());
        Client first = stage.connect().send(ClientRequest.get("/a"));
        gate.awaitArrivals(1);
        List<Client> waiters = stage.sendAtOnce(21, ClientRequest.get("/a")).clients();
        stage.awaitWaiting(21);

        waiters.subList(0, 10).forEach(Client::hangUp);
        waiters.subList(10, 20).forEach(Client::close);
        waiters.get(20).halfClose();
        stage.openOnceWaiting(gate, 1);

        assertThat(first.read().text()).isEqualTo("v1");
        assertThat(waiters.get(20).read().toString())
                .startsWith("HTTP/1.1 200 OK")
                .endsWith("v1");
    }

    @OnEveryFleet
    void requestsForAPrivateResponseStayUncollapsedUntilItBecomesCacheable(Stage stage) {
        stage.defaults("ttl: 1m");
        var gate = stage.origin().holding("/a", numbered("Cache-Control: private"));
        var clients = stage.sendAtOnce(50, ClientRequest.get("/a"));
        stage.awaitWaiting(49);

        gate.let(1).awaitArrivals(50).let(49);
        assertThat(clients.texts()).doesNotHaveDuplicates();

        var later = stage.sendAtOnce(6, ClientRequest.get("/a"));
        gate.awaitArrivals(56).open();
        assertThat(later.texts()).doesNotHaveDuplicates();

        stage.origin().on("/a", numbered());
        stage.fill("/a");
        assertThat(stage.fill("/a")).allMatch(response -> response.cacheStatus().contains("hit"));
    }

    @OnOneNode
    void collapsingResumesByItselfAfterSomeMinutes(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", numbered("Cache-Control: private"));
        stage.fill("/a");
        stage.clock().advanceSeconds(300);
        var gate = stage.origin().holding("/a", numbered());
        var clients = stage.sendAtOnce(5, ClientRequest.get("/a"));

        stage.openOnceWaiting(gate, 4);

        assertThat(clients.texts()).containsOnly("v2");
    }

    @OnEveryFleet
    void waitersNeitherRetryAFailingOriginNorSeeTheRequestersErrorBody(Stage stage) {
        stage.defaults("ttl: 1m");
        var gate = stage.origin().holding("/a", numbered(503, "Retry-After: 7"));
        var clients = stage.sendAtOnce(12, ClientRequest.get("/a"));

        stage.openOnceWaiting(gate, 11);

        assertThat(clients.statuses()).containsOnly(503);
        assertThat(clients.texts()).containsOnlyOnce("v1");
        assertThat(clients.headers("Retry-After")).hasSize(12).containsOnly("7");
        assertThat(clients.headers("Content-Type")).hasSize(11).containsOnly("application/problem+json");
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnEveryFleet
    void aRefusalOfOneClientsRequestIsNotGivenToItsWaiters(Stage stage) {
        stage.defaults("ttl: 1m");
        var gate = stage.origin()
                .holding("/a", call -> call.header("User-Agent") == null ? ok() : OriginResponse.status(400));
        Client odd = stage.connect().send(ClientRequest.get("/a", "User-Agent: odd"));
        gate.awaitArrivals(1);
        var clients = stage.sendAtOnce(5, ClientRequest.get("/a"));

        stage.openOnceWaiting(gate, 5);

        assertThat(odd.read().status()).isEqualTo(400);
        assertThat(clients.statuses()).containsOnly(200);
    }

    @OnEveryFleet
    void aResponseAboveMaxBodyReachesEachWaiterWholeAndIsNotStored(Stage stage) {
        stage.defaults("ttl: 1m, max_body: 10KiB");
        String large = "0123456789".repeat(1025);
        var gate = stage.origin()
                .holding("/*", call -> (call.path().equals("/counted") ? ok() : ok().chunked()).body(large));
        var clients = stage.sendAtOnce(8, i -> ClientRequest.get(i < 4 ? "/counted" : "/chunked"));

        stage.openOnceWaiting(gate, 6);

        assertThat(clients.texts()).containsOnly(large);
        assertThat(clients.headers("Cache-Status").subList(0, 4))
                .containsOnly("herdless; fwd=uri-miss; detail=too-large");
        assertThat(stage.stored(MemoryStore.Usage::entries)).isZero();
    }

    @OnEveryFleet
    void aLargeBodyIsStoredAndServedWhole(Stage stage) {
        byte[] large = new byte[3 * Body.SEGMENT_BYTES + 17];
        new Random(1).nextBytes(large);
        stage.defaults("ttl: 1m, max_body: " + large.length + "B")
                .origin()
                .on("/a", ok().chunked().body(large));

        for (int hit = 0; hit < 5; hit++) {
            assertThat(stage.fill("/a")).allMatch(response -> Arrays.equals(response.body(), large));
        }

        assertThat(stage.get("/a", "Range: bytes=262000-600000").body())
                .isEqualTo(Arrays.copyOfRange(large, 262_000, 600_001));
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnOneNode
    void aWaiterGivesUpAtMaxWaitAndTheRequesterDoesNot(Stage stage) {
        stage.defaults("ttl: 1m, max_wait: 100ms");
        var gate = stage.origin().holding("/a", numbered());
        Client requester = stage.connect().send(ClientRequest.get("/a"));
        gate.awaitArrivals(1);

        assertThat(stage.sendAtOnce(3, ClientRequest.get("/a")).statuses()).containsOnly(503);
        gate.open();

        assertThat(requester.read().text()).isEqualTo("v1");
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnOneNode
    void memoryStaysWithinItsLimit(Stage stage) {
        stage.start("memory: 1MiB\ndefaults: {ttl: 1m}").origin().on("/a", ok().body(new byte[30_000]));
        Client client = stage.connect();

        IntStream.range(0, 100).forEach(i -> client.exchange(ClientRequest.get("/a?" + i)));

        assertThat(stage.stored(MemoryStore.Usage::bytes)).isBetween(900_000L, 1L << 20);
        assertThat(stage.stored(MemoryStore.Usage::entries) + stage.stored(MemoryStore.Usage::evictions))
                .isEqualTo(100);
    }
}
