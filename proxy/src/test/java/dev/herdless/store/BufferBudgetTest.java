package dev.herdless.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Body;
import org.junit.jupiter.api.Test;

class BufferBudgetTest {
    private final BufferBudget transit = new BufferBudget(2_000_000, 4_000_000);

    @Test
    void largeBodiesShareTheRoomAndSmallOnesNeedNone() {
        BufferBudget.Reservation first = transit.newReservation();
        assertThat(first.growTo(1_000_000)).isTrue();

        assertThat(transit.newReservation().growTo(100_000)).isFalse();
        assertThat(transit.newReservation().growTo(10_000)).isTrue();
        first.release();
        assertThat(transit.newReservation().growTo(1_000_000)).isTrue();
    }

    @Test
    void aBodyCountsOnceUntilItsLastReaderIsDone() {
        Body body = Body.of(new byte[600_000]);
        transit.beginReading(body);
        transit.beginReading(body);
        assertThat(transit.newReservation().growTo(400_000)).isTrue();

        transit.endReading(body);
        assertThat(transit.newReservation().growTo(600_000)).isFalse();
        transit.endReading(body);
        assertThat(transit.newReservation().growTo(600_000)).isTrue();
    }

    @Test
    void aRoomyHeapAllowsManyBodiesButNoneAboveHalfTheMemory() {
        BufferBudget roomy = new BufferBudget(2_000_000, 1_000_000_000);

        assertThat(roomy.newReservation().growTo(1_000_000)).isTrue();
        assertThat(roomy.canFit(1_000_000)).isTrue();
        assertThat(roomy.canFit(1_000_001)).isFalse();
    }
}
