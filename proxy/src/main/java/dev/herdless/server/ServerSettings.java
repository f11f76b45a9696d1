package dev.herdless.server;

import dev.herdless.server.connection.Subnet;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** @param trustedProxies the peers whose {@code X-Forwarded-*} and {@code Forwarded} headers are trusted */
public record ServerSettings(
        InetSocketAddress listen, @Nullable Tls tls, List<Subnet> trustedProxies, Duration drainTimeout) {
    public record Tls(InetSocketAddress listen, Path certificate, Path key) {}
}
