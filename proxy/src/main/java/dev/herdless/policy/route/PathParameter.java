package dev.herdless.policy.route;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.herdless.http.Targets;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/**
 * A {@code {name}} in a route's path.
 *
 * @param segment counted from 0; or, after a {@code **}, back from the last, which is -1
 * @param before how many characters of the segment come before it, and {@code after} after it
 */
public record PathParameter(String name, int segment, int before, int after) {
    private static final Pattern LEADING_ZEROS = Pattern.compile("^0+(?=\\d+$)");

    /**
     * The parameters' values by name, for each way in which an origin might read the target. Many origins take
     * {@code /products/007.json} for product 7, so a write to it must invalidate the entries with that product's tag.
     */
    public static Set<Map<String, String>> readingsOf(PathPattern pattern, String target) {
        if (pattern.parameters().isEmpty()) {
            return Set.of(Map.of());
        }
        PathPattern lowered = pattern.inLowerCase();
        Set<Map<String, String>> readings = new LinkedHashSet<>();
        for (String path : PathReadings.withFormats(target)) {
            if (lowered.matches(path.toLowerCase(Locale.ROOT))) {
                List<String> segments = List.of(path.substring(1).split("/"));
                readings.add(valuesIn(segments, pattern, value -> value));
                readings.add(valuesIn(segments, pattern, PathParameter::withoutLeadingZeros));
                readings.add(valuesIn(segments, pattern, value -> value.toLowerCase(Locale.ROOT)));
            }
        }
        return readings;
    }

    private static Map<String, String> valuesIn(
            List<String> segments, PathPattern pattern, UnaryOperator<String> reading) {
        Map<String, String> values = new HashMap<>();
        for (PathParameter parameter : pattern.parameters()) {
            String segment = segments.get(Math.floorMod(parameter.segment, segments.size()));
            String bytes = Targets.decode(segment.substring(parameter.before, segment.length() - parameter.after));
            values.put(parameter.name, reading.apply(new String(bytes.getBytes(ISO_8859_1), UTF_8)));
        }
        return values;
    }

    private static String withoutLeadingZeros(String value) {
        return value.startsWith("0") ? LEADING_ZEROS.matcher(value).replaceFirst("") : value;
    }
}
