package dev.herdless.warm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;

/** A target for {@code scripts/fuzz}: an expression is refused with a reason, or gives runs in order and skips none. */
public final class CrontabFuzz {
    /** Clocks go forward, and back, within an hour of these. */
    private static final List<Instant> STARTS =
            List.of(Instant.parse("2030-03-31T00:10:00Z"), Instant.parse("2030-10-27T00:10:00Z"));

    private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");

    private CrontabFuzz() {}

    public static void fuzzerTestOneInput(byte[] data) {
        String line = new String(data, UTF_8);
        Crontab crontab;
        try {
            crontab = new Crontab(line);
        } catch (IllegalArgumentException refused) {
            assertThat(refused.getMessage()).matches("(is not five fields|names no time).*");
            return;
        }
        for (Instant start : STARTS) {
            crontab.next(start, BERLIN).ifPresent(run -> {
                assertThat(run).isAfter(start);
                Instant halfway = start.plus(Duration.between(start, run).dividedBy(2));
                assertThat(crontab.next(halfway, BERLIN)).hasValue(run);
                assertThat(crontab.next(run.minusSeconds(1), BERLIN)).hasValue(run);
                assertThat(crontab.next(run, BERLIN).orElseThrow()).isAfter(run);
            });
        }
        if (line.matches("[\\d,]+ [\\d,]+ \\* \\* \\*")) {
            String[] fields = line.split(" ", -1);
            Instant expected = Stream.iterate(STARTS.get(0).atZone(ZoneOffset.UTC), time -> time.plusMinutes(1))
                    .skip(1)
                    .filter(time -> lists(fields[0], time.getMinute()) && lists(fields[1], time.getHour()))
                    .findFirst()
                    .orElseThrow()
                    .toInstant();
            assertThat(crontab.next(STARTS.get(0), ZoneOffset.UTC)).hasValue(expected);
        }
    }

    private static boolean lists(String field, int value) {
        return Stream.of(field.split(",", -1)).anyMatch(item -> Integer.parseInt(item) == value);
    }
}
