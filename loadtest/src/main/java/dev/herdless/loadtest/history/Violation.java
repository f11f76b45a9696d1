package dev.herdless.loadtest.history;

import org.jspecify.annotations.Nullable;

/** @param page null if the violation is not about a single page */
public record Violation(
        Promise promise, String what, @Nullable Page page, long atNanos) {
    @Override
    public String toString() {
        return promise.title() + ": " + what;
    }
}
