package dev.herdless.server;

import static java.util.Objects.requireNonNull;

import dev.herdless.exchange.Reply;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.DecodedFields;
import dev.herdless.http.Problem;
import dev.herdless.http.Reason;
import dev.herdless.runtime.Clock;

/** A request that is malformed or beyond a limit, and never reaches the cache. */
final class Refusal extends Exception {
    private static final long serialVersionUID = 1;

    private final int status;

    Refusal(int status, String detail) {
        super(detail, null, false, false);
        this.status = status;
    }

    static Refusal malformed(String why) {
        return new Refusal(400, "The request is malformed: " + why);
    }

    static Refusal tooSlow() {
        return new Refusal(408, "The request took too long to arrive.");
    }

    static Refusal lineTooLong() {
        return new Refusal(414, "The request line is longer than " + DecodedFields.MAX_LINE_BYTES + " bytes.");
    }

    static Refusal headersTooLarge() {
        return new Refusal(
                431,
                "The headers take more than " + DecodedFields.MAX_HEADER_BYTES + " bytes or " + DecodedFields.MAX_FIELDS
                        + " lines.");
    }

    Reply reply(boolean headOnly, Clock clock) {
        Problem problem = Problem.ofRequest(status, requireNonNull(getMessage()));
        return Reply.of(
                problem, CacheStatus.notCached(CacheStatus.Way.BYPASS, Reason.REFUSED), headOnly, clock.wallMillis());
    }
}
