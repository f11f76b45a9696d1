package dev.herdless.fleet.protocol;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.SingleThreadEventExecutor;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;

/** The one thread that owns all state of the protocol: its timers, its clock, and the way onto it from other threads. */
final class FleetLoop {
    private static final int MAX_QUEUED_TASKS = 32_768;

    private final EventExecutor executor;
    private final FleetLog log;

    /** For each call that has not completed, what completes it with its fallback. */
    private final Set<Runnable> openCalls = new LinkedHashSet<>();

    private boolean stopped;

    FleetLoop(EventExecutor executor, FleetLog log) {
        this.executor = executor;
        this.log = log;
    }

    EventExecutor executor() {
        return executor;
    }

    /**
     * From any thread. False while the loop is so far behind that new lookups must do without the fleet. Purges and the
     * ends of leases are queued even then, because other nodes depend on them.
     */
    boolean hasRoom() {
        return !(executor instanceof SingleThreadEventExecutor queue) || queue.pendingTasks() < MAX_QUEUED_TASKS;
    }

    /** From any thread. False if the loop has stopped. */
    boolean run(Runnable task) {
        try {
            executor.execute(task);
            return true;
        } catch (RejectedExecutionException closed) {
            return false;
        }
    }

    /** From any thread. The future always completes: with the fallback, if the work fails or the loop stops first. */
    <T> CompletableFuture<T> call(Supplier<CompletableFuture<T>> work, Supplier<T> fallback) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Runnable giveUp = () -> result.complete(fallback.get());
        if (!run(() -> begin(work, result, giveUp))) {
            giveUp.run();
        }
        return result;
    }

    Future<?> after(long millis, Runnable task) {
        return executor.schedule(task, millis, MILLISECONDS);
    }

    void every(long nanos, Runnable task) {
        executor.scheduleWithFixedDelay(task, nanos, nanos, NANOSECONDS);
    }

    /** The time by which the timers run. From any thread. */
    long millis() {
        return NANOSECONDS.toMillis(nanos());
    }

    long nanos() {
        return executor.ticker().nanoTime();
    }

    /** Blocks until the thread has ended. */
    void stop(Runnable lastTask) {
        run(() -> {
            stopped = true;
            lastTask.run();
            openCalls.forEach(Runnable::run);
        });
        executor.shutdownGracefully(0, 1, SECONDS).awaitUninterruptibly(2, SECONDS);
    }

    private <T> void begin(Supplier<CompletableFuture<T>> work, CompletableFuture<T> result, Runnable giveUp) {
        if (stopped) {
            giveUp.run();
            return;
        }
        openCalls.add(giveUp);
        completedFuture(work).thenCompose(Supplier::get).whenComplete((value, failure) -> {
            openCalls.remove(giveUp);
            if (failure == null) {
                result.complete(value);
            } else {
                log.bug(failure);
                giveUp.run();
            }
        });
    }
}
