package dev.herdless.fleet.redis;

import static dev.herdless.fleet.redis.Node.eventually;
import static dev.herdless.fleet.redis.Node.result;
import static dev.herdless.fleet.redis.Samples.key;
import static dev.herdless.fleet.redis.Samples.tag;
import static dev.herdless.testing.OriginResponse.ok;
import static dev.herdless.testing.RedisGroup.QUICK;
import static java.util.concurrent.CompletableFuture.runAsync;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.herdless.fleet.Receipt;
import dev.herdless.fleet.protocol.Tokens;
import dev.herdless.policy.key.Key;
import dev.herdless.store.Envelope;
import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.RedisGroup;
import dev.herdless.testing.RedisServer;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FailoverTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    private RedisGroup start(String topology) {
        return nodes.own(topology.equals("sentinel") ? RedisGroup.sentinel(QUICK) : RedisGroup.cluster(QUICK));
    }

    @ParameterizedTest
    @ValueSource(strings = {"sentinel", "cluster"})
    void aMasterThatDiesUnderLoadFailsNoRequestAndSharingComesBack(String topology) {
        RedisGroup redis = start(topology);
        Stage stage = nodes.own(Stage.oneNode());
        stage.origin().on("/*", request -> ok().body(request.target()));
        stage.start("defaults: {ttl: 1m}\nredis: {url: '" + redis.url() + "', timeout: 1s}");
        stage.addNode();
        stage.addNode();
        eventually(() -> assertShares(stage));
        AtomicBoolean running = new AtomicBoolean(true);
        ExecutorService threads = Executors.newCachedThreadPool();
        nodes.own(threads::shutdownNow);
        var loads = stage.nodes().stream()
                .map(node -> runAsync(() -> load(stage.connect(node), running), threads))
                .toList();
        eventually(() -> assertThat(stage.origin().calls()).hasSizeGreaterThan(60));

        redis.killMaster();
        redis.awaitPromotion();

        await().atMost(Duration.ofSeconds(10)).untilAsserted(() -> assertShares(stage));
        running.set(false);
        loads.forEach(Node::result);
    }

    /** Hits, misses and writes, until told to stop. */
    private static void load(Client client, AtomicBoolean running) {
        for (int i = 0; running.get(); i++) {
            String target = i % 2 == 0 ? "/hot/" + i % 20 : "/cold/" + i;
            Response response =
                    client.exchange(i % 25 == 0 ? ClientRequest.post(target, "") : ClientRequest.get(target));
            assertThat(response.status()).isEqualTo(200);
            assertThat(response.text()).isEqualTo(target);
        }
    }

    /** Enough keys to lie on every shard. */
    private static void assertShares(Stage stage) {
        for (int i = 0; i < 12; i++) {
            String target = "/shared/" + Tokens.RANDOM.next();
            stage.nodes().forEach(node -> stage.get(node, target));
            assertThat(stage.origin().calls(target)).hasSize(1);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"sentinel", "cluster"})
    void nodesLeaveAMasterThatIsDeposedButStillRuns(String topology) {
        RedisGroup redis = start(topology);
        Node a = nodes.join("a", redis.url());
        Node b = nodes.join("b", redis.url());
        List<Key> keys = IntStream.range(0, 20).mapToObj(i -> key("/" + i)).toList();
        keys.forEach(a::fill);

        redis.switchOver();
        RedisServer promoted = redis.awaitPromotion();

        for (Node node : List.of(a, b)) {
            eventually(() -> assertThat(node.gaps).hasSizeGreaterThan(1));
            // A gap may also be reported on the old session, which is about to end.
            eventually(
                    () -> assertThat(keys).allMatch(key -> result(node.fleet.currentNonce(key)) != Envelope.NO_NONCE));
        }
        keys.forEach(a::fill);
        keys.forEach(b::find);
        assertThat(promoted.call("CLIENT", "LIST")).contains("cmd=evalsha");
        assertThat(result(a.fleet.purge(tag("shop")))).isEqualTo(new Receipt(2, 2, List.of()));
    }
}
