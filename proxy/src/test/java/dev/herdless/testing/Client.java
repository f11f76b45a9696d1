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
 * One HTTP/1.1 client connection. It uses a blocking socket and none of the product's code, so a test sees the bytes
 * that were really sent. Strings hold one character per byte.
 *
 * <p>A transfer that is cut off throws {@link UncheckedIOException}. One that stalls throws {@link AssertionError}.
 */
public final class Client implements AutoCloseable {
    private static final int READ_TIMEOUT_MILLIS = 30_000;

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
            socket.setSoTimeout(READ_TIMEOUT_MILLIS);
            return new BufferedInputStream(socket.getInputStream());
        });
    }

    /** Sends the request without waiting for the response. */
    public Client send(ClientRequest request) {
        methods.add(request.method());
        return write(request.text());
    }

    public Response exchange(ClientRequest request) {
        return send(request).read();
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

    /** Reads the next response with its body. An interim (1xx) response counts as one. */
    public Response read() {
        return readRest(readHead());
    }

    public Response readHead() {
        return attempt(() -> new Response(OriginSocket.readLine(in), OriginSocket.readLines(in)));
    }

    /** Reads the body that follows {@code head}, and returns {@code head} with the body set. */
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

    /** Reads one chunk of a chunked body. */
    public String readChunk() {
        return attempt(() -> {
            byte[] chunk = in.readNBytes(Integer.parseInt(OriginSocket.readLine(in), 16));
            OriginSocket.readLine(in);
            return new String(chunk, ISO_8859_1);
        });
    }

    /** Reads as many chunks of a chunked body as it takes to have this many bytes. */
    public String readChunks(int bytes) {
        StringBuilder text = new StringBuilder();
        while (text.length() < bytes) {
            text.append(readChunk());
        }
        return text.toString();
    }

    /** Waits for the server to close the connection, and returns the bytes that were still unread. */
    public String readToEnd() {
        return attempt(() -> new String(in.readAllBytes(), ISO_8859_1));
    }

    public InputStream in() {
        return in;
    }

    /** Closes the sending side of the connection. Responses can still be read. */
    public Client halfClose() {
        return attempt(() -> {
            socket.shutdownOutput();
            return this;
        });
    }

    /** Closes with a TCP reset, which unlike {@link #close} the server cannot mistake for a half-close. */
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
            throw new AssertionError("nothing came for " + READ_TIMEOUT_MILLIS + " ms", e);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
