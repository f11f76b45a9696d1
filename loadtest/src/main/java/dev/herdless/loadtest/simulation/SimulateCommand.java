package dev.herdless.loadtest.simulation;

import dev.herdless.loadtest.history.Promise;
import dev.herdless.loadtest.history.Trace;
import dev.herdless.loadtest.history.Verdict;
import dev.herdless.loadtest.report.ScenarioReport;
import dev.herdless.loadtest.rig.Checkout;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "simulate", description = "Checks the promises in seeded histories of a simulated fleet.")
public final class SimulateCommand implements Callable<Integer> {
    /** The run goes on after a failure, so that one fault does not hide another. */
    private static final int MAX_FAILURES = 100;

    @Option(names = "--histories", paramLabel = "N", description = "How many (default: ${DEFAULT-VALUE}).")
    long histories = 1_000_000;

    @Option(names = "--seed", paramLabel = "N", description = "Of the first (default: ${DEFAULT-VALUE}).")
    long seed = 1;

    @Option(names = "--trace", description = "Prints the whole history of that one seed instead.")
    boolean trace;

    @Option(names = "--without", paramLabel = "CHECK", description = "Of ${COMPLETION-CANDIDATES}, in Redis's model.")
    Omission omission = Omission.NONE;

    @Override
    public Integer call() throws IOException {
        if (trace) {
            System.out.print(Trace.whole(Simulation.run(seed, omission)));
            return 0;
        }
        long startNanos = System.nanoTime();
        Verdict verdict = new Verdict();
        int failed = 0;
        for (long done = 0; done < histories; ) {
            SeedSweep sweep = SeedSweep.run(seed + done, histories - done, omission);
            done += sweep.histories();
            verdict.add(sweep.verdict());
            if (sweep.failure() != null) {
                System.out.print(sweep.failure());
                if (++failed == MAX_FAILURES) {
                    return 1;
                }
            }
        }
        ScenarioReport report = new ScenarioReport();
        var table = report.table("%,d histories from seed %d".formatted(histories, seed), "Promise", "Cases checked");
        for (Promise promise : Promise.values()) {
            table.row(promise.title(), verdict.cases(promise));
        }
        report.note(failed + " broke a promise. It took "
                + Duration.ofNanos(System.nanoTime() - startNanos).toSeconds() + " s on one thread.");
        report.publish(Checkout.findRoot().resolve("loadtest/target/results"), "simulate");
        return failed == 0 ? 0 : 1;
    }
}
