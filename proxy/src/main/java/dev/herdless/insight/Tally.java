package dev.herdless.insight;

import dev.herdless.cache.CacheListener.Outcome;
import dev.herdless.cache.fill.FetchListener.Change;
import dev.herdless.cache.fill.FetchListener.Fetched;
import dev.herdless.cache.fill.FetchListener.Trigger;
import dev.herdless.http.Reason;
import dev.herdless.store.Envelope;
import java.util.Arrays;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntToLongFunction;

/**
 * All that is counted of a route, at one moment. The counts lie in one row, so that adding routes up and taking the
 * change over a second are each one loop. Immutable.
 */
final class Tally {
    private enum Sum {
        REQUEST_NANOS,
        ORIGIN_NANOS,
        ORIGIN_ERRORS,
        BODY_BYTES,
        SPARED_MILLIS,
        BACKGROUND_NANOS,
        REFRESHED_SAME,
        REFRESHED_DIFFERENT,
        REFRESHED_LIFETIME_MILLIS
    }

    private static final int RESULTS = Sum.values().length;
    private static final int REQUEST_BUCKETS = RESULTS + Result.values().length;
    private static final int ORIGIN_BUCKETS = REQUEST_BUCKETS + Latencies.BUCKETS;
    private static final int TRIGGERS = ORIGIN_BUCKETS + Latencies.BUCKETS;
    private static final int REASONS = TRIGGERS + Trigger.values().length;
    private static final int SIZE = REASONS + Reason.values().length;

    static final Tally ZERO = new Tally(i -> 0);

    private final long[] counts = new long[SIZE];

    private Tally(IntToLongFunction count) {
        Arrays.setAll(counts, count);
    }

    Tally plus(Tally other) {
        return new Tally(i -> counts[i] + other.counts[i]);
    }

    Tally minus(Tally earlier) {
        return new Tally(i -> counts[i] - earlier.counts[i]);
    }

    long requests() {
        return Arrays.stream(counts, RESULTS, REQUEST_BUCKETS).sum();
    }

    long requests(Result result) {
        return counts[RESULTS + result.ordinal()];
    }

    long fromCache() {
        return Arrays.stream(Result.values())
                .filter(Result::isFromCache)
                .mapToLong(this::requests)
                .sum();
    }

    long notCached(Reason reason) {
        return counts[REASONS + reason.ordinal()];
    }

    long bodyBytes() {
        return sum(Sum.BODY_BYTES);
    }

    long originCalls() {
        return Arrays.stream(counts, TRIGGERS, REASONS).sum();
    }

    long originCalls(Trigger trigger) {
        return counts[TRIGGERS + trigger.ordinal()];
    }

    long originErrors() {
        return sum(Sum.ORIGIN_ERRORS);
    }

    /** Less the calls that no client asked for. */
    long originCallsSaved() {
        return Math.max(0, fromCache() - (originCalls() - originCalls(Trigger.MISS) - originCalls(Trigger.BYPASS)));
    }

    double originSecondsSaved() {
        return Math.max(0, sum(Sum.SPARED_MILLIS) / 1e3 - sum(Sum.BACKGROUND_NANOS) / 1e9);
    }

    long refreshes(boolean changed) {
        return sum(changed ? Sum.REFRESHED_DIFFERENT : Sum.REFRESHED_SAME);
    }

    /** Of the copies that were refreshed. */
    long meanLifetimeMillis() {
        return sum(Sum.REFRESHED_LIFETIME_MILLIS) / Math.max(1, refreshes(true) + refreshes(false));
    }

    Latencies requestLatencies() {
        return new Latencies(Arrays.copyOfRange(counts, REQUEST_BUCKETS, ORIGIN_BUCKETS), sum(Sum.REQUEST_NANOS));
    }

    Latencies originLatencies() {
        return new Latencies(Arrays.copyOfRange(counts, ORIGIN_BUCKETS, TRIGGERS), sum(Sum.ORIGIN_NANOS));
    }

    private long sum(Sum sum) {
        return counts[sum.ordinal()];
    }

    /** The running counts, which any thread adds to with no lock and no allocation. */
    static final class Counters {
        private final LongAdder[] counts = new LongAdder[SIZE];

        Counters() {
            Arrays.setAll(counts, i -> new LongAdder());
        }

        void count(Outcome outcome) {
            Result result = Result.of(outcome);
            long nanos = outcome.endNanos() - outcome.startNanos();
            counts[RESULTS + result.ordinal()].increment();
            counts[REQUEST_BUCKETS + Latencies.bucket(nanos)].increment();
            add(Sum.REQUEST_NANOS, nanos);
            add(Sum.BODY_BYTES, outcome.bodyBytes());
            Envelope envelope = outcome.envelope();
            if (envelope != null && result.isFromCache()) {
                add(Sum.SPARED_MILLIS, envelope.freshness().deltaMillis());
            }
            Reason reason = outcome.cacheStatus().reason();
            if (reason != null) {
                counts[REASONS + reason.ordinal()].increment();
            }
        }

        void count(Fetched fetched) {
            counts[TRIGGERS + fetched.trigger().ordinal()].increment();
            counts[ORIGIN_BUCKETS + Latencies.bucket(fetched.elapsedNanos())].increment();
            add(Sum.ORIGIN_NANOS, fetched.elapsedNanos());
            if (fetched.status() == 0 || fetched.status() >= 500 || fetched.status() == 429) {
                add(Sum.ORIGIN_ERRORS, 1);
            }
            if (fetched.trigger() != Trigger.MISS && fetched.trigger() != Trigger.BYPASS) {
                add(Sum.BACKGROUND_NANOS, fetched.elapsedNanos());
            }
            if (fetched.change() != Change.NOT_COMPARED && fetched.trigger() != Trigger.WARM) {
                add(fetched.change() == Change.SAME ? Sum.REFRESHED_SAME : Sum.REFRESHED_DIFFERENT, 1);
                add(
                        Sum.REFRESHED_LIFETIME_MILLIS,
                        Math.min(fetched.heldLifetimeMillis(), Refreshes.LONG_ENOUGH_MILLIS));
            }
        }

        Tally read() {
            return new Tally(i -> counts[i].sum());
        }

        private void add(Sum sum, long amount) {
            counts[sum.ordinal()].add(amount);
        }
    }
}
