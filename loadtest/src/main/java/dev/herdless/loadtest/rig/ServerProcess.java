package dev.herdless.loadtest.rig;

import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A program that listens on loopback. */
public class ServerProcess {
    private final ChildProcess process;
    private final int port;
    private final int tlsPort;
    private final @Nullable Path directory;

    ServerProcess(ChildProcess process, int port, int tlsPort) {
        this(process, port, tlsPort, null);
    }

    ServerProcess(ChildProcess process, int port, int tlsPort, @Nullable Path directory) {
        this.directory = directory;
        this.process = process;
        this.port = port;
        this.tlsPort = tlsPort;
    }

    public static List<Integer> ports(List<? extends ServerProcess> servers) {
        return servers.stream().map(ServerProcess::port).toList();
    }

    public ChildProcess process() {
        return process;
    }

    public int port() {
        return port;
    }

    /** Open only if the server's {@link ServerOptions} asked for TLS. */
    public int tlsPort() {
        return tlsPort;
    }

    /** Where a peer keeps its files. */
    Optional<Path> directory() {
        return Optional.ofNullable(directory);
    }

    public String url() {
        return Rig.url(port);
    }

    public void awaitReady() throws IOException, InterruptedException {
        process.await("listen", () -> {
            try (var socket = new Socket(Rig.LOOPBACK, port)) {
                return socket.isConnected();
            }
        });
    }
}
