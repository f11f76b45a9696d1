package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.millis;

import dev.herdless.loadtest.load.Load;
import dev.herdless.loadtest.load.LoadGenerator;
import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.report.Table;
import dev.herdless.loadtest.rig.NodeProcess;
import dev.herdless.loadtest.rig.ServerOptions;
import dev.herdless.loadtest.rig.ServerProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** Three nodes behind a load balancer are reloaded and restarted, and neither clients nor the origin may notice. */
final class RolloutScenario extends Scenario {
    private static final String CACHED = "/held/%d?delay=20&" + LASTING;
    private static final int KEYS = 200;

    private interface Change {
        void make() throws IOException, InterruptedException;
    }

    RolloutScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        var nodes = rig.nodes(3, new ServerOptions().redis(rig.redis()));
        var balancer = rig.balancer(nodes);
        warmUp(nodes);
        fill(nodes, KEYS, CACHED);
        var table = report.table(
                "Three nodes behind a balancer: 1,000 requests/s, nine tenths for 200 cached keys",
                "Change",
                "Requests",
                "Errors",
                "Cached keys fetched again",
                "p99");
        if (options.wants("reloads")) {
            underLoad(table, balancer, "100 reloads of each node", () -> reload(nodes));
        }
        if (options.wants("restart")) {
            underLoad(table, balancer, "A rolling restart", () -> restart(nodes));
        }
    }

    private void underLoad(Table table, ServerProcess balancer, String label, Change change)
            throws IOException, InterruptedException {
        report.progress(label);
        var fetches = rig.origin().watch("/held/");
        var generator = LoadGenerator.start(Load.steady(
                List.of(balancer.port()),
                1000,
                Duration.ofHours(1),
                n -> LoadRequest.get(
                        n % 10 == 0 ? "/live/" + n + "?delay=200&cache=no-store" : CACHED.formatted(n % KEYS))));
        try {
            change.make();
        } finally {
            generator.stop();
        }
        var results = generator.counts();
        table.row(
                label,
                results.succeeded(),
                results.failed(),
                fetches.total(),
                millis(results.latencyNanos().percentile(99)));
        expectNoFailure(label, results);
        report.expect(fetches.total() == 0, "no cached key to be fetched again in " + label);
    }

    private static void reload(List<NodeProcess> nodes) throws IOException, InterruptedException {
        for (int i = 1; i <= 100; i++) {
            for (var node : nodes) {
                node.configure("routes: [{path: /other/**, ttl: " + i + "s}]");
            }
        }
    }

    private void restart(List<NodeProcess> nodes) throws IOException, InterruptedException {
        for (var node : nodes) {
            node.process().terminate();
            int status = node.process().awaitExit(Duration.ofSeconds(40));
            report.expect(status == 0, "exit status 0 after SIGTERM, not " + status);
            node.restart();
            // Time for the balancer to see it, and for it to take load.
            Thread.sleep(1000);
        }
    }
}
