package dev.herdless.admin;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** The JSON object in a request body. Invalid input throws an {@link ApiException} that names the field. */
final class JsonBody {
    private final JsonNode object;

    private JsonBody(JsonNode object) {
        this.object = object;
    }

    /** @param fields the names of the allowed fields */
    static JsonBody read(byte[] body, String... fields) {
        JsonNode object = parse(body);
        String known = String.join(", ", fields);
        if (!object.isObject()) {
            throw new ApiException(400, "The body must be a JSON object. Its fields are: " + known + ".");
        }
        object.fieldNames().forEachRemaining(name -> {
            if (!List.of(fields).contains(name)) {
                throw new ApiException(400, "Unknown field \"" + name + "\". The fields are: " + known + ".");
            }
        });
        return new JsonBody(object);
    }

    String text(String name) {
        if (!object.hasNonNull(name)) {
            throw new ApiException(400, "The field \"" + name + "\" is missing.");
        }
        return text(name, "");
    }

    String text(String name, String fallback) {
        return field(name, JsonNode::isTextual, "a string").asText(fallback);
    }

    boolean flag(String name) {
        return field(name, JsonNode::isBoolean, "true or false").asBoolean();
    }

    List<String> texts(String name) {
        List<String> texts = new ArrayList<>();
        field(name, value -> value.isArray() && holdsOnlyText(value), "a list of strings")
                .forEach(item -> texts.add(item.asText()));
        return texts;
    }

    Map<String, String> textsByName(String name) {
        Map<String, String> texts = new LinkedHashMap<>();
        field(name, value -> value.isObject() && holdsOnlyText(value), "an object whose values are strings")
                .forEachEntry((key, value) -> texts.put(key, value.asText()));
        return texts;
    }

    private JsonNode field(String name, Predicate<JsonNode> isValid, String expected) {
        JsonNode value = object.path(name);
        if (object.hasNonNull(name) && !isValid.test(value)) {
            throw new ApiException(400, "The field \"" + name + "\" must be " + expected + ".");
        }
        return value;
    }

    private static boolean holdsOnlyText(JsonNode container) {
        return container.valueStream().allMatch(JsonNode::isTextual);
    }

    private static JsonNode parse(byte[] body) {
        try {
            return AdminJson.read(body);
        } catch (JsonProcessingException e) {
            JsonLocation at = e.getLocation();
            String where = at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
            // Keep only the first clause of Jackson's message. The rest is about Jackson's own settings.
            String what = e.getOriginalMessage().split(": | \\(", 2)[0];
            throw new ApiException(400, "The body is not valid JSON" + where + ": " + what + ".");
        } catch (IOException e) {
            throw new ApiException(400, "The body is not valid UTF-8.");
        }
    }
}
