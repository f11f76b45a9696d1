package dev.herdless.cli;

import java.time.Duration;
import picocli.CommandLine.Command;

@Command(description = "Exits with 0 if the node is ready for requests, else with 1.")
final class HealthcheckCommand extends AdminCommand {
    HealthcheckCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() {
        AdminClient admin = admin(Duration.ofSeconds(3));
        int status = admin.status("/readyz");
        if (status != 200) {
            throw new Failure("Not ready: " + admin + "/readyz returned " + status);
        }
        print("Ready");
    }

    @Override
    boolean needsToken() {
        return false;
    }
}
