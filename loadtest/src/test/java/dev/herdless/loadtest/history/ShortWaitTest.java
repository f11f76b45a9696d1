package dev.herdless.loadtest.history;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.loadtest.history.ReadResult.Served;
import dev.herdless.loadtest.history.RecordedFetch.Behaviour;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShortWaitTest {
    private static final Duration LONG = ofSeconds(10);

    /** A fetch and its two round trips to Redis take 110 ms, and the slack is 20 ms. */
    private static final Timings TERMS =
            new Timings(LONG, LONG, LONG, LONG, LONG, LONG, LONG, ofMillis(5), ofMillis(100), ofMillis(20), LONG);

    private final History history = new History();

    @ParameterizedTest
    @CsvSource({
        "PLAIN,     PROMPT,  350, 200, false",
        "PLAIN,     PROMPT,  351, 200, true",
        "STOCK,     PROMPT,  351, 200, true",
        "STOCK,     PROMPT,  100, 503, true",
        "LOCALISED, PROMPT,  570, 200, false",
        "LOCALISED, PROMPT,  571, 200, true",
        "SOMETIMES_PRIVATE, PROMPT,  351, 200, true",
        "SOMETIMES_PRIVATE, PRIVATE, 460, 200, false",
        "SOMETIMES_PRIVATE, PRIVATE, 461, 200, true",
        "PLAIN,     SLOW,    900, 503, false"
    })
    void aReadThatMeetsAWriteSucceedsWithinItsFetches(
            Page.Kind kind, Behaviour behaviour, long tookMillis, int status, boolean broken) {
        assertThat(isBroken(kind, behaviour, tookMillis, status)).isEqualTo(broken);
    }

    @Test
    void aFaultOfRedisExcusesTheWait() {
        history.add(new Fault(Fault.Kind.REDIS_SILENT, 0, 0, 1));

        assertThat(isBroken(Page.Kind.PLAIN, Behaviour.PROMPT, 900, 200)).isFalse();
    }

    private boolean isBroken(Page.Kind kind, Behaviour behaviour, long tookMillis, int status) {
        Page page = new Page(kind, 0, "/page");
        Read read = history.read(0, page, 0, "en", Read.Part.WHOLE, Read.Pace.QUICK, 0);
        RecordedFetch fetch = history.fetch(read.id(), behaviour, false, 0);
        history.add(history.write(1, page, List.of(page), 1).changes(2, 200, true));
        long nanos = ofMillis(tookMillis).toNanos();
        history.add(new ReadResult(read, nanos, nanos, nanos, status, Served.FORWARDED, false, null, fetch.id, null));
        return Checker.check(history, TERMS).violations().stream()
                .anyMatch(violation -> violation.promise() == Promise.SHORT_WAIT);
    }
}
