package dev.herdless.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;

/** A response that a {@link Client} received. */
public final class Response {
    private final String statusLine;
    private final List<String> headerLines;
    private byte[] body = {};
    private List<String> trailerLines = List.of();

    Response(String statusLine, List<String> headerLines) {
        this.statusLine = statusLine;
        this.headerLines = headerLines;
    }

    public String statusLine() {
        return statusLine;
    }

    public int status() {
        return Integer.parseInt(statusLine.split(" ", 3)[1]);
    }

    /** Whole lines, in their order and spelling. */
    public List<String> headerLines() {
        return headerLines;
    }

    /** The value of each line with this name, in any letter case. */
    public List<String> headers(String name) {
        return ReceivedRequest.valuesOf(name, headerLines);
    }

    /** The values of this header, joined by commas, or null if it is absent. */
    public String header(String name) {
        List<String> values = headers(name);
        return values.isEmpty() ? null : String.join(", ", values);
    }

    public String cacheStatus() {
        return header("Cache-Status");
    }

    public byte[] body() {
        return body;
    }

    public String text() {
        return new String(body, UTF_8);
    }

    public List<String> trailerLines() {
        return trailerLines;
    }

    @Override
    public String toString() {
        return statusLine + " " + headerLines + " " + (body.length > 300 ? body.length + " bytes" : text());
    }

    void setBody(byte[] bytes) {
        body = bytes;
    }

    void setTrailerLines(List<String> lines) {
        trailerLines = lines;
    }
}
