package dev.herdless.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;

/**
 * A request that a {@link ScriptedOrigin} received. Strings hold one character per byte. The body is empty until the
 * origin's script has read it.
 */
public final class ReceivedRequest {
    private final String method;
    private final String target;
    private final List<String> headerLines;
    private final int number;
    private final int connection;
    private volatile byte[] body = {};
    private volatile List<String> trailerLines = List.of();

    ReceivedRequest(String method, String target, List<String> headerLines, int number, int connection) {
        this.method = method;
        this.target = target;
        this.headerLines = headerLines;
        this.number = number;
        this.connection = connection;
    }

    public String method() {
        return method;
    }

    public String target() {
        return target;
    }

    public String path() {
        return pathOf(target);
    }

    /** Whole lines, such as {@code Host: a}, in their order and spelling. */
    public List<String> headerLines() {
        return headerLines;
    }

    /** The value of each line with this name, in any letter case. */
    public List<String> headers(String name) {
        return valuesOf(name, headerLines);
    }

    static List<String> valuesOf(String name, List<String> headerLines) {
        return headerLines.stream()
                .filter(line -> line.regionMatches(true, 0, name + ":", 0, name.length() + 1))
                .map(line -> line.substring(name.length() + 1).trim())
                .toList();
    }

    /** The values of this header, joined by commas, or null if it is absent. */
    public String header(String name) {
        List<String> values = headers(name);
        return values.isEmpty() ? null : String.join(", ", values);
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

    /** Its number among the requests for the same path, counting from 1. */
    public int number() {
        return number;
    }

    /** The number of the connection that it came on, counting from 1. */
    public int connection() {
        return connection;
    }

    @Override
    public String toString() {
        return method + " " + target + " #" + number;
    }

    void setBody(byte[] bytes) {
        body = bytes;
    }

    void setTrailerLines(List<String> lines) {
        trailerLines = lines;
    }

    static String pathOf(String target) {
        return target.split("\\?", 2)[0];
    }
}
