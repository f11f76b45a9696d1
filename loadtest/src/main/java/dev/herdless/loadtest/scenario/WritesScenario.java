package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.millis;
import static dev.herdless.loadtest.report.NumberFormats.tenths;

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

/**
 * One key that is written more often than it can be fetched, so every fetch is invalidated before it ends. No read may
 * fail, and each should end within three fetch times.
 */
final class WritesScenario extends Scenario {
    private static final int READS_PER_SECOND = 150;
    private static final int WRITES_PER_SECOND = 10;
    private static final int FETCH_MILLIS = 200;
    private static final String ROUTES = "routes: [{path: /strict/**, consistency: strict}]";

    private final Duration length = options.durationOr(20);
    private final Table table = report.table(
            "One key with %d reads/s and %d writes/s, a %d ms origin, %d s a row"
                    .formatted(READS_PER_SECOND, WRITES_PER_SECOND, FETCH_MILLIS, length.toSeconds()),
            "Nodes",
            "Route",
            "Reads",
            "Errors",
            "Median",
            "p99",
            "Slowest",
            "Fetches/s");

    WritesScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        measureRoutes(rig.nodes(1, new ServerOptions().yaml(ROUTES)));
        measureRoutes(rig.nodes(3, new ServerOptions().redis(rig.redis()).yaml(ROUTES)));
        report.note("The times are those of the reads that succeeded.");
    }

    private void measureRoutes(List<NodeProcess> nodes) throws InterruptedException {
        warmUp(nodes);
        for (var route : List.of("eventual", "strict")) {
            if (options.wants(route)) {
                measure(nodes, route);
            }
        }
    }

    private void measure(List<NodeProcess> nodes, String route) throws InterruptedException {
        var label = route + " reads on " + (nodes.size() == 1 ? "one node" : nodes.size() + " nodes");
        var target = "/%s/%d?delay=%d&%s".formatted(route, nodes.size(), FETCH_MILLIS, LASTING);
        var ports = ServerProcess.ports(nodes);
        var atOrigin = rig.origin().watch(target);
        var writer =
                LoadGenerator.start(Load.steady(ports, WRITES_PER_SECOND, length, n -> LoadRequest.post(target, "{}")));
        var reads = runWithProgress(label, Load.steady(ports, READS_PER_SECOND, length, n -> LoadRequest.get(target)));
        var writes = writer.result().join();

        // The origin counts the writes too, since they have the same URL.
        long fetches = atOrigin.total() - writes.succeeded();
        var latency = reads.latencyNanos();
        table.row(
                nodes.size(),
                route,
                reads.succeeded() + reads.failed(),
                reads.failed(),
                millis(latency.median()),
                millis(latency.percentile(99)),
                millis(latency.max()),
                tenths(1000.0 * fetches / length.toMillis()));
        expectNoFailure("the " + label, reads);
        expectNoFailure("the writes during the " + label, writes);
    }
}
