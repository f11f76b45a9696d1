package dev.herdless.cli;

import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.ScriptedOrigin;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real process, whose heap of 256 MiB is smaller than what passes through it. */
class SmallHeapTest {
    private static final byte[] PIECE = new byte[1 << 20];
    private static final long HUGE_BYTES = 300L * PIECE.length;

    @Test
    void bodiesLargerThanTheHeapStreamThroughWhole(@TempDir Path directory) throws IOException {
        try (ScriptedOrigin origin = new ScriptedOrigin();
                Child herdless = new Child(
                        directory,
                        "run",
                        "--origin",
                        origin.url(),
                        "--ttl",
                        "1m",
                        "--listen",
                        "127.0.0.1:0",
                        "--admin-listen",
                        "127.0.0.1:0");
                Client client = new Client(new InetSocketAddress(
                        origin.address(), URI.create(herdless.proxyUrl()).getPort()))) {
            origin.raw(
                    "/up", (call, wire) -> wire.send(ok().body("" + wire.readBody(OutputStream.nullOutputStream()))));
            origin.raw("/down", (call, wire) -> {
                wire.write("HTTP/1.1 200 OK\r\n"
                        + (call.number() == 1 ? "Content-Length: " + HUGE_BYTES : "Connection: close") + "\r\n\r\n");
                for (long sent = 0; sent < HUGE_BYTES; sent += PIECE.length) {
                    wire.write(PIECE);
                }
                wire.cut();
            });

            client.send(ClientRequest.of("PUT", "/up", "Content-Length: " + HUGE_BYTES));
            for (long sent = 0; sent < HUGE_BYTES; sent += PIECE.length) {
                client.write(PIECE);
            }
            assertThat(client.read().text()).isEqualTo("" + HUGE_BYTES);

            for (String target : List.of("/down?counted", "/down?uncounted")) {
                assertThat(client.readBody(
                                client.send(ClientRequest.get(target)).readHead(), OutputStream.nullOutputStream()))
                        .isEqualTo(HUGE_BYTES);
            }
            assertThat(herdless.log()).doesNotContain("ERROR", "OutOfMemory");
        }
    }
}
