package dev.herdless.cache.fill;

import dev.herdless.http.FieldKind;
import dev.herdless.http.Header;
import dev.herdless.http.Problem;
import dev.herdless.http.Request;
import dev.herdless.policy.key.Key;
import dev.herdless.runtime.Backoff;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The keys whose last fetches failed, and that have no entry to serve meanwhile. Collapsing alone does not protect an
 * origin that fails at once, since each fetch is over before the next request comes. So after a few failures in a row,
 * requests get the last error without a fetch, for a pause that grows. Thread-safe.
 */
public final class FailingKeys {
    private static final int FAILURES_BEFORE_PAUSE = 3;
    private static final Backoff BACKOFF = new Backoff(100, 1000);

    /** One wrong {@code Retry-After} must not take a URL down for hours. */
    private static final long LONGEST_RETRY_AFTER_SECONDS = 60;

    /** Failures that are further apart than this do not count as consecutive. */
    private static final long FORGOTTEN_AFTER_MILLIS = 10_000;

    private static final long EVERYONE = -1;
    private static final long CALLER_FIELDS =
            FieldKind.CREDENTIAL.bit() | Header.mask(Header.X_FORWARDED_FOR, Header.FORWARDED);

    /** @param caller a hash of the one client that the failures concern, or {@link #EVERYONE} */
    private record Failures(int count, long pausedUntilMillis, Problem last, long caller) {}

    private final Map<Key, Failures> byKey = KeyTable.bounded();

    /** The error that a request for the key gets instead of a fetch; null if it may fetch. */
    @Nullable
    public Problem refusal(Key key, Request request, long nowMillis) {
        Failures failures = byKey.get(key);
        if (failures == null
                || nowMillis >= failures.pausedUntilMillis
                || (failures.caller != EVERYONE && failures.caller != callerOf(request))) {
            return null;
        }
        return new Problem(
                failures.last.cause(),
                failures.last.status(),
                "The origin failed the last few fetches of this URL, and is being given time to recover.",
                (failures.pausedUntilMillis - nowMillis + 999) / 1000);
    }

    /** A 429 is taken for one caller's own rate limit, until a second caller gets it too. */
    void record(Key key, Request request, Problem problem, long nowMillis) {
        long caller = problem.status() == 429 ? callerOf(request) : EVERYONE;
        byKey.compute(key, (same, before) -> {
            if (before == null || nowMillis >= before.pausedUntilMillis + FORGOTTEN_AFTER_MILLIS) {
                return new Failures(1, nowMillis, problem, caller);
            }
            int count = Math.min(before.count + 1, Integer.SIZE);
            return new Failures(
                    count,
                    nowMillis + pauseMillis(count, problem),
                    problem,
                    before.caller == caller ? caller : EVERYONE);
        });
    }

    void forget(Key key) {
        if (byKey.containsKey(key)) {
            byKey.remove(key);
        }
    }

    private static long callerOf(Request request) {
        return Integer.toUnsignedLong(
                request.peer().hashCode() * 31 + request.fields().hashOf(CALLER_FIELDS));
    }

    private static long pauseMillis(int failures, Problem problem) {
        if (failures < FAILURES_BEFORE_PAUSE) {
            return 0;
        }
        return Math.max(
                BACKOFF.pauseMillis(failures - FAILURES_BEFORE_PAUSE),
                Math.min(LONGEST_RETRY_AFTER_SECONDS, problem.retryAfterSeconds()) * 1000);
    }
}
