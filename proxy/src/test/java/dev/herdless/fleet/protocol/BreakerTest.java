package dev.herdless.fleet.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BreakerTest {
    private final List<CompletableFuture<Void>> probes = new ArrayList<>();
    private final Breaker breaker = new Breaker(
            FleetTimings.of(Duration.ofMillis(100), Duration.ofSeconds(2)),
            () -> {
                probes.add(new CompletableFuture<>());
                return probes.get(probes.size() - 1);
            },
            () -> {});

    private int ticksToRecoverFromOneLateReply() {
        breaker.tick(true);
        int ticks = 0;
        for (; breaker.isOpen(); ticks++) {
            breaker.tick(false);
            probes.forEach(probe -> probe.complete(null));
        }
        return ticks;
    }

    @Test
    void aLateProbeLeavesItOpen() {
        IntStream.range(0, 300).forEach(i -> breaker.tick(i == 299));
        breaker.tick(false);

        breaker.tick(true);
        probes.get(0).complete(null);

        assertThat(breaker.isOpen()).isTrue();
    }

    @Test
    void eachReopeningDoublesThePauseUntilTheStoreIsStable() {
        assertThat(IntStream.range(0, 9).map(i -> ticksToRecoverFromOneLateReply()))
                .containsExactly(2, 4, 8, 16, 32, 64, 101, 101, 101);

        IntStream.range(0, 300).forEach(i -> breaker.tick(false));

        assertThat(ticksToRecoverFromOneLateReply()).isEqualTo(1);
    }
}
