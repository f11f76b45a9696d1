package dev.herdless.loadtest.simulation;

import dev.herdless.fleet.protocol.Tokens;
import java.time.Duration;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** The simulation's scheduler: one clock, one source of randomness, and a queue of everything that is yet to happen. */
final class World {
    static final long LONGEST_HOP_NANOS = 600_000;

    private static final int MAX_STEPS = 200_000;

    private record Step(long atNanos, long serial, Lane lane, Runnable action) implements Comparable<Step> {
        @Override
        public int compareTo(Step other) {
            return atNanos != other.atNanos ? Long.compare(atNanos, other.atNanos) : Long.compare(serial, other.serial);
        }
    }

    /** A thread, or one direction of a connection: its tasks run in order, each after a short random delay. */
    final class Lane {
        private long lastPostedNanos;
        private long stalledUntilNanos;
        private boolean closed;

        void post(Runnable action) {
            lastPostedNanos = Math.max(lastPostedNanos, nowNanos + hopNanos());
            steps.add(new Step(lastPostedNanos, serial++, this, action));
        }

        void after(long delayNanos, Runnable action) {
            steps.add(new Step(nowNanos + Math.max(0, delayNanos), serial++, this, action));
        }

        void stall(long nanos) {
            stalledUntilNanos = Math.max(stalledUntilNanos, nowNanos + nanos + hopNanos());
        }

        /** Nothing happens on it any more. */
        void close() {
            closed = true;
        }

        boolean isClosed() {
            return closed;
        }

        boolean isRunning() {
            return running == this;
        }
    }

    final SplittableRandom random;

    final Tokens tokens;

    /** For what belongs to no node: it never stalls. */
    final Lane outside = new Lane();

    private final PriorityQueue<Step> steps = new PriorityQueue<>(64);
    private long nowNanos;
    private long serial;
    private long periodicTasksUntilNanos = Long.MAX_VALUE;
    private long busyUntilNanos;
    private @Nullable Lane running;

    World(long seed) {
        random = new SplittableRandom(seed);
        tokens = new Tokens(random);
    }

    Lane newLane() {
        return new Lane();
    }

    /** No two steps see the same time. */
    long nanos() {
        return nowNanos;
    }

    long millis() {
        return nowNanos / 1_000_000;
    }

    boolean oneIn(int cases) {
        return random.nextInt(cases) == 0;
    }

    long upTo(Duration longest) {
        return random.nextLong(longest.toNanos());
    }

    long upToMillis(long millis) {
        return random.nextLong(millis * 1_000_000);
    }

    /** Heartbeats and ticks would go on forever, so they are stopped once nothing can need them any more. */
    void stopPeriodicTasksAt(long nanos) {
        periodicTasksUntilNanos = nanos;
    }

    boolean runsPeriodicTasks() {
        return nowNanos < Math.max(periodicTasksUntilNanos, busyUntilNanos);
    }

    /** A slow body or a slow client may outlast the last action, and needs the periodic tasks for as long. */
    void keepPeriodicTasksFor(long nanos) {
        busyUntilNanos = Math.max(busyUntilNanos, nowNanos + nanos);
    }

    /** Runs until nothing is left to happen. False if that time does not come. */
    boolean run() {
        for (int count = 0; count < MAX_STEPS; count++) {
            Step step = steps.poll();
            if (step == null) {
                return true;
            }
            Lane lane = step.lane();
            if (step.atNanos() < lane.stalledUntilNanos) {
                steps.add(new Step(lane.stalledUntilNanos, serial++, lane, step.action()));
            } else if (!lane.closed) {
                nowNanos = Math.max(nowNanos + 1, step.atNanos());
                running = lane;
                step.action().run();
            }
        }
        return false;
    }

    private long hopNanos() {
        return random.nextLong(LONGEST_HOP_NANOS);
    }
}
