package dev.herdless.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class WorkersTest {
    @Test
    void aSmallHeapLimitsTheThreadsAndAFullQueueRefusesJobs() {
        CompletableFuture<Void> gate = new CompletableFuture<>();
        try (Workers workers = new Workers(16, 128L * 1024 * 1024)) {
            int accepted = 0;
            while (Workers.offer(gate::join, workers)) {
                accepted++;
            }

            assertThat(accepted).isEqualTo(4 + Workers.MAX_QUEUED_JOBS);
            assertThat(Workers.supply(() -> 1, workers)).isCompletedExceptionally();
        } finally {
            gate.complete(null);
        }
    }
}
