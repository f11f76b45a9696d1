package dev.herdless.cache.audit;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.policy.CallerComparison;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Finds out whether two callers get bodies of their own, by repeating their requests one at a time. {@link CallerComparison}
 * judges the responses, as in shadow mode.
 *
 * <p>A wrong finding would turn a route's cache off, so it takes far more evidence than shadow mode's advice: each caller must
 * get its own body back many times, and never the other's. The callers take turns in the order of the Thue–Morse sequence
 * (A B B A B A A B …), which has no period. So servers that differ and are used in rotation cannot look like two callers. Data
 * that is the same for both ends the trial after two requests, and data that differs every time after four.
 */
final class CallerTrial {
    /** A body that is picked at random from two passes this about once in four billion trials. */
    private static final int TIMES_KEPT_TO_BE_SURE = 20;

    private static final int STEPS_TO_KEEP_ONCE = 3;
    private static final int MAX_STEPS = 64;

    /** Sends one caller's request. The result fails if there is no response to compare. */
    interface Caller {
        CompletableFuture<ResponseSummary> fetch();
    }

    private final List<Caller> callers;
    private final int status;
    /** Both are needed: a timestamp would hide a caller's own field from the first, and that field may itself be a date. */
    private final CallerComparison exact = new CallerComparison();

    private final CallerComparison timeless = new CallerComparison();

    /** @param status of the entry */
    CallerTrial(Caller one, Caller other, int status) {
        this.callers = List.of(one, other);
        this.status = status;
    }

    /** Completes with whether the callers get bodies of their own. */
    CompletableFuture<Boolean> run() {
        return step(0).exceptionally(noResponse -> false);
    }

    private CompletableFuture<Boolean> step(int step) {
        int caller = Integer.bitCount(step) % 2;
        return callers.get(caller).fetch().thenCompose(response -> {
            // No two requests overlap, so the step can stand for the time.
            exact.add(caller, response.exact(), step, step, true);
            timeless.add(caller, response.timeless(), step, step, true);
            long timesKept = Stream.of(exact, timeless)
                    .filter(comparison -> !comparison.hasSharedBody())
                    .mapToLong(CallerComparison::timesKeptOwnBody)
                    .max()
                    .orElse(-1);
            if (!response.isComparableTo(status)
                    || timesKept < (step < STEPS_TO_KEEP_ONCE ? 0 : 1)
                    || step == MAX_STEPS) {
                return completedFuture(false);
            }
            return timesKept >= TIMES_KEPT_TO_BE_SURE ? completedFuture(true) : step(step + 1);
        });
    }
}
