package dev.herdless.origin;

import dev.herdless.policy.Route;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * @param timeout to the response's head, and between parts of its body
 * @param maxConcurrency for the whole fleet; null for {@link #DEFAULT_CONCURRENCY_PER_NODE}
 * @param ca PEM certificates to trust; null for the JVM's trust store
 */
public record OriginSettings(
        String name,
        List<Server> servers,
        Duration connectTimeout,
        Duration timeout,
        @Nullable Integer maxConcurrency,
        boolean preserveHost,
        @Nullable HealthCheck healthCheck,
        @Nullable Path ca) {
    public static final int DEFAULT_CONCURRENCY_PER_NODE = 1024;

    /** @param host a name or an address, with no brackets */
    public record Server(boolean secure, String host, int port) {
        /** For the {@code Host} field. */
        public String authority() {
            String name = host.contains(":") ? "[" + host + "]" : host;
            return port == (secure ? 443 : 80) ? name : name + ":" + port;
        }

        @Override
        public String toString() {
            return (secure ? "https://" : "http://") + authority();
        }
    }

    public record HealthCheck(String path, Duration every) {}

    /** @throws IllegalArgumentException if the {@code ca} file is of no use */
    public void check() {
        if (ca != null) {
            Trust.of(this);
        }
    }

    public Route.Source source() {
        String identity = servers.stream().map(Server::toString).sorted().collect(Collectors.joining(" "))
                + (preserveHost ? " preserve_host" : "");
        return new Route.Source(name, identity, timeout);
    }
}
