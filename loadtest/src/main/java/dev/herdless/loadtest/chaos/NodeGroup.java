package dev.herdless.loadtest.chaos;

import dev.herdless.loadtest.rig.ChildProcess;
import dev.herdless.loadtest.rig.NodeProcess;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.random.RandomGenerator;

/**
 * The nodes that receive requests. As behind a load balancer, a killed node gets none until it is ready again.
 * Thread-safe.
 */
final class NodeGroup {
    /** @param number identifies the node in the history; a restart gives it a new one */
    record Running(NodeProcess node, int number) {}

    private final List<Running> running = new CopyOnWriteArrayList<>();
    private volatile int started;

    NodeGroup(List<NodeProcess> nodes) throws IOException, InterruptedException {
        for (NodeProcess node : nodes) {
            admit(node);
        }
    }

    List<Running> all() {
        return List.copyOf(running);
    }

    Running any(RandomGenerator random) {
        List<Running> now = all();
        return now.get(random.nextInt(now.size()));
    }

    /** The number of the next node to be admitted. */
    int started() {
        return started;
    }

    void killAndRestart(Running victim) throws IOException, InterruptedException {
        victim.node().process().kill();
        running.remove(victim);
        victim.node().restart();
        admit(victim.node());
    }

    void awaitRedis() throws IOException, InterruptedException {
        for (Running each : running) {
            awaitRedis(each.node());
        }
    }

    private synchronized void admit(NodeProcess node) throws IOException, InterruptedException {
        awaitRedis(node);
        running.add(new Running(node, started++));
    }

    private static void awaitRedis(NodeProcess node) throws IOException, InterruptedException {
        node.process().await("reach Redis", () -> {
            Thread.sleep(100);
            return ChildProcess.numberIn(node.admin("GET", "/metrics", "").body(), "(?m)^herdless_redis_up (\\d)") == 1;
        });
    }
}
