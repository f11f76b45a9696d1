package dev.herdless.cli;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.cfg.MutableConfigOverride;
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
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Calls a node's admin API, and throws a {@link Failure} that says what went wrong. */
final class AdminClient {
    private static final int CONNECT_TIMEOUT_MILLIS = 3000;
    private static final int MAX_RESPONSE_BYTES = 16 << 20;

    /** A class of its own, so that a health check does not spend time loading Jackson. */
    private static final class Json {
        static final JsonMapper MAPPER = JsonMapper.builder()
                .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                // The node may be of another release. A field that it adds is ignored, and one that it lacks is empty.
                .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                .withConfigOverride(String.class, Json::emptyIfMissing)
                .withConfigOverride(List.class, Json::emptyIfMissing)
                .build();

        private static void emptyIfMissing(MutableConfigOverride type) {
            type.setSetterInfo(JsonSetter.Value.forValueNulls(Nulls.AS_EMPTY));
        }
    }

    private final Server server;
    private final String token;
    private final Duration timeout;

    /** @param token empty for none */
    AdminClient(Server server, String token, Duration timeout) {
        this.server = server;
        this.token = token;
        this.timeout = timeout;
    }

    int status(String path) {
        try {
            return status(open(path));
        } catch (IOException e) {
            throw unreachable(e);
        }
    }

    /**
     * Returns the response's body, or throws if the API reports a problem. A receipt with missing nodes is returned,
     * although its status is 503.
     *
     * @param field a field that every real response to this call has, which tells the admin API from another server
     */
    <T> T post(String path, Map<String, Object> body, String field, Class<T> responseType) {
        return call(path, body, field, responseType);
    }

    /** See {@link #post}. */
    <T> T get(String target, String field, Class<T> responseType) {
        return call(target, null, field, responseType);
    }

    private <T> T call(String path, @Nullable Map<String, Object> body, String field, Class<T> responseType) {
        try {
            HttpURLConnection connection = open(path);
            if (!token.isEmpty()) {
                connection.setRequestProperty("Authorization", "Bearer " + token);
            }
            if (body != null) {
                connection.setRequestProperty("Content-Type", "application/json");
                connection.setDoOutput(true);
                try (OutputStream out = connection.getOutputStream()) {
                    Json.MAPPER.writeValue(out, body);
                }
            }
            return Json.MAPPER.treeToValue(readResponse(connection, field), responseType);
        } catch (JsonProcessingException e) {
            throw notAdminApi();
        } catch (IOException e) {
            throw unreachable(e);
        } catch (IllegalArgumentException e) {
            throw Failure.ofUsage("The admin token has a character that a header may not have.");
        }
    }

    private JsonNode readResponse(HttpURLConnection connection, String field) throws IOException {
        int status = status(connection);
        try (InputStream in = status < 400 ? connection.getInputStream() : connection.getErrorStream()) {
            if (in == null) {
                throw notAdminApi();
            }
            JsonNode response = Json.MAPPER.readTree(in.readNBytes(MAX_RESPONSE_BYTES));
            if ("application/problem+json".equals(connection.getContentType())) {
                throw rejected(status, response.path("detail").asText());
            }
            if (!response.has(field)) {
                throw notAdminApi();
            }
            return response;
        }
    }

    private int status(HttpURLConnection connection) throws IOException {
        int status = connection.getResponseCode();
        // Only the proxy's port sends Cache-Status, so this response came from the origin.
        if (connection.getHeaderField("Cache-Status") != null) {
            throw notAdminApi();
        }
        return status;
    }

    private HttpURLConnection open(String path) throws IOException {
        HttpURLConnection connection =
                (HttpURLConnection) URI.create(server + path).toURL().openConnection(Proxy.NO_PROXY);
        connection.setInstanceFollowRedirects(false);
        connection.setConnectTimeout(CONNECT_TIMEOUT_MILLIS);
        connection.setReadTimeout((int) timeout.toMillis());
        return connection;
    }

    private Failure rejected(int status, String detail) {
        return switch (status) {
            case 400 -> Failure.ofUsage(detail);
            case 401 -> new Failure(detail + " It is read from HERDLESS_ADMIN_TOKEN.");
            case 404 ->
                new Failure("The node at " + server + " does not have this command. It may run an earlier release.");
            default -> new Failure(detail);
        };
    }

    private Failure notAdminApi() {
        return new Failure("The server at " + server + " is not Herdless's admin API. Give its address with --admin.");
    }

    private Failure unreachable(IOException cause) {
        String why = cause instanceof UnknownHostException ? "no such host" : cause.getMessage();
        return new Failure("No response from the admin API at " + server + " (" + why
                + "). Is Herdless running? If it is elsewhere, give --admin URL.");
    }

    @Override
    public String toString() {
        return server.toString();
    }
}
