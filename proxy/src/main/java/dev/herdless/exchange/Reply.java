package dev.herdless.exchange;

import static java.util.Objects.requireNonNull;

import dev.herdless.http.Body;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.EncodedHead;
import dev.herdless.http.HeadBuffer;
import dev.herdless.http.Problem;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.policy.Conditions;
import org.jspecify.annotations.Nullable;

/**
 * A complete response: a head, the bytes of a body from {@code from} up to {@code to}, and the two fields that differ
 * from one hit to the next.
 *
 * @param ageSeconds {@link #NO_AGE} to send no {@code Age}
 * @param status null to send no {@code Cache-Status}
 */
public record Reply(
        EncodedHead head,
        Body body,
        int from,
        int to,
        long ageSeconds,
        @Nullable CacheStatus status) {
    public static final long NO_AGE = -1;

    /** @param headOnly whether the request was a HEAD */
    public static Reply of(Problem problem, CacheStatus status, boolean headOnly, long wallMillis) {
        Body body = problem.body();
        return new Reply(EncodedHead.of(problem.head(wallMillis)), body, 0, headOnly ? 0 : body.size(), NO_AGE, status);
    }

    /** Writes the status line and all fields, but not the blank line that ends the head. */
    public HeadBuffer writeHead(HeadBuffer out) {
        out.head(head);
        if (ageSeconds != NO_AGE) {
            out.text("Age: ").number(ageSeconds).endLine();
        }
        return out.cacheStatus(status);
    }

    /** What this request gets of a stored response: all of it, its head, a 304, or a range. */
    public static Reply forRequest(Request request, EncodedHead head, Body body, long ageSeconds, CacheStatus status) {
        if (Conditions.isPlain(request)) {
            return new Reply(head, body, 0, body.size(), ageSeconds, status);
        }
        ResponseHead decoded = head.decoded();
        Conditions.Portion part = requireNonNull(Conditions.select(request, decoded, body.size()));
        EncodedHead sent = part.head().status() == decoded.status() ? head : EncodedHead.of(part.head());
        return new Reply(sent, body, (int) part.from(), (int) part.to(), ageSeconds, status);
    }
}
