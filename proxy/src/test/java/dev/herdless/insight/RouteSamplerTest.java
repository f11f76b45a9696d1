package dev.herdless.insight;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RouteSamplerTest {
    private final AtomicInteger sampledRoutes = new AtomicInteger();

    @Test
    void samplesEveryRequestOfAQuietRoute() {
        RouteSampler sampler = new RouteSampler(sampledRoutes);

        assertThat(IntStream.generate(sampler::sampleWeight).limit(200)).containsOnly(1);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 500})
    void takesFewSamplesOfASurgeOnAnyNumberOfRoutes(int routes) {
        List<RouteSampler> samplers = Stream.generate(() -> new RouteSampler(sampledRoutes))
                .limit(routes)
                .toList();

        long samples = IntStream.range(0, 200_000)
                .filter(request -> samplers.get(request % routes).sampleWeight() > 0)
                .count();

        assertThat(samples).isBetween(256L, 10_000L);
    }
}
