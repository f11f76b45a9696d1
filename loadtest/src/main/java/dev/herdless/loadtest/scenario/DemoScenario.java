package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.millis;

import dev.herdless.loadtest.load.Load;
import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.report.Table;
import dev.herdless.loadtest.rig.Rig;
import dev.herdless.loadtest.rig.ServerOptions;
import java.io.IOException;
import java.util.List;

/** The same load on a slow origin, first directly and then through one node. It needs nothing but Java. */
final class DemoScenario extends Scenario {
    DemoScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        var table = report.table(
                "1,000 requests/s for five products, from an origin that takes 320 ms",
                "",
                "Requests",
                "Origin fetches",
                "Most at once",
                "Median",
                "p99",
                "Errors");
        send(table, "Without Herdless", rig.origin().port());

        var node = rig.node(new ServerOptions().yaml("defaults: {ttl: 10s}"));
        report.progress("Herdless is up, with ttl: 10s. Watch it at " + Rig.url(node.adminPort()));
        send(table, "With Herdless", node.port());
        report.note("Herdless started empty, so only its first clients waited. After that it fetched each product"
                + " again shortly before it expired, once, while the clients got the cached response.");
    }

    private void send(Table table, String label, int port) throws InterruptedException {
        var length = options.durationOr(20);
        var fetches = rig.origin().watch("/products/");
        var results = runWithProgress(
                label + ": 1,000 requests/s for " + length.toSeconds() + " s",
                Load.steady(List.of(port), 1000, length, n -> LoadRequest.get("/products/" + n % 5 + "?delay=320")));
        var latency = results.latencyNanos();
        table.row(
                label,
                results.succeeded(),
                fetches.total(),
                fetches.mostAtOnce(),
                millis(latency.median()),
                millis(latency.percentile(99)),
                results.failed());
        expectNoFailure(label, results);
    }
}
