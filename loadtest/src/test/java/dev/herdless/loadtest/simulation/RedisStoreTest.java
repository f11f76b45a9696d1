package dev.herdless.loadtest.simulation;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.fleet.protocol.StoreConnector;
import dev.herdless.fleet.redis.RedisConnector;
import dev.herdless.fleet.redis.RedisSettings;
import dev.herdless.fleet.redis.client.RedisDialer;
import dev.herdless.loadtest.rig.Checkout;
import dev.herdless.loadtest.rig.Rig;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RedisStoreTest extends FleetStoreContract {
    private final EventLoop loop = RedisDialer.newLoop();
    private Rig rig;
    private int port;
    private RedisConnector connector;

    @BeforeAll
    void startRedis() throws Exception {
        rig = new Rig(new Checkout(Checkout.findRoot(), Checkout.newestJava(), List.of()), "store-contract");
        port = rig.redis("enable-debug-command local").port();
        connector = new RedisConnector(
                new RedisSettings("redis://127.0.0.1:" + port, "contract", Duration.ZERO, Duration.ZERO), loop);
    }

    @BeforeEach
    void connect() throws Exception {
        cli("CONFIG", "SET", "maxmemory", "0");
        flush();
        connectTwoNodes();
    }

    @AfterAll
    void stopRedis() throws Exception {
        connector.close();
        loop.shutdownGracefully(0, 1, SECONDS).await();
        rig.close();
    }

    @Override
    StoreConnector connector() {
        return connector;
    }

    @Override
    <T> T result(Supplier<CompletableFuture<T>> work) {
        return CompletableFuture.supplyAsync(work, loop)
                .thenCompose(started -> started)
                .orTimeout(30, SECONDS)
                .join();
    }

    @Override
    void flush() throws Exception {
        cli("FLUSHALL");
    }

    @Override
    void evict(ModelStreams.FleetKey key) throws Exception {
        assertThat(cli("DEL", "contract:{fleet}:" + key.name().toLowerCase(Locale.ROOT)))
                .isEqualTo("1");
    }

    @Override
    void runOutOfMemory() throws Exception {
        cli("CONFIG", "SET", "maxmemory-policy", "noeviction", "maxmemory", "1");
    }

    @Override
    void changeReplicationId() throws Exception {
        cli("DEBUG", "CHANGE-REPL-ID");
    }

    private String cli(String... command) throws Exception {
        Object[] line = Stream.concat(
                        Stream.of("redis-cli", "-h", "127.0.0.1", "-p", Integer.toString(port)), Stream.of(command))
                .toArray();
        String reply = rig.run(line).strip();
        assertThat(reply).matches("OK|\\d+");
        return reply;
    }
}
