package dev.herdless.cache;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.budget.BufferBudget;
import dev.herdless.budget.Pressure;
import dev.herdless.budget.Refusal;
import dev.herdless.cache.fill.FetchListener;
import dev.herdless.cache.fill.OriginSpans;
import dev.herdless.cache.fill.RedisSpans;
import dev.herdless.exchange.Exchange;
import dev.herdless.exchange.ResponseStream;
import dev.herdless.fleet.Fleet;
import dev.herdless.http.Body;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.CacheStatus.Disposition;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Problem;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.origin.Call;
import dev.herdless.origin.Origin;
import dev.herdless.origin.OriginRequest;
import dev.herdless.origin.Receiver;
import dev.herdless.policy.Forwarding;
import dev.herdless.policy.Invalidation;
import dev.herdless.policy.WriteResult;
import dev.herdless.policy.key.Admission;
import dev.herdless.policy.key.QueryIdentity;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.Stages;
import dev.herdless.runtime.Workers;
import dev.herdless.store.MemoryStore;
import dev.herdless.store.Purge;
import dev.herdless.trace.Span;
import io.netty.buffer.ByteBuf;
import io.netty.util.concurrent.ScheduledFuture;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Forwards a request that bypasses the cache, streaming in both directions. Only the request's event loop uses it.
 *
 * <p>If the request may be a write, the response's head is held back until the entries that it affects are invalidated.
 * So the next read on this node sees the write. On other nodes that is certain only for a strict route. If the
 * response's body names what to invalidate, the head is also held until that body has come ({@link HeldBody}).
 */
final class PassThrough implements Receiver, Exchange.Listener {
    /**
     * How long an origin has to refuse an upload before Herdless sends {@code 100 Continue} itself. Many origins never
     * send it.
     */
    private static final long CONTINUE_AFTER_MILLIS = 200;

    /** This many small requests may be under way after the rest are refused, so that stalled clients cannot stop all writes. */
    static final int RESERVED_CALLS = 16;

    /** @param reserve has {@link #RESERVED_CALLS} permits */
    record Factory(
            MemoryStore memory,
            Fleet fleet,
            Forwarding forwarding,
            BufferBudget budget,
            Semaphore reserve,
            Executor workers,
            CacheListener listener,
            Clock clock) {
        PassThrough create(Routing routing, Responder responder, CacheStatus cacheStatus, QueryIdentity identity) {
            return new PassThrough(this, routing, responder, cacheStatus, identity);
        }
    }

    private final MemoryStore memory;
    private final Fleet fleet;
    private final Forwarding forwarding;
    private final BufferBudget budget;
    private final Semaphore reserve;
    private final Executor workers;
    private final CacheListener listener;
    private final Clock clock;

    private final Routing routing;
    private final Responder responder;
    private final Exchange exchange;
    private final Request request;
    private final CacheStatus cacheStatus;
    private final QueryIdentity identity;
    private final boolean mayWrite;
    private final ResponseStream stream;
    private final long startNanos;
    private final long positionAtStart;
    private final CompletableFuture<@Nullable Void> invalidated = new CompletableFuture<>();

    private @Nullable ShadowRecorder shadow;
    private @Nullable PostResponse posted;
    private @Nullable HeldBody held;
    private @Nullable Call call;
    private @Nullable Span span;
    private @Nullable ScheduledFuture<?> continueTimer;
    private boolean usesReserve;
    private boolean uploading;
    private boolean continued;
    private boolean clientGone;
    private int status;

    private PassThrough(
            Factory factory, Routing routing, Responder responder, CacheStatus cacheStatus, QueryIdentity identity) {
        this.memory = factory.memory;
        this.fleet = factory.fleet;
        this.forwarding = factory.forwarding;
        this.budget = factory.budget;
        this.reserve = factory.reserve;
        this.workers = factory.workers;
        this.listener = factory.listener;
        this.clock = factory.clock;
        this.routing = routing;
        this.responder = responder;
        this.exchange = responder.exchange();
        this.request = exchange.request();
        this.cacheStatus = cacheStatus;
        this.identity = identity;
        // Some servers run a mutation that comes by GET.
        this.mayWrite = identity instanceof QueryIdentity.Mutation
                || Invalidation.isWrite(responder.route(), request, identity.isRead());
        this.stream = responder.newStream();
        this.startNanos = clock.nanos();
        this.positionAtStart = memory.position();
    }

    PassThrough shadowing(Admission admission) {
        shadow = new ShadowRecorder(request, responder.route(), admission);
        return this;
    }

    /**
     * @param read as much of the request's body as has been read already
     * @param whole whether that is all of it
     */
    void send(Body read, boolean whole) {
        usesReserve = mayUseReserve() && reserve.tryAcquire();
        if (!usesReserve && !responder.admit(Refusal.PASS, Pressure.REFUSING)) {
            return;
        }
        Fields fields = forwarding.toOrigin(request);
        Span parent = responder.span();
        if (parent != null) {
            span = OriginSpans.describe(
                    parent.child(Span.Kind.CLIENT), responder.route(), request, FetchListener.Trigger.BYPASS);
            span.propagateTo(fields);
        }
        boolean begun = whole || read.size() > 0;
        if (request.hasBody() && begun) {
            fields.remove(Header.EXPECT);
        }
        uploading = !whole;
        OriginRequest sent = whole
                ? new OriginRequest(
                        request.method(),
                        request.target(),
                        request.hasBody() ? fields.remove(Header.CONTENT_LENGTH) : fields,
                        read,
                        0,
                        !mayWrite)
                : new OriginRequest(
                        request.method(), request.target(), fields, Body.EMPTY, request.bodyLength(), false);
        call = routing.originOf(responder.route()).send(sent, Origin.Priority.CLIENT, exchange.loop(), this);
        stream.pace(call, this::cancel);
        if (uploading && begun) {
            call.write(read.whole());
        } else if (uploading && request.expectsContinue()) {
            continueTimer =
                    exchange.loop().schedule(() -> interim(ResponseHead.CONTINUE), CONTINUE_AFTER_MILLIS, MILLISECONDS);
        }
        exchange.listen(this);
    }

    @Override
    public void uploadPart(ByteBuf part) {
        if (call == null) {
            part.release();
            return;
        }
        call.write(part);
        if (call != null && !call.isWritable()) {
            exchange.setReading(false);
            uploadFlush();
        }
    }

    @Override
    public void uploadFlush() {
        if (call != null) {
            call.flush();
        }
    }

    @Override
    public void uploadEnd(Fields trailers) {
        uploading = false;
        if (call != null) {
            call.end(trailers);
            uploadFlush();
        }
    }

    /** Both the client and the origin call this when they can take more, so it resumes whichever direction it can. */
    @Override
    public void writable() {
        stream.writable();
        if (call != null && call.isWritable()) {
            exchange.setReading(true);
        }
    }

    @Override
    public void gone() {
        clientGone = true;
        if (status != 0 && held == null) {
            stream.gone();
            responder.abandoned(cacheStatus);
            return;
        }
        responder.abandoned(cacheStatus);
        // The origin may still carry out a write that was sent whole, so wait for its response to learn what to
        // invalidate.
        if (held == null && (!mayWrite || uploading)) {
            cancel();
            invalidate(withoutResponse(false), unused -> {});
        }
    }

    @Override
    public void interim(ResponseHead head) {
        if (head.status() != 100 || !continued) {
            continued |= head.status() == 100;
            responder.inform(head);
        }
    }

    @Override
    public void head(ResponseHead head) {
        stopContinueTimer();
        status = head.status();
        Forwarding.toClient(responder.route(), request, head, clock.wallMillis());
        if (shadow != null) {
            shadow.head(head);
        }
        if (mayWrite) {
            posted = PostResponse.of(clock, routing.routes(), responder.route(), request, head, startNanos);
        }
        if (mayWrite
                && !uploading
                && WriteResult.isWorthReading(routing.routes(), responder.route(), request, identity, head)) {
            held = new HeldBody(head, budget, exchange.loop(), () -> stopHolding(false));
        } else {
            invalidateAndBegin(head, WriteResult.UNREAD);
        }
    }

    @Override
    public void part(ByteBuf part) {
        if (shadow != null) {
            shadow.add(part);
        }
        if (posted != null && !posted.add(part)) {
            posted = null;
        }
        if (held == null) {
            stream.add(part);
        } else if (!held.add(part)) {
            stopHolding(false);
        }
    }

    @Override
    public void flush() {
        stream.flush();
    }

    @Override
    public void end(Fields trailers) {
        PostResponse whole = posted;
        if (whole != null && trailers.size() == 0) {
            invalidated.thenRun(() -> whole.store(memory, positionAtStart));
        }
        long elapsedNanos = ended(status);
        if (shadow != null) {
            shadow.report(listener, Clock.toMillis(elapsedNanos));
        }

        stopHolding(true);
        stream.end(trailers);
    }

    @Override
    public void failed(Problem problem) {
        if (span != null) {
            OriginSpans.fail(span, problem);
        }
        ended(0);
        if (status != 0) {
            stopHolding(false);
            stream.abort();
        } else {
            invalidate(
                    withoutResponse(!uploading && problem.mayHaveReachedOrigin()),
                    how -> responder.problem(problem, how));
        }
    }

    private boolean mayUseReserve() {
        return budget.bytesOver(Pressure.REFUSING) > 0
                && budget.bytesOver(Pressure.EXHAUSTED) <= 0
                && request.bodyLength() != Request.UNKNOWN_LENGTH
                && request.bodyLength() <= BufferBudget.ALWAYS_ALLOWED_BYTES;
    }

    /** @param whole whether all of the body has come. If not, it is not read, and more is invalidated */
    private void stopHolding(boolean whole) {
        if (held == null) {
            return;
        }
        ResponseHead head = held.head();
        Body body = held.take();
        held = null;
        stream.add(body);
        stream.flush();
        CompletableFuture<WriteResult> result = whole
                ? Workers.supply(
                                () -> WriteResult.read(
                                        routing.routes(), responder.route(), request, identity, head, body),
                                workers)
                        .exceptionally(overloaded -> WriteResult.UNREAD)
                : completedFuture(WriteResult.UNREAD);
        Stages.thenOnLoop(result, exchange.loop(), read -> invalidateAndBegin(head, read));
    }

    private void invalidateAndBegin(ResponseHead head, WriteResult result) {
        if (clientGone) {
            stream.gone();
        }
        invalidate(
                mayWrite ? Invalidation.of(routing.routes(), responder.route(), request, head, result) : null, how -> {
                    invalidated.complete(null);
                    stream.begin(head, how);
                });
    }

    /**
     * Invalidates what the request changed, if anything. Then calls {@code next} with the {@code Cache-Status} to send.
     */
    private void invalidate(@Nullable Invalidation invalidation, Consumer<CacheStatus> next) {
        Purge purge = invalidation == null ? null : PurgeFactory.of(invalidation);
        if (purge == null || purge.isEmpty()) {
            next.accept(cacheStatus);
            return;
        }
        Stages.thenOnLoop(
                RedisSpans.invalidate(responder.span(), fleet, fleet.invalidate(purge)),
                exchange.loop(),
                confirmed -> next.accept(
                        confirmed || !Invalidation.isStrict(routing.routes(), responder.route(), request)
                                ? cacheStatus
                                : CacheStatus.notCached(Disposition.BYPASS, Reason.INVALIDATION_UNCONFIRMED)));
    }

    private @Nullable Invalidation withoutResponse(boolean mayHaveHappened) {
        return mayWrite
                ? Invalidation.withoutResponse(routing.routes(), responder.route(), request, mayHaveHappened)
                : null;
    }

    private void cancel() {
        if (call != null) {
            call.cancel();
            ended(status == 0 ? FetchListener.CLIENT_LEFT : status);
        }
    }

    private long ended(int originStatus) {
        call = null;
        if (usesReserve) {
            usesReserve = false;
            reserve.release();
        }
        stopContinueTimer();
        if (span != null) {
            OriginSpans.end(span, originStatus);
            span = null;
        }
        long elapsedNanos = clock.nanos() - startNanos;
        listener.fetched(new FetchListener.Fetched(
                responder.route(),
                FetchListener.Trigger.BYPASS,
                originStatus,
                elapsedNanos,
                FetchListener.Change.NOT_COMPARED,
                0));
        return elapsedNanos;
    }

    private void stopContinueTimer() {
        if (continueTimer != null) {
            continueTimer.cancel(false);
        }
    }
}
