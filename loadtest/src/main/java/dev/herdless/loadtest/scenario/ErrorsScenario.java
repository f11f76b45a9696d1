package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.millis;
import static dev.herdless.loadtest.report.NumberFormats.tenths;

import dev.herdless.loadtest.load.Load;
import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.report.Table;
import dev.herdless.loadtest.rig.NodeProcess;
import dev.herdless.loadtest.rig.ServerOptions;
import dev.herdless.loadtest.rig.ServerProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/**
 * A cold key whose origin fails at once. There is no stale entry to serve, and a fetch ends too soon for many requests
 * to join it, so only a back-off keeps the load from the origin.
 */
final class ErrorsScenario extends Scenario {
    private static final int PER_SECOND = 2000;

    private final Duration length = options.durationOr(10);
    private final Table table = report.table(
            "A cold key whose origin returns 500 at once, %,d requests/s, %d s a row"
                    .formatted(PER_SECOND, length.toSeconds()),
            "Nodes",
            "Requests",
            "Fetches",
            "Fetches/s",
            "Median",
            "p99");

    ErrorsScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        measure(rig.nodes(1, new ServerOptions()));
        measure(rig.nodes(3, new ServerOptions().redis(rig.redis())));
    }

    private void measure(List<NodeProcess> nodes) throws InterruptedException {
        warmUp(nodes);
        var label = "a failing key on " + (nodes.size() == 1 ? "one node" : nodes.size() + " nodes");
        var target = "/failing/" + nodes.size() + "?status=500";
        var fetches = rig.origin().watch(target);
        var results = runWithProgress(
                label,
                Load.steady(ServerProcess.ports(nodes), PER_SECOND, length, n -> LoadRequest.get(target))
                        .check(response -> response.status() >= 500));
        table.row(
                nodes.size(),
                results.succeeded() + results.failed(),
                fetches.total(),
                tenths(1000.0 * fetches.total() / length.toMillis()),
                millis(results.latencyNanos().median()),
                millis(results.latencyNanos().percentile(99)));
        report.expect(
                results.failed() == 0, "a 5xx response to each request for " + label + ", not " + results.failures());
    }
}
