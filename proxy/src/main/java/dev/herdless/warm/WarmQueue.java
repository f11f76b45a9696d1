package dev.herdless.warm;

import dev.herdless.cache.WarmOutcome;
import dev.herdless.http.Reason;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Starts a node's warming requests in order of arrival, with limits on their concurrency and rate. Thread-safe. */
final class WarmQueue {
    static final int MAX_AT_ONCE = 8;
    static final int MAX_PER_SECOND = 100;

    private static final int MAX_WAITING = 100_000;
    private static final int STARTS_PER_TICK = (int) (MAX_PER_SECOND * Warmer.TICK_MILLIS / 1000);

    private record Waiting(Supplier<CompletionStage<WarmOutcome>> warming, CompletableFuture<WarmOutcome> result) {}

    private final Queue<Waiting> waiting = new ArrayDeque<>();
    private int running;
    private int startsLeft = STARTS_PER_TICK;

    CompletionStage<WarmOutcome> add(Supplier<CompletionStage<WarmOutcome>> warming) {
        CompletableFuture<WarmOutcome> result = new CompletableFuture<>();
        synchronized (this) {
            if (waiting.size() == MAX_WAITING) {
                return CompletableFuture.completedFuture(new WarmOutcome(503, Reason.REFUSED));
            }
            waiting.add(new Waiting(warming, result));
        }
        startMore();
        return result;
    }

    void tick() {
        synchronized (this) {
            startsLeft = STARTS_PER_TICK;
        }
        startMore();
    }

    private void startMore() {
        for (Waiting next = take(); next != null; next = take()) {
            CompletableFuture<WarmOutcome> result = next.result();
            next.warming().get().thenAccept(warmed -> {
                synchronized (this) {
                    running--;
                }
                result.complete(warmed);
                startMore();
            });
        }
    }

    private synchronized @Nullable Waiting take() {
        if (waiting.isEmpty() || running == MAX_AT_ONCE || startsLeft == 0) {
            return null;
        }
        running++;
        startsLeft--;
        return waiting.remove();
    }
}
