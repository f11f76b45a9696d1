package dev.herdless.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BackoffTest {
    private final Backoff backoff = new Backoff(1000, 5000);

    @Test
    void thePauseDoublesUpToTheMaximum() {
        assertThat(IntStream.range(0, 5).mapToLong(backoff::pauseMillis))
                .containsExactly(1000L, 2000L, 4000L, 5000L, 5000L);
    }

    /** 1000 shifted by 54 is negative, by 61 is 0, and by 64 is 1000 again. */
    @ParameterizedTest
    @ValueSource(ints = {53, 54, 61, 64, Integer.MAX_VALUE})
    void thePauseStaysAtTheMaximumWhereDoublingWouldOverflow(int earlierFailures) {
        assertThat(backoff.pauseMillis(earlierFailures)).isEqualTo(5000);
    }
}
