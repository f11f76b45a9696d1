package dev.herdless.loadtest.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.loadtest.history.Promise;
import dev.herdless.loadtest.history.Trace;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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

    /** Rare cases. A change to the simulation's random draws gives these seeds other histories. */
    @ParameterizedTest(name = "{1}")
    @CsvSource({
        "3615, a range waits for a body that is purged just before its end",
        "9668, Redis holds both a purged envelope and a purged body in progress",
        "11099, a new node purges after a failover has lost a node that is cut off",
        "15843, a range waits briefly for a stalled body, whose node is then killed",
        "22219, a HEAD waits briefly for a stalled body, whose node is then killed",
        "25129, a body over max_body is resumed by a response that declares its length",
        "25915, a request comes just after a slow body has shown its Vary and broken off",
        "28932, a write makes a node forget the Vary just before it fetches a slow variant",
        "33961, a new node purges after a flush has lost a node that is cut off",
        "45882, the node that fetches a slow body has a gap",
        "49448, a node that does not know the Vary waits for a slow head while another has the variant",
        "69510, a strict read waits for a local fetch without a lease before it follows another node",
        "87337, a node learns the Vary at the end of an invalidated body that it followed",
        "378557, a range follows the lease holder, whose fetch began just before that of a purged waiter",
        "455990, a strict read finds its own node's lease on a slow body whose relay has broken",
        "481061, a paused node sends a read to a failing origin before its token is verified",
        "831906, a lease's holder is paused while its breaker is open"
    })
    void promisesHoldWhen(long seed, String situation) {
        assertThat(SeedSweep.run(seed, 1, Omission.NONE).failure())
                .as(situation)
                .isNull();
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
