package dev.herdless.loadtest.load;

import dev.herdless.loadtest.origin.Document;
import dev.herdless.loadtest.origin.Order;
import java.util.LinkedHashMap;
import java.util.Map;

/** An HTTP request, all in ASCII. */
public record Request(String method, String target, Map<String, String> headers, String body) {
    public static Request get(String target) {
        return new Request("GET", target, Map.of(), "");
    }

    public static Request post(String target, String json) {
        return new Request("POST", target, Map.of("Content-Type", "application/json"), json);
    }

    public Request with(String name, String value) {
        var more = new LinkedHashMap<>(headers);
        more.put(name, value);
        return new Request(method, target, more, body);
    }

    /** This request with a placeholder filled in, wherever it stands. */
    public Request replace(String placeholder, String value) {
        var filled = new LinkedHashMap<>(headers);
        filled.replaceAll((name, text) -> text.replace(placeholder, value));
        return new Request(method, target.replace(placeholder, value), filled, body.replace(placeholder, value));
    }

    /** What the sample origin answers to this request. */
    public Document document() {
        return Order.parse(target, 0).document(headers::get, body);
    }

    /** As HTTP/1.1 sends it, to this host unless a header names another. */
    public String encode(String host) {
        var text = new StringBuilder(method + " " + target + " HTTP/1.1\r\n");
        if (!headers.containsKey("Host")) {
            text.append("Host: ").append(host).append("\r\n");
        }
        headers.forEach(
                (name, value) -> text.append(name).append(": ").append(value).append("\r\n"));
        if (!body.isEmpty()) {
            text.append("Content-Length: ").append(body.length()).append("\r\n");
        }
        return text.append("\r\n").append(body).toString();
    }
}
