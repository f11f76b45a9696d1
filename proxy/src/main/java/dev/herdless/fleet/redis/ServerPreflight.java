package dev.herdless.fleet.redis;

import dev.herdless.fleet.redis.RedisUrl.Topology;
import io.lettuce.core.protocol.CommandType;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What is asked of a server on each new connection, before anything relies on it. */
final class ServerPreflight {
    private static final int OLDEST_MAJOR_VERSION = 7;

    /**
     * What changes when a server restarts or fails over. Redis Enterprise and others give no replication id. The id of
     * the process then takes its place or, failing that, a text that no other connection has.
     */
    record Incarnation(String id, boolean isReplicationId) {
        static Incarnation of(ServerInfo info) {
            String replicationId = info.text("master_replid");
            if (!replicationId.matches("0*")) {
                return new Incarnation(replicationId, true);
            }
            String runId = info.text("run_id");
            return new Incarnation(runId.matches("0*") ? Long.toString(RedisKeys.newToken()) : runId, false);
        }
    }

    private ServerPreflight() {}

    /** Checks the server and loads the scripts. */
    static CompletableFuture<Incarnation> prepare(CommandQueue lane, Topology topology) {
        return lane.send(RedisCommand.keyless(CommandType.INFO).patient()).thenCompose(reply -> {
            ServerInfo info = new ServerInfo(reply.text());
            requireFit(info, topology);
            return Session.allOf(Arrays.stream(Script.values()).map(script -> lane.send(load(script))))
                    .thenApply(loaded -> Incarnation.of(info));
        });
    }

    static CompletableFuture<Void> requirePermissions(CommandQueue lane, RedisKeys keys) {
        RedisCommand query = RedisCommand.script(Script.PERMISSIONS, List.of(keys.state())).with(keys.bell());
        return lane.send(query.patient()).thenAccept(reply -> {
            String refused = reply.text();
            if (!refused.isEmpty()) {
                throw new RedisFailure("a permission is missing (this user may not run " + refused + ")");
            }
        });
    }

    private static RedisCommand load(Script script) {
        return RedisCommand.keyless(CommandType.SCRIPT)
                .with("LOAD")
                .with(script.source())
                .patient();
    }

    private static void requireFit(ServerInfo info, Topology topology) {
        String version = info.text("redis_version");
        if (Integer.parseInt("0" + version.split("\\.", 2)[0]) < OLDEST_MAJOR_VERSION) {
            throw new RedisFailure("version " + version + " is too old: Redis 7 or later, or Valkey, is needed");
        }
        String mode = info.text("redis_mode") + info.text("server_mode");
        if (mode.equals("sentinel") || (mode.equals("cluster") && topology != Topology.CLUSTER)) {
            throw new RedisFailure("it runs in " + mode + " mode: start the URL with redis-" + mode + "://");
        }
        if (info.text("role").equals("slave")) {
            throw new RedisFailure("it is a replica, and a master is needed");
        }
    }
}
