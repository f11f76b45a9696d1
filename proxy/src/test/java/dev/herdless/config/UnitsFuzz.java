package dev.herdless.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.function.Function;

/** A target for {@code scripts/fuzz}: a duration or a size is refused with a reason, or survives being printed. */
public final class UnitsFuzz {
    private UnitsFuzz() {}

    public static void fuzzerTestOneInput(byte[] data) {
        String text = new String(data, UTF_8);
        check(text, typed -> Units.duration(typed).toMillis(), millis -> Units.format(Duration.ofMillis(millis)));
        check(text, Units::size, Units::formatSize);
    }

    private static void check(String text, Function<String, Long> parse, Function<Long, String> format) {
        long amount;
        try {
            amount = parse.apply(text);
        } catch (IllegalArgumentException refused) {
            assertThat(refused).isExactlyInstanceOf(IllegalArgumentException.class);
            return;
        }
        assertThat(amount).isNotNegative().isEqualTo(parse.apply(format.apply(amount)));
    }
}
