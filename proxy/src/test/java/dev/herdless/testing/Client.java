package dev.herdless.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * One HTTP/1.1 connection, on a blocking socket and with none of the product's code. Text has one character per byte.
 * A transfer that breaks off is an {@link UncheckedIOException}; one that stalls is an {@link AssertionError}.
 */
public final class Client implements AutoCloseable {
    private static final int PATIENCE_MILLIS = 30_000;

    private interface Step<T> {
        T run() throws IOException;
    }

    private final Socket socket;
    private final InputStream in;
    private final Queue<String> methods = new ConcurrentLinkedQueue<>();

    public Client(InetSocketAddress address) {
        this(attempt(() -> new Socket(address.getAddress(), address.getPort())));
    }

    public Client(Socket connected) {
        socket = connected;
        in = attempt(() -> {
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(PATIENCE_MILLIS);
            return new BufferedInputStream(socket.getInputStream());
        });
    }

    /** Does not wait for the answer. */
    public Client send(ClientRequest ask) {
        methods.add(ask.method());
        return write(ask.text());
    }

    public Response exchange(ClientRequest ask) {
        return send(ask).read();
    }

    public Client write(String text) {
        return write(text.getBytes(ISO_8859_1));
    }

    public Client write(byte[] bytes) {
        return attempt(() -> {
            socket.getOutputStream().write(bytes);
            return this;
        });
    }

    /** The next answer, whole. An interim one counts. */
    public Response read() {
        return readRest(readHead());
    }

    public Response readHead() {
        return attempt(() -> new Response(OriginSocket.readLine(in), OriginSocket.readLines(in)));
    }

    /** Reads the body into the answer. */
    public Response readRest(Response head) {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        readBody(head, body);
        head.setBody(body.toByteArray());
        return head;
    }

    /** Streams the body to {@code sink}, without its framing, and returns its length. */
    public long readBody(Response head, OutputStream sink) {
        if (head.status() < 200 || "HEAD".equals(methods.poll()) || head.status() == 204 || head.status() == 304) {
            return 0;
        }
        return attempt(() -> {
            if (head.header("Transfer-Encoding") == null) {
                String length = head.header("Content-Length");
                return length == null ? in.transferTo(sink) : OriginSocket.copy(in, Long.parseLong(length), sink);
            }
            long total = OriginSocket.copyChunks(in, sink);
            head.setTrailerLines(OriginSocket.readLines(in));
            return total;
        });
    }

    /** One chunk of a chunked body. */
    public String readChunk() {
        return attempt(() -> {
            byte[] chunk = in.readNBytes(Integer.parseInt(OriginSocket.readLine(in), 16));
            OriginSocket.readLine(in);
            return new String(chunk, ISO_8859_1);
        });
    }

    /** Waits for the other side to close, and gives what it still sent. */
    public String readToEnd() {
        return attempt(() -> new String(in.readAllBytes(), ISO_8859_1));
    }

    public InputStream in() {
        return in;
    }

    /** Sends no more, and still listens. */
    public Client halfClose() {
        return attempt(() -> {
            socket.shutdownOutput();
            return this;
        });
    }

    /** With a TCP reset, which unlike {@link #close} cannot be mistaken for a half-close. */
    public void hangUp() {
        attempt(() -> {
                    socket.setSoLinger(true, 0);
                    return this;
                })
                .close();
    }

    @Override
    public void close() {
        attempt(() -> {
            socket.close();
            return this;
        });
    }

    private static <T> T attempt(Step<T> step) {
        if (Thread.interrupted()) {
            throw new AssertionError("the test ran out of time");
        }
        try {
            return step.run();
        } catch (SocketTimeoutException e) {
            throw new AssertionError("nothing came for " + PATIENCE_MILLIS + " ms", e);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
