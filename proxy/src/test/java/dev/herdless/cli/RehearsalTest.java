package dev.herdless.cli;

import static org.assertj.core.api.Assertions.assertThatNoException;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class RehearsalTest {
    @Test
    void aFailureDoesNotReachTheRealNode() {
        assertThatNoException()
                .isThrownBy(() -> Rehearsal.run(Duration.ofMinutes(1), () -> {
                    throw new IllegalStateException("failed to create a child event loop");
                }));
    }
}
