package dev.herdless.admin;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.http.Coding;
import dev.herdless.http.Problem;
import dev.herdless.http.Syntax;
import dev.herdless.http.Weighted;
import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds a request's endpoint, checks access, runs the endpoint, and turns any failure into an error response. */
final class EndpointDispatcher {
    private static final Logger LOG = LoggerFactory.getLogger(EndpointDispatcher.class);

    /** Bounds the request bodies of one endpoint's unfinished calls. A flood of one kind then leaves room for others. */
    private static final int MAX_UNFINISHED_BYTES = 8 * 1024 * 1024;

    /** A smaller call counts as this much, which makes at most 1,024 calls. */
    private static final int MIN_CALL_BYTES = 8 * 1024;

    private final Map<String, Endpoint> endpoints;
    private final Map<String, Semaphore> freeBytesByPath = new HashMap<>();
    private final Supplier<AccessCheck> accessCheck;
    private final Executor worker;

    EndpointDispatcher(List<Endpoint> endpoints, Supplier<AccessCheck> accessCheck, Executor worker) {
        this.endpoints = endpoints.stream().collect(Collectors.toMap(Endpoint::path, endpoint -> endpoint));
        endpoints.forEach(endpoint -> freeBytesByPath.put(endpoint.path(), new Semaphore(MAX_UNFINISHED_BYTES)));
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
        Endpoint.Input input = new Endpoint.Input(request.uri(), ByteBufUtil.getBytes(request.content()), worker);
        if (endpoint.access() == Endpoint.Access.PROBE) {
            return endpoint.action().apply(input);
        }
        return runOnWorker(endpoint, input, acceptsGzip(request));
    }

    private static boolean acceptsGzip(FullHttpRequest request) {
        String accepted = request.headers().get(HttpHeaderNames.ACCEPT_ENCODING, "");
        return Weighted.parse(accepted).stream()
                .anyMatch(coding -> Coding.named(coding.token()) == Coding.GZIP && coding.weight() > 0);
    }

    private CompletionStage<AdminResponse> runOnWorker(Endpoint endpoint, Endpoint.Input input, boolean gzip) {
        Semaphore freeBytes = requireNonNull(freeBytesByPath.get(endpoint.path()));
        int bytes = Math.max(input.body().length, MIN_CALL_BYTES);
        if (!freeBytes.tryAcquire(bytes)) {
            return completedFuture(new ApiException(503, "Too many calls to " + endpoint.path() + " are in progress.")
                    .toResponse()
                    .with("Retry-After", "1"));
        }
        CompletionStage<AdminResponse> plain = completedFuture(input).thenComposeAsync(endpoint.action(), worker);
        return (gzip ? plain.thenApplyAsync(AdminResponse::gzippedIfLarge, worker) : plain)
                .whenComplete((response, failure) -> freeBytes.release(bytes));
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
