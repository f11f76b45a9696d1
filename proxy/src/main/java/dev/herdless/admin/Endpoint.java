package dev.herdless.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.netty.handler.codec.http.HttpMethod;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;

/** @param action from the request's body. It may throw a {@link ApiException} */
record Endpoint(
        HttpMethod method, String path, Access access, Function<byte[], CompletionStage<AdminResponse>> action) {
    enum Access {
        /** Open, and answered on the listener's own thread, so that no other call can hold it up. */
        PROBE,
        OPEN,
        GUARDED
    }

    static Endpoint get(String path, Access access, Supplier<AdminResponse> action) {
        return new Endpoint(HttpMethod.GET, path, access, body -> completedFuture(action.get()));
    }

    static Endpoint post(String path, Function<byte[], CompletionStage<AdminResponse>> action) {
        return new Endpoint(HttpMethod.POST, path, Access.GUARDED, action);
    }
}
