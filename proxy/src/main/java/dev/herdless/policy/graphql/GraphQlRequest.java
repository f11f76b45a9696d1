package dev.herdless.policy.graphql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.herdless.http.Body;
import dev.herdless.http.Header;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A request of GraphQL over HTTP: one operation, or a batch of them.
 *
 * @param arguments the variables and extensions, as text that is equal for equal ones. Null for a batch or a large body
 */
public record GraphQlRequest(
        List<Operation> operations, @Nullable String arguments) {
    private static final Pattern IN_TARGET = Pattern.compile(
            "[?&;](query|operationName|variables|extensions|documentId|doc_id|id|[^?=&;%]*+%[^?=&;]*+)=");
    private static final Pattern JSON_TYPE =
            Pattern.compile("application/json\\s*(;\\s*charset=\"?utf-8\"?)?", Pattern.CASE_INSENSITIVE);
    /**
     * Servers differ on a query with a raw semicolon, a raw byte outside ASCII, or a parameter without a name. Netty, for
     * one, reads {@code =variables=1} as {@code variables=1}.
     */
    private static final Pattern AMBIGUOUS_QUERY = Pattern.compile("[^!-~]|[;#]|(^|&)=");

    private static final int MAX_PARAMETERS = 1024;
    private static final int MAX_OPERATIONS = 256;

    /** It bounds the names that are remembered to detect duplicates. */
    private static final int MAX_TOKENS = 256 * 1024;

    private static final JsonMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxTokenCount(MAX_TOKENS)
                            .build())
                    .build())
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    /** Any other member, such as {@code documentId}, may select another document, and so makes the request unreadable. */
    @JsonIgnoreProperties("variables")
    public record Operation(
            @Nullable String query,
            @Nullable String operationName,
            @Nullable Extensions extensions) {
        /** Empty if the document's only operation is meant. */
        public String name() {
            return Objects.toString(operationName, "");
        }

        /** The SHA-256 that a persisted query claims for its document; null if it is not a persisted query. */
        public @Nullable String hash() {
            return extensions == null || extensions.persistedQuery == null
                    ? null
                    : Objects.toString(extensions.persistedQuery.sha256Hash, "");
        }
    }

    @JsonIgnoreProperties(ignoreUnknown = true)
    public record Extensions(@Nullable PersistedQuery persistedQuery) {}

    @JsonIgnoreProperties(ignoreUnknown = true)
    public record PersistedQuery(@Nullable String sha256Hash) {}

    /** Whether the URL's query string may hold an operation, or the id of a persisted one. */
    public static boolean hasOperationIn(String target) {
        return target.indexOf('?') >= 0 && IN_TARGET.matcher(target).find();
    }

    public static boolean hasJsonBody(Request request) {
        return JSON_TYPE
                .matcher(Objects.toString(request.fields().get(Header.CONTENT_TYPE), ""))
                .matches();
    }

    /**
     * Null if the request is malformed, or if servers could read it in more than one way.
     *
     * @param withArguments false for a body that is too large to build a tree of
     */
    public static @Nullable GraphQlRequest read(Request request, Body body, boolean withArguments) {
        try {
            return request.hasBody() ? fromBody(request, body, withArguments) : fromTarget(request.target());
        } catch (IOException | IllegalArgumentException unreadable) {
            return null;
        }
    }

    private static @Nullable GraphQlRequest fromBody(Request request, Body body, boolean withArguments)
            throws IOException {
        // Servers differ on whether the URL or the body wins when both hold an operation.
        if (request.fields().has(Header.CONTENT_ENCODING) || hasOperationIn(request.target())) {
            return null;
        }
        if ("application/graphql".equalsIgnoreCase(request.fields().get(Header.CONTENT_TYPE))) {
            String text = UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(body.toByteArray()))
                    .toString();
            return single(JSON.createObjectNode().put("query", text));
        }
        if (!hasJsonBody(request)) {
            return null;
        }
        try (JsonParser json = JSON.createParser(body.stream())) {
            GraphQlRequest read = null;
            if (json.nextToken() == JsonToken.START_ARRAY) {
                read = batch(json);
            } else if (json.isExpectedStartObjectToken()) {
                read = withArguments
                        ? single(JSON.readTree(json))
                        : new GraphQlRequest(List.of(JSON.readValue(json, Operation.class)), null);
            }
            return json.nextToken() == null ? read : null;
        }
    }

    private static @Nullable GraphQlRequest fromTarget(String target) throws IOException {
        if (AMBIGUOUS_QUERY.matcher(Syntax.after(target, '?')).find()) {
            return null;
        }
        ObjectNode operation = JSON.createObjectNode();
        for (var parameter : new QueryStringDecoder(target, UTF_8, true, MAX_PARAMETERS, true)
                .parameters()
                .entrySet()) {
            String value = parameter.getValue().get(0);
            if (parameter.getValue().size() > 1 || value.contains("\uFFFD")) {
                return null;
            }
            boolean json =
                    parameter.getKey().equals("variables") || parameter.getKey().equals("extensions");
            operation.set(
                    parameter.getKey(),
                    json
                            ? JSON.reader(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                                    .readTree(value)
                            : operation.textNode(value));
        }
        // An empty parameter is read as a missing node.
        operation.properties().removeIf(member -> member.getValue().isMissingNode());
        return single(operation);
    }

    private static @Nullable GraphQlRequest batch(JsonParser json) throws IOException {
        List<Operation> operations = new ArrayList<>();
        while (json.nextToken() == JsonToken.START_OBJECT && operations.size() < MAX_OPERATIONS) {
            operations.add(JSON.readValue(json, Operation.class));
        }
        return json.hasToken(JsonToken.END_ARRAY) && !operations.isEmpty()
                ? new GraphQlRequest(operations, null)
                : null;
    }

    private static @Nullable GraphQlRequest single(JsonNode operation) throws IOException {
        JsonNode variables = operation.path("variables");
        // Half a surrogate pair would be digested as a question mark.
        if ((operation.hasNonNull("variables") && !variables.isObject())
                || !UTF_8.newEncoder().canEncode(operation.toString())) {
            return null;
        }
        // Only the top-level variables are sorted. Inside one, as in an "orderBy", the order can matter.
        Map<String, JsonNode> sorted = new TreeMap<>();
        variables.properties().forEach(variable -> sorted.put(variable.getKey(), variable.getValue()));
        return new GraphQlRequest(
                List.of(JSON.treeToValue(operation, Operation.class)),
                JSON.writeValueAsString(sorted) + "," + JSON.writeValueAsString(operation.path("extensions")));
    }
}
