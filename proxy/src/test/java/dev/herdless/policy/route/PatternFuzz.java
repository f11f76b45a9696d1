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
        assertThat(pattern.matches(example + (example.equals("/") ? "more" : "/more")))
                .isEqualTo(pattern.anyRest());
    }
}
