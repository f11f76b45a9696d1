package dev.herdless.cli;

import dev.herdless.policy.RouteOverride;
import java.util.Locale;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "override", description = "Freezes or passes a route on every node, for a set time.")
final class OverrideCommand extends AdminCommand {
    @Option(
            names = "--route",
            paramLabel = "NAME",
            required = true,
            description = "Its name, else its path; or default.")
    String route = "";

    @Option(
            names = "--mode",
            paramLabel = "MODE",
            required = true,
            description = "freeze serves what is held, however old. pass sends all to the origin. off ends either.")
    RouteOverride.Mode mode = RouteOverride.Mode.OFF;

    @Option(names = "--for", paramLabel = "TIME", description = "Default: ${DEFAULT-VALUE}.")
    String duration = "10m";

    @Override
    public void run() {
        String word = mode.name().toLowerCase(Locale.ROOT);
        if (mode == RouteOverride.Mode.OFF) {
            order("/override", Map.of("route", route, "mode", word), "Ended the override of " + route);
        } else {
            order(
                    "/override",
                    Map.of("route", route, "mode", word, "for", duration),
                    "Set " + route + " to " + word + " for " + duration);
        }
    }
}
