package dev.herdless.policy.route;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

/** A target for {@code scripts/fuzz}: a route's pattern is refused with a reason, or matches what it describes. */
public final class PatternFuzz {
    private PatternFuzz() {}

    public static void fuzzerTestOneInput(byte[] data) {
        PathPattern pattern;
        try {
            pattern = PathPattern.parse("/" + new String(data, UTF_8));
        } catch (IllegalArgumentException refused) {
            assertThat(refused).isExactlyInstanceOf(IllegalArgumentException.class);
            return;
        }
        String example = "/" + String.join("/", pattern.segments()).replace("*", "x");

        assertThat(pattern.matches(example)).isTrue();
        boolean matchesLonger = pattern.matches(example + (example.equals("/") ? "more" : "/more"));
        // Stars in the middle can take up the example's last segment, so the pattern may then match either way.
        if (pattern.anyRest() || !pattern.segments().contains(PathPattern.ANY_SEGMENTS)) {
            assertThat(matchesLonger).isEqualTo(pattern.anyRest());
        }
    }
}
