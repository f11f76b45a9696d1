package dev.herdless.loadtest.scenario;

import dev.herdless.loadtest.rig.Contender;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The command-line options that narrow or lengthen a scenario. Picocli sets the fields. */
public final class ScenarioOptions {
    @Option(names = "--only", split = ",", paramLabel = "PART", description = "Runs only these parts or paths.")
    List<String> parts = new ArrayList<>();

    @Option(names = "--contenders", split = ",", paramLabel = "NAME", description = "Any of ${COMPLETION-CANDIDATES}.")
    List<Contender> contenders = new ArrayList<>();

    @Option(names = "--rounds", paramLabel = "N", description = "Measured rounds (default: ${DEFAULT-VALUE}).")
    int rounds = 3;

    @Option(names = "--seconds", paramLabel = "N", description = "The length of a round (default: ${DEFAULT-VALUE}).")
    int roundSeconds = 1;

    @Option(names = "--duration", paramLabel = "TIME", description = "The length of a steady load, such as 12s or 5m.")
    @Nullable
    Duration duration;

    @Option(
            names = "--warm-up",
            paramLabel = "TIME",
            description = "Warms a JVM up for at most this long (default: 40s).")
    Duration warmUpLimit = Duration.ofSeconds(40);

    public List<String> parts() {
        return parts;
    }

    public boolean arePositive() {
        return rounds > 0 && roundSeconds > 0 && durationOr(1).toSeconds() > 0;
    }

    boolean wants(String part) {
        return parts.isEmpty() || parts.contains(part);
    }

    boolean wants(Contender contender) {
        return contenders.isEmpty() || contenders.contains(contender);
    }

    List<Contender> products() {
        return Contender.PRODUCTS.stream().filter(this::wants).toList();
    }

    Duration durationOr(int seconds) {
        return duration == null ? Duration.ofSeconds(seconds) : duration;
    }
}
