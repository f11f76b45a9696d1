package dev.herdless.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.herdless.origin.OriginSettings.Server;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Map;

/** Calls a node's admin API, and throws a {@link Failure} that says what went wrong. */
final class AdminClient {
    private static final int CONNECT_TIMEOUT_MILLIS = 3000;
    private static final int MAX_ANSWER_BYTES = 16 << 20;

    /** Apart, so that a health check does not pay for loading it. */
    private static final class Json {
        static final JsonMapper MAPPER = JsonMapper.builder()
                .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                .build();
    }

    private final Server server;
    private final String token;
    private final Duration patience;

    /** @param token empty for none */
    AdminClient(Server server, String token, Duration patience) {
        this.server = server;
        this.token = token;
        this.patience = patience;
    }

    int status(String path) {
        try {
            return status(open(path));
        } catch (IOException e) {
            throw unreachable(e);
        }
    }

    /**
     * The answer, unless it is a refusal. A receipt with nodes missing is an answer, though its status is 503.
     *
     * @param field one that every answer to this call has
     */
    <T> T post(String path, Map<String, Object> body, String field, Class<T> answerType) {
        try {
            HttpURLConnection call = open(path);
            if (!token.isEmpty()) {
                call.setRequestProperty("Authorization", "Bearer " + token);
            }
            call.setRequestProperty("Content-Type", "application/json");
            call.setDoOutput(true);
            try (OutputStream out = call.getOutputStream()) {
                Json.MAPPER.writeValue(out, body);
            }
            return Json.MAPPER.treeToValue(answer(call, field), answerType);
        } catch (JsonProcessingException e) {
            throw stranger();
        } catch (IOException e) {
            throw unreachable(e);
        } catch (IllegalArgumentException e) {
            throw Failure.ofUsage("The admin token has a character that a header may not have.");
        }
    }

    private JsonNode answer(HttpURLConnection call, String field) throws IOException {
        int status = status(call);
        try (InputStream in = status < 400 ? call.getInputStream() : call.getErrorStream()) {
            if (in == null) {
                throw stranger();
            }
            JsonNode answer = Json.MAPPER.readTree(in.readNBytes(MAX_ANSWER_BYTES));
            if ("application/problem+json".equals(call.getContentType())) {
                String detail = answer.path("detail").asText();
                String hint = status == 401 ? " It is read from HERDLESS_ADMIN_TOKEN." : "";
                throw status == 400 ? Failure.ofUsage(detail) : new Failure(detail + hint);
            }
            if (!answer.has(field)) {
                throw stranger();
            }
            return answer;
        }
    }

    private int status(HttpURLConnection call) throws IOException {
        int status = call.getResponseCode();
        // Only the proxy's own port sends Cache-Status, and what comes from there is the origin's.
        if (call.getHeaderField("Cache-Status") != null) {
            throw stranger();
        }
        return status;
    }

    private HttpURLConnection open(String path) throws IOException {
        HttpURLConnection call =
                (HttpURLConnection) URI.create(server + path).toURL().openConnection(Proxy.NO_PROXY);
        call.setInstanceFollowRedirects(false);
        call.setConnectTimeout(CONNECT_TIMEOUT_MILLIS);
        call.setReadTimeout((int) patience.toMillis());
        return call;
    }

    private Failure stranger() {
        return new Failure(
                "What answers at " + server + " is not Herdless's admin API. Give its address with --admin.");
    }

    private Failure unreachable(IOException cause) {
        String why = cause instanceof UnknownHostException ? "no such host" : cause.getMessage();
        return new Failure("No answer from the admin API at " + server + " (" + why
                + "). Is Herdless running? If it is elsewhere, give --admin URL.");
    }

    @Override
    public String toString() {
        return server.toString();
    }
}
