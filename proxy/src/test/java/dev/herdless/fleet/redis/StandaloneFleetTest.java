package dev.herdless.fleet.redis;

import dev.herdless.testing.RedisServer;
import dev.herdless.testing.RedisSetup;
import org.junit.jupiter.api.AutoClose;

class StandaloneFleetTest extends FleetContract {
    @AutoClose
    private static final RedisSetup REDIS = RedisServer.start();

    @Override
    RedisSetup redis() {
        return REDIS;
    }
}
