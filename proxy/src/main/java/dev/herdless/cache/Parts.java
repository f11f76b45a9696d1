package dev.herdless.cache;

import dev.herdless.fleet.Fleet;
import dev.herdless.policy.Forwarding;
import dev.herdless.policy.Queries;
import dev.herdless.runtime.Chance;
import dev.herdless.runtime.Clock;
import dev.herdless.store.Memory;
import dev.herdless.store.OffHeap;
import dev.herdless.store.Transit;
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
        Memory memory,
        Fleet fleet,
        Flights flights,
        Unshared unshared,
        FailingKeys failing,
        Renditions renditions,
        Transit transit,
        OffHeap offHeap,
        Queries queries,
        Forwarding forwarding,
        Listener listener,
        Clock clock,
        Chance chance,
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
