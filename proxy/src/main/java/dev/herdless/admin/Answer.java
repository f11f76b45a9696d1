package dev.herdless.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.herdless.http.Body;
import dev.herdless.http.Problem;
import java.util.HashMap;
import java.util.Map;

/** What a call is answered with. */
record Answer(int status, Map<String, String> headers, Body body) {
    static Answer of(int status, String contentType, byte[] body) {
        return new Answer(status, Map.of("Content-Type", contentType), Body.of(body));
    }

    static Answer of(Problem problem) {
        return of(problem.status(), "application/problem+json", problem.body().toByteArray());
    }

    static Answer text(int status, String line) {
        return of(status, "text/plain; charset=utf-8", (line + "\n").getBytes(UTF_8));
    }

    static Answer json(int status, Object value) {
        return of(status, "application/json", Json.write(value));
    }

    Answer with(String name, String value) {
        Map<String, String> more = new HashMap<>(headers);
        more.put(name, value);
        return new Answer(status, more, body);
    }
}
