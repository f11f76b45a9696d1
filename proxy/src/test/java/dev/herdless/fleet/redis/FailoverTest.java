package dev.herdless.fleet.redis;

import static dev.herdless.fleet.redis.Node.eventually;
import static dev.herdless.fleet.redis.Node.result;
import static dev.herdless.fleet.redis.Samples.key;
import static dev.herdless.fleet.redis.Samples.tag;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.fleet.Receipt;
import dev.herdless.policy.Key;
import dev.herdless.testing.RedisGroup;
import dev.herdless.testing.RedisServer;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FailoverTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    @ParameterizedTest
    @ValueSource(strings = {"sentinel", "cluster"})
    void nodesLeaveAMasterThatIsDeposedButStillRuns(String topology) {
        RedisGroup redis = nodes.own(topology.equals("sentinel") ? RedisGroup.sentinel() : RedisGroup.cluster());
        Node a = nodes.join("a", redis.url());
        Node b = nodes.join("b", redis.url());
        List<Key> keys = IntStream.range(0, 20).mapToObj(i -> key("/" + i)).toList();
        keys.forEach(a::fill);

        redis.switchOver();
        RedisServer promoted = redis.awaitPromotion();

        for (Node node : List.of(a, b)) {
            eventually(() -> assertThat(node.gaps).hasSizeGreaterThan(1));
            node.awaitUp();
        }
        keys.forEach(a::fill);
        keys.forEach(b::find);
        assertThat(promoted.call("CLIENT", "LIST")).contains("cmd=evalsha");
        assertThat(result(a.fleet.purge(tag("shop")))).isEqualTo(new Receipt(2, 2, List.of()));
    }
}
