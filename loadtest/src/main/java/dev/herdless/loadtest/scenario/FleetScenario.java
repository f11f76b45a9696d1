package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.mebibytes;
import static dev.herdless.loadtest.report.NumberFormats.millis;
import static dev.herdless.loadtest.report.NumberFormats.percent;

import dev.herdless.loadtest.load.Load;
import dev.herdless.loadtest.load.LoadGenerator;
import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.load.Samples;
import dev.herdless.loadtest.report.Table;
import dev.herdless.loadtest.rig.ChildProcess;
import dev.herdless.loadtest.rig.NodeProcess;
import dev.herdless.loadtest.rig.ServerOptions;
import dev.herdless.loadtest.rig.ServerProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

/** Three nodes and a Redis: purges, a flood of writes, and a Redis that stops responding. */
final class FleetScenario extends Scenario {
    private static final String READ = "/read/%d?" + LASTING;
    private static final int READ_KEYS = 1000;
    private static final int PURGES = 25;
    private static final Duration REDIS_TIMEOUT = Duration.ofMillis(100);

    private List<NodeProcess> nodes = List.of();

    FleetScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        var redis = rig.redis();
        nodes = rig.nodes(3, new ServerOptions().redis(redis).trackingMemory());
        warmUp(nodes);
        fill(nodes, READ_KEYS, READ);
        if (options.wants("writes")) {
            writes(redis);
        }
        if (options.wants("purge")) {
            purges();
        }
        if (options.wants("silent-redis")) {
            silentRedis(redis);
        }
    }

    private void purges() throws IOException, InterruptedException {
        report.progress("purging");
        for (int i = 0; i < 300; i++) {
            purge(i % 2 == 0 ? "urls" : "tags", "/warm-up/" + i);
        }
        var urls = new Samples();
        var tags = new Samples();
        for (int i = 0; i < PURGES; i++) {
            var target = "/purged/" + i + "?tag=one&" + LASTING;
            urls.add(timePurge("urls", target, target));
            tags.add(timePurge("tags", "one", target));
        }

        var many = "/many/%d?size=100&tag=many&" + LASTING;
        var large = new Samples();
        for (int round = 0; round < options.rounds; round++) {
            var load = Load.batch(ServerProcess.ports(nodes), 100_000, n -> LoadRequest.get(many.formatted(n)));
            expectNoFailure("storing 100,000 entries", runWithProgress("storing 100,000 tagged entries", load));
            large.add(timePurge("tags", "many", many.formatted(0)));
        }

        var table =
                report.table("Time until three nodes have confirmed a purge", "Purge", "Purges", "Median", "Slowest");
        row(table, "One URL", urls);
        row(table, "A tag on one entry", tags);
        row(table, "A tag on 100,000 entries", large);
    }

    private static void row(Table table, String label, Samples nanos) {
        table.row(label, nanos.count(), millis(nanos.median()), millis(nanos.max()));
    }

    /** Caches the target on every node, times its purge, and checks that no node serves the old response afterwards. */
    private double timePurge(String field, String value, String target) throws IOException, InterruptedException {
        fill(nodes, 1, target);
        long startNanos = System.nanoTime();
        purge(field, value);
        long tookNanos = System.nanoTime() - startNanos;
        var after = Load.burst(ServerProcess.ports(nodes), nodes.size(), n -> LoadRequest.get(target))
                .check(response -> response.matchesOrigin() && response.madeNanos() - startNanos > 0);
        expectNoFailure("the reads after purging " + value, LoadGenerator.run(after));
        return (double) tookNanos;
    }

    private void purge(String field, String value) throws IOException, InterruptedException {
        var receipt = nodes.get(0).admin("POST", "/purge", "{\"%s\":[\"%s\"]}".formatted(field, value));
        if (receipt.statusCode() != 200 || ChildProcess.numberIn(receipt.body(), "\"applied\"\\s*:\\s*(\\d+)") != 3) {
            throw new IOException("Three nodes did not confirm a purge: " + receipt.body());
        }
    }

    private void writes(ServerProcess redis) throws IOException, InterruptedException {
        var length = options.durationOr(6);
        var table = report.table(
                "2,000 reads/s during writes to other URLs, %d s a row".formatted(length.toSeconds()),
                "Writes/s",
                "Hit ratio",
                "Errors",
                "A node's live memory after",
                "Redis's resident size after");
        int step = 0;
        for (int perSecond : List.of(0, 1000, 1000)) {
            var folder = "/written/" + step++ + "/";
            var writes = LoadGenerator.start(Load.steady(
                    ServerProcess.ports(nodes), perSecond, length, n -> LoadRequest.post(folder + n, "{}")));
            var fetches = rig.origin().watch("/read/");
            var reads = runWithProgress(
                    "reads during " + perSecond + " writes/s",
                    Load.steady(
                            ServerProcess.ports(nodes),
                            2000,
                            length,
                            n -> LoadRequest.get(READ.formatted(n % READ_KEYS))));
            long failed = reads.failed() + writes.result().join().failed();
            table.row(
                    perSecond,
                    percent(1 - (double) fetches.total() / reads.succeeded()),
                    failed,
                    mebibytes((double) nodes.get(0).liveBytes()),
                    mebibytes((double) redis.process().residentBytes()));
            report.expect(fetches.total() == 0 && failed == 0, "only hits and no error during writes to other URLs");
        }
    }

    private void silentRedis(ServerProcess redis) throws IOException, InterruptedException {
        var slow = new LongAdder();
        var load = Load.steady(
                        ServerProcess.ports(nodes),
                        2000,
                        options.durationOr(10),
                        n -> LoadRequest.get(READ.formatted(n % 10 == 0 ? READ_KEYS + n : n % READ_KEYS)))
                .listener(response -> slow.add(response.latencyNanos() >= REDIS_TIMEOUT.toNanos() ? 1 : 0));
        rig.signal(redis, "STOP");
        var results = runWithProgress("Redis is silent", load);
        rig.signal(redis, "CONT");

        double share = (double) slow.sum() / results.succeeded();
        report.table(
                        "Redis stopped by SIGSTOP: 2,000 requests/s, a tenth of them for new keys",
                        "Requests",
                        "Errors",
                        "Took Redis's timeout or longer",
                        "Share",
                        "Slowest")
                .row(
                        results.succeeded(),
                        results.failed(),
                        slow.sum(),
                        percent(share),
                        millis(results.latencyNanos().max()));
        expectNoFailure("Redis's silence", results);
        report.expect(share < 0.01, "under 1% of requests to pay Redis's timeout");
    }
}
