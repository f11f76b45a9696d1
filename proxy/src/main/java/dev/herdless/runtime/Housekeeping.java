package dev.herdless.runtime;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a node's periodic tasks. Each adds a thread, so that none waits behind another, or behind work for requests. */
public final class Housekeeping implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Housekeeping.class);

    private final ScheduledThreadPoolExecutor threads =
            new ScheduledThreadPoolExecutor(0, new DefaultThreadFactory("housekeeping", true));
    private final LogThrottle failures = new LogThrottle();

    /** A task that throws is logged, and runs again at its next time. */
    public synchronized void repeat(long firstAfterMillis, long everyMillis, Runnable task) {
        threads.setCorePoolSize(threads.getCorePoolSize() + 1);
        threads.scheduleWithFixedDelay(() -> run(task), firstAfterMillis, everyMillis, MILLISECONDS);
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }

    private void run(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException bug) {
            if (!threads.isShutdown() && failures.isDue()) {
                LOG.error("A periodic task failed", bug);
            }
        }
    }
}
