package dev.herdless.fleet.redis;

import dev.herdless.fleet.protocol.FleetTimings;
import dev.herdless.fleet.protocol.SharedFleet;
import dev.herdless.fleet.protocol.Tokens;
import dev.herdless.fleet.redis.client.RedisDialer;
import dev.herdless.runtime.Clock;
import io.netty.channel.EventLoop;

/** Builds the fleet of all nodes that use one Redis and one prefix. */
public final class RedisFleet {
    private RedisFleet() {}

    /** Does not connect: {@link SharedFleet#join} starts that, in the background. */
    public static SharedFleet create(RedisSettings settings, String nodeName, Clock clock) {
        EventLoop loop = RedisDialer.newLoop();
        return new SharedFleet(
                nodeName,
                new RedisConnector(settings, loop),
                FleetTimings.of(settings.timeout(), settings.lease()),
                loop,
                clock,
                Tokens.RANDOM,
                new RedisLog(settings.displayUrl()));
    }
}
