package dev.herdless.fleet.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.channel.EventLoop;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one thread that reads Redis's replies and owns all state of this package, and the way onto it from others. */
final class FleetLoop {
    private static final Logger LOG = LoggerFactory.getLogger(FleetLoop.class);

    private final EventLoop events = new MultiThreadIoEventLoopGroup(
                    1, new DefaultThreadFactory("herdless-redis", true), NioIoHandler.newFactory())
            .next();

    /** How to give each stage that is still open its fallback. */
    private final Set<Runnable> unanswered = new HashSet<>();

    private boolean stopped;

    EventLoop events() {
        return events;
    }

    /** From any thread. False if the loop has stopped. */
    boolean run(Runnable task) {
        try {
            events.execute(task);
            return true;
        } catch (RejectedExecutionException closed) {
            return false;
        }
    }

    /** From any thread. The stage always completes: with the fallback, if the work breaks or the loop stops first. */
    <T> CompletableFuture<T> ask(Supplier<CompletableFuture<T>> work, Supplier<T> fallback) {
        CompletableFuture<T> answer = new CompletableFuture<>();
        Runnable giveUp = () -> answer.complete(fallback.get());
        if (!run(() -> begin(work, answer, giveUp))) {
            giveUp.run();
        }
        return answer;
    }

    Future<?> after(long millis, Runnable task) {
        return events.schedule(task, millis, MILLISECONDS);
    }

    /** Blocks until the thread has ended. */
    void stop(Runnable lastTask) {
        run(() -> {
            stopped = true;
            lastTask.run();
            unanswered.forEach(Runnable::run);
        });
        events.parent().shutdownGracefully(0, 1, SECONDS).awaitUninterruptibly(2, SECONDS);
    }

    private <T> void begin(Supplier<CompletableFuture<T>> work, CompletableFuture<T> answer, Runnable giveUp) {
        if (stopped) {
            giveUp.run();
            return;
        }
        unanswered.add(giveUp);
        CompletableFuture.completedFuture(work).thenCompose(Supplier::get).whenComplete((value, failure) -> {
            unanswered.remove(giveUp);
            if (failure == null) {
                answer.complete(value);
            } else {
                LOG.error("A call to the fleet broke", failure);
                giveUp.run();
            }
        });
    }
}
