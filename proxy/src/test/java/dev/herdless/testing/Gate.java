package dev.herdless.testing;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** Holds an origin's answers until the test lets them go. */
public final class Gate {
    private static final int PATIENCE_SECONDS = 60;

    /** The origin was closed while a request was held. */
    static final class Abandoned extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private final Semaphore passes = new Semaphore(0, true);
    private final Semaphore arrivals = new Semaphore(0);
    private final AtomicInteger arrived = new AtomicInteger();
    private final AtomicBoolean opened = new AtomicBoolean();

    /** For the origin's side: waits here. */
    public void pass() {
        arrived.incrementAndGet();
        arrivals.release();
        try {
            passes.acquire();
        } catch (InterruptedException e) {
            throw new Abandoned();
        }
    }

    /** How many have ever come to the gate. */
    public int arrived() {
        return arrived.get();
    }

    /** Waits until this many have come to the gate, those already let through included. */
    public Gate awaitArrivals(int count) {
        try {
            if (!arrivals.tryAcquire(count, PATIENCE_SECONDS, SECONDS)) {
                throw new AssertionError("only " + arrived() + " of " + count + " requests came to the gate");
            }
            arrivals.release(count);
            return this;
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Lets this many through, oldest first, whether they are here yet or not. */
    public Gate let(int count) {
        passes.release(count);
        return this;
    }

    /** For good. */
    public void open() {
        if (!opened.getAndSet(true)) {
            let(Integer.MAX_VALUE / 2);
        }
    }
}
