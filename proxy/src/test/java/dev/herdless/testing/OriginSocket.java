package dev.herdless.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;

/**
 * A {@link ScriptedOrigin}'s end of a connection, for scripts that read or write the raw bytes of one exchange. Strings
 * hold one character per byte.
 */
public final class OriginSocket {
    private final Socket socket;
    private final InputStream in;
    private final ReceivedRequest request;
    private final Runnable onResponse;
    private boolean responding;

    OriginSocket(Socket socket, InputStream in, ReceivedRequest request, Runnable onResponse) {
        this.socket = socket;
        this.in = in;
        this.request = request;
        this.onResponse = onResponse;
    }

    /** Reads the body into the request, after a 100 if it expects one. */
    public void acceptBody() throws IOException {
        if ("100-continue".equalsIgnoreCase(request.header("Expect"))) {
            socket.getOutputStream().write(OriginResponse.status(100).toBytes(true));
        }
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        readBody(body);
        request.setBody(body.toByteArray());
    }

    /** Streams the body to {@code sink}, without its framing, and returns its length. */
    public long readBody(OutputStream sink) throws IOException {
        if (request.header("Transfer-Encoding") == null) {
            String length = request.header("Content-Length");
            return length == null ? 0 : copy(in, Long.parseLong(length), sink);
        }
        long total = copyChunks(in, sink);
        request.setTrailerLines(readLines(in));
        return total;
    }

    /** The bytes that follow the request's head. */
    public InputStream in() {
        return in;
    }

    public Socket socket() {
        return socket;
    }

    public OriginSocket send(OriginResponse response) throws IOException {
        write(response.toBytes(request.method().equals("HEAD")));
        if (response.closesConnection()) {
            cut();
        }
        return this;
    }

    public OriginSocket write(String text) throws IOException {
        return write(text.getBytes(ISO_8859_1));
    }

    public OriginSocket write(byte[] bytes) throws IOException {
        beginResponse();
        socket.getOutputStream().write(bytes);
        return this;
    }

    /** Writes one chunk of a chunked body. An empty chunk ends the body. */
    public OriginSocket chunk(String text) throws IOException {
        return write(Integer.toHexString(text.length()) + "\r\n" + text + "\r\n");
    }

    /** Closes the connection in the ordinary way. */
    public void cut() throws IOException {
        beginResponse();
        socket.close();
    }

    /** Closes the connection with a TCP reset. */
    public void reset() throws IOException {
        socket.setSoLinger(true, 0);
        cut();
    }

    /**
     * Stops counting this request as in progress. It runs before the first byte is written, so that a request which the
     * response triggers is never counted as concurrent with this one.
     */
    void beginResponse() {
        if (!responding) {
            responding = true;
            onResponse.run();
        }
    }

    static String readLine(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int b = in.read(); b != '\n'; b = in.read()) {
            if (b < 0) {
                throw new EOFException();
            }
            line.append((char) b);
        }
        if (line.isEmpty() || line.charAt(line.length() - 1) != '\r') {
            throw new IllegalStateException("a line ends without CR: " + line);
        }
        return line.substring(0, line.length() - 1);
    }

    /** Reads lines up to the next blank line. */
    static List<String> readLines(InputStream in) throws IOException {
        List<String> lines = new ArrayList<>();
        for (String line = readLine(in); !line.isEmpty(); line = readLine(in)) {
            lines.add(line);
        }
        return List.copyOf(lines);
    }

    /** Copies a chunked body, and stops before its trailers. */
    static long copyChunks(InputStream in, OutputStream sink) throws IOException {
        long total = 0;
        for (long size = Long.parseLong(readLine(in), 16); size > 0; size = Long.parseLong(readLine(in), 16)) {
            total += copy(in, size, sink);
            readLine(in);
        }
        return total;
    }

    static long copy(InputStream in, long length, OutputStream sink) throws IOException {
        byte[] buffer = new byte[(int) Math.min(length, 64 * 1024)];
        for (long left = length; left > 0; ) {
            int count = in.read(buffer, 0, (int) Math.min(left, buffer.length));
            if (count < 0) {
                throw new EOFException();
            }
            sink.write(buffer, 0, count);
            left -= count;
        }
        return length;
    }
}
