package dev.herdless.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.http.Problem;
import dev.herdless.http.Syntax;
import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpMethod;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds a request's endpoint, checks access, runs the endpoint, and turns any failure into an error response. */
final class EndpointDispatcher {
    private static final Logger LOG = LoggerFactory.getLogger(EndpointDispatcher.class);

    private final Map<String, Endpoint> endpoints;
    private final Supplier<AccessCheck> accessCheck;
    private final Executor worker;

    EndpointDispatcher(List<Endpoint> endpoints, Supplier<AccessCheck> accessCheck, Executor worker) {
        this.endpoints = endpoints.stream().collect(Collectors.toMap(Endpoint::path, endpoint -> endpoint));
        this.accessCheck = accessCheck;
        this.worker = worker;
    }

    /** The caller may release the request as soon as this returns. */
    CompletionStage<AdminResponse> dispatch(FullHttpRequest request) {
        return completedFuture(request).thenCompose(this::route).exceptionally(EndpointDispatcher::errorResponse);
    }

    private CompletionStage<AdminResponse> route(FullHttpRequest request) {
        if (request.decoderResult().isFailure()) {
            throw new ApiException(400, "The request is not valid HTTP/1.1, or its URL or headers are too large.");
        }
        Endpoint endpoint = endpoints.get(Syntax.before(request.uri(), '?'));
        if (endpoint == null) {
            throw new ApiException(
                    404, "The admin API has no such path. To use the cache, send requests to the proxy port instead.");
        }
        HttpMethod method = request.method().equals(HttpMethod.HEAD) ? HttpMethod.GET : request.method();
        if (!method.equals(endpoint.method())) {
            String allowed = endpoint.method().equals(HttpMethod.GET) ? "GET, HEAD" : "POST";
            return completedFuture(new ApiException(405, "Call " + endpoint.path() + " with " + endpoint.method() + ".")
                    .toResponse()
                    .with("Allow", allowed));
        }
        if (endpoint.access() == Endpoint.Access.GUARDED) {
            accessCheck.get().check(request.headers());
        }
        return completedFuture(ByteBufUtil.getBytes(request.content()))
                .thenComposeAsync(
                        endpoint.action(), endpoint.access() == Endpoint.Access.PROBE ? Runnable::run : worker);
    }

    private static AdminResponse errorResponse(Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
        if (cause instanceof ApiException rejected) {
            return rejected.toResponse();
        }
        LOG.error("An admin API request failed", cause);
        return AdminResponse.of(new Problem(
                Problem.Cause.PROXY_INTERNAL_ERROR, "The request failed. See this node's log for the cause."));
    }
}
