package dev.herdless.cli;

import dev.herdless.config.Flag;
import dev.herdless.config.Inputs;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ParentCommand;

/** What every command has: the process's variables and its output. One that fails throws a {@link Failure}. */
abstract class Subcommand implements Runnable {
    @ParentCommand
    @SuppressWarnings("NullAway.Init")
    private Main main;

    /** @param file null for the one that {@code HERDLESS_CONFIG} names, if any */
    final Inputs inputs(@Nullable Path file, Map<Flag, String> flags) {
        String named = variable("HERDLESS_CONFIG");
        return new Inputs(file != null || named.isEmpty() ? file : Path.of(named), flags, main.variables());
    }

    /** Empty if it is not set. */
    final String variable(String name) {
        return main.variables().getOrDefault(name, "").strip();
    }

    final void print(String line) {
        main.print(line);
    }

    static String count(int number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }
}
