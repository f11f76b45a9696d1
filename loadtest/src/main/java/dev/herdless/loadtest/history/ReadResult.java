package dev.herdless.loadtest.history;

import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import org.jspecify.annotations.Nullable;

/**
 * How a read ended, as its client saw it.
 *
 * @param status {@link #BROKEN} or {@link #ABANDONED} if there was no whole answer
 * @param document null if the body is not one
 * @param fetchId of the fetch that made or last renewed it; negative if it names none
 */
public record ReadResult(
        Read read,
        long endedNanos,
        int status,
        Served served,
        @Nullable VersionedBody document,
        int fetchId,
        @Nullable String cookie) {

    /** The transfer broke, in a way that the client could tell. */
    public static final int BROKEN = -1;

    /** The client left, or its node was killed. */
    public static final int ABANDONED = -2;

    /** What {@code Cache-Status} says. */
    public enum Served {
        FRESH_FROM_MEMORY,
        FRESH_FROM_REDIS,
        STALE,
        FORWARDED
    }

    public static ReadResult whole(Read read, long endedNanos, int status, Served served, Fields fields, byte[] body) {
        return new ReadResult(
                read,
                endedNanos,
                status,
                served,
                VersionedBody.read(body),
                Site.number(fields, Site.FETCH_FIELD),
                fields.get(Header.SET_COOKIE));
    }

    public static ReadResult none(Read read, long endedNanos, int status) {
        return new ReadResult(read, endedNanos, status, Served.FORWARDED, null, -1, null);
    }

    public boolean isFailure() {
        return status != 200 && status != ABANDONED;
    }

    boolean isFreshHit() {
        return served == Served.FRESH_FROM_MEMORY || served == Served.FRESH_FROM_REDIS;
    }

    long tookNanos() {
        return endedNanos - read.beganNanos();
    }

    @Override
    public String toString() {
        return "read " + read.id() + " on node " + read.node()
                + switch (status) {
                    case BROKEN -> " broke off";
                    case ABANDONED -> " was given up";
                    case 200 -> " got " + document + " of fetch " + fetchId + ", " + served;
                    default -> " got " + status;
                };
    }
}
