package dev.herdless.fleet.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.policy.key.Key;
import dev.herdless.testing.RedisGroup;
import dev.herdless.testing.RedisServer;
import dev.herdless.testing.RedisSetup;
import io.lettuce.core.cluster.SlotHash;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ClusterFleetTest extends FleetContract {
    @AutoClose
    private static final RedisSetup REDIS = RedisGroup.cluster(RedisGroup.PATIENT);

    @Override
    RedisSetup redis() {
        return REDIS;
    }

    @Test
    void anEnvelopeMovesWithItsSlotWithoutAGap() {
        Key key = Stream.iterate(0, i -> i + 1)
                .map(i -> Samples.key("/" + i))
                .filter(candidate -> SlotHash.getSlot(candidate.resourceDigest().toString()) == 0)
                .findFirst()
                .orElseThrow();
        long id = a.fill(key).id();
        RedisServer from = REDIS.masters().get(0);
        RedisServer to = REDIS.masters().get(1);

        from.call("--cluster reshard 127.0.0.1:%d --cluster-from %s --cluster-to %s --cluster-slots 1 --cluster-yes"
                .formatted(from.port(), from.call("CLUSTER", "MYID"), to.call("CLUSTER", "MYID"))
                .split(" "));

        assertThat(to.keys(nodes.prefix + "*:entry:*")).hasSize(1);
        Node.eventually(() -> assertThat(b.find(key).id()).isEqualTo(id));
        assertThat(b.gaps).hasSize(1);
    }
}
