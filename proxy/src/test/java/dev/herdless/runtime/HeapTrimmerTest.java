package dev.herdless.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class HeapTrimmerTest {
    private static final long MIB = 1024 * 1024;

    private long liveMib;
    private long usedMib;
    private int collections;
    private final HeapTrimmer trimmer = new HeapTrimmer(256 * MIB, () -> usedMib * MIB, () -> {
        collections++;
        usedMib = liveMib;
    });

    @Test
    void garbageIsCollectedOnlyOnceItPassesTheSlack() {
        liveMib = 256;

        assertThat(collectionsAfterUsing(336)).isZero();
        assertThat(collectionsAfterUsing(337)).isEqualTo(1);
    }

    @Test
    void liveDataAboveTheCeilingIsNotCollectedAgainAndAgain() {
        liveMib = 500;

        assertThat(collectionsAfterUsing(500)).isEqualTo(1);
        assertThat(collectionsAfterUsing(540)).isEqualTo(1);
        assertThat(collectionsAfterUsing(570)).isEqualTo(2);
    }

    private int collectionsAfterUsing(long mib) {
        usedMib = mib;
        trimmer.check();
        return collections;
    }
}
