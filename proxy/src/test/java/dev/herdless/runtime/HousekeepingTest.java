package dev.herdless.runtime;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.LogWatcher;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class HousekeepingTest {
    @Test
    void aTaskRepeatsThoughItThrowsAndAnotherBlocks() throws InterruptedException {
        LogWatcher.expectError("A periodic task failed");
        CompletableFuture<Void> gate = new CompletableFuture<>();
        CountDownLatch runs = new CountDownLatch(3);
        try (Housekeeping housekeeping = new Housekeeping()) {
            housekeeping.repeat(0, 1, gate::join);
            housekeeping.repeat(0, 1, () -> {
                runs.countDown();
                throw new IllegalStateException("thrown by the test");
            });

            assertThat(runs.await(1, MINUTES)).isTrue();
        } finally {
            gate.complete(null);
        }
    }
}
