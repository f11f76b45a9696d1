package dev.herdless.loadtest.history;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The violations that the checker found. It also counts how often each promise applied, since a promise that never
 * applied has not been tested.
 */
public final class Verdict {
    private final long[] cases = new long[Promise.values().length];
    private final List<Violation> violations = new ArrayList<>();

    void check(Promise promise, boolean holds, @Nullable Page page, long atNanos, Supplier<String> otherwise) {
        cases[promise.ordinal()]++;
        if (!holds) {
            violations.add(new Violation(promise, otherwise.get(), page, atNanos));
        }
    }

    void check(Promise promise, boolean holds, ReadResult result, Supplier<String> otherwise) {
        check(promise, holds, result.read().page(), result.endedNanos(), () -> result + ", " + otherwise.get());
    }

    public void add(Verdict other) {
        for (int i = 0; i < cases.length; i++) {
            cases[i] += other.cases[i];
        }
        violations.addAll(other.violations);
    }

    public long cases(Promise promise) {
        return cases[promise.ordinal()];
    }

    public List<Violation> violations() {
        return violations;
    }
}
