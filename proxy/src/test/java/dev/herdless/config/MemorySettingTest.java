package dev.herdless.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.herdless.budget.MemoryLimits;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MemorySettingTest {
    private static final long MIB = 1 << 20;

    @ParameterizedTest
    @CsvSource({"256, 32, 26", "512, 256, 33", "1024, 704, 43", "4096, 3389, 135"})
    void theImageGivesEntriesMostOfItsContainer(long containerMib, long memoryMib, long budgetMib) {
        MemoryLimits limits = MemoryLimits.ofContainer(containerMib * MIB);

        assertThat(new MemorySetting(limits).defaultBytes()).isEqualTo(memoryMib * MIB);
        assertThat(limits.budgetBytes(memoryMib * MIB) / MIB).isEqualTo(budgetMib);
    }

    @Test
    void seventyPercentOfTheHeapIsAcceptedHoweverJavaIsStarted() {
        for (long total = 256; total <= 1 << 18; total += total / 8) {
            long threeQuarters = (total - 128 - total / 16) * 3 / 4;
            assertAccepted(MemoryLimits.ofContainer(total * MIB), threeQuarters);
            for (long heap : new long[] {64, total / 4, total * 6 / 10, total}) {
                assertAccepted(new MemoryLimits(heap * MIB, heap * MIB, total * MIB), heap);
                assertAccepted(new MemoryLimits(heap * MIB, total * MIB, total * MIB), heap);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {40, 300, 1024, 8192, 200_000})
    void theContainerThatTheErrorAsksForIsEnough(long memoryMib) {
        MemorySetting small = new MemorySetting(MemoryLimits.ofContainer(256 * MIB));

        assertThatThrownBy(() -> small.parse(memoryMib + "MiB")).satisfies(error -> {
            Matcher advice = Pattern.compile("at most 32MiB, .* from 256MiB to (\\d+)MiB")
                    .matcher(error.getMessage());
            assertThat(advice.find()).isTrue();
            assertThat(MemoryLimits.ofContainer(Long.parseLong(advice.group(1)) * MIB)
                            .largestStoreBytes())
                    .isGreaterThanOrEqualTo(memoryMib * MIB);
        });
    }

    @Test
    void onAMachineThatIsLargeEnoughTheErrorGivesJavasOptions() {
        MemorySetting bare = new MemorySetting(new MemoryLimits(512 * MIB, 512 * MIB, 8192 * MIB));

        assertThatThrownBy(() -> bare.parse("1GiB"))
                .hasMessageEndingWith(
                        "at most 416MiB, or set JDK_JAVA_OPTIONS='-Xmx165m -XX:MaxDirectMemorySize=1401m'");
        assertThat(new MemorySetting(new MemoryLimits(165 * MIB, 1401 * MIB, 8192 * MIB)).parse("1GiB"))
                .isEqualTo(1024 * MIB);
    }

    private static void assertAccepted(MemoryLimits limits, long heapMib) {
        long memoryMib = (heapMib - 48) * 70 / 100;

        assertThat(new MemorySetting(limits).parse(memoryMib + "MiB")).isEqualTo(memoryMib * MIB);
        assertThat(limits.budgetBytes(memoryMib * MIB)).as("%s", limits).isGreaterThanOrEqualTo(24 * MIB);
    }
}
