package dev.herdless.loadtest.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.loadtest.history.Promise;
import dev.herdless.loadtest.history.Trace;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SimulationTest {
    private static final int HISTORIES = 2_000;

    @Test
    void everyPromiseIsPutToTheTestAndHolds() {
        SeedSweep sweep = SeedSweep.run(1, HISTORIES, Omission.NONE);

        assertThat(sweep.failure()).isNull();
        assertThat(Promise.values())
                .allSatisfy(promise -> assertThat(sweep.verdict().cases(promise))
                        .as(promise.title())
                        .isGreaterThan(100));
    }

    @Test
    void aSeedDeterminesItsHistory() {
        LongStream.rangeClosed(1, 30)
                .forEach(seed -> assertThat(Trace.whole(Simulation.run(seed, Omission.NONE)))
                        .isNotEmpty()
                        .isEqualTo(Trace.whole(Simulation.run(seed, Omission.NONE))));
    }

    @ParameterizedTest
    @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
    void theCheckerNoticesAMissingCheck(Omission omission) {
        assertThat(SeedSweep.run(1, 10 * HISTORIES, omission).failure()).startsWith("Seed ");
    }
}
