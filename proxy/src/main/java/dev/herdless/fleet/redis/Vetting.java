package dev.herdless.fleet.redis;

import dev.herdless.fleet.redis.RedisUrl.Topology;
import io.lettuce.core.protocol.CommandType;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What is asked of a server on each new connection, before anything relies on it. */
final class Vetting {
    private static final int OLDEST_MAJOR_VERSION = 7;

    /**
     * What changes when a server restarts or fails over. Redis Enterprise and others give no replication id. The id of
     * the process then takes its place or, failing that, a text that no other connection has.
     */
    record Incarnation(String id, boolean isReplicationId) {
        static Incarnation of(Info info) {
            String replicationId = info.text("master_replid");
            if (!replicationId.matches("0*")) {
                return new Incarnation(replicationId, true);
            }
            String runId = info.text("run_id");
            return new Incarnation(runId.matches("0*") ? Long.toString(Keys.newToken()) : runId, false);
        }
    }

    private Vetting() {}

    /** Checks the server and loads the scripts. */
    static CompletableFuture<Incarnation> prepare(Lane lane, Topology topology) {
        return lane.send(Query.keyless(CommandType.INFO).patient()).thenCompose(reply -> {
            Info info = new Info(reply.text());
            requireFit(info, topology);
            return Session.allOf(Arrays.stream(Script.values()).map(script -> lane.send(load(script))))
                    .thenApply(loaded -> Incarnation.of(info));
        });
    }

    static CompletableFuture<Void> requirePermissions(Lane lane, Keys keys) {
        Query query = Query.script(Script.PERMISSIONS, List.of(keys.state())).with(keys.bell());
        return lane.send(query.patient()).thenAccept(reply -> {
            String refused = reply.text();
            if (!refused.isEmpty()) {
                throw new Trouble("a permission is missing (this user may not run " + refused + ")");
            }
        });
    }

    private static Query load(Script script) {
        return Query.keyless(CommandType.SCRIPT)
                .with("LOAD")
                .with(script.source())
                .patient();
    }

    private static void requireFit(Info info, Topology topology) {
        String version = info.text("redis_version");
        if (Integer.parseInt("0" + version.split("\\.", 2)[0]) < OLDEST_MAJOR_VERSION) {
            throw new Trouble("version " + version + " is too old: Redis 7 or later, or Valkey, is needed");
        }
        String mode = info.text("redis_mode") + info.text("server_mode");
        if (mode.equals("sentinel") || (mode.equals("cluster") && topology != Topology.CLUSTER)) {
            throw new Trouble("it runs in " + mode + " mode: start the URL with redis-" + mode + "://");
        }
        if (info.text("role").equals("slave")) {
            throw new Trouble("it is a replica, and a master is needed");
        }
    }
}
