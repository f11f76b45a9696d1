package dev.herdless.warm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.herdless.config.Settings;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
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
            @hourly       | America/New_York | 2030-11-03T00:30-04:00 | 03 01:00-04, 03 01:00-05, 03 02:00-05
            0 0-11,12-23 * * * | America/New_York | 2030-11-03T00:30-04:00 | 03 01:00-04, 03 01:00-05, 03 02:00-05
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

    /** From noon on Tuesday, 1 January 2030. A run is at midnight unless it says otherwise. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0 0 * * SUN-THU        | 2030-01-02 2030-01-03 2030-01-06 2030-01-07 2030-01-08
            0 0 * * 7-4            | 2030-01-02 2030-01-03 2030-01-06 2030-01-07 2030-01-08
            0 0 * * fri-Sun        | 2030-01-04 2030-01-05 2030-01-06 2030-01-11
            0 0 * * 5-7            | 2030-01-04 2030-01-05 2030-01-06 2030-01-11
            0 0 * * 5-0            | 2030-01-04 2030-01-05 2030-01-06 2030-01-11
            0 0 * * SAT-MON        | 2030-01-05 2030-01-06 2030-01-07 2030-01-12
            0 0 * * SUN-SUN        | 2030-01-06 2030-01-13
            0 0 * * 0,7            | 2030-01-06 2030-01-13
            0 0 * * 0-7            | 2030-01-02 2030-01-03 2030-01-04 2030-01-05 2030-01-06 2030-01-07
            0 0 * * sun,Wed-4      | 2030-01-02 2030-01-03 2030-01-06 2030-01-09
            0 0 * * */2            | 2030-01-03 2030-01-05 2030-01-06 2030-01-08
            0 0 * * SUN-SAT/3      | 2030-01-02 2030-01-05 2030-01-06 2030-01-09
            0 0 * * MON-SUN/2      | 2030-01-02 2030-01-04 2030-01-06 2030-01-07
            0 0 1 jan-MAR,Dec *    | 2030-02-01 2030-03-01 2030-12-01 2031-01-01
            0 0 1 NOV-FEB *        | 2030-02-01 2030-11-01 2030-12-01 2031-01-01
            0 0 1 */5 *            | 2030-06-01 2030-11-01 2031-01-01
            0 0 31 * *             | 2030-01-31 2030-03-31
            0 0 29 2 *             | 2032-02-29 2036-02-29
            0 0 30 2 MON           | 2030-02-04 2030-02-11
            0 0 */1 * MON          | 2030-01-07 2030-01-14
            0 0 1-31 * MON         | 2030-01-02 2030-01-03
            0 0 */2 * MON          | 2030-01-03 2030-01-05 2030-01-07 2030-01-09 2030-01-11 2030-01-13 2030-01-14
            05 09 * * *            | 2030-01-02T09:05
            0 22-1 * * *           | 2030-01-01T22:00 2030-01-01T23:00 2030-01-02 2030-01-02T01:00 2030-01-02T22:00
            1,10-30/15,*/40 12 * * * | 2030-01-01T12:01 2030-01-01T12:10 2030-01-01T12:25 2030-01-01T12:40
            /20 * * * *            | 2030-01-01T12:20 2030-01-01T12:40
            5/30 * * * *           | 2030-01-01T12:05 2030-01-01T12:35 2030-01-01T13:05
            */60 */24 * * *        | 2030-01-02 2030-01-03
            ' 0  0\t* * * '        | 2030-01-02 2030-01-03
            @hourly                | 2030-01-01T13:00 2030-01-01T14:00
            @daily                 | 2030-01-02 2030-01-03
            @midnight              | 2030-01-02 2030-01-03
            @weekly                | 2030-01-06 2030-01-13
            @monthly               | 2030-02-01 2030-03-01
            @yearly                | 2031-01-01 2032-01-01
            @ANNUALLY              | 2031-01-01 2032-01-01
            """)
    void readsWhatVixieCronReads(String line, String expected) {
        Crontab crontab = new Crontab(line);
        Instant at = Instant.parse("2030-01-01T12:00:00Z");

        for (String run : expected.split(" ", -1)) {
            at = crontab.next(at, ZoneOffset.UTC).orElseThrow();
            assertThat(at).isEqualTo(run + (run.contains("T") ? ":00Z" : "T00:00:00Z"));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            @reboot              | remove cron, and the URL is fetched once at start
            @fortnightly         | @hourly, @daily, @midnight, @weekly, @monthly, @yearly or @annually
            0 0 * *              | is not five fields
            0 0 0 * * *          | is not five fields
            60 * * * *           | the minute must be from 0 to 59
            0 1-24 * * *         | the hour must be from 0 to 23
            0 0 0 * *            | the day must be from 1 to 31
            0 0 L * *            | the day must be
            0 0 * MON *          | the month must be from 1 to 12, or JAN to DEC
            0 0 * * 8            | the weekday must be from 0 to 7, or SUN to SAT
            0 0 * * 1,           | the weekday must be
            0 0 * * 1-2-3        | the weekday must be
            0 0 * * *-3          | the weekday must be
            4294967296 * * * *   | the minute must be
            */0 * * * *          | a step must be a number above 0
            */ * * * *           | a step must be
            */2/2 * * * *        | a step must be
            0 0 31 apr,jun *     | names a day that never comes
            """)
    void anInvalidExpressionGetsAdviceOnWhatToWrite(String line, String advice) {
        String yaml = "origin: http://origin.test\nwarm: [{url: 'http://shop.test/a', cron: '" + line + "'}]";

        assertThatThrownBy(() -> Settings.parse(yaml)).hasMessageContaining(advice);
    }
}
