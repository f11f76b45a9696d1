package dev.herdless.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.netty.handler.codec.http.HttpMethod;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * One path of the admin API.
 *
 * @param action takes the request body and returns the response. It may throw an {@link ApiException}
 */
record Endpoint(
        HttpMethod method, String path, Access access, Function<byte[], CompletionStage<AdminResponse>> action) {
    enum Access {
        /** Needs no token, and runs on the event loop, so that a slow request on the worker thread cannot delay it. */
        PROBE,
        /** Needs no token. */
        OPEN,
        /** Must pass the {@link AccessCheck}. */
        GUARDED
    }

    static Endpoint get(String path, Access access, Supplier<AdminResponse> action) {
        return new Endpoint(HttpMethod.GET, path, access, body -> completedFuture(action.get()));
    }

    static Endpoint post(String path, Function<byte[], CompletionStage<AdminResponse>> action) {
        return new Endpoint(HttpMethod.POST, path, Access.GUARDED, action);
    }
}
