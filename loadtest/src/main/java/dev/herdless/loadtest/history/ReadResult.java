package dev.herdless.loadtest.history;

import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import org.jspecify.annotations.Nullable;

/**
 * How a read ended, as its client saw it.
 *
 * @param status the HTTP status, or {@link #BROKEN} or {@link #ABANDONED} if there was no complete response
 * @param body the parsed body; null if it is missing or corrupt
 * @param fetchId the fetch that produced or last revalidated the response; negative if the response names none
 */
public record ReadResult(
        Read read,
        long endedNanos,
        int status,
        Served served,
        @Nullable VersionedBody body,
        int fetchId,
        @Nullable String cookie) {

    /** The transfer failed in a way that the client could detect. */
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
                    case ABANDONED -> " was abandoned";
                    case 200 -> " got " + body + " of fetch " + fetchId + ", " + served;
                    default -> " got " + status;
                };
    }
}
