package dev.herdless.verify;

import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.herdless.http.Digest;
import dev.herdless.policy.key.Verification;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Reads the claims that a verifier's routes put into their keys. A value leaves this class only as a digest.
 *
 * @param names as {@code key.claims} gives them
 */
record ClaimReader(List<String> names) {
    /** Two values that the origin could tell apart must stay apart, so numbers keep every digit and names are unique. */
    static final JsonMapper JSON = JsonMapper.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS, DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .build();

    /** A claim that is absent or null is left out. */
    Verification.Verified read(JsonNode claims) throws IOException {
        Map<String, String> lines = new HashMap<>();
        for (String name : names) {
            Map<String, JsonNode> values = new TreeMap<>();
            collect(claims, "", name, values);
            if (!values.isEmpty()) {
                lines.put(name, ":claim " + Digest.of(JSON.writeValueAsString(List.of(name, values))) + "\n");
            }
        }
        return new Verification.Verified(Map.copyOf(lines));
    }

    /**
     * A dot may lead into an object, or be part of a name, as in {@code https://example.com/tenant}. The origin reads only one
     * of those places, so each value is kept with the place where it was found.
     *
     * @param place the names that lead to the object, each followed by a line break
     */
    private static void collect(JsonNode object, String place, String name, Map<String, JsonNode> values) {
        if (object.hasNonNull(name)) {
            values.put(place, object.get(name));
        }
        for (int dot = name.indexOf('.'); dot >= 0; dot = name.indexOf('.', dot + 1)) {
            JsonNode inner = object.path(name.substring(0, dot));
            if (inner.isObject()) {
                collect(inner, place + name.substring(0, dot) + "\n", name.substring(dot + 1), values);
            }
        }
    }
}
