package dev.herdless.loadtest.load;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** Connections that hold a server's resources by sending or reading too little. They never block. */
public final class SlowClients implements AutoCloseable {
    private static final Duration SECOND = Duration.ofSeconds(1);
    private static final int TIMEOUT_MILLIS = 20_000;

    private final List<SocketChannel> sockets = new ArrayList<>();

    private interface Step {
        void take(SocketChannel socket, int client) throws IOException;
    }

    public SlowClients(int port, int count) throws IOException {
        while (sockets.size() < count) {
            var socket = SocketChannel.open();
            sockets.add(socket);
            socket.socket().connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), TIMEOUT_MILLIS);
            socket.configureBlocking(false);
        }
    }

    /** Reads 64 KiB a second at first, then at full speed. Returns the body's length. */
    public static long download(int port, LoadRequest request, Duration slowly)
            throws IOException, InterruptedException {
        var url = URI.create("http://127.0.0.1:" + port + request.target()).toURL();
        var connection = (HttpURLConnection) url.openConnection();
        connection.setReadTimeout(TIMEOUT_MILLIS);
        try (var body = connection.getInputStream()) {
            long received = 0;
            for (long second = 0; second < slowly.toSeconds(); second++) {
                received += body.readNBytes(64 << 10).length;
                Thread.sleep(SECOND.toMillis());
            }
            return received + body.transferTo(OutputStream.nullOutputStream());
        }
    }

    public void sendAByteASecond(LoadRequest request, Duration length) throws IOException, InterruptedException {
        var unsent = sockets.stream().map(socket -> bytes(request, 1).limit(0)).toList();
        repeat(length, SECOND, (socket, client) -> {
            var bytes = unsent.get(client);
            socket.write(bytes.limit(Math.min(bytes.limit() + 1, bytes.capacity())));
        });
    }

    public void readAByteASecond(IntFunction<LoadRequest> requests, Duration length)
            throws IOException, InterruptedException {
        each((socket, client) -> socket.write(bytes(requests.apply(client), 1)));
        repeat(length, SECOND, (socket, client) -> {
            if (socket.read(ByteBuffer.allocate(1)) < 0) {
                socket.close();
            }
        });
    }

    /** Sends the request over and over, up to 10,000 times a second on each connection, and reads nothing. */
    public void pipeline(LoadRequest request, Duration length) throws IOException, InterruptedException {
        var unsent = sockets.stream().map(socket -> bytes(request, 1000)).toList();
        repeat(length, Duration.ofMillis(100), (socket, client) -> {
            var bytes = unsent.get(client);
            socket.write(bytes.hasRemaining() ? bytes : bytes.rewind());
        });
    }

    public String summary() {
        return sockets.stream().filter(socket -> !socket.isOpen()).count() + " closed by the server";
    }

    private void repeat(Duration length, Duration pause, Step step) throws IOException, InterruptedException {
        for (long endNanos = System.nanoTime() + length.toNanos(); endNanos - System.nanoTime() > 0; ) {
            each(step);
            Thread.sleep(pause.toMillis());
        }
    }

    private void each(Step step) throws IOException {
        for (int client = 0; client < sockets.size(); client++) {
            try {
                step.take(sockets.get(client), client);
            } catch (IOException closedByServer) {
                sockets.get(client).close();
            }
        }
    }

    private static ByteBuffer bytes(LoadRequest request, int times) {
        return ByteBuffer.wrap(request.encode(LoadGenerator.HOST).repeat(times).getBytes(US_ASCII));
    }

    @Override
    public void close() throws IOException {
        for (var socket : sockets) {
            socket.close();
        }
    }
}
