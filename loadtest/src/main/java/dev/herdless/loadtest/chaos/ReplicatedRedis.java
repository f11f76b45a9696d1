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

    /** It evicts all that it may, and refuses the rest. */
    void fill(Duration length) throws IOException, InterruptedException {
        order(master, "CONFIG", "SET", "maxmemory", "1");
        Thread.sleep(length.toMillis());
        order(master, "CONFIG", "SET", "maxmemory", "0");
    }

    void flush() throws IOException, InterruptedException {
        order(master, "FLUSHALL");
    }

    /** From now on the replica misses what the master is told, purges included. */
    void detachReplica() throws IOException, InterruptedException {
        // Otherwise the failover would wait for every master killed before to become a replica.
        ask(sentinel, "SENTINEL", "RESET", NAME);
        sentinel.program()
                .await(
                        "see the replica",
                        () -> ask(sentinel, "SENTINEL", "REPLICAS", NAME)
                                .lines()
                                .anyMatch(Integer.toString(replica.port())::equals));
        order(replica, "CONFIG", "SET", "masterauth", "wrong");
        ask(replica, "CLIENT", "KILL", "TYPE", "master");
    }

    void failOver() throws IOException, InterruptedException {
        master.program().kill();
        sentinel.program()
                .await(
                        "fail over",
                        () -> ask(sentinel, "SENTINEL", "FAILOVER", NAME).equals("OK"));
        master = replica;
        master.program().await("become master", () -> ask(master, "ROLE").startsWith("master"));
        replica = startReplica(rig, master);
    }

    private static ServerProcess startReplica(Rig rig, ServerProcess of) throws IOException, InterruptedException {
        return rig.redis(SETTINGS + "\nreplicaof 127.0.0.1 " + of.port());
    }

    private void order(ServerProcess server, String... command) throws IOException, InterruptedException {
        String reply = ask(server, command);
        if (!reply.equals("OK")) {
            throw new IOException("Redis answered " + String.join(" ", command) + " with " + reply);
        }
    }

    private String ask(ServerProcess server, String... command) throws IOException, InterruptedException {
        return rig.run(Stream.concat(Stream.of("redis-cli", "-h", "127.0.0.1", "-p", server.port()), Stream.of(command))
                .toArray());
    }
}
