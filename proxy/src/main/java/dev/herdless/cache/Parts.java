package dev.herdless.cache;

import dev.herdless.fleet.Fleet;
import dev.herdless.policy.Forwarding;
import dev.herdless.policy.QueryIdentifier;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.RandomSource;
import dev.herdless.store.BufferBudget;
import dev.herdless.store.MemoryStore;
import dev.herdless.store.OffHeapBodies;
import dev.herdless.store.Recoder;
import io.netty.util.concurrent.EventExecutor;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * What every request in a node works with.
 *
 * @param workers for what takes too long for an event loop
 */
record Parts(
        MemoryStore memory,
        Fleet fleet,
        Flights flights,
        UncacheableKeys unshared,
        FailingKeys failing,
        Recoder renditions,
        BufferBudget transit,
        OffHeapBodies offHeap,
        QueryIdentifier queries,
        Forwarding forwarding,
        CacheListener listener,
        Clock clock,
        RandomSource chance,
        Executor workers) {

    /** Goes on with a stage's result on the loop: at once if there is one already, which saves a lone node the hop. */
    static <T> void then(CompletionStage<T> stage, EventExecutor loop, Consumer<T> next) {
        CompletableFuture<T> future = stage.toCompletableFuture();
        if (future.isDone()) {
            next.accept(future.join());
        } else {
            future.thenAccept(result -> loop.execute(() -> next.accept(result)));
        }
    }
}
