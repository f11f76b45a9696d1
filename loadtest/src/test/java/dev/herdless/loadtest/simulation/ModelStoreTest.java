package dev.herdless.loadtest.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.fleet.protocol.StoreConnector;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;

class ModelStoreTest extends FleetStoreContract {
    private final World world = new World(1);
    private final ModelRedis redis = new ModelRedis(world, Omission.NONE);

    @BeforeEach
    void connect() {
        connectTwoNodes();
    }

    @Override
    StoreConnector connector() {
        return new FakeNetwork(world, redis, world.outside, new ModelStore.Observer() {});
    }

    @Override
    <T> T result(Supplier<CompletableFuture<T>> work) {
        CompletableFuture<T> result = work.get();
        world.run();
        assertThat(result).isDone();
        return result.join();
    }

    @Override
    void flush() {
        redis.flush();
    }

    @Override
    void evict(ModelStreams.FleetKey key) {
        redis.streams().evict(key);
    }

    @Override
    void runOutOfMemory() {
        redis.beFull(Duration.ofHours(1).toNanos());
    }

    @Override
    void changeReplicationId() {
        redis.replicate();
        redis.failOver();
    }
}
