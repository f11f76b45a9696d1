package dev.herdless.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RecentHitsTest {
    private final RecentHits hits = new RecentHits(64);

    @Test
    void theThirdHitMakesAnItemHot() {
        assertThat(List.of(hits.isInDemand(1 << 20), hits.isInDemand(1 << 20), hits.isInDemand(1 << 20)))
                .containsExactly(false, false, true);
    }

    @Test
    void keysThatShareASlotAndAreAskedForInTurnAllBecomeHot() {
        Set<Integer> packed = new HashSet<>(List.of(1 << 20, 2 << 20, 3 << 20));

        for (int turn = 0; turn < 10_000; turn++) {
            packed.removeIf(hits::isInDemand);
        }

        assertThat(packed).isEmpty();
    }
}
