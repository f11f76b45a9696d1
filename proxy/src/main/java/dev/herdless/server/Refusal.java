package dev.herdless.server;

import static java.util.Objects.requireNonNull;

import dev.herdless.cache.Reply;
import dev.herdless.http.CacheStatus;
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

    Reply reply(boolean headOnly, Clock clock) {
        Problem problem = Problem.ofRequest(status, requireNonNull(getMessage()));
        return Reply.of(
                problem, CacheStatus.notCached(CacheStatus.Way.BYPASS, Reason.REFUSED), headOnly, clock.wallMillis());
    }
}
