package dev.herdless.cli;

import dev.herdless.http.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import picocli.CommandLine.Option;

/** The {@code -H} option, which takes a request header as curl does. */
final class HeaderOptions {
    @Option(
            names = {"-H", "--header"},
            paramLabel = "HEADER",
            description = "Such as 'Accept-Language: ko'.")
    List<String> lines = new ArrayList<>();

    Map<String, String> byName() {
        Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (String line : lines) {
            if (line.indexOf(':') < 1) {
                throw Failure.ofUsage("Write each header as -H 'Name: value'.");
            }
            String name = Syntax.before(line, ':').strip();
            String separator = name.equalsIgnoreCase("Cookie") ? "; " : ", ";
            headers.merge(name, Syntax.after(line, ':').strip(), (first, next) -> first + separator + next);
        }
        return headers;
    }
}
