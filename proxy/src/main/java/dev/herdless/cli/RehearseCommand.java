package dev.herdless.cli;

import dev.herdless.config.AddressSyntax;
import dev.herdless.config.Inputs;
import dev.herdless.insight.Explanation;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The training run for the Docker image's AOT cache. Java records the classes that this run loads. */
@Command(hidden = true, description = "Serves some requests to itself on loopback, and exits.")
final class RehearseCommand extends Subcommand {
    /** Connecting to the sample origin as a Redis fails, but that is enough to load the Redis client's classes. */
    private static final String MORE_SETTINGS = """
            admin: {listen: 0}
            redis: {url: redis://%s}
            """;

    @Option(names = "--requests", description = "Default: ${DEFAULT-VALUE}.")
    int requests = 3000;

    RehearseCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() {
        try (Rehearsal rehearsal = new Rehearsal();
                Service service = Service.start(
                        new Inputs(null, Map.of(), Map.of()),
                        rehearsal.settings() + Rehearsal.ROUTES + MORE_SETTINGS.formatted(rehearsal.originAddress()))) {
            Rehearsal.Counts counts = rehearsal.send(service.node().server().address(), sent -> sent < requests);
            if (counts.hits() == 0) {
                throw new Failure("The rehearsal had no hits.");
            }
            AdminClient admin = new AdminClient(
                    AddressSyntax.server(AdminAddress.url(service.adminAddress())), "", Duration.ofMinutes(1));
            admin.status("/readyz");
            admin.status("/metrics");
            admin.post("/explain", Map.of("url", "/items/1"), "cacheable", Explanation.class);
            service.drain(Duration.ZERO, () -> false);
            print(counts.toString());
        } catch (IOException e) {
            throw new Failure("The rehearsal failed: " + e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
