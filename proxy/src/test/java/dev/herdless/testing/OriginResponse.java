package dev.herdless.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;

/** A response for a {@link ScriptedOrigin} to send. Only the framing header is added, not even {@code Date}. */
public final class OriginResponse {
    private final int status;
    private final List<String> headerLines = new ArrayList<>();
    private final List<String> trailerLines = new ArrayList<>();
    private byte[] body = {};
    private boolean chunked;
    private int cutAfterBytes = -1;

    private OriginResponse(int status) {
        this.status = status;
    }

    public static OriginResponse ok() {
        return status(200);
    }

    public static OriginResponse status(int status) {
        return new OriginResponse(status);
    }

    /** Closes the connection without sending a response. */
    public static OriginResponse none() {
        return new OriginResponse(0).cutAfter(0);
    }

    public OriginResponse header(String name, Object value) {
        headerLines.add(name + ": " + value);
        return this;
    }

    public OriginResponse body(String text) {
        return body(text.getBytes(UTF_8));
    }

    public OriginResponse body(byte[] bytes) {
        body = bytes;
        return this;
    }

    public OriginResponse chunked() {
        chunked = true;
        return this;
    }

    public OriginResponse trailer(String name, String value) {
        trailerLines.add(name + ": " + value);
        return chunked();
    }

    /** Sends the headers for the whole body, then only this many bytes of it, and closes the connection. */
    public OriginResponse cutAfter(int bodyBytes) {
        cutAfterBytes = bodyBytes;
        return this;
    }

    boolean closesConnection() {
        return cutAfterBytes >= 0 || headerLines.stream().anyMatch("Connection: close"::equalsIgnoreCase);
    }

    byte[] toBytes(boolean headOnly) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        if (status == 0) {
            return out.toByteArray();
        }
        boolean hasBody = status >= 200 && status != 204 && status != 304;
        line(out, "HTTP/1.1 " + status + (status == 200 ? " OK" : " Scripted"));
        headerLines.forEach(line -> line(out, line));
        if (hasBody && headerLines.stream().noneMatch(line -> line.matches("(?i)content-length:.*"))) {
            line(out, chunked ? "Transfer-Encoding: chunked" : "Content-Length: " + body.length);
        }
        line(out, "");
        if (hasBody && !headOnly) {
            writeBody(out);
        }
        return out.toByteArray();
    }

    private void writeBody(ByteArrayOutputStream out) {
        int length = cutAfterBytes < 0 ? body.length : cutAfterBytes;
        if (!chunked) {
            out.write(body, 0, length);
            return;
        }
        if (length > 0) {
            line(out, Integer.toHexString(length));
            out.write(body, 0, length);
            line(out, "");
        }
        if (cutAfterBytes < 0) {
            line(out, "0");
            trailerLines.forEach(line -> line(out, line));
            line(out, "");
        }
    }

    private static void line(ByteArrayOutputStream out, String line) {
        out.writeBytes((line + "\r\n").getBytes(ISO_8859_1));
    }
}
