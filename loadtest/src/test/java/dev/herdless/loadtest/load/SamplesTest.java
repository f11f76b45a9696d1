package dev.herdless.loadtest.load;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SamplesTest {
    private final Samples samples = new Samples();

    @Test
    void percentilesAreNearestRanks() {
        for (int value = 1000; value >= 1; value--) {
            samples.add(value);
        }

        assertThat(samples.min()).isEqualTo(1);
        assertThat(samples.median()).isEqualTo(500);
        assertThat(samples.percentile(99)).isEqualTo(990);
        assertThat(samples.percentile(99.9)).isEqualTo(999);
        assertThat(samples.max()).isEqualTo(1000);
    }

    @Test
    void theMedianOfThreeIsTheMiddleOne() {
        samples.add(30);
        samples.add(10);
        samples.add(20);

        assertThat(samples.median()).isEqualTo(20);
    }

    @Test
    void noValuesGiveNoFigure() {
        assertThat(samples.median()).isNaN();
    }
}
