package dev.herdless.scenarios.operations;

import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.budget.BufferBudget;
import dev.herdless.budget.Pressure;
import dev.herdless.budget.Refusal;
import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import java.time.Duration;

/** What a node does as its budget fills. The tests take most of the budget themselves. */
class MemoryPressureTest {
    private static final int MIB = 1 << 20;

    @OnOneNode
    void largePassesAndQueriesAreRefusedWhileHitsAndSmallFillsGoOn(Stage stage) {
        stage.defaults("ttl: 1m");
        stage.origin().on("/*", ok().body("body"));
        var held = fill(stage, Pressure.REFUSING);

        Response pass = stage.connect()
                .write("POST /a HTTP/1.1\r\nHost: a\r\nContent-Length: 200000\r\n\r\n")
                .read();
        Response query = stage.connect()
                .write("QUERY /a HTTP/1.1\r\nHost: a\r\nContent-Length: 200000\r\n\r\n")
                .read();

        assertThat(pass.status()).isEqualTo(503);
        assertThat(pass.header("Retry-After")).isEqualTo("1");
        assertThat(query.status()).isEqualTo(503);
        assertThat(stage.get("/a").cacheStatus()).contains("stored");
        assertThat(stage.get("/a").cacheStatus()).contains("hit");
        assertThat(budget(stage).usage().refusals())
                .containsEntry(Refusal.PASS, 1L)
                .containsEntry(Refusal.QUERY, 1L);
        held.release();
        assertThat(stage.send(ClientRequest.post("/a", "write")).status()).isEqualTo(200);
        awaitEmptyBudget(stage);
    }

    @OnOneNode
    void aFewSmallRequestsAtATimeStillBypassTheCacheUntilTheBudgetIsExhausted(Stage stage) {
        stage.defaults("ttl: 1m");
        stage.origin().on("/live", ok().header("Cache-Control", "no-store"));
        stage.get("/live");
        var held = fill(stage, Pressure.HITS_ONLY);
        var gate = stage.origin().holding("/slow", call -> ok());

        assertThat(stage.get("/live").status()).isEqualTo(200);
        stage.sendAtOnce(16, i -> ClientRequest.post("/slow?" + i, "write"));
        gate.awaitArrivals(16);
        assertThat(stage.send(ClientRequest.post("/live", "write")).status()).isEqualTo(503);
        assertThat(stage.get("/live").status()).isEqualTo(503);

        gate.open();
        Stage.until("they have ended", () -> budget(stage).usedBytes() == held.bytes());
        assertThat(stage.send(ClientRequest.post("/live", "write")).status()).isEqualTo(200);
        held.setTo(budget(stage).limitBytes());
        assertThat(stage.send(ClientRequest.post("/live", "write")).status()).isEqualTo(503);
    }

    @OnOneNode
    void pastAFewFillsAMissGetsAStaleEntryOrA503(Stage stage) {
        stage.origin()
                .on(
                        "/a",
                        ok().header("Cache-Control", "max-age=10, stale-while-revalidate=0, stale-if-error=600")
                                .body("old"));
        stage.get("/a");
        stage.clock().advance(Duration.ofSeconds(60));
        fill(stage, Pressure.HITS_ONLY);
        var gate = stage.origin().holding("/slow", call -> ok());
        stage.sendAtOnce(16, i -> ClientRequest.get("/slow?" + i));
        gate.awaitArrivals(16);

        assertThat(stage.get("/a").text()).isEqualTo("old");
        assertThat(stage.get("/b").status()).isEqualTo(503);
        assertThat(stage.origin().calls("/a")).hasSize(1);
        gate.open();
    }

    @OnOneNode
    void aStalledReaderCostsLittleAndIsDroppedOnceTheBudgetIsExhausted(Stage stage) {
        stage.start("memory: 64MiB\ndefaults: {ttl: 1m, max_body: 16MiB}");
        stage.origin().on("/large", ok().body(new byte[12 * MIB])).on("/small", ok().body("small"));
        stage.get("/large");
        stage.get("/small");
        awaitEmptyBudget(stage);
        Client bystander = stage.connect();

        stage.connect().send(ClientRequest.get("/large")).readHead();
        Stage.until("the reader's buffers count", () -> budget(stage).usedBytes() > 32 * 1024);
        assertThat(budget(stage).usedBytes())
                .as("the stored body does not count")
                .isLessThan(4 * MIB);
        var held = budget(stage).newBufferReservation();
        held.setTo(budget(stage).limitBytes());

        Stage.until("it is dropped", () -> budget(stage).usage().refusals().get(Refusal.STALLED_READER) == 1);
        assertThat(bystander.exchange(ClientRequest.get("/small")).text()).isEqualTo("small");
        held.release();
        awaitEmptyBudget(stage);
    }

    @OnOneNode
    void aLargeHitIsSentWhileBodiesExhaustTheBudgetSinceOnlySendingFreesThem(Stage stage) {
        stage.defaults("ttl: 1m");
        stage.origin().on("/large", ok().body(new byte[MIB]));
        stage.get("/large");
        awaitEmptyBudget(stage);
        var held = fill(stage, Pressure.EXHAUSTED);

        assertThat(stage.connect().exchange(ClientRequest.get("/large")).body()).hasSize(MIB);

        held.release();
    }

    @OnOneNode
    void aQuerysBodyCountsUntilItsFetchEndsEvenIfItsClientLeaves(Stage stage) {
        stage.defaults("ttl: 1m");
        var gate = stage.origin().holding("/a", call -> ok().body("result"));
        Client client = stage.connect().send(ClientRequest.of("QUERY", "/a").withBody("q".repeat(200_000)));
        gate.awaitArrivals(1);
        assertThat(budget(stage).usedBytes()).isGreaterThan(200_000);

        client.hangUp();
        Stage.until("it has left", () -> stage.node(0).server().openConnections() == 0);
        Stage.until("the fetch counts the body", () -> budget(stage).usedBytes() > 200_000);

        gate.open();
        awaitEmptyBudget(stage);
    }

    @OnOneNode
    void anIncompleteHeadCountsAndItsSenderIsDropped(Stage stage) {
        stage.defaults("ttl: 1m");
        stage.connect().write("GET / HTTP/1.1\r\nX-Long: " + "a".repeat(5_000));
        Stage.until("it counts", () -> budget(stage).usedBytes() > 5_000);

        var held = budget(stage).newBufferReservation();
        held.setTo(budget(stage).limitBytes());

        Stage.until("it is dropped", () -> budget(stage).usage().refusals().get(Refusal.STALLED_SENDER) == 1);
        held.release();
        awaitEmptyBudget(stage);
    }

    private static BufferBudget.Reservation fill(Stage stage, Pressure level) {
        awaitEmptyBudget(stage);
        BufferBudget.Reservation held = budget(stage).newBufferReservation();
        held.setTo(1 - budget(stage).bytesOver(level));
        return held;
    }

    private static void awaitEmptyBudget(Stage stage) {
        Stage.until("the budget is empty", () -> budget(stage).usedBytes() == 0);
    }

    private static BufferBudget budget(Stage stage) {
        return stage.node(0).cache().budget();
    }

    @OnOneNode
    void aSmallChunkedUploadCountsAsSmallOnceItHasEnded(Stage stage) {
        var gate = stage.defaults("ttl: 1m").origin().holding("/a", call -> ok());
        stage.connect()
                .write("POST /a HTTP/1.1\r\nHost: shop.test\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n");
        gate.awaitArrivals(1);

        assertThat(budget(stage).usedBytes()).isLessThan(100 * 1024);
    }
}
