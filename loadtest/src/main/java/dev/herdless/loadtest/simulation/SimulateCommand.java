package dev.herdless.loadtest.simulation;

import dev.herdless.loadtest.history.Promise;
import dev.herdless.loadtest.history.Trace;
import dev.herdless.loadtest.report.ScenarioReport;
import dev.herdless.loadtest.rig.Checkout;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "simulate", description = "Checks the promises in seeded histories of a simulated fleet.")
public final class SimulateCommand implements Callable<Integer> {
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
        SeedSweep sweep = SeedSweep.run(seed, histories, omission);
        if (sweep.failure() != null) {
            System.out.print(sweep.failure());
            return 1;
        }
        ScenarioReport report = new ScenarioReport();
        var table = report.table("%,d histories from seed %d".formatted(histories, seed), "Promise", "Cases held");
        for (Promise promise : Promise.values()) {
            table.row(promise.title(), sweep.verdict().cases(promise));
        }
        report.note(
                "It took " + Duration.ofNanos(System.nanoTime() - startNanos).toSeconds() + " s on one thread.");
        report.publish(Checkout.findRoot().resolve("loadtest/target/results"), "simulate");
        return 0;
    }
}
