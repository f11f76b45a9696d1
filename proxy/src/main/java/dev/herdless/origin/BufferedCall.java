package dev.herdless.origin;

import static java.util.Objects.requireNonNull;

import dev.herdless.budget.BufferBudget;
import dev.herdless.http.Body;
import dev.herdless.http.Fields;
import dev.herdless.http.Problem;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.StorableBodyBuilder;
import dev.herdless.runtime.Workers;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.util.concurrent.EventExecutor;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A call that the node makes for itself, and whose response it reads whole. Only the call's event loop uses it. */
public final class BufferedCall implements Receiver {
    /** @param workers reads the responses */
    public record Factory(BufferBudget budget, Executor workers) {
        /**
         * Call it on the loop. The result fails if no whole response came, or if its body is over the limit or the budget.
         *
         * @param request the client's request from which {@code fields} were made. Its method and target are sent
         */
        public <T> CompletableFuture<T> send(
                Origin origin,
                Origin.Priority priority,
                Request request,
                Fields fields,
                Body body,
                int maxBodyBytes,
                EventExecutor loop,
                Reader<T> reader) {
            BufferedCall receiver = new BufferedCall(budget, maxBodyBytes);
            BufferBudget.Reservation forRequest = budget.newBufferReservation();
            forRequest.setTo(request.weight() + body.size());
            HttpMethod method = request.isHead() ? HttpMethod.GET : request.method();
            receiver.call = origin.send(
                    new OriginRequest(method, request.target(), fields, body, 0, true), priority, loop, receiver);
            return receiver.whole
                    .thenCompose(response -> Workers.supply(() -> reader.read(response.head, response.body), workers)
                            .whenComplete((result, failure) -> response.body.release()))
                    .whenComplete((result, failure) -> {
                        forRequest.release();
                        receiver.reservation.release();
                    });
        }
    }

    /** Runs on a worker. The body is freed when it returns. */
    public interface Reader<T> {
        T read(ResponseHead head, Body body);
    }

    private record Response(ResponseHead head, Body body) {}

    private final CompletableFuture<Response> whole = new CompletableFuture<>();
    private final BufferBudget.Reservation reservation;
    private final int maxBodyBytes;
    private @Nullable Call call;
    private @Nullable ResponseHead head;
    private @Nullable StorableBodyBuilder body;

    private BufferedCall(BufferBudget budget, int maxBodyBytes) {
        this.reservation = budget.newReservation();
        this.maxBodyBytes = maxBodyBytes;
    }

    @Override
    public void head(ResponseHead received) {
        head = received;
        body = new StorableBodyBuilder(received.contentLength());
        makeRoom(received.contentLength());
    }

    @Override
    public void part(ByteBuf part) {
        StorableBodyBuilder builder = requireNonNull(body);
        if (makeRoom((long) builder.size() + part.readableBytes())) {
            builder.add(part);
        }
        part.release();
    }

    @Override
    public void end(Fields trailers) {
        if (makeRoom(0)) {
            whole.complete(
                    new Response(requireNonNull(head), requireNonNull(body).build()));
        }
    }

    @Override
    public void failed(Problem problem) {
        giveUp("the origin sent no whole response");
    }

    private boolean makeRoom(long totalBytes) {
        boolean fits =
                totalBytes <= maxBodyBytes && !requireNonNull(body).isOutOfMemory() && reservation.growTo(totalBytes);
        if (!fits) {
            requireNonNull(call).cancel();
            giveUp("the response is too large");
        }
        return fits;
    }

    private void giveUp(String cause) {
        if (body != null) {
            body.discard();
        }
        whole.completeExceptionally(new IOException(cause));
    }
}
