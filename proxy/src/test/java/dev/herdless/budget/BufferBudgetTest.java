package dev.herdless.budget;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Body;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class BufferBudgetTest {
    private static final long MIB = 1 << 20;

    private final BufferBudget budget = new BufferBudget(4_000_000, 8_000_000);

    @Test
    void pressureFollowsUseUpAndDown() {
        BufferBudget.Reservation held = budget.newBufferReservation();
        List<Pressure> seen = new ArrayList<>();
        for (long bytes : List.of(1_999_999, 2_000_000, 2_800_000, 3_400_000, 4_000_000, 0)) {
            held.setTo(bytes);
            seen.add(budget.pressure());
        }

        assertThat(seen)
                .containsExactly(
                        Pressure.NONE,
                        Pressure.THROTTLING,
                        Pressure.REFUSING,
                        Pressure.HITS_ONLY,
                        Pressure.EXHAUSTED,
                        Pressure.NONE);
    }

    @Test
    void aBufferDoesNotGrowIntoRefusingUnlessItIsSmall() {
        BufferBudget.Reservation first = budget.newBufferReservation();
        assertThat(first.growTo(2_790_000)).isTrue();

        assertThat(first.growTo(2_800_000)).isFalse();
        assertThat(budget.usedBytes()).isEqualTo(2_790_000);
        assertThat(budget.newBufferReservation().growTo(20_000)).isTrue();
    }

    @Test
    void smallBodiesAreKeptWhileLargeOnesAreRefused() {
        assertThat(budget.newReservation().growTo(1_000_000)).isTrue();

        BufferBudget.Reservation large = budget.newReservation();
        assertThat(large.growTo(300_000)).isFalse();
        assertThat(large.growTo(400_000)).isFalse();
        assertThat(budget.canFit(100_000)).isTrue();
        assertThat(budget.usage().refusals()).containsEntry(Refusal.BODY, 1L);
    }

    @Test
    void bodiesBeyondTheirShareTakeRoomFromTheStore() {
        List<Long> asked = new ArrayList<>();
        budget.borrowFrom(new BufferBudget.Lender() {
            @Override
            public long lendableBytes() {
                return 5_000_000;
            }

            @Override
            public long withheldBytes() {
                return 0;
            }

            @Override
            public void makeRoom() {
                asked.add(budget.borrowedBytes());
            }
        });
        BufferBudget.Reservation first = budget.newReservation();

        assertThat(first.growTo(4_000_001)).as("more than half of the store").isFalse();
        assertThat(first.growTo(4_000_000)).isTrue();
        assertThat(budget.newReservation().growTo(2_000_001)).isFalse();
        assertThat(budget.newReservation().growTo(2_000_000)).isTrue();

        assertThat(asked).containsExactly(3_000_000L, 5_000_000L);
        assertThat(budget.pressure()).isEqualTo(Pressure.NONE);
        first.release();
        assertThat(budget.borrowedBytes()).isEqualTo(1_000_000);
    }

    @Test
    void aBodyCountsOnceForAllReadersAndOnlyWhileItIsNotStored() {
        Body body = Body.of(new byte[600_000]);
        budget.beginStoring(List.of(body));
        budget.beginReading(body);
        budget.beginReading(body);
        assertThat(budget.usedBytes()).isZero();

        budget.endStoring(List.of(body));
        assertThat(budget.usedBytes()).isEqualTo(600_000);
        budget.endReading(body);
        assertThat(budget.usedBytes()).isEqualTo(600_000);
        budget.endReading(body);
        assertThat(budget.usedBytes()).isZero();
    }

    @Test
    void theTightestLimitSizesTheBudget() {
        assertThat(new MemoryLimits(264 * MIB, 196 * MIB, 1024 * MIB).budgetBytes(108 * MIB))
                .as("direct memory")
                .isEqualTo(66 * MIB);
        assertThat(new MemoryLimits(128 * MIB, 512 * MIB, 512 * MIB).budgetBytes(160 * MIB))
                .as("the heap")
                .isEqualTo(55 * MIB);
        assertThat(new MemoryLimits(160 * MIB, 512 * MIB, 512 * MIB).budgetBytes(165 * MIB))
                .as("the container")
                .isEqualTo(48 * MIB);
    }
}
