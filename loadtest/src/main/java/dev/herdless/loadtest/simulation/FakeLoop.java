package dev.herdless.loadtest.simulation;

import io.netty.util.concurrent.AbstractEventExecutor;
import io.netty.util.concurrent.DefaultPromise;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.ScheduledFuture;
import io.netty.util.concurrent.Ticker;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Delayed;
import java.util.concurrent.TimeUnit;

/** An event loop whose tasks are steps of the world. It ends with the world, and cannot be shut down. */
final class FakeLoop extends AbstractEventExecutor implements Ticker {
    private final World world;
    private final World.Lane lane;
    private final List<Timer<?>> periodic = new ArrayList<>();
    private Runnable beforeTimer = () -> {};

    FakeLoop(World world, World.Lane lane) {
        this.world = world;
        this.lane = lane;
    }

    World.Lane lane() {
        return lane;
    }

    /** @throws IllegalStateException if what belongs to this loop is being used from another */
    void requireRunning() {
        if (!lane.isRunning()) {
            throw new IllegalStateException("used from the wrong event loop");
        }
    }

    @Override
    public void execute(Runnable task) {
        lane.post(task);
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
        return once(task, unit.toNanos(delay));
    }

    /** The task's result is dropped. */
    @Override
    public <V> ScheduledFuture<V> schedule(Callable<V> task, long delay, TimeUnit unit) {
        return once(() -> call(task), unit.toNanos(delay));
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, long firstDelay, long delay, TimeUnit unit) {
        Timer<?> timer = new Timer<>(world.nanos() + unit.toNanos(firstDelay));
        periodic.add(timer);
        repeat(timer, task, unit.toNanos(firstDelay), unit.toNanos(delay));
        return timer;
    }

    /** How many periodic tasks have not been cancelled. */
    long periodicTasks() {
        return periodic.stream().filter(timer -> !timer.isCancelled()).count();
    }

    /** @param observer runs before each task that was scheduled to run once */
    void observeTimers(Runnable observer) {
        beforeTimer = observer;
    }

    private static void call(Callable<?> task) {
        try {
            task.call();
        } catch (Exception thrown) {
            throw new IllegalStateException(thrown);
        }
    }

    private <V> Timer<V> once(Runnable task, long delayNanos) {
        Timer<V> timer = new Timer<>(world.nanos() + delayNanos);
        lane.after(delayNanos, () -> {
            if (timer.setUncancellable()) {
                beforeTimer.run();
                task.run();
            }
        });
        return timer;
    }

    private void repeat(Timer<?> timer, Runnable task, long firstDelayNanos, long delayNanos) {
        lane.after(firstDelayNanos, () -> {
            if (world.runsPeriodicTasks() && !timer.isCancelled()) {
                task.run();
                repeat(timer, task, delayNanos, delayNanos);
            }
        });
    }

    @Override
    public boolean inEventLoop(Thread thread) {
        return lane.isRunning();
    }

    @Override
    public Ticker ticker() {
        return this;
    }

    @Override
    public long initialNanoTime() {
        return 0;
    }

    @Override
    public long nanoTime() {
        return world.nanos();
    }

    @Override
    public void sleep(long delay, TimeUnit unit) {
        throw new UnsupportedOperationException();
    }

    @Override
    public boolean isShuttingDown() {
        return false;
    }

    @Override
    public boolean isShutdown() {
        return false;
    }

    @Override
    public boolean isTerminated() {
        return false;
    }

    @Override
    public Future<?> shutdownGracefully(long quietPeriod, long timeout, TimeUnit unit) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Future<?> terminationFuture() {
        throw new UnsupportedOperationException();
    }

    @Override
    @SuppressWarnings("deprecation")
    public void shutdown() {
        throw new UnsupportedOperationException();
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) {
        throw new UnsupportedOperationException();
    }

    private final class Timer<V> extends DefaultPromise<V> implements ScheduledFuture<V> {
        private final long dueNanos;

        Timer(long dueNanos) {
            super(FakeLoop.this);
            this.dueNanos = dueNanos;
        }

        @Override
        public long getDelay(TimeUnit unit) {
            return unit.convert(dueNanos - world.nanos(), TimeUnit.NANOSECONDS);
        }

        @Override
        public int compareTo(Delayed other) {
            return Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
        }
    }
}
