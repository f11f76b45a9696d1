package dev.herdless.cli;

import dev.herdless.http.Request;
import dev.herdless.insight.Explainer;
import dev.herdless.insight.Explanation;
import io.netty.handler.codec.http.HttpMethod;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Shows whether a request can be cached and, if not, why and what to change.")
final class ExplainCommand extends AdminCommand {
    @Parameters(paramLabel = "URL", description = "A path, or a whole URL.")
    String url = "";

    @Option(
            names = {"-X", "--method"},
            paramLabel = "METHOD",
            description = "Default: ${DEFAULT-VALUE}.")
    String method = "GET";

    @Mixin
    final HeaderOptions headers = new HeaderOptions();

    @Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            description = "Uses this configuration file instead of a running node.")
    private @Nullable Path file;

    ExplainCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() {
        Explanation explanation = file != null
                ? Explainer.explain(inputs(file, Map.of()).read().routes(), request())
                : admin(DEFAULT_TIMEOUT)
                        .post(
                                "/explain",
                                Map.of("url", url, "method", method, "headers", headers.byName()),
                                "cacheable",
                                Explanation.class);
        print(explanation.toText());
    }

    private Request request() {
        try {
            return Request.of(HttpMethod.valueOf(method.toUpperCase(Locale.ROOT)), url, headers.byName());
        } catch (IllegalArgumentException e) {
            throw Failure.ofUsage("Cannot explain this request: " + e.getMessage());
        }
    }
}
