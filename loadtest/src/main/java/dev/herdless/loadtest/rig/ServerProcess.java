package dev.herdless.loadtest.rig;

import java.io.IOException;
import java.net.Socket;
import java.util.List;

/** A program that listens on loopback. */
public class ServerProcess {
    private final ChildProcess process;
    private final int port;
    private final int tlsPort;

    ServerProcess(ChildProcess process, int port, int tlsPort) {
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
