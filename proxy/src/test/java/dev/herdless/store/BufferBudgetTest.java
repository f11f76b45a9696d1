package dev.herdless.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Body;
import org.junit.jupiter.api.Test;

class BufferBudgetTest {
    private final BufferBudget budget = new BufferBudget(2_000_000, 4_000_000);

    @Test
    void largeBodiesShareTheBudgetAndSmallOnesNeedNone() {
        BufferBudget.Reservation first = budget.newReservation();
        assertThat(first.growTo(1_000_000)).isTrue();

        assertThat(budget.newReservation().growTo(100_000)).isFalse();
        assertThat(budget.newReservation().growTo(10_000)).isTrue();
        first.release();
        assertThat(budget.newReservation().growTo(1_000_000)).isTrue();
    }

    @Test
    void aBodyCountsOnceUntilItsLastReaderIsDone() {
        Body body = Body.of(new byte[600_000]);
        budget.beginReading(body);
        budget.beginReading(body);
        assertThat(budget.newReservation().growTo(400_000)).isTrue();

        budget.endReading(body);
        assertThat(budget.newReservation().growTo(600_000)).isFalse();
        budget.endReading(body);
        assertThat(budget.newReservation().growTo(600_000)).isTrue();
    }

    @Test
    void aLargeHeapAllowsManyBodiesButNoneAboveHalfTheStore() {
        BufferBudget large = new BufferBudget(2_000_000, 1_000_000_000);

        assertThat(large.newReservation().growTo(1_000_000)).isTrue();
        assertThat(large.canFit(1_000_000)).isTrue();
        assertThat(large.canFit(1_000_001)).isFalse();
    }
}
