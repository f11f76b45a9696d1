package dev.herdless.policy.graphql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.herdless.http.Body;
import dev.herdless.http.Digest;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Syntax;
import dev.herdless.http.Tags;
import dev.herdless.policy.json.JsonScan;
import dev.herdless.testing.Fuzzing;
import graphql.language.AstPrinter;
import graphql.language.Document;
import graphql.language.FloatValue;
import graphql.language.IntValue;
import graphql.language.Node;
import graphql.language.SDLDefinition;
import graphql.parser.Parser;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;

/** Targets for {@code scripts/fuzz}. What is read of a request becomes its key, so a server must read the same from it. */
public final class GraphQlFuzz {
    private static final JsonMapper JSON = JsonMapper.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS, DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .build();

    private GraphQlFuzz() {}

    private static void assertAgrees(GraphQlRequest read, JsonNode sent) throws IOException {
        assertThat(read.operations()).hasSize(sent.isArray() ? sent.size() : 1);
        for (int i = 0; i < read.operations().size(); i++) {
            JsonNode operation = sent.isArray() ? sent.get(i) : sent;
            assertSameText(read.operations().get(i).query(), operation.path("query"));
            assertSameText(read.operations().get(i).operationName(), operation.path("operationName"));
        }
        if (read.arguments() != null) {
            JsonNode variables = sent.hasNonNull("variables") ? sent.get("variables") : JSON.createObjectNode();
            JsonNode keyed = JSON.readTree("[" + read.arguments() + "]").get(0);
            assertThat(keyed.equals(GraphQlFuzz::compareScalars, variables)).isTrue();
        }
    }

    private static int compareScalars(JsonNode one, JsonNode other) {
        return one.isNumber() && other.isNumber()
                ? one.decimalValue().compareTo(other.decimalValue())
                : one.equals(other) ? 0 : 1;
    }

    /** A server refuses a number in place of text, and an error is never stored. */
    private static void assertSameText(String read, JsonNode sent) {
        if (!sent.isNumber() && !sent.isBoolean()) {
            assertThat(read).isEqualTo(sent.textValue());
        }
    }

    public static final class OfQueryBodies {
        public static void fuzzerTestOneInput(byte[] data) throws IOException {
            Request request =
                    Fuzzing.request("POST", "/graphql", new Fields().add(Header.CONTENT_TYPE, "application/json"), -1);
            for (boolean withArguments : new boolean[] {true, false}) {
                GraphQlRequest read = GraphQlRequest.read(request, Body.of(data), withArguments);
                // Only UTF-16 and UTF-32 have NULs. A server reads those alike or responds with an error, which is not
                // stored.
                if (read != null && new String(data, ISO_8859_1).indexOf(0) < 0) {
                    String text =
                            UTF_8.newDecoder().decode(ByteBuffer.wrap(data)).toString();
                    assertAgrees(read, plainTree(text.replaceFirst("^\\x{FEFF}", "")));
                }
            }
        }

        private static JsonNode plainTree(String text) throws IOException {
            try {
                return JSON.readTree(text);
            } catch (NumberFormatException hugeExponent) {
                // Only a request whose arguments are not read can have one.
                return JSON.reader()
                        .without(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
                        .readTree(text);
            }
        }
    }

    public static final class OfQueryStrings {
        public static void fuzzerTestOneInput(byte[] data) throws IOException {
            String query = Fuzzing.targetPart(data);
            Request request = Fuzzing.request("GET", "/graphql?" + query, new Fields(), 0);
            GraphQlRequest read = GraphQlRequest.read(request, Body.EMPTY, true);

            if (read != null) {
                assertAgrees(read, parameters(query, "&"));
                assertAgrees(read, parameters(new String(query.getBytes(ISO_8859_1), UTF_8), "[&;]"));
            }
        }

        private static JsonNode parameters(String query, String separator) throws IOException {
            ObjectNode all = JSON.createObjectNode();
            for (String parameter : query.split(separator, -1)) {
                String name = URLDecoder.decode(Syntax.before(parameter, '='), UTF_8);
                String value = URLDecoder.decode(Syntax.after(parameter, '='), UTF_8);
                if (!name.equals("variables")) {
                    all.put(name, value);
                } else if (!value.isBlank()) {
                    all.set(name, JSON.readTree(value));
                }
            }
            return all;
        }
    }

    /** The digest is of the printed document, so printing may lose nothing but spacing. */
    public static final class OfDocuments {
        public static void fuzzerTestOneInput(byte[] data) {
            String text = new String(data, UTF_8);
            Outline outline = Outline.of(text);
            if (outline.operations().isEmpty()) {
                return;
            }
            Document document = Parser.parse(text);
            if (document.getDefinitionsOfType(SDLDefinition.class).isEmpty()) {
                String digested =
                        new String(AstPrinter.printAstCompact(document).getBytes(UTF_8), UTF_8);
                assertThat(Digest.of(digested)).hasToString(outline.digest());
                assertSameTree(document, Parser.parse(digested));
            }
        }

        private static void assertSameTree(Node<?> one, Node<?> other) {
            if (one instanceof FloatValue number && other instanceof IntValue whole) {
                assertThat(number.getValue()).isEqualByComparingTo(new BigDecimal(whole.getValue()));
                return;
            }
            assertThat(one.isEqualTo(other)).as("%s and %s", one, other).isTrue();
            assertThat(other.getChildren()).hasSameSizeAs(one.getChildren());
            for (int i = 0; i < one.getChildren().size(); i++) {
                assertSameTree(one.getChildren().get(i), other.getChildren().get(i));
            }
        }
    }

    /** An outline from Redis is refused, or is usable and survives being shared again. */
    public static final class OfSharedOutlines {
        private static final String HASH = "ab".repeat(32);
        private static final GraphQlRequest.Operation PERSISTED = new GraphQlRequest.Operation(
                null, null, new GraphQlRequest.Extensions(new GraphQlRequest.PersistedQuery(HASH)));

        public static void fuzzerTestOneInput(byte[] data) {
            Outlines second = new Outlines((key, bytes) -> {});
            Outlines first = new Outlines(second::learn);

            boolean learned = first.learn(Digest.parse(HASH), data);

            Outline outline = first.find(PERSISTED);
            assertThat(outline != null).isEqualTo(learned);
            if (learned
                    && outline.isQuery("")
                    && outline.weight() + outline.digest().length() < 2048) {
                assertThat(second.find(PERSISTED).isQuery("")).isTrue();
                assertThat(second.find(PERSISTED).selection().known())
                        .isEqualTo(outline.selection().known());
            }
        }
    }

    /** No error and no entity may be missed, or a wrong response would be stored or would outlive a mutation. */
    public static final class OfResults {
        public static void fuzzerTestOneInput(byte[] data) {
            Entities entities = new Entities(Selection.UNKNOWN);
            GraphQlResponse response;
            JsonNode tree;
            try (JsonScan json = new JsonScan(new ResponseHead(200, new Fields()), Body.of(data), 1 << 20, List.of())) {
                response = GraphQlResponse.read(json, entities);
                tree = JSON.reader()
                        .without(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
                        .readTree(data);
            } catch (IOException unreadable) {
                return;
            }
            boolean hasErrors = false;
            for (JsonNode result : tree.isArray() ? tree : List.of(tree)) {
                JsonNode errors = result.path("errors");
                hasErrors |= errors.isArray() ? !errors.isEmpty() : result.hasNonNull("errors");
                hasErrors |= result.path("hasNext").booleanValue();
                if (result.path("data").isObject()) {
                    result.get("data").forEach(field -> assertTagged(field, entities.tagsOfQuery("/graphql")));
                }
            }
            assertThat(response.hasErrors()).isEqualTo(hasErrors);
            assertThat(response.isBatch()).isEqualTo(tree.isArray());
        }

        private static void assertTagged(JsonNode value, Set<String> tags) {
            if (value.path("__typename").isTextual() && value.path("id").isTextual()) {
                String tag = Tags.fromText(value.get("__typename").textValue() + ":"
                        + value.get("id").textValue());
                assertThat(tags).contains(tag);
            }
            value.forEach(inner -> assertTagged(inner, tags));
        }
    }
}
