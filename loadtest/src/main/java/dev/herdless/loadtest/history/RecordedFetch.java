package dev.herdless.loadtest.history;

/** A GET that reached the origin. */
public final class RecordedFetch {
    /** What the origin does with a request. */
    public enum Behaviour {
        PROMPT,
        /** Late, but within the timeout. */
        SLOW,
        /** Responds with 503. */
        ERROR,
        /** Closes the connection in the middle of the body. */
        CUT,
        /** Sends nothing until the timeout has passed. */
        STALL,
        COOKIE,
        PRIVATE;

        boolean isTrouble() {
            return this != PROMPT && !isForRequesterAlone();
        }

        boolean isForRequesterAlone() {
            return this == COOKIE || this == PRIVATE;
        }
    }

    final int id;
    final Read cause;
    final Behaviour behaviour;
    final long beganNanos;
    volatile long endedNanos;

    RecordedFetch(int id, Read cause, Behaviour behaviour, long beganNanos) {
        this.id = id;
        this.cause = cause;
        this.behaviour = behaviour;
        this.beganNanos = beganNanos;
        this.endedNanos = beganNanos;
    }

    public void end(long nowNanos) {
        endedNanos = nowNanos;
    }

    @Override
    public String toString() {
        return "fetch " + id + " by node " + cause.node() + " for read " + cause.id() + ", " + behaviour;
    }
}
