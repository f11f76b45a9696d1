package dev.herdless.scenarios.operations;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.scenarios.Operator;
import dev.herdless.store.MemoryStore;
import dev.herdless.testing.Client;
import dev.herdless.testing.ClientGroup;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.Gate;
import dev.herdless.testing.OffHeapMemory;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.OriginResponse;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.zip.GZIPInputStream;

/** Large bodies stay readable for whoever needs them, and are freed afterwards. */
class DirectMemoryTest {
    private static final byte[] BODY = bytes(700_000);

    private final OffHeapMemory memory = new OffHeapMemory();

    private static byte[] bytes(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }

    private static OriginResponse text(byte[] body) {
        return OriginResponse.ok()
                .header("Content-Type", "text/plain")
                .header("ETag", "\"1\"")
                .body(body);
    }

    private static void purge(Stage stage) {
        Operator.purgeUrl(stage.node(0), "http://shop.test/a");
    }

    private void assertAllIsFreed(Stage stage) {
        stage.settle();
        purge(stage);
        List.copyOf(stage.nodes()).forEach(stage::stop);
        memory.awaitAllFreed();
    }

    @OnEveryFleet
    void aBodyThatIsSharedRecodedAndRenewed(Stage stage) throws IOException {
        stage.defaults("ttl: 1m, stale_while_revalidate: 0s")
                .origin()
                .on(
                        "/a",
                        call -> call.header("If-None-Match") == null
                                ? text(BODY)
                                : OriginResponse.status(304).header("ETag", "\"1\""));
        long withoutBodies = memory.bytes();
        for (int round = 0; round < 2; round++) {
            for (var node : stage.nodes()) {
                assertThat(stage.get(node, "/a").body()).isEqualTo(BODY);
                byte[] gzip = stage.get(node, "/a", "Accept-Encoding: gzip").body();
                assertThat(new GZIPInputStream(new ByteArrayInputStream(gzip)).readAllBytes())
                        .isEqualTo(BODY);
            }
            stage.settle();
            stage.clock().advanceSeconds(61);
        }

        assertThat(memory.bytes() - withoutBodies).isGreaterThan(2L * BODY.length);
        assertAllIsFreed(stage);
    }

    @OnOneNode
    void aResponseThatIsPurgedBeforeItArrivesReachesEveryWaiter(Stage stage) {
        Gate gate = stage.defaults("ttl: 1m").origin().holding("/a", call -> text(BODY));
        ClientGroup clients = stage.sendAtOnce(20, ClientRequest.get("/a"));
        gate.awaitArrivals(1);
        stage.awaitWaiting(19);
        purge(stage);
        gate.open();

        assertThat(clients.responses())
                .allSatisfy(response -> assertThat(response.body()).isEqualTo(BODY));
        assertThat(stage.origin().calls()).hasSize(1);
        assertAllIsFreed(stage);
    }

    @OnOneNode
    void aSlowClientFinishesABodyThatIsPurgedMeanwhile(Stage stage) {
        byte[] body = bytes(12 << 20);
        stage.defaults("ttl: 1m").origin().on("/a", text(body));
        stage.get("/a");
        Client slow = stage.connect().send(ClientRequest.get("/a"));
        Response head = slow.readHead();
        Client leaving = stage.connect().send(ClientRequest.get("/a"));
        leaving.readHead();

        purge(stage);
        leaving.hangUp();

        assertThat(slow.readRest(head).body()).isEqualTo(body);
        assertAllIsFreed(stage);
    }

    @OnOneNode
    void a304ForABodyThatHasBeenFreedIsFollowedByAFullFetch(Stage stage) {
        Gate notModified = new Gate();
        stage.defaults("ttl: 1m, stale_while_revalidate: 0s").origin().on("/a", call -> {
            if (call.header("If-None-Match") == null) {
                return text(BODY);
            }
            notModified.pass();
            return OriginResponse.status(304).header("ETag", "\"1\"");
        });
        stage.get("/a");
        stage.clock().advanceSeconds(61);
        Client client = stage.connect().send(ClientRequest.get("/a"));
        notModified.awaitArrivals(1);
        long withBody = memory.bytes();
        purge(stage);
        Stage.until("the body is freed", () -> memory.bytes() <= withBody - BODY.length);
        notModified.open();

        assertThat(client.read().body()).isEqualTo(BODY);
        assertThat(stage.origin().calls()).hasSize(3);
        assertAllIsFreed(stage);
    }

    @OnEveryFleet
    void aBodyThatOutgrowsItsLimit(Stage stage) {
        stage.defaults("ttl: 1m, max_body: 400KiB").origin().on("/a", text(BODY).chunked());

        assertThat(stage.get("/a").body()).isEqualTo(BODY);
        assertThat(stage.stored(MemoryStore.Usage::entries)).isZero();
        assertAllIsFreed(stage);
    }

    @OnEveryFleet
    void aBodyThatBreaksOff(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", text(BODY).cutAfter(600_000));

        stage.connect().send(ClientRequest.get("/a", "Connection: close")).readToEnd();

        assertThat(stage.stored(MemoryStore.Usage::entries)).isZero();
        assertAllIsFreed(stage);
    }
}
