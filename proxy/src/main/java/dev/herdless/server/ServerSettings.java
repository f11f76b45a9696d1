package dev.herdless.server;

import dev.herdless.server.connection.Subnet;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * @param trustedProxies the peers whose {@code X-Forwarded-*} and {@code Forwarded} headers are trusted
 * @param purgeFrom the clients that may send PURGE and BAN
 */
public record ServerSettings(
        InetSocketAddress listen,
        @Nullable Tls tls,
        List<Subnet> trustedProxies,
        List<Subnet> purgeFrom,
        Duration drainTimeout) {
    public record Tls(InetSocketAddress listen, Path certificate, Path key) {}
}
