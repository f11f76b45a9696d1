package dev.herdless.loadtest.scenario;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.herdless.loadtest.chaos.FaultInjector;
import dev.herdless.loadtest.history.Checker;
import dev.herdless.loadtest.history.Fault;
import dev.herdless.loadtest.history.Promise;
import dev.herdless.loadtest.history.ReadResult;
import dev.herdless.loadtest.history.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.util.TreeMap;

/** Three nodes, Redis and the origin fail in every way under load, and the checker judges what clients saw. */
final class ChaosScenario extends Scenario {
    private static final int TRACE_LINES = 25;

    ChaosScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        var history = FaultInjector.run(rig, options.durationOr(600), report);
        var verdict = Checker.check(history, FaultInjector.TERMS);
        var table = report.table("Three nodes under faults", "Promise", "Cases", "Broken");
        for (var promise : Promise.values()) {
            var broken = verdict.violations().stream()
                    .filter(violation -> violation.promise() == promise)
                    .toList();
            table.row(promise.title(), verdict.cases(promise), broken.size());
            if (!broken.isEmpty()) {
                report.fail(broken.get(0).toString());
                System.err.print(Trace.before(broken.get(0), history, TRACE_LINES));
            }
        }
        var results = history.results();
        report.note("%,d reads, of which %,d failed, and %,d fetches"
                .formatted(
                        results.size(),
                        results.stream().filter(ReadResult::isFailure).count(),
                        history.fetchCount()));
        report.note("Faults of nodes and Redis: "
                + history.faults().stream().collect(groupingBy(Fault::kind, TreeMap::new, counting())));
        Files.writeString(rig.checkout().results().resolve("chaos-history.txt"), Trace.whole(history));
    }
}
