package dev.herdless.runtime;

import static dev.herdless.runtime.Watchdog.CHECKS_UNTIL_FAILED;
import static dev.herdless.runtime.Watchdog.CHECKS_UNTIL_UNHEALTHY;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import java.io.StringWriter;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class WatchdogTest {
    private final EventLoopGroup loops = Transport.best().newLoops("watched", 1);
    private final EventLoop loop = loops.next();
    private final CompletableFuture<Void> gate = new CompletableFuture<>();
    private final AtomicBoolean memoryExhausted = new AtomicBoolean();
    private final AtomicBoolean failed = new AtomicBoolean();
    private final StringWriter log = new StringWriter();
    private final Watchdog watchdog = new Watchdog(() -> this::allocate, (level, message) -> log.append(message));

    @BeforeEach
    void watch() {
        watchdog.watch("The loop", loop);
        watchdog.whenFailed(() -> failed.set(true));
    }

    @AfterEach
    void stop() {
        gate.complete(null);
        watchdog.close();
        Transport.stop(loops);
    }

    @Test
    void aLoopThatRunsStaysHealthy() {
        checkRunningLoop(2 * CHECKS_UNTIL_FAILED);

        assertThat(watchdog.problems()).isEmpty();
        assertThat(failed).isFalse();
        assertThat(log.toString()).isEmpty();
    }

    @Test
    void aStuckLoopIsUnhealthyUntilItRunsAgain() {
        blockLoop();
        check(CHECKS_UNTIL_UNHEALTHY - 1);
        assertThat(watchdog.problems()).isEmpty();

        check(1);
        assertThat(watchdog.problems()).containsExactly("The loop has been stuck for 10 s.");
        assertThat(log.toString()).contains("The loop has been stuck", "Its thread is watched-", "blockLoop");

        gate.complete(null);
        checkRunningLoop(2);
        assertThat(watchdog.problems()).isEmpty();
        assertThat(log.toString()).endsWith("The loop has recovered.");
        assertThat(failed).isFalse();
    }

    @Test
    void aLoopThatStaysStuckFailsTheNode() {
        blockLoop();
        check(CHECKS_UNTIL_FAILED - 1);
        assertThat(failed).isFalse();

        check(1);
        assertThat(failed).isTrue();
    }

    @Test
    void aDeadLoopFailsTheNodeAtOnce() {
        Transport.stop(loops);
        check(1);

        assertThat(watchdog.problems()).containsExactly("The loop has died.");
        assertThat(failed).isTrue();
    }

    @Test
    void aLoopThatIsStoppedOnPurposeIsNoFailure() {
        watchdog.forget(loop);
        Transport.stop(loops);
        check(1);

        assertThat(failed).isFalse();
    }

    @Test
    void directMemoryThatStaysExhaustedFailsTheNode() {
        memoryExhausted.set(true);
        checkRunningLoop(CHECKS_UNTIL_UNHEALTHY);
        assertThat(watchdog.problems()).containsExactly("The loop has had no direct memory for 10 s.");
        assertThat(failed).isFalse();

        checkRunningLoop(CHECKS_UNTIL_FAILED - CHECKS_UNTIL_UNHEALTHY);
        assertThat(failed).isTrue();
    }

    private void allocate() {
        if (memoryExhausted.get()) {
            throw new OutOfMemoryError("direct memory");
        }
    }

    private void blockLoop() {
        CompletableFuture<Void> blocked = new CompletableFuture<>();
        loop.execute(() -> {
            blocked.complete(null);
            gate.join();
        });
        blocked.join();
    }

    private void check(int times) {
        for (int i = 0; i < times; i++) {
            watchdog.check();
        }
    }

    private void checkRunningLoop(int times) {
        for (int i = 0; i < times; i++) {
            watchdog.check();
            loop.submit(() -> {}).syncUninterruptibly();
        }
    }
}
