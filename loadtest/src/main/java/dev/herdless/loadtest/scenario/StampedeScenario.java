package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.millis;

import dev.herdless.loadtest.load.Load;
import dev.herdless.loadtest.load.LoadGenerator;
import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.load.Samples;
import dev.herdless.loadtest.report.Table;
import dev.herdless.loadtest.rig.Contender;
import dev.herdless.loadtest.rig.ServerProcess;
import java.io.IOException;
import java.util.List;

/** Three nodes of each cache in front of one slow origin: a hot key, a cold key, and a fetch whose node dies. */
final class StampedeScenario extends Scenario {
    private static final int NODES = 3;
    private static final int COLD_CLIENTS = 600;
    private static final int UNMEASURED_BURSTS = 8;

    private final HotKeyScenario hotKey;

    StampedeScenario(Context context) {
        super(context);
        hotKey = new HotKeyScenario(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        var hot = hotKey.trial("Three nodes", 2_500, 10, options.durationOr(35));
        var chart = report.chart("stampede", "One hot key on three nodes", "origin fetches; fewer is better");
        var cold = report.table(
                "600 clients at once on a cold key, over three nodes",
                "Cache",
                "Fetches",
                "Errors",
                "Median delay after the origin's response",
                "Spread");
        for (var contender : options.products()) {
            var servers = startNodes(contender, NODES);
            warmUp(servers);
            if (options.wants("hot")) {
                chart.bar(contender.toString(), (double) hotKey.measure(hot, contender, servers));
            }
            if (options.wants("hot") && contender == Contender.VARNISH) {
                hotKey.measure(hot, contender, servers, "varnish, told to refresh 1 s early", "/hot/early/");
            }
            if (options.wants("cold")) {
                coldKey(cold, contender, ServerProcess.ports(servers));
            }
            if (options.wants("killed") && contender.isHerdless()) {
                killedHolder(servers);
            }
            rig.stopAll();
        }
    }

    private void coldKey(Table table, Contender contender, List<Integer> ports) {
        report.progress(contender + ": 600 clients on a cold key");
        var medians = new Samples();
        long mostFetches = 0;
        long failed = 0;
        for (int round = contender.isHerdless() ? -UNMEASURED_BURSTS : 0; round < options.rounds; round++) {
            var request = LoadRequest.get("/cold/" + round + "?delay=" + HotKeyScenario.DELAY_MILLIS + "&" + LASTING);
            var fetches = rig.origin().watch("/cold/");
            var lags = new Samples();
            var results = LoadGenerator.run(Load.burst(ports, COLD_CLIENTS, n -> request)
                    .listener(response -> lags.add((double) (response.doneNanos() - response.madeNanos()))));
            mostFetches = Math.max(mostFetches, fetches.total());
            failed += results.failed();
            if (round >= 0) {
                medians.add(lags.median());
            }
        }
        table.row(
                contender,
                mostFetches,
                failed,
                millis(medians.median()),
                millis(medians.min()) + " to " + millis(medians.max()));
        report.expect(
                !contender.isHerdless() || (mostFetches == 1 && failed == 0), "one fetch of a cold key, no error");
    }

    private void killedHolder(List<ServerProcess> nodes) throws IOException, InterruptedException {
        report.progress("killing the node that is fetching");
        var request = LoadRequest.get("/killed?delay=2000&" + LASTING);
        var fetches = rig.origin().watch("/killed");
        var holder = nodes.get(0);
        LoadGenerator.start(Load.burst(List.of(holder.port()), 1, n -> request));
        holder.process().await("fetch", () -> fetches.total() > 0);
        var waiters = LoadGenerator.start(Load.burst(ServerProcess.ports(nodes.subList(1, NODES)), 400, n -> request));
        Thread.sleep(700);
        holder.process().kill();

        var results = waiters.result().join();
        long successors = fetches.total() - 1;
        report.table(
                        "The node that is fetching is killed 0.7 s into a 2 s fetch, with 400 waiters on the others",
                        "Successors",
                        "Waiters served",
                        "Errors",
                        "Longest wait")
                .row(
                        successors,
                        results.succeeded(),
                        results.failed(),
                        millis(results.latencyNanos().max()));
        report.expect(successors == 1, "one successor to the killed node");
        expectNoFailure("the wait for a killed node", results);
    }
}
