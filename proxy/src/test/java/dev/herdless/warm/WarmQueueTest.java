package dev.herdless.warm;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.cache.WarmOutcome;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WarmQueueTest {
    private static final WarmOutcome STORED = new WarmOutcome(200, null);

    private final WarmQueue queue = new WarmQueue();

    @Test
    void limitsConcurrency() {
        List<CompletableFuture<WarmOutcome>> started = new ArrayList<>();
        IntStream.range(0, 20)
                .forEach(each -> queue.add(() -> {
                    started.add(new CompletableFuture<>());
                    return started.get(each);
                }));
        queue.tick();
        assertThat(started).hasSize(WarmQueue.MAX_AT_ONCE);

        started.get(3).complete(STORED);

        assertThat(started).hasSize(WarmQueue.MAX_AT_ONCE + 1);
    }

    @Test
    void limitsStartsPerSecond() {
        List<CompletableFuture<WarmOutcome>> results = IntStream.range(0, 1000)
                .mapToObj(each -> queue.add(() -> completedFuture(STORED)).toCompletableFuture())
                .toList();

        for (long millis = Warmer.TICK_MILLIS; millis < 1000; millis += Warmer.TICK_MILLIS) {
            queue.tick();
        }

        assertThat(results).filteredOn(CompletableFuture::isDone).hasSize(WarmQueue.MAX_PER_SECOND);
    }
}
