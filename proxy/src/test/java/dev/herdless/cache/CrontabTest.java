package dev.herdless.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CrontabTest {
    /** New York's clocks jump from 02:00 to 03:00 on 10 March 2030, and go back from 02:00 to 01:00 on 3 November. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            50 23 * * *   | Asia/Seoul       | 2030-01-01T00:00Z      | 01 23:50+09, 02 23:50+09
            0 9 * * 1-5   | UTC              | 2030-01-04T09:00Z      | 07 09:00Z, 08 09:00Z
            0 0 15 * 0    | UTC              | 2030-01-12T00:00Z      | 13 00:00Z, 15 00:00Z, 20 00:00Z
            30 2 * * *    | America/New_York | 2030-03-09T00:00-05:00 | 09 02:30-05, 10 03:00-04, 11 02:30-04
            0,30 * * * *  | America/New_York | 2030-03-10T01:00-05:00 | 10 01:30-05, 10 03:00-04, 10 03:30-04
            30 1 * * *    | America/New_York | 2030-11-03T00:00-04:00 | 03 01:30-04, 04 01:30-05
            30 1 * * *    | America/New_York | 2030-11-03T01:10-05:00 | 04 01:30-05
            0,30 * * * *  | America/New_York | 2030-11-03T01:00-04:00 | 03 01:30-04, 03 01:00-05, 03 01:30-05, 03 02:00-05
            """)
    void neitherSkipsNorDoublesARun(String line, ZoneId zone, OffsetDateTime from, String expected) {
        Crontab crontab = new Crontab(line);
        List<String> runs = new ArrayList<>();

        for (Instant at = from.toInstant();
                runs.size() <= expected.chars().filter(c -> c == ',').count(); ) {
            at = crontab.next(at, zone).orElseThrow();
            runs.add(DateTimeFormatter.ofPattern("dd HH:mmX").format(at.atZone(zone)));
        }

        assertThat(String.join(", ", runs)).isEqualTo(expected);
    }
}
