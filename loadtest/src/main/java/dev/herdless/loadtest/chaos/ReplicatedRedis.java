package dev.herdless.loadtest.chaos;

import dev.herdless.loadtest.rig.Rig;
import dev.herdless.loadtest.rig.ServerProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.stream.Stream;

/** A Redis master, its replica and a sentinel that fails over only when it is told to. */
final class ReplicatedRedis {
    private static final String NAME = "herd";
    private static final String SETTINGS = "save \"\"\nmaxmemory-policy volatile-lru\nrepl-diskless-sync-delay 0";

    private final Rig rig;
    private final ServerProcess sentinel;
    private ServerProcess master;
    private ServerProcess replica;

    ReplicatedRedis(Rig rig) throws IOException, InterruptedException {
        this.rig = rig;
        master = rig.redis(SETTINGS);
        replica = startReplica(rig, master);
        sentinel = rig.redis(
                "sentinel monitor %s 127.0.0.1 %d 1\nsentinel down-after-milliseconds %1$s 600000"
                        .formatted(NAME, master.port()),
                "--sentinel");
    }

    String url() {
        return "redis-sentinel://127.0.0.1:" + sentinel.port() + "/" + NAME;
    }

    void silence(Duration length) throws IOException, InterruptedException {
        rig.signal(master, "STOP");
        Thread.sleep(length.toMillis());
        rig.signal(master, "CONT");
    }

    /** Lowers {@code maxmemory} for this long, so that Redis evicts every key it may and refuses new writes. */
    void fill(Duration length) throws IOException, InterruptedException {
        callExpectingOk(master, "CONFIG", "SET", "maxmemory", "1");
        Thread.sleep(length.toMillis());
        callExpectingOk(master, "CONFIG", "SET", "maxmemory", "0");
    }

    void flush() throws IOException, InterruptedException {
        callExpectingOk(master, "FLUSHALL");
    }

    /** Breaks replication, so the replica misses every later write to the master, purges included. */
    void detachReplica() throws IOException, InterruptedException {
        // Otherwise the failover would wait for every master killed before to become a replica.
        call(sentinel, "SENTINEL", "RESET", NAME);
        sentinel.process()
                .await(
                        "see the replica",
                        () -> call(sentinel, "SENTINEL", "REPLICAS", NAME)
                                .lines()
                                .anyMatch(Integer.toString(replica.port())::equals));
        callExpectingOk(replica, "CONFIG", "SET", "masterauth", "wrong");
        call(replica, "CLIENT", "KILL", "TYPE", "master");
    }

    void failOver() throws IOException, InterruptedException {
        master.process().kill();
        sentinel.process()
                .await(
                        "fail over",
                        () -> call(sentinel, "SENTINEL", "FAILOVER", NAME).equals("OK"));
        master = replica;
        master.process().await("become master", () -> call(master, "ROLE").startsWith("master"));
        replica = startReplica(rig, master);
    }

    private static ServerProcess startReplica(Rig rig, ServerProcess of) throws IOException, InterruptedException {
        return rig.redis(SETTINGS + "\nreplicaof 127.0.0.1 " + of.port());
    }

    private void callExpectingOk(ServerProcess server, String... command) throws IOException, InterruptedException {
        String reply = call(server, command);
        if (!reply.equals("OK")) {
            throw new IOException("Redis replied to " + String.join(" ", command) + " with " + reply);
        }
    }

    private String call(ServerProcess server, String... command) throws IOException, InterruptedException {
        return rig.run(Stream.concat(Stream.of("redis-cli", "-h", "127.0.0.1", "-p", server.port()), Stream.of(command))
                .toArray());
    }
}
