package dev.herdless.loadtest.history;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** A GET or HEAD that reached the origin. */
public final class RecordedFetch {
    /** What the origin does with a request. */
    public enum Behaviour {
        PROMPT,
        /** The head is prompt, and the body comes in parts over a long time. This is healthy. */
        TRICKLE,
        /** Late, but within the timeout. */
        SLOW,
        /** Responds with 503. */
        ERROR,
        /** Closes the connection in the middle of the body. */
        CUT,
        /** Sends nothing until the timeout has passed. */
        STALL,
        /** Trickles, and then closes the connection in the middle of the body. */
        LATE_CUT,
        /** Trickles, and then sends nothing until the timeout has passed. */
        LATE_STALL,
        COOKIE,
        PRIVATE;

        boolean isTrouble() {
            return this != PROMPT && this != TRICKLE && !isForRequesterAlone();
        }

        boolean fails() {
            return isTrouble() && this != SLOW;
        }

        public boolean trickles() {
            return this == TRICKLE || this == LATE_CUT || this == LATE_STALL;
        }

        public boolean breaksOff() {
            return this == CUT || this == LATE_CUT || this == LATE_STALL;
        }

        boolean isForRequesterAlone() {
            return this == COOKIE || this == PRIVATE;
        }
    }

    static final long NEVER = Long.MAX_VALUE;

    final int id;
    final Read cause;
    final Behaviour behaviour;
    final long beganNanos;

    /** Whether the node wants the rest of a body that its clients have begun to get. */
    final boolean resumes;

    /** When the parts of the body were sent. */
    final List<Long> partNanos = new CopyOnWriteArrayList<>();

    volatile @Nullable VersionedBody body;
    volatile int maxBodyBytes = Integer.MAX_VALUE;
    volatile boolean declaresLength;
    volatile long headNanos = NEVER;

    /** When the head or the bytes sent so far showed that the body is over {@code max_body}. */
    volatile long outgrewNanos = NEVER;

    volatile long endedNanos;

    RecordedFetch(int id, Read cause, Behaviour behaviour, boolean resumes, long beganNanos) {
        this.id = id;
        this.cause = cause;
        this.behaviour = behaviour;
        this.resumes = resumes;
        this.beganNanos = beganNanos;
        this.endedNanos = beganNanos;
    }

    /** @param contentLength negative if the head has none */
    public void sentHead(long contentLength, long nowNanos) {
        headNanos = nowNanos;
        declaresLength = contentLength >= 0;
        showed(contentLength, nowNanos);
    }

    public void sentPart(long bytesSoFar, long nowNanos) {
        partNanos.add(nowNanos);
        showed(bytesSoFar, nowNanos);
    }

    private void showed(long bodyBytes, long nowNanos) {
        if (bodyBytes > maxBodyBytes) {
            outgrewNanos = Math.min(outgrewNanos, nowNanos);
        }
    }

    public long lastPartNanos() {
        return partNanos.get(partNanos.size() - 1);
    }

    boolean outgrew() {
        return outgrewNanos != NEVER;
    }

    /** When the first part at or after this time was sent, or else when the fetch ended. */
    long nextPartNanos(long fromNanos) {
        return partNanos.stream().filter(at -> at >= fromNanos).findFirst().orElse(endedNanos);
    }

    public void end(long nowNanos) {
        endedNanos = nowNanos;
    }

    @Override
    public String toString() {
        return "fetch " + id + " by node " + cause.node() + " for read " + cause.id() + ", " + behaviour
                + (resumes ? ", resuming" : "") + (declaresLength ? ", with length" : "")
                + (outgrew() ? ", too large" : "");
    }
}
