package dev.herdless.loadtest.load;

import dev.herdless.loadtest.origin.ResponseSpec;
import dev.herdless.loadtest.origin.SampleBody;
import java.util.LinkedHashMap;
import java.util.Map;

/** An HTTP request, all in ASCII. */
public record LoadRequest(String method, String target, Map<String, String> headers, String body) {
    public static LoadRequest get(String target) {
        return new LoadRequest("GET", target, Map.of(), "");
    }

    public static LoadRequest post(String target, String json) {
        return new LoadRequest("POST", target, Map.of("Content-Type", "application/json"), json);
    }

    public LoadRequest with(String name, String value) {
        var more = new LinkedHashMap<>(headers);
        more.put(name, value);
        return new LoadRequest(method, target, more, body);
    }

    /** With the headers of a browser's API call, except Accept-Encoding. */
    public LoadRequest fromBrowser() {
        return with(
                        "User-Agent",
                        "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0"
                                + " Safari/537.36")
                .with("Accept", "application/json, text/plain, */*")
                .with("Accept-Language", "en-US,en;q=0.9")
                .with("Referer", "https://shop.example.com/products")
                .with("Sec-Fetch-Mode", "cors")
                .with("Sec-Fetch-Site", "same-site");
    }

    /** This request with a placeholder filled in, wherever it stands. */
    public LoadRequest replace(String placeholder, String value) {
        var filled = new LinkedHashMap<>(headers);
        filled.replaceAll((name, text) -> text.replace(placeholder, value));
        return new LoadRequest(method, target.replace(placeholder, value), filled, body.replace(placeholder, value));
    }

    /** The body that the sample origin returns for this request. */
    public SampleBody expectedBody() {
        return ResponseSpec.parse(target, 0).body(headers::get, body);
    }

    /** The request in HTTP/1.1, for this host unless it has its own {@code Host} header. */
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
