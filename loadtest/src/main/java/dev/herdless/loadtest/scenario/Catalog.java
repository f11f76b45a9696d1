package dev.herdless.loadtest.scenario;

import dev.herdless.loadtest.report.Report;
import dev.herdless.loadtest.rig.Rig;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** Every scenario, with the parts that {@code --only} can name. */
public enum Catalog {
    DEMO(Demo::new, List.of()),
    STAMPEDE(Stampede::new, List.of("hot", "cold", "killed")),
    HOT_KEY(HotKey::new, List.of("2500", "50000")),
    COMPARE(Compare::new, Heat.ALL.stream().map(Heat::name).toList()),
    MILLION(Million::new, List.of()),
    STARTUP(Startup::new, List.of()),
    FLEET(Fleet::new, List.of("purge", "writes", "silent-redis")),
    WRITES(Writes::new, List.of("eventual", "strict")),
    ERRORS(Errors::new, List.of()),
    SHIELD(Shield::new, List.of("expiry", "dead-server")),
    ROLLOUT(Rollout::new, List.of("reloads", "restart")),
    LIMITS(Limits::new, Limits.PARTS),
    SOAK(Soak::new, List.of()),
    CHAOS(Chaos::new, List.of());

    @SuppressWarnings("ImmutableEnumChecker") // Constructors hold no state.
    private final Function<Scenario.Context, Scenario> constructor;

    @SuppressWarnings("ImmutableEnumChecker") // The lists are unmodifiable.
    private final List<String> parts;

    Catalog(Function<Scenario.Context, Scenario> constructor, List<String> parts) {
        this.constructor = constructor;
        this.parts = parts;
    }

    public List<String> parts() {
        return parts;
    }

    public void run(Rig rig, Options options, Report report) throws IOException, InterruptedException {
        constructor.apply(new Scenario.Context(rig, options, report)).run();
    }

    /** As the command line spells it. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
