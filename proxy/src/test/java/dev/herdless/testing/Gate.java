package dev.herdless.testing;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** Blocks an origin's responses until the test releases them, so that a test needs no sleep to order events. */
public final class Gate {
    private static final int TIMEOUT_SECONDS = 60;

    /** The origin was closed while a request was held. */
    static final class Abandoned extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private final Semaphore passes = new Semaphore(0, true);
    private final Semaphore arrivals = new Semaphore(0);
    private final AtomicInteger arrived = new AtomicInteger();
    private final AtomicBoolean opened = new AtomicBoolean();

    /** Called by the origin's thread. Blocks until the test lets it through. */
    public void pass() {
        arrived.incrementAndGet();
        arrivals.release();
        try {
            passes.acquire();
        } catch (InterruptedException e) {
            throw new Abandoned();
        }
    }

    /** How many requests have reached the gate so far. */
    public int arrived() {
        return arrived.get();
    }

    /** Waits until this many requests have reached the gate, including those already let through. */
    public Gate awaitArrivals(int count) {
        try {
            if (!arrivals.tryAcquire(count, TIMEOUT_SECONDS, SECONDS)) {
                throw new AssertionError("only " + arrived() + " of " + count + " requests came to the gate");
            }
            arrivals.release(count);
            return this;
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Lets this many requests through, oldest first, whether or not they have arrived yet. */
    public Gate let(int count) {
        passes.release(count);
        return this;
    }

    /** Lets every request through, now and later. */
    public void open() {
        if (!opened.getAndSet(true)) {
            let(Integer.MAX_VALUE / 2);
        }
    }
}
