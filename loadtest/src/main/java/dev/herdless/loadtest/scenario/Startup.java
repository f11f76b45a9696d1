package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.Figures.mebibytes;
import static dev.herdless.loadtest.report.Figures.millis;
import static dev.herdless.loadtest.report.Figures.whole;
import static java.util.stream.Collectors.joining;

import dev.herdless.loadtest.load.Samples;
import dev.herdless.loadtest.rig.Setup;
import dev.herdless.loadtest.throughput.Round;
import dev.herdless.loadtest.throughput.Runner;
import java.io.IOException;
import java.util.ArrayList;

/** How soon a new node on one core is ready, and how soon it is fast. */
final class Startup extends Scenario {
    private static final int MAX_SECONDS = 60;

    Startup(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        var node = rig.node(new Setup().pinned());
        var readyNanos = new Samples();
        for (int round = 0; round < options.rounds; round++) {
            node.program().kill();
            long startNanos = System.nanoTime();
            node.restart();
            readyNanos.add((double) (System.nanoTime() - startNanos));
        }
        long idleBytes = node.program().residentBytes();

        var runner = new Runner(rig, node, Heat.hits("hit", 1024));
        var seconds = new ArrayList<Round>();
        while (seconds.stream().filter(Round::isSteady).count() < 2 && seconds.size() < MAX_SECONDS) {
            var second = runner.run(1);
            seconds.add(second);
            report.progress("second " + seconds.size() + ": " + whole(second.perSecond()) + " requests/s");
        }
        double full = seconds.get(seconds.size() - 1).perSecond();
        long slow = seconds.stream()
                .takeWhile(second -> second.perSecond() < full / 2)
                .count();
        long failed =
                seconds.stream().mapToLong(second -> second.counts().failed()).sum();

        var table = report.table("A new node on one core", "Measure", "Value");
        table.row("From launch to ready, median", millis(readyNanos.median()));
        table.row("Resident size when ready", mebibytes((double) idleBytes));
        table.row("Full speed, requests/s", full);
        table.row("First second of load at half speed or more", slow + 1);
        table.row("Errors and timeouts", failed);
        report.note("Requests in each second: "
                + seconds.stream().map(second -> whole(second.perSecond())).collect(joining("; ")));
        report.expect(failed == 0, "no error or timeout while the node warms up");
    }
}
