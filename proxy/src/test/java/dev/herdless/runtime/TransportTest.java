package dev.herdless.runtime;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.Gate;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.Promise;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class TransportTest {
    @Test
    void stoppingDoesNotWaitForALoopThatIsStuck() {
        EventLoopGroup loops = Transport.best().newLoops("test", 1);
        Gate stuck = new Gate();
        loops.execute(stuck::pass);

        Transport.stop(loops);

        assertThat(loops.isTerminated()).isFalse();
        stuck.open();
    }

    /** A timer is due only between two rounds of tasks, which is also when sockets are read. */
    @Test
    void tasksThatKeepComingDoNotHoldTheLoopForLong() throws InterruptedException {
        EventLoopGroup loops = Transport.best().newLoops("test", 1);
        AtomicInteger tasksRun = new AtomicInteger();
        Promise<Integer> runBeforeTimer = loops.next().newPromise();
        Runnable piece = new Runnable() {
            @Override
            public void run() {
                if (tasksRun.getAndIncrement() == 0) {
                    loops.schedule(() -> runBeforeTimer.setSuccess(tasksRun.get()), 0, SECONDS);
                }
                // Work that takes at least 50 µs. A slower machine only fits fewer tasks into a round.
                for (long start = System.nanoTime(); System.nanoTime() - start < 50_000; ) {
                    Thread.onSpinWait();
                }
                if (!runBeforeTimer.isDone()) {
                    loops.execute(this);
                }
            }
        };

        loops.execute(piece);

        assertThat(runBeforeTimer.sync().getNow()).isLessThan(100);
        Transport.stop(loops);
    }

    /** Without {@link DrainingIoHandler}, io_uring aborts the JVM within a few dozen rounds. */
    @Test
    void loopsShutDownWithoutCorruptingMemory() throws InterruptedException {
        Transport transport = Transport.best();
        for (int round = 0; round < 100; round++) {
            EventLoopGroup loops = transport.newLoops("test", 2);
            loops.submit(() -> {}).sync();

            assertThat(loops.shutdownGracefully(0, 5, SECONDS).await(60, SECONDS))
                    .isTrue();
        }
    }
}
