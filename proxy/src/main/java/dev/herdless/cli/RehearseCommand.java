package dev.herdless.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.herdless.config.AddressSyntax;
import dev.herdless.config.Inputs;
import dev.herdless.insight.Explanation;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The training run for the Docker image's AOT cache. Java records the classes that this run loads. */
@Command(hidden = true, description = "Serves some requests to itself on loopback, and exits.")
final class RehearseCommand extends Subcommand {
    private static final int KEYS = 50;

    /**
     * The Redis URL points at the sample origin. Connecting fails, but that is enough to load the Redis client's
     * classes.
     */
    private static final String SETTINGS = """
            listen: 127.0.0.1:0
            admin: {listen: 0}
            origin: http://%1$s
            redis: {url: redis://%1$s}
            routes:
              - {path: /pass/**, mode: pass}
              - {path: /items/**, ttl: 1h}
            """;

    @Option(names = "--requests", description = "Default: ${DEFAULT-VALUE}.")
    int requests = 3000;

    RehearseCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() {
        try {
            HttpServer origin = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
            origin.createContext("/", RehearseCommand::respond);
            origin.start();
            String settings = SETTINGS.formatted(AddressSyntax.format(origin.getAddress()));
            try (Service service = Service.start(new Inputs(null, Map.of(), Map.of()), settings)) {
                exercise(service);
            } finally {
                origin.stop(0);
            }
        } catch (IOException e) {
            throw new Failure("The rehearsal failed: " + e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void exercise(Service service) throws IOException, InterruptedException {
        String proxy = "http://" + AddressSyntax.format(service.node().server().address());
        int hits = 0;
        for (int i = 0; i < requests; i++) {
            String path = (i % 200 == 0 ? "/pass/" : "/items/") + (i % 10 == 0 ? i : i % KEYS);
            hits += cacheStatus(proxy + path, i % 3 == 0 ? "gzip" : "identity").contains("hit") ? 1 : 0;
        }
        if (hits == 0) {
            throw new Failure("The rehearsal had no hits.");
        }
        AdminClient admin = new AdminClient(
                AddressSyntax.server(AdminAddress.url(service.adminAddress())), "", Duration.ofMinutes(1));
        admin.status("/readyz");
        admin.status("/metrics");
        admin.post("/explain", Map.of("url", "/items/1"), "cacheable", Explanation.class);
        service.drain(Duration.ZERO, () -> false);
        print("Rehearsed " + requests + " requests, of which " + hits + " were hits");
    }

    private static String cacheStatus(String url, String coding) throws IOException {
        HttpURLConnection connection =
                (HttpURLConnection) URI.create(url).toURL().openConnection(Proxy.NO_PROXY);
        connection.setRequestProperty("Accept-Encoding", coding);
        try (InputStream body = connection.getInputStream()) {
            body.readAllBytes();
        }
        return Objects.toString(connection.getHeaderField("Cache-Status"), "");
    }

    private static void respond(HttpExchange exchange) throws IOException {
        try (exchange) {
            byte[] body = ("[" + "{\"name\":\"item\"},".repeat(100) + "{}]").getBytes(UTF_8);
            exchange.getResponseHeaders().add("Content-Type", "application/json");
            exchange.getResponseHeaders().add("ETag", "\"1\"");
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        }
    }
}
