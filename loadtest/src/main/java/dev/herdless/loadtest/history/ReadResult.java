package dev.herdless.loadtest.history;

import dev.herdless.http.Header;
import org.jspecify.annotations.Nullable;

/**
 * How a read ended, as its client saw it.
 *
 * @param status the HTTP status, with 200 for a 206, or {@link #BROKEN} or {@link #ABANDONED} if there was no complete response
 * @param body the version of which the client got all that it asked for; null if that is missing or corrupt
 * @param fetchId the fetch that produced or last revalidated the response; negative if the response names none
 */
public record ReadResult(
        Read read,
        long headNanos,
        long firstByteNanos,
        long endedNanos,
        int status,
        Served served,
        boolean stored,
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

    static ReadResult of(Read read, Received got, long endedNanos, int status, @Nullable VersionedBody body) {
        return new ReadResult(
                read,
                got.headNanos(),
                got.firstByteNanos(),
                endedNanos,
                status,
                got.served(),
                got.stored(),
                body,
                Site.fetchId(got.fields()),
                got.fields().get(Header.SET_COOKIE));
    }

    /** @param got null if not even the head came */
    public static ReadResult incomplete(Read read, @Nullable Received got, long endedNanos, int status) {
        return got != null
                ? of(read, got, endedNanos, status, null)
                : new ReadResult(
                        read, endedNanos, endedNanos, endedNanos, status, Served.FORWARDED, false, null, -1, null);
    }

    public boolean isFailure() {
        return status != 200 && status != ABANDONED;
    }

    boolean isFreshHit() {
        return served == Served.FRESH_FROM_MEMORY || served == Served.FRESH_FROM_REDIS;
    }

    /** A client that is not quick decides for itself when its response ends, so only its wait for the head counts. */
    long tookNanos() {
        return (read.pace() == Read.Pace.QUICK ? endedNanos : headNanos) - read.beganNanos();
    }

    @Override
    public String toString() {
        return "read " + read.id() + " on node " + read.node()
                + switch (status) {
                    case BROKEN -> " broke off in the body of fetch " + fetchId;
                    case ABANDONED -> " was abandoned";
                    case 200 -> " got " + body + " of fetch " + fetchId + ", " + served + (stored ? ", stored" : "");
                    default -> " got " + status;
                };
    }
}
