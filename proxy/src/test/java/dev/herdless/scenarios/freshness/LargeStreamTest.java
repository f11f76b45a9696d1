package dev.herdless.scenarios.freshness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.herdless.cache.Cache;
import dev.herdless.store.MemoryStore;
import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.Gate;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** A shared body that is larger than socket buffers, or than {@code max_body}, with readers of different speeds. */
class LargeStreamTest {
    private static final int CHUNK_BYTES = 64 * 1024;
    private static final int MIB = 1024 * 1024;

    private final Gate rest = new Gate();

    private String headerLines = "";

    private record Begun(Client client, Response head) {
        byte[] body() {
            return client.readRest(head).body();
        }
    }

    private static byte[] bytes(int size, int seed) {
        byte[] bytes = new byte[size];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    /** Sends the head and, once the gate opens, random bytes from the seed for the call's number. */
    private void origin(Stage stage, int size, IntUnaryOperator seed) {
        stage.origin().raw("/a", (call, socket) -> {
            socket.write("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n" + headerLines + "\r\n");
            rest.pass();
            byte[] body = bytes(size, seed.applyAsInt(call.number()));
            for (int at = 0; at < size; at += CHUNK_BYTES) {
                socket.chunk(new String(body, at, CHUNK_BYTES, ISO_8859_1));
            }
            socket.chunk("");
        });
    }

    private static Begun begin(Stage stage) {
        Client client = stage.connect().send(ClientRequest.get("/a"));
        return new Begun(client, client.readHead());
    }

    @OnEveryFleet
    void aClientThatReadsNothingHoldsUpNeitherTheOthersNorTheEntry(Stage stage) {
        origin(stage.defaults("ttl: 1m"), 12 * MIB, call -> 1);
        Begun stalled = begin(stage);
        Begun quick = begin(stage);

        rest.open();

        assertThat(quick.body()).isEqualTo(bytes(12 * MIB, 1));
        assertThat(stage.get("/a").cacheStatus()).startsWith("herdless; hit");
        assertThat(stalled.body()).isEqualTo(bytes(12 * MIB, 1));
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnEveryFleet
    void pastMaxBodyTheClientsThatHaveBegunGoOnTogether(Stage stage) {
        origin(stage.defaults("ttl: 1m, max_body: 100KiB"), 2 * MIB, call -> call);
        List<Begun> clients =
                IntStream.range(0, 6).mapToObj(any -> begin(stage)).toList();

        List<CompletableFuture<byte[]>> bodies = clients.stream()
                .map(client -> CompletableFuture.supplyAsync(client::body, task -> new Thread(task).start()))
                .toList();
        rest.open();

        assertThat(bodies).allSatisfy(body -> assertThat(body.join()).isEqualTo(bytes(2 * MIB, 1)));
        assertThat(stage.origin().calls()).hasSize(1);
        assertThat(stage.stored(MemoryStore.Usage::entries)).isZero();
    }

    @OnOneNode
    void aClientThatIsLeftBehindGetsTheRestFromAFetchOfItsOwn(Stage stage) {
        headerLines = "ETag: \"1\"\r\n";
        origin(stage.defaults("ttl: 1m, max_body: 100KiB"), 24 * MIB, call -> 1);
        Begun stalled = begin(stage);
        Begun quick = begin(stage);

        rest.open();

        assertThat(quick.body()).isEqualTo(bytes(24 * MIB, 1));
        assertThat(stalled.body()).isEqualTo(bytes(24 * MIB, 1));
        assertThat(stage.origin().calls()).hasSize(2);
    }

    @OnOneNode
    void aClientThatIsLeftBehindNeverGetsPartsOfTwoDifferentBodies(Stage stage) {
        origin(stage.defaults("ttl: 1m, max_body: 100KiB"), 24 * MIB, call -> call);
        Begun stalled = begin(stage);
        Begun quick = begin(stage);

        rest.open();

        assertThat(quick.body()).isEqualTo(bytes(24 * MIB, 1));
        assertThatThrownBy(stalled::body).isInstanceOf(UncheckedIOException.class);
    }

    @OnOneNode
    void theOriginsConnectionIsClosedOnceNobodyReadsABodyThatIsNotKept(Stage stage) {
        origin(stage.defaults("ttl: 1m, max_body: 100KiB"), 24 * MIB, call -> 1);
        Begun client = begin(stage);
        rest.open();
        client.client.readChunks(MIB);

        client.client.hangUp();

        Stage.until("the call is cancelled", () -> stage.origin().openConnections() == 0);
        assertThat(stage.total(Cache.Stats::flights)).isZero();
    }

    @OnOneNode
    void aKeyThatWasTooLargeIsNotCalledStoredAgain(Stage stage) {
        origin(stage.defaults("ttl: 1m, max_body: 100KiB"), MIB, call -> 1);
        rest.let(1);
        stage.get("/a");

        assertThat(begin(stage).head.cacheStatus()).isEqualTo("herdless; fwd=uri-miss");
    }

    @OnOneNode
    void aLateRangeOfABodyThatIsNotKeptIsLeftToTheOrigin(Stage stage) {
        stage.start("memory: 4MiB\ndefaults: {ttl: 1m}").origin().raw("/a", (call, socket) -> {
            socket.write(
                    call.header("Range") == null
                            ? "HTTP/1.1 200 OK\r\nContent-Length: 9000000\r\n\r\n"
                            : "HTTP/1.1 206 Partial Content\r\nContent-Length: 3\r\n\r\nend");
            rest.pass();
        });

        assertThat(stage.get("/a", "Range: bytes=-3").text()).isEqualTo("end");
    }
}
