package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.millis;

import dev.herdless.loadtest.load.Load;
import dev.herdless.loadtest.load.LoadGenerator;
import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.rig.Rig;
import dev.herdless.loadtest.rig.ServerOptions;
import dev.herdless.loadtest.rig.ServerProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/**
 * Checks that {@code max_concurrency} protects the origin when many keys expire together, and that clients see no error
 * when an origin server dies.
 */
final class ShieldScenario extends Scenario {
    private static final int KEYS = 5000;
    private static final int MAX_CONCURRENCY = 60;

    ShieldScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        if (options.wants("expiry")) {
            massExpiry();
            rig.stopAll();
        }
        if (options.wants("dead-server")) {
            deadServer();
        }
    }

    private void massExpiry() throws IOException, InterruptedException {
        var settings = "origin: api\norigins: {api: {servers: ['%s'], max_concurrency: %d}}\ndefaults: {ttl: 1m}"
                .formatted(Rig.url(rig.origin().port()), MAX_CONCURRENCY);
        var nodes = rig.nodes(3, new ServerOptions().redis(rig.redis()).yaml(settings));
        warmUp(nodes);
        var target = "/expiring/%d?delay=20&tag=expiring";
        fill(nodes, KEYS, target);

        // A soft purge ends every lifetime in the same instant, which no filling at a bounded rate could arrange.
        var receipt = nodes.get(0).admin("POST", "/purge", "{\"tags\":[\"expiring\"],\"soft\":true}");
        report.expect(receipt.statusCode() == 200, "the soft purge to be confirmed");
        var fetches = rig.origin().watch("/expiring/");
        var results = runWithProgress(
                "5,000 expired keys, each requested every second",
                Load.steady(
                        ServerProcess.ports(nodes),
                        KEYS,
                        options.durationOr(5),
                        n -> LoadRequest.get(target.formatted(n % KEYS))));
        double failedCommands = 0;
        for (var node : nodes) {
            failedCommands += node.metric("herdless_redis_failures_total");
        }
        report.table(
                        "5,000 keys expire at once on three nodes, and each is requested every second",
                        "max_concurrency",
                        "Most at once",
                        "Fetches",
                        "Failed Redis commands",
                        "Requests",
                        "Errors",
                        "p99")
                .row(
                        MAX_CONCURRENCY,
                        fetches.mostAtOnce(),
                        fetches.total(),
                        Math.round(failedCommands),
                        results.succeeded(),
                        results.failed(),
                        millis(results.latencyNanos().percentile(99)));
        report.expect(fetches.total() > MAX_CONCURRENCY, "the expired keys to be fetched again");
        report.expect(fetches.mostAtOnce() <= MAX_CONCURRENCY, "at most max_concurrency fetches at once");
        expectNoFailure("the mass expiry", results);
    }

    private void deadServer() throws IOException, InterruptedException {
        var victim = rig.separateOrigin();
        var node = rig.node(new ServerOptions()
                .yaml("origin: pair\norigins: {pair: {servers: ['%s', '%s']}}"
                        .formatted(victim.url(), Rig.url(rig.origin().port()))));
        warmUp(List.of(node));
        report.progress("killing one of two origin servers");
        var half = options.durationOr(6).dividedBy(2);
        var survivor = rig.origin().watch("/live/");
        var generator = LoadGenerator.start(Load.steady(
                List.of(node.port()),
                1000,
                Duration.ofHours(1),
                n -> LoadRequest.get("/live/" + n + "?delay=50&cache=no-store")));
        Thread.sleep(half.toMillis());
        victim.process().kill();
        Thread.sleep(half.toMillis());

        var results = generator.stop();
        long byVictim = results.succeeded() - survivor.total();
        report.table(
                        "One of two origin servers is killed under 1,000 uncacheable GETs/s of 50 ms",
                        "Requests",
                        "Served by the killed server",
                        "Errors",
                        "Slowest")
                .row(
                        results.succeeded(),
                        byVictim,
                        results.failed(),
                        millis(results.latencyNanos().max()));
        report.expect(byVictim > 0, "both servers to take requests before the kill");
        expectNoFailure("the loss of a server", results);
    }
}
