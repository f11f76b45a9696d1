package dev.herdless.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.herdless.http.Body;
import dev.herdless.http.Problem;
import java.util.HashMap;
import java.util.Map;

/** A response of the admin API. */
record AdminResponse(int status, Map<String, String> headers, Body body) {
    static AdminResponse of(int status, String contentType, byte[] body) {
        return new AdminResponse(status, Map.of("Content-Type", contentType), Body.of(body));
    }

    static AdminResponse of(Problem problem) {
        return of(problem.status(), "application/problem+json", problem.body().toByteArray());
    }

    static AdminResponse text(int status, String line) {
        return of(status, "text/plain; charset=utf-8", (line + "\n").getBytes(UTF_8));
    }

    static AdminResponse json(int status, Object value) {
        return of(status, "application/json", JsonBody.write(value));
    }

    AdminResponse with(String name, String value) {
        Map<String, String> extended = new HashMap<>(headers);
        extended.put(name, value);
        return new AdminResponse(status, extended, body);
    }
}
