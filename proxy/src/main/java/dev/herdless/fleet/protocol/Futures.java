package dev.herdless.fleet.protocol;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;

/** Combines futures. */
public final class Futures {
    private Futures() {}

    /** Completes when all have, and fails then if any failed. */
    public static CompletableFuture<Void> allOf(Stream<? extends CompletableFuture<?>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
    }

    /** Starts each item's work when the previous item's has succeeded. */
    static <T> CompletableFuture<Void> inSequence(List<T> items, Function<T, CompletableFuture<Void>> work) {
        CompletableFuture<Void> done = completedFuture(null);
        for (T item : items) {
            done = done.thenCompose(previous -> work.apply(item));
        }
        return done;
    }
}
