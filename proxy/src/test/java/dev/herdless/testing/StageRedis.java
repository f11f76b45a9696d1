package dev.herdless.testing;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;

/** The part of a Redis that one {@link Stage} uses: the keys under a prefix of its own. */
final class StageRedis {
    private static final AtomicInteger PREFIXES = new AtomicInteger();
    private static RedisServer shared;

    private final RedisServer server;
    private final String prefix = "stage" + PREFIXES.incrementAndGet();

    StageRedis(RedisServer server) {
        this.server = server;
    }

    /** One server for all stages. It is killed when the JVM exits. */
    static synchronized RedisServer shared() {
        if (shared == null) {
            shared = RedisServer.start();
        }
        return shared;
    }

    /** The timeouts are long, so that an overloaded machine is not mistaken for a failing Redis or a dead node. */
    String settings() {
        return "redis: {url: '" + server.url() + "', prefix: " + prefix + ", timeout: 5s, lease: 20s}";
    }

    boolean isRunning() {
        return server.isRunning();
    }

    /** Ages every entry. Redis's clock cannot be advanced, so each entry's storage time is moved back instead. */
    void age(Duration time) {
        sumOver("entry", "redis.call('HINCRBY', key, 'at', " + -time.toMillis() + ") * 0");
    }

    /**
     * Counts the nodes that wait for a lease. On each, the request that started the flight is waiting for another
     * node's fetch, but its own node does not count it as a waiter.
     */
    int waitingNodes() {
        return sumOver("lease", "redis.call('HLEN', key) - 2");
    }

    int leases() {
        return sumOver("lease", "1");
    }

    private int sumOver(String kind, String expression) {
        if (!isRunning()) {
            return 0;
        }
        String script = "local sum = 0 for _, key in ipairs(redis.call('KEYS', ARGV[1])) do sum = sum + " + expression
                + " end return sum";
        return Integer.parseInt(server.call("EVAL", script, "0", prefix + ":{*}:" + kind + ":*"));
    }
}
