package dev.herdless.testing;

import java.util.ArrayList;
import java.util.List;

/** A request for a {@link Client} to send. Only {@code Host} and {@code Content-Length} are added, if missing. */
public record ClientRequest(String method, String target, List<String> headerLines, String body) {
    public static final String HOST = "shop.test";

    /** @param headerLines such as {@code Accept: text/html} */
    public static ClientRequest of(String method, String target, String... headerLines) {
        return new ClientRequest(method, target, List.of(headerLines), "");
    }

    public static ClientRequest get(String target, String... headerLines) {
        return of("GET", target, headerLines);
    }

    public static ClientRequest post(String target, String body, String... headerLines) {
        return of("POST", target, headerLines).withBody(body);
    }

    /** @param text one character per byte */
    public ClientRequest withBody(String text) {
        return new ClientRequest(method, target, headerLines, text);
    }

    /** The request as it is sent, with one character per byte. */
    public String text() {
        List<String> lines = new ArrayList<>(List.of(method + " " + target + " HTTP/1.1"));
        if (lacks("host")) {
            lines.add("Host: " + HOST);
        }
        lines.addAll(headerLines);
        if (!body.isEmpty() && lacks("content-length|transfer-encoding")) {
            lines.add("Content-Length: " + body.length());
        }
        return String.join("\r\n", lines) + "\r\n\r\n" + body;
    }

    private boolean lacks(String names) {
        return headerLines.stream().noneMatch(line -> line.matches("(?is)(" + names + "):.*"));
    }
}
