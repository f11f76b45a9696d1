package dev.herdless.runtime;

import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.EventExecutor;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Notices an event loop that has died, is stuck, or cannot get direct memory. Thread-safe.
 *
 * <p>Once a second, the watchdog's own thread gives each loop a heartbeat to run, so requests pay nothing. A loop whose
 * last good heartbeat is ten checks old makes the node unhealthy until it recovers. After sixty checks, or as soon as
 * it has died, the node has failed for good.
 *
 * <p>The watchdog counts its checks and never reads a clock. When the whole process is paused (by SIGSTOP, a suspended
 * machine or the garbage collector), so is the watchdog, and a pause of any length counts as one check.
 */
public final class Watchdog implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);

    static final int CHECKS_UNTIL_UNHEALTHY = 10;
    static final int CHECKS_UNTIL_FAILED = 60;

    private enum Heartbeat {
        PENDING,
        GOOD,
        NO_MEMORY
    }

    private final List<WatchedLoop> loops = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Void> failed = new CompletableFuture<>();
    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("herdless-watchdog", true));
    private final Supplier<Runnable> memoryTests;
    private final BiConsumer<Level, String> log;

    public Watchdog() {
        this(DirectMemoryProbe::next, Watchdog::logWithoutBlocking);
    }

    /** @param memoryTests gives what the loops run at one check. That throws {@link OutOfMemoryError} if there is none */
    Watchdog(Supplier<Runnable> memoryTests, BiConsumer<Level, String> log) {
        this.memoryTests = memoryTests;
        this.log = log;
    }

    public void start() {
        // A fixed delay, because a fixed rate would make up for a pause with a burst of checks.
        thread.scheduleWithFixedDelay(this::check, 1, 1, SECONDS);
    }

    /** @param name begins a sentence, such as "Request loop 2" */
    public void watch(String name, EventExecutor loop) {
        loops.add(new WatchedLoop(name, loop));
    }

    /** Call it before stopping a loop on purpose. */
    public synchronized void forget(EventExecutor loop) {
        loops.removeIf(watched -> watched.loop == loop);
    }

    /** What is wrong, as one sentence for each loop. Empty if the node is healthy. Never blocks. */
    public List<String> problems() {
        return loops.stream()
                .map(watched -> watched.problem)
                .filter(problem -> !problem.isEmpty())
                .toList();
    }

    /** The action runs once, after the cause has been logged. It cannot count on any event loop. */
    public void whenFailed(Runnable action) {
        failed.thenRun(action);
    }

    @Override
    public synchronized void close() {
        loops.clear();
        thread.shutdownNow();
    }

    synchronized void check() {
        Runnable memoryTest = memoryTests.get();
        for (WatchedLoop watched : loops) {
            if (!failed.isDone()) {
                watched.check(memoryTest);
            }
        }
    }

    /** The loops may be stuck because nothing reads the log. The watchdog must not get stuck with them. */
    private static void logWithoutBlocking(Level level, String message) {
        CompletableFuture.runAsync(
                        () -> LOG.atLevel(level).log(message),
                        task -> new Thread(task, "herdless-watchdog-log").start())
                .completeOnTimeout(null, 1, SECONDS)
                .join();
    }

    private final class WatchedLoop {
        private final String name;
        private final EventExecutor loop;
        private volatile Heartbeat heartbeat = Heartbeat.GOOD;
        private volatile String problem = "";
        private int checksSinceGood;

        WatchedLoop(String name, EventExecutor loop) {
            this.name = name;
            this.loop = loop;
        }

        void check(Runnable memoryTest) {
            if (loop.isShuttingDown()) {
                fail(name + " has died.");
                return;
            }
            Heartbeat last = heartbeat;
            checksSinceGood = last == Heartbeat.GOOD ? 1 : checksSinceGood + 1;
            if (checksSinceGood >= CHECKS_UNTIL_FAILED) {
                fail(describe(last));
            } else if (checksSinceGood >= CHECKS_UNTIL_UNHEALTHY) {
                reportUnhealthy(describe(last));
            } else if (!problem.isEmpty()) {
                problem = "";
                log.accept(Level.INFO, name + " has recovered.");
            }
            if (last != Heartbeat.PENDING) {
                sendHeartbeat(memoryTest);
            }
        }

        private void sendHeartbeat(Runnable memoryTest) {
            heartbeat = Heartbeat.PENDING;
            try {
                loop.execute(() -> {
                    try {
                        memoryTest.run();
                        heartbeat = Heartbeat.GOOD;
                    } catch (OutOfMemoryError exhausted) {
                        heartbeat = Heartbeat.NO_MEMORY;
                    }
                });
            } catch (RejectedExecutionException stopped) {
                fail(name + " has died.");
            }
        }

        private String describe(Heartbeat last) {
            return name + (last == Heartbeat.NO_MEMORY ? " has had no direct memory for " : " has been stuck for ")
                    + checksSinceGood + " s.";
        }

        private void reportUnhealthy(String now) {
            boolean isNew = problem.isEmpty();
            problem = now;
            if (isNew) {
                log.accept(Level.ERROR, now + " The node reports that it is unhealthy." + stackTrace());
            }
        }

        private void fail(String now) {
            problem = now;
            try {
                log.accept(Level.ERROR, now + " The node cannot recover." + stackTrace());
            } finally {
                failed.complete(null);
            }
        }

        /** Empty if the loop's thread has ended. Netty has logged the cause then. */
        private String stackTrace() {
            return Thread.getAllStackTraces().entrySet().stream()
                    .filter(running -> loop.inEventLoop(running.getKey()))
                    .map(running -> Arrays.stream(running.getValue())
                            .map(frame -> "\n\tat " + frame)
                            .collect(joining(
                                    "", " Its thread is " + running.getKey().getName() + ":", "")))
                    .collect(joining());
        }
    }
}
