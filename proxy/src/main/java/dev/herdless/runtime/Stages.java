package dev.herdless.runtime;

import io.netty.util.concurrent.EventExecutor;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;

/** Brings the result of asynchronous work back to an event loop. */
public final class Stages {
    private Stages() {}

    /** Call it on the loop. A result that is there already is passed on at once, which saves a lone node the hop. */
    public static <T> void thenOnLoop(CompletionStage<T> stage, EventExecutor loop, Consumer<T> next) {
        CompletableFuture<T> future = stage.toCompletableFuture();
        if (future.isDone()) {
            next.accept(future.join());
        } else {
            future.thenAccept(result -> loop.execute(() -> next.accept(result)));
        }
    }
}
