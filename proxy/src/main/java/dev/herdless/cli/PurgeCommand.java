package dev.herdless.cli;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(description = "Removes entries from every node.")
final class PurgeCommand extends AdminCommand {
    @Option(names = "--url", paramLabel = "URL", description = "A path with its query, or a whole URL.")
    List<String> urls = new ArrayList<>();

    @Option(names = "--prefix", paramLabel = "PATH", description = "Every entry whose path starts with this.")
    List<String> prefixes = new ArrayList<>();

    @Option(
            names = "--host",
            paramLabel = "HOST",
            description = "Limits --url and --prefix to this host. Default: all hosts.")
    List<String> hosts = new ArrayList<>();

    @Option(
            names = "--tag",
            paramLabel = "TAG",
            description = "Every entry with this tag, from its origin or its route.")
    List<String> tags = new ArrayList<>();

    @Option(names = "--all", description = "Everything.")
    boolean all;

    @Option(
            names = "--soft",
            description = "Marks the entries stale instead, so that no client waits for the new ones.")
    boolean soft;

    PurgeCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() {
        if (urls.isEmpty() && prefixes.isEmpty() && tags.isEmpty() && !all) {
            throw Failure.ofUsage("Say what to purge, with --url, --prefix, --tag or --all.");
        }
        Map<String, Object> body =
                new HashMap<>(Map.of("urls", urls, "prefixes", prefixes, "tags", tags, "all", all, "soft", soft));
        // A node that has yet to be upgraded refuses the field.
        if (!hosts.isEmpty()) {
            body.put("hosts", hosts);
        }
        applyToFleet("/purge", body, soft ? "Made stale" : "Purged");
    }
}
