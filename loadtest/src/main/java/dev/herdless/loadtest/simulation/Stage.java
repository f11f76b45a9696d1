package dev.herdless.loadtest.simulation;

import dev.herdless.loadtest.history.History;
import dev.herdless.loadtest.history.Timings;
import java.util.Arrays;

/** What all parts of one simulation share. */
record Stage(World world, History history, Timings timings, ModelRedis redis) {
    private static final int STACK_FRAMES = 6;

    /** Runs the next step of a body or a client. The fleet's periodic tasks go on until it has had its effects. */
    void after(FakeLoop loop, long delayNanos, Runnable step) {
        world.keepPeriodicTasksFor(delayNanos + 2 * timings.recovery().toNanos());
        loop.lane().after(delayNanos, step);
    }

    /** Any exception that escapes from a node's code fails the history. */
    void recordThrown(Throwable thrown) {
        Throwable cause = thrown.getCause();
        if (cause != null) {
            recordThrown(cause);
        } else {
            history.anomaly(thrown + " at "
                    + Arrays.stream(thrown.getStackTrace()).limit(STACK_FRAMES).toList());
        }
    }
}
