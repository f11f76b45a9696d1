package dev.herdless.server.connection;

import static java.util.Objects.requireNonNull;

import dev.herdless.exchange.Reply;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.DecodedFields;
import dev.herdless.http.Problem;
import dev.herdless.http.Reason;
import dev.herdless.runtime.Clock;

/** A request that is malformed or exceeds a limit. The server responds with the error itself, without the cache. */
public final class InvalidRequestException extends Exception {
    private static final long serialVersionUID = 1;

    private final int status;

    public InvalidRequestException(int status, String detail) {
        super(detail, null, false, false);
        this.status = status;
    }

    public static InvalidRequestException malformed(String why) {
        return new InvalidRequestException(400, "The request is malformed: " + why);
    }

    public static InvalidRequestException timedOut() {
        return new InvalidRequestException(408, "The request took too long to arrive.");
    }

    public static InvalidRequestException lineTooLong() {
        return new InvalidRequestException(
                414, "The request line is longer than " + DecodedFields.MAX_LINE_BYTES + " bytes.");
    }

    public static InvalidRequestException headersTooLarge() {
        return new InvalidRequestException(
                431,
                "The headers take more than " + DecodedFields.MAX_HEADER_BYTES + " bytes or " + DecodedFields.MAX_FIELDS
                        + " lines.");
    }

    public Reply reply(boolean headOnly, Clock clock) {
        Problem problem = Problem.ofRequest(status, requireNonNull(getMessage()));
        return Reply.of(
                problem,
                CacheStatus.notCached(CacheStatus.Disposition.BYPASS, Reason.REFUSED),
                headOnly,
                clock.wallMillis());
    }
}
