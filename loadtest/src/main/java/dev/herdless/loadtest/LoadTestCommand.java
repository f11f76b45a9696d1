package dev.herdless.loadtest;

import dev.herdless.config.Units;
import dev.herdless.loadtest.report.ScenarioReport;
import dev.herdless.loadtest.rig.Checkout;
import dev.herdless.loadtest.rig.Rig;
import dev.herdless.loadtest.scenario.ScenarioCatalog;
import dev.herdless.loadtest.scenario.ScenarioOptions;
import dev.herdless.loadtest.simulation.MutateCommand;
import dev.herdless.loadtest.simulation.SimulateCommand;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

/** Runs scenarios one after another. Exits with 0 if all passed, 1 if an expectation failed, and 2 for wrong usage. */
@Command(
        name = "loadtest",
        description = "Puts Herdless and its peers under load, on loopback. See loadtest/README.md.",
        subcommands = {OriginCommand.class, SimulateCommand.class, MutateCommand.class},
        sortOptions = false)
public final class LoadTestCommand implements Callable<Integer> {
    @Parameters(paramLabel = "SCENARIO", description = "One or more of ${COMPLETION-CANDIDATES}.")
    List<ScenarioCatalog> scenarios = new ArrayList<>();

    @Mixin
    ScenarioOptions options = new ScenarioOptions();

    @Option(names = "--java", paramLabel = "FILE", description = "The java that runs Herdless (default: the newest).")
    @Nullable
    Path java;

    @Option(names = "--jvm-arg", paramLabel = "ARG", description = "One more argument for Herdless's JVM.")
    List<String> jvmArguments = new ArrayList<>();

    @Option(names = "--help", usageHelp = true, scope = CommandLine.ScopeType.INHERIT, description = "Shows this.")
    boolean help;

    public static void main(String[] arguments) {
        // Netty's leak detection would show in the latencies that the generator measures.
        System.setProperty("io.netty.leakDetection.level", "disabled");
        System.exit(new CommandLine(new LoadTestCommand())
                .registerConverter(Duration.class, Units::duration)
                .setExpandAtFiles(false)
                .execute(arguments));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        checkUsage();
        var checkout = new Checkout(Checkout.findRoot(), java == null ? Checkout.newestJava() : java, jvmArguments);
        boolean passed = true;
        for (var scenario : scenarios) {
            System.err.println(scenario + ", on " + checkout.java());
            long startNanos = System.nanoTime();
            var report = new ScenarioReport();
            try (var rig = new Rig(checkout, scenario.toString())) {
                scenario.run(rig, options, report);
            } catch (IOException | UncheckedIOException e) {
                report.fail(scenario + " could not continue: " + e.getMessage());
            }
            report.publish(checkout.results(), scenario.toString());
            System.err.printf(
                    "%s took %d s. Results and logs are in %s%n",
                    scenario, Duration.ofNanos(System.nanoTime() - startNanos).toSeconds(), checkout.results());
            passed &= report.passed();
        }
        return passed ? 0 : 1;
    }

    private void checkUsage() {
        var parts = scenarios.stream().flatMap(each -> each.parts().stream()).toList();
        if (scenarios.isEmpty()) {
            throw usage("Name a scenario.");
        }
        if (!parts.containsAll(options.parts())) {
            throw usage("For " + scenarios + ", --only takes " + parts + ".");
        }
        if (!options.arePositive()) {
            throw usage("--rounds, --seconds and --scale must be 1 or more, and --duration 1s or more.");
        }
    }

    private static ParameterException usage(String problem) {
        return new ParameterException(new CommandLine(new LoadTestCommand()), problem);
    }
}
