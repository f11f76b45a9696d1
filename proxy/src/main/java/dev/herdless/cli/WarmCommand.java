package dev.herdless.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Fetches URLs into the cache, before clients ask for them.")
final class WarmCommand extends AdminCommand {
    /** Well below the API's limit for one call, and few enough that the user sees progress. */
    private static final int URLS_PER_CALL = 64;

    private static final Duration TIMEOUT = Duration.ofMinutes(30);

    @Parameters(paramLabel = "URL", arity = "1..*", description = "As clients ask for it, with their host.")
    List<String> urls = new ArrayList<>();

    @Option(names = "--pin", description = "Keeps each entry fresh and stored, until it is warmed again or purged.")
    boolean pin;

    @Mixin
    final HeaderOptions headers = new HeaderOptions();

    WarmCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() {
        AdminClient admin = admin(TIMEOUT);
        int unstored = 0;
        for (int from = 0; from < urls.size(); from += URLS_PER_CALL) {
            List<String> batch = urls.subList(from, Math.min(from + URLS_PER_CALL, urls.size()));
            JsonNode response = admin.post(
                    "/warm", Map.of("urls", batch, "pin", pin, "headers", headers.byName()), "results", JsonNode.class);
            for (JsonNode result : response.path("results")) {
                print(result.path("url").asText() + ": " + outcome(result));
                unstored += result.path("stored").asBoolean() ? 0 : 1;
            }
        }
        if (unstored > 0) {
            throw new Failure(
                    unstored + " of " + count(urls.size(), "URL") + " not stored. `herdless explain URL` says more.");
        }
    }

    private String outcome(JsonNode result) {
        if (result.path("stored").asBoolean()) {
            return pin ? "pinned" : "stored";
        }
        int status = result.path("status").asInt();
        return "not stored (" + result.path("reason").asText() + (status == 0 ? "" : ", status " + status) + ")";
    }
}
