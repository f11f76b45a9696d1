package dev.herdless.cli;

import dev.herdless.config.AddressSyntax;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.LoggerFactory;

/**
 * The URL at which this machine reaches a node's admin API. In the Docker image the node saves it in the file that
 * {@code -Dherdless.adminFile} names, because the health check is a separate process that sees neither the node's flags
 * nor the settings that it started with.
 */
final class AdminAddress {
    private static final String FILE = System.getProperty("herdless.adminFile", "");

    private AdminAddress() {}

    static String url(InetSocketAddress listener) {
        boolean wildcard = listener.getAddress().isAnyLocalAddress();
        return "http://"
                + AddressSyntax.format(
                        wildcard
                                ? new InetSocketAddress(InetAddress.getLoopbackAddress(), listener.getPort())
                                : listener);
    }

    static void save(InetSocketAddress listener) {
        if (FILE.isEmpty()) {
            return;
        }
        try {
            Files.writeString(Path.of(FILE), url(listener));
        } catch (IOException e) {
            LoggerFactory.getLogger(AdminAddress.class)
                    .warn("Cannot write {}; the health check will take the admin address from the settings", FILE);
        }
    }

    /** Empty if no node has saved its address. */
    static String saved() {
        try {
            return FILE.isEmpty() ? "" : Files.readString(Path.of(FILE));
        } catch (IOException e) {
            return "";
        }
    }
}
