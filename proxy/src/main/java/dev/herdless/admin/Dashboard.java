package dev.herdless.admin;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.stream.Stream;

/**
 * Serves the dashboard's static files. They contain no data and need no token, because the page has to load before it
 * can ask for one.
 */
final class Dashboard {
    private static final String SCRIPT = "text/javascript; charset=utf-8";

    private Dashboard() {}

    static Stream<Endpoint> endpoints() {
        return Stream.of(
                file("/", "index.html", "text/html; charset=utf-8"),
                file("/dashboard.css", "dashboard.css", "text/css; charset=utf-8"),
                file("/dashboard.js", "dashboard.js", SCRIPT),
                file("/panels.js", "panels.js", SCRIPT),
                file("/charts.js", "charts.js", SCRIPT),
                file("/format.js", "format.js", SCRIPT),
                file("/icon.svg", "icon.svg", "image/svg+xml"));
    }

    private static Endpoint file(String path, String resource, String contentType) {
        return Endpoint.get(path, Endpoint.Access.OPEN, () -> {
            try (InputStream in = requireNonNull(Dashboard.class.getResourceAsStream(resource), resource)) {
                return AdminResponse.of(200, contentType, in.readAllBytes());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }
}
