package dev.herdless.cache;

import dev.herdless.http.Body;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.EncodedHead;
import dev.herdless.http.Problem;

/**
 * A whole answer: a head, the bytes of a body from {@code from} up to {@code to}, and the two fields that differ
 * from one hit to the next.
 *
 * @param ageSeconds {@link #NO_AGE} to send no {@code Age}
 */
public record Reply(EncodedHead head, Body body, int from, int to, long ageSeconds, CacheStatus status) {
    public static final long NO_AGE = -1;

    /** @param headOnly whether the request was a HEAD */
    public static Reply of(Problem problem, CacheStatus status, boolean headOnly, long wallMillis) {
        Body body = problem.body();
        return new Reply(EncodedHead.of(problem.head(wallMillis)), body, 0, headOnly ? 0 : body.size(), NO_AGE, status);
    }
}
