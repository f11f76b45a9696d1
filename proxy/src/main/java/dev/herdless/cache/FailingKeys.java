package dev.herdless.cache;

import dev.herdless.http.Problem;
import dev.herdless.policy.Key;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The keys whose last fetches failed, and that have no entry to serve meanwhile. Collapsing alone does not protect an
 * origin that fails at once, since each fetch is over before the next request comes. So after a few failures in a row,
 * requests get the last error without a fetch, for a pause that grows. Thread-safe.
 */
final class FailingKeys {
    private static final int FAILURES_BEFORE_PAUSE = 3;
    private static final long FIRST_PAUSE_MILLIS = 100;
    private static final long LONGEST_PAUSE_MILLIS = 1000;

    /** One wrong {@code Retry-After} must not take a URL down for hours. */
    private static final long LONGEST_RETRY_AFTER_SECONDS = 60;

    /** Failures that are further apart are not in a row. */
    private static final long FORGOTTEN_AFTER_MILLIS = 10_000;

    private record Failures(int count, long pausedUntilMillis, Problem last) {}

    private final Map<Key, Failures> byKey = KeyTable.bounded();

    /** What a request for the key gets in place of a fetch; null if it may fetch. */
    @Nullable
    Problem refusal(Key key, long nowMillis) {
        Failures failures = byKey.get(key);
        if (failures == null || nowMillis >= failures.pausedUntilMillis) {
            return null;
        }
        return new Problem(
                failures.last.cause(),
                failures.last.status(),
                "The origin failed the last few fetches of this URL, and is being given time to recover.",
                (failures.pausedUntilMillis - nowMillis + 999) / 1000);
    }

    void note(Key key, Problem problem, long nowMillis) {
        byKey.compute(key, (same, before) -> {
            boolean inARow = before != null && nowMillis < before.pausedUntilMillis + FORGOTTEN_AFTER_MILLIS;
            int count = before != null && inARow ? Math.min(before.count + 1, Integer.SIZE) : 1;
            return new Failures(count, nowMillis + pauseMillis(count, problem), problem);
        });
    }

    void forget(Key key) {
        if (byKey.containsKey(key)) {
            byKey.remove(key);
        }
    }

    private static long pauseMillis(int failures, Problem problem) {
        if (failures < FAILURES_BEFORE_PAUSE) {
            return 0;
        }
        return Math.max(
                Math.min(LONGEST_PAUSE_MILLIS, FIRST_PAUSE_MILLIS << (failures - FAILURES_BEFORE_PAUSE)),
                Math.min(LONGEST_RETRY_AFTER_SECONDS, problem.retryAfterSeconds()) * 1000);
    }
}
