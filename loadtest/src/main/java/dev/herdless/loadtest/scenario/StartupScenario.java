package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.mebibytes;
import static dev.herdless.loadtest.report.NumberFormats.millis;
import static dev.herdless.loadtest.report.NumberFormats.percent;

import dev.herdless.loadtest.load.Load;
import dev.herdless.loadtest.load.LoadGenerator;
import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.load.Samples;
import dev.herdless.loadtest.report.Table;
import dev.herdless.loadtest.rig.ImageCommand;
import dev.herdless.loadtest.rig.NodeProcess;
import dev.herdless.loadtest.rig.ServerOptions;
import dev.herdless.loadtest.throughput.Round;
import dev.herdless.loadtest.throughput.RoundRunner;
import dev.herdless.loadtest.throughput.Traffic;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** How soon a new node is ready, and how soon it is fast. Its cache starts empty. */
final class StartupScenario extends Scenario {
    private static final int MAX_SECONDS = 20;
    private static final int STEADY_SECONDS = 3;

    StartupScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        var table = report.table(
                "A new node: the median of %d starts".formatted(options.rounds),
                "Node",
                "From launch to ready",
                "Resident when ready",
                "Full speed, requests/s",
                "Share of it in the first second",
                "Second",
                "Third",
                "Fourth",
                "Errors",
                "A bystander's slowest response");
        if (rig.checkout().hasAotCache()) {
            report.progress("making an AOT cache");
            var cache = "-XX:AOTCache=" + rig.aotCache();
            var rehearsal = ImageCommand.rehearsalArgument(rig.checkout());
            measure(
                    table,
                    "All cores, shared with the load; as in the image",
                    new ServerOptions().jvm(cache).jvm(rehearsal));
            measure(
                    table,
                    "One core; as in the image",
                    new ServerOptions().jvm(cache).jvm(rehearsal).pinned());
            measure(
                    table,
                    "One core; AOT cache, no rehearsal",
                    new ServerOptions().jvm(cache).pinned());
        } else {
            report.note("This Java cannot make the AOT cache that the image starts with");
        }
        measure(table, "One core", new ServerOptions().pinned());
    }

    private void measure(Table table, String label, ServerOptions setup) throws IOException, InterruptedException {
        report.progress(label);
        var node = rig.node(setup);
        // Warms up the origin's JIT, so that its slow start is not mistaken for the node's.
        load(node, Benchmark.hits("new", 1024).keys(Integer.MAX_VALUE));

        var readyNanos = new Samples();
        var idleBytes = new Samples();
        var slowestNanos = new Samples();
        var starts = new ArrayList<List<Round>>();
        for (int round = 0; round < options.rounds; round++) {
            node.process().kill();
            long startNanos = System.nanoTime();
            node.restart();
            readyNanos.add((double) (System.nanoTime() - startNanos));
            idleBytes.add((double) node.process().residentBytes());
            // wrk does not notice a request that is never responded to.
            var bystander = LoadGenerator.start(Load.steady(
                    List.of(node.port()), 20, Duration.ofHours(1), n -> LoadRequest.get("/bystander?" + LASTING)));
            starts.add(load(node, Benchmark.hits("hit", 1024)));
            var results = bystander.stop();
            expectNoFailure("a bystander's load on a new node", results);
            slowestNanos.add(results.latencyNanos().max());
        }
        rig.stopAll();

        long failed = starts.stream()
                .flatMap(List::stream)
                .mapToLong(second -> second.counts().failed())
                .sum();
        IntFunction<String> share =
                second -> percent(median(starts, start -> start.get(second).perSecond() / fullSpeed(start)));
        table.row(
                label,
                millis(readyNanos.median()),
                mebibytes(idleBytes.median()),
                median(starts, StartupScenario::fullSpeed),
                share.apply(0),
                share.apply(1),
                share.apply(2),
                share.apply(3),
                failed,
                millis(slowestNanos.max()));
        report.expect(failed == 0, "no error while the node warms up");
    }

    /** Second by second, until the last three were steady. */
    private List<Round> load(NodeProcess node, Traffic traffic) throws IOException, InterruptedException {
        var runner = new RoundRunner(rig, node, traffic);
        var seconds = new ArrayList<Round>();
        while (seconds.size() <= STEADY_SECONDS
                || (seconds.size() < MAX_SECONDS && !last(seconds).allMatch(Round::isSteady))) {
            seconds.add(runner.run(1));
        }
        return seconds;
    }

    private static double fullSpeed(List<Round> seconds) {
        return last(seconds).mapToDouble(Round::perSecond).average().orElseThrow();
    }

    private static Stream<Round> last(List<Round> seconds) {
        return seconds.stream().skip(seconds.size() - STEADY_SECONDS);
    }

    private static double median(List<List<Round>> starts, ToDoubleFunction<List<Round>> figure) {
        var samples = new Samples();
        starts.stream().mapToDouble(figure).forEach(samples::add);
        return samples.median();
    }
}
