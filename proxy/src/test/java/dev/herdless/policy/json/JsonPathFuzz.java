package dev.herdless.policy.json;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.herdless.http.Body;
import dev.herdless.http.Fields;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Syntax;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * A target for {@code scripts/fuzz}: a JSONPath is refused with a reason, or a scan finds what a walk over a tree finds. The
 * input is the path, a space, and the body.
 */
public final class JsonPathFuzz {
    private static final JsonFactory JSON = new JsonFactory();

    /** Unlike Jackson's tree, it keeps repeated names and the spelling of numbers. */
    private static final class Value {
        private final String name;
        private final int index;
        private final JsonToken token;
        private final String text;
        private final List<Value> children = new ArrayList<>();

        Value(JsonParser json, String name, int index) throws IOException {
            this.name = name;
            this.index = index;
            this.token = json.currentToken();
            this.text = json.getText();
            while (token.isStructStart() && !json.nextValue().isStructEnd()) {
                boolean inArray = token == JsonToken.START_ARRAY;
                children.add(new Value(json, inArray ? null : json.currentName(), inArray ? children.size() : -1));
            }
        }
    }

    private JsonPathFuzz() {}

    public static void fuzzerTestOneInput(byte[] data) {
        String input = new String(data, ISO_8859_1);
        byte[] body = Syntax.after(input, ' ').getBytes(ISO_8859_1);
        JsonPath path;
        try {
            path = JsonPath.parse("$" + Syntax.before(input, ' '));
        } catch (IllegalArgumentException refused) {
            assertThat(refused).hasMessageContaining("the JSONPath $");
            return;
        }
        assertThat(scanned(path, body)).isEqualTo(walked(path, body));
    }

    /** Null if the body is not JSON, or the path leads to an object. */
    private static Set<String> scanned(JsonPath path, byte[] body) {
        try (JsonScan json = new JsonScan(new ResponseHead(200, new Fields()), Body.of(body), 1 << 20, List.of(path))) {
            return json.finish().get(path);
        } catch (IOException unreadable) {
            return null;
        }
    }

    private static Set<String> walked(JsonPath path, byte[] body) {
        List<Value> values = new ArrayList<>();
        try (JsonParser json = JSON.createParser(Body.of(body).stream())) {
            while (json.nextToken() != null) {
                values.add(new Value(json, null, -1));
            }
            if (values.isEmpty()) {
                return null;
            }
            for (JsonPath.Step step : path.steps()) {
                List<Value> selected = new ArrayList<>();
                values.forEach(value -> select(value, step, selected));
                values = selected.stream().distinct().toList();
            }
            FoundTexts found = new FoundTexts();
            for (Value value : values) {
                collect(value, found);
            }
            return found.all();
        } catch (IOException unreadable) {
            return null;
        }
    }

    private static void select(Value parent, JsonPath.Step step, List<Value> selected) {
        for (Value child : parent.children) {
            if (step.name() != null
                    ? step.name().equals(child.name)
                    : step.index() < 0 || step.index() == child.index) {
                selected.add(child);
            }
            if (step.atAnyDepth()) {
                select(child, step, selected);
            }
        }
    }

    private static void collect(Value value, FoundTexts found) throws IOException {
        if (value.token == JsonToken.START_OBJECT) {
            throw new IOException("an object");
        }
        if (value.token.isScalarValue() && value.token != JsonToken.VALUE_NULL) {
            found.add(value.text);
        }
        for (Value child : value.children) {
            collect(child, found);
        }
    }
}
