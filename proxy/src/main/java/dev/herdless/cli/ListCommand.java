package dev.herdless.cli;

import dev.herdless.http.Tags;
import dev.herdless.insight.EntryList;
import io.netty.handler.codec.http.QueryStringEncoder;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(description = "Lists the entries in one node's memory.")
final class ListCommand extends AdminCommand {
    private static final String LINE = "%-6s  %10s  %7s  %7s  %s";
    private static final int PAGE = 1000;

    @Option(names = "--prefix", paramLabel = "PATH", description = "Only those whose URL starts with this.")
    String prefix = "";

    @Option(names = "--tag", paramLabel = "TAG", description = "Only those with this tag.")
    String tag = "";

    @Option(names = "--route", paramLabel = "NAME", description = "Only those of this route.")
    String route = "";

    @Option(names = "--limit", paramLabel = "N", description = "At most this many. Default: ${DEFAULT-VALUE}.")
    int limit = 100;

    ListCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() {
        if (limit < 1) {
            throw Failure.ofUsage("--limit is at least 1.");
        }
        AdminClient admin = admin(DEFAULT_TIMEOUT);
        int listed = 0;
        String after = "";
        do {
            QueryStringEncoder target = new QueryStringEncoder("/entries");
            target.addParam("prefix", prefix);
            target.addParam("tag", tag);
            target.addParam("route", route);
            target.addParam("after", after);
            target.addParam("limit", Integer.toString(Math.min(PAGE, limit - listed)));
            EntryList page = admin.get(target.toString(), "entries", EntryList.class);
            if (!page.entries().isEmpty()) {
                if (listed == 0) {
                    print(LINE.formatted("STATUS", "BYTES", "AGE", "TTL", "URL and tags"));
                }
                // Each call flushes the output, so a page is printed as a whole.
                print(page.entries().stream()
                        .map(ListCommand::line)
                        .collect(Collectors.joining(System.lineSeparator())));
                listed += page.entries().size();
            }
            after = page.more() ? page.next() : null;
        } while (after != null && listed < limit);
        if (listed == 0 || after != null) {
            warn(listed == 0 ? "This node has no such entry." : "There may be more. Raise --limit to see them.");
        }
    }

    /** An origin chooses the tags, so they may hold what a terminal would obey. */
    private static String line(EntryList.Row row) {
        String tags = row.tags().isEmpty() ? "" : "  " + Tags.fromText(String.join(" ", row.tags()));
        String variant = row.variesBy().isEmpty() ? "" : " (varies by " + String.join(", ", row.variesBy()) + ")";
        return LINE.formatted(
                row.status(),
                row.bytes(),
                row.age() + "s",
                row.ttl() == null ? "pinned" : row.ttl() + "s",
                row.url() + variant + tags);
    }
}
