package dev.herdless.cli;

import dev.herdless.config.AddressSyntax;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.LoggerFactory;

/**
 * Where this machine reaches a node's admin API. In the image the node notes it in the file that
 * {@code -Dherdless.adminFile} names, since the health check sees neither its flags nor the settings it started with.
 */
final class AdminAddress {
    private static final String FILE = System.getProperty("herdless.adminFile", "");

    private AdminAddress() {}

    static String url(InetSocketAddress listener) {
        boolean everywhere = listener.getAddress().isAnyLocalAddress();
        return "http://"
                + AddressSyntax.format(
                        everywhere
                                ? new InetSocketAddress(InetAddress.getLoopbackAddress(), listener.getPort())
                                : listener);
    }

    static void note(InetSocketAddress listener) {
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

    /** Empty if no node has noted one. */
    static String noted() {
        try {
            return FILE.isEmpty() ? "" : Files.readString(Path.of(FILE));
        } catch (IOException e) {
            return "";
        }
    }
}
