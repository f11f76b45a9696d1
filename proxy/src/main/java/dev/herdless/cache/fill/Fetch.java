package dev.herdless.cache.fill;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.budget.BufferBudget;
import dev.herdless.cache.fill.FetchListener.Change;
import dev.herdless.cache.fill.FetchListener.Trigger;
import dev.herdless.exchange.ResponseStream;
import dev.herdless.http.Body;
import dev.herdless.http.Fields;
import dev.herdless.http.Problem;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.origin.Call;
import dev.herdless.origin.OriginRequest;
import dev.herdless.origin.Receiver;
import dev.herdless.policy.Arrival;
import dev.herdless.policy.Conditions;
import dev.herdless.policy.Forwarding;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.ServingPolicy;
import dev.herdless.policy.Storability;
import dev.herdless.policy.Storability.Storable;
import dev.herdless.policy.Storability.Unstorable;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.policy.key.GraphQl;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.KeyPolicy;
import dev.herdless.policy.key.RequesterFields;
import dev.herdless.policy.route.Provenance;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.Stages;
import dev.herdless.store.CacheEntry;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.util.concurrent.ScheduledFuture;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A flight's call to the origin. Only the flight's event loop uses it.
 *
 * <p>The response's head decides what happens. If the response may be stored, its body is collected and handed to the
 * flight, which shares it with all waiters. If not, the flight ends at once, so that the other waiters can fetch for
 * themselves, and the response streams on to the requester alone. A body that turns out too large or endless changes
 * from the first case to the second.
 */
public final class Fetch implements Receiver {
    /** A body that takes longer than this starts streaming to the requester while it is still being collected. */
    private static final long SLOW_BODY_MILLIS = 500;

    /** A body of unknown length that takes longer than this is treated as an endless stream, and is not stored. */
    private static final long STREAM_AFTER_MILLIS = 10_000;

    public record Factory(
            BufferBudget budget, Forwarding forwarding, FetchListener listener, Clock clock, Executor workers) {
        Fetch create(Flight flight, @Nullable CacheEntry previous, boolean pin) {
            return new Fetch(this, flight, previous, pin);
        }
    }

    private final BufferBudget budget;
    private final Forwarding forwarding;
    private final FetchListener listener;
    private final Clock clock;
    private final Executor workers;

    private final Flight flight;
    private final FillRequest fill;
    private final @Nullable CacheEntry previous;
    private final boolean pin;
    private final long startNanos;

    private boolean revalidating;
    private @Nullable Call call;
    private @Nullable Collecting collecting;
    private @Nullable ResponseStream stream;
    private @Nullable ScheduledFuture<?> timer;
    private boolean awaitingHead = true;
    private int status;

    /** @param body null after a 304, which keeps the previous entry's body */
    private record Collecting(ResponseHead head, Body.@Nullable Builder body, BufferBudget.Reservation reservation) {}

    private Fetch(Factory factory, Flight flight, @Nullable CacheEntry previous, boolean pin) {
        this.budget = factory.budget;
        this.forwarding = factory.forwarding;
        this.listener = factory.listener;
        this.clock = factory.clock;
        this.workers = factory.workers;
        this.flight = flight;
        this.fill = flight.fill();
        this.previous = previous;
        this.pin = pin;
        this.startNanos = clock.nanos();
        // On a POST, the origin would take validators as preconditions of a write.
        this.revalidating = previous != null
                && Conditions.canRevalidate(previous.envelope().head().decoded())
                && !fill.request().method().equals(HttpMethod.POST);
    }

    void send() {
        Request request = fill.request();
        Fields stored = revalidating && previous != null
                ? previous.envelope().head().decoded().fields()
                : null;
        Fields fields = Conditions.forFill(forwarding.toOrigin(request), stored);
        HttpMethod method = request.isHead() ? HttpMethod.GET : request.method();
        call = fill.origin()
                .send(
                        new OriginRequest(method, request.target(), fields, fill.body(), 0, true),
                        fill.priority(),
                        flight.loop(),
                        this);
    }

    /** The response's status; 0 until its head has come. */
    int status() {
        return status;
    }

    /** Cancels the call unless the response has begun. Returns whether it did. */
    boolean abandon() {
        if (awaitingHead) {
            cancel();
        }
        return awaitingHead;
    }

    @Override
    public void interim(ResponseHead head) {
        ClientWaiter client = flight.client();
        if (client != null) {
            client.inform(head);
        }
    }

    @Override
    public void head(ResponseHead head) {
        Forwarding.toClient(fill.route(), fill.request(), head, clock.wallMillis());
        if (head.status() == 304 && revalidating && previous != null) {
            notModified(Conditions.freshened(previous.envelope().head().decoded(), head.fields()));
            return;
        }
        awaitingHead = false;
        status = head.status();
        Reason refusal = judge(head, false) instanceof Unstorable unstorable ? unstorable.reason() : null;
        boolean hasUsableEntry =
                previous != null && ServingPolicy.isUsable(fill.route(), previous.freshness(), clock.millis());
        if (refusal == null && hasUsableEntry && !StoragePolicy.replacesEntry(status)) {
            refusal = Reason.STATUS;
        }
        if (refusal == null) {
            collect(head);
        } else if (head.isOriginError()) {
            originError(head);
        } else {
            handOver(head, Body.EMPTY, refusal);
            boolean forOtherTarget = refusal == Reason.REDIRECT && !KeyPolicy.keepsTarget(fill.route(), fill.request());
            flight.unshareable(refusal, StoragePolicy.replacesEntry(status) && !forOtherTarget, null);
        }
    }

    private void notModified(@Nullable ResponseHead freshened) {
        if (freshened == null) {
            requireNonNull(call).cancel();
            revalidating = false;
            send();
        } else {
            awaitingHead = false;
            status = 304;
            collecting = new Collecting(freshened, null, budget.newReservation());
        }
    }

    private void collect(ResponseHead head) {
        BufferBudget.Reservation reservation = budget.newReservation();
        if (!reservation.growTo(head.contentLength())) {
            handOver(head, Body.EMPTY, Reason.MEMORY);
            flight.unshareable(Reason.MEMORY, false, null);
            return;
        }
        collecting = new Collecting(head, new Body.Builder(head.contentLength()), reservation);
    }

    /** The requester gets the origin's own error response, unless it has a stale entry to fall back on. */
    private void originError(ResponseHead head) {
        long retryAfterSeconds = head.retryAfterSeconds(clock.wallMillis());
        ClientWaiter client = flight.client();
        if (client != null && client.hasFallback()) {
            cancel();
        } else {
            handOver(head, Body.EMPTY, Reason.ORIGIN_ERROR);
        }
        flight.failed(FillResult.Failed.withStatus(head.status(), retryAfterSeconds));
    }

    @Override
    public void part(ByteBuf part) {
        Collecting now = collecting;
        if (now != null && now.body != null) {
            long size = (long) now.body.size() + part.readableBytes();
            if (size > fill.route().maxBodyBytes()) {
                stopCollecting(Reason.TOO_LARGE);
            } else if (!now.reservation.growTo(size)) {
                stopCollecting(Reason.MEMORY);
            } else {
                now.body.add(part);
            }
        }
        if (stream != null) {
            stream.add(part);
        } else {
            part.release();
        }
    }

    @Override
    public void flush() {
        if (stream != null) {
            stream.flush();
        }
        if (collecting != null && timer == null) {
            timer = flight.loop().schedule(this::slowBody, SLOW_BODY_MILLIS, MILLISECONDS);
        }
    }

    private void slowBody() {
        long timeout = fill.route().origin().timeout().toMillis();
        long limit =
                requireNonNull(collecting).head.contentLength() < 0 ? Math.min(STREAM_AFTER_MILLIS, timeout) : timeout;
        timer = flight.loop().schedule(this::timeIsUp, limit, MILLISECONDS);
        ClientWaiter client = flight.client();
        if (client != null && !client.hasFallback()) {
            streamWhileCollecting();
        }
    }

    /**
     * If this process was paused, the rest of the body may be waiting in the socket. So let the loop read once more
     * first.
     */
    private void timeIsUp() {
        timer = flight.loop().schedule(this::overdueBody, 1, MILLISECONDS);
    }

    /**
     * If this key had a complete response before, the origin has stalled, and clients are better off with that entry.
     */
    private void overdueBody() {
        if (previous == null || !ServingPolicy.isUsable(fill.route(), previous.freshness(), clock.millis())) {
            stopCollecting(Reason.STREAM);
        } else {
            requireNonNull(call).cancel();
            failed(new Problem(
                    Problem.Cause.HTTP_RESPONSE_TIMEOUT, "The origin took too long to send the response's body."));
        }
    }

    /** A slow requester must not hold up the flight, so its stream buffers what it cannot take yet. */
    private void streamWhileCollecting() {
        Collecting now = requireNonNull(collecting);
        ClientWaiter client = flight.client();
        if (client != null && now.body != null && Conditions.isPlain(fill.request())) {
            flight.dropRequester();
            stream = client.stream(now.head, null);
            if (stream != null) {
                stream.add(now.body.build());
                stream.flush();
            }
        }
    }

    private void stopCollecting(Reason reason) {
        Collecting was = requireNonNull(endCollecting());
        if (stream != null) {
            stream.pace(requireNonNull(call), this::cancel);
        } else {
            handOver(was.head, was.body == null ? Body.EMPTY : was.body.build(), reason);
            flush();
        }
        flight.unshareable(reason, reason == Reason.TOO_LARGE, null);
    }

    /** Streams the rest of the response to the requester, or cancels the call if no client wants it. */
    private void handOver(ResponseHead head, Body soFar, Reason reason) {
        ClientWaiter client = flight.client();
        if (client != null) {
            flight.dropRequester();
            stream = client.stream(head, reason);
        }
        if (stream == null) {
            cancel();
            return;
        }
        stream.pace(requireNonNull(call), this::cancel);
        stream.add(soFar);
    }

    @Override
    public void end(Fields trailers) {
        Collecting was = endCollecting();
        if (was == null) {
            report(Change.NOT_COMPARED);
        } else {
            Body body = was.body != null
                    ? was.body.build()
                    : requireNonNull(previous).envelope().body();
            boolean same = previous != null && body.equals(previous.envelope().body());
            report(previous == null ? Change.NOT_COMPARED : same ? Change.SAME : Change.DIFFERENT);
            // An unchanged body is reused, which keeps its compressed forms and its direct memory.
            inspect(was.head, previous != null && same ? previous.envelope().body() : body);
        }
        if (stream != null) {
            stream.end(trailers);
        }
    }

    private void inspect(ResponseHead head, Body body) {
        Storability decision = judge(head, status == 304);
        if (decision instanceof Storable && KeyPolicy.isGraphQl(fill.route(), fill.request())) {
            CompletableFuture<Boolean> clean = CompletableFuture.supplyAsync(
                    () -> GraphQl.isClean(head, body, fill.route().maxBodyBytes()), workers);
            Stages.thenOnLoop(
                    clean.exceptionally(unreadable -> false),
                    flight.loop(),
                    ok -> finish(head, body, ok ? decision : new Unstorable(Reason.GRAPHQL_ERRORS)));
        } else {
            finish(head, body, decision);
        }
    }

    private void finish(ResponseHead head, Body body, Storability decision) {
        if (decision instanceof Storable storable) {
            Request request = fill.request();
            Key key = fill.key().varying(storable.vary(), request.fields(), request.peer());
            RequesterFields.Split split = RequesterFields.split(fill.route(), key, request.fields(), head);
            Provenance provenance = pin || fill.trigger() == Trigger.WARM
                    ? storable.provenance().asWarmed()
                    : storable.provenance();
            flight.fetched(flight.entryOf(split.stored(), body, key, storable.freshness(), provenance), split.own());
        } else if (decision instanceof Unstorable unstorable) {
            long now = clock.millis();
            CacheEntry own = flight.entryOf(
                    head,
                    body,
                    fill.key(),
                    new Freshness(now, now, now, 0, 0, 0, false),
                    fill.route().provenance());
            flight.unshareable(unstorable.reason(), unstorable.reason() != Reason.GRAPHQL_ERRORS, own);
        }
    }

    @Override
    public void failed(Problem problem) {
        boolean flightWaits = endCollecting() != null || awaitingHead;
        awaitingHead = false;
        status = 0;
        report(Change.NOT_COMPARED);
        if (stream != null) {
            stream.abort();
        }
        if (flightWaits) {
            flight.failed(new FillResult.Failed(problem));
        }
    }

    @Override
    public void writable() {}

    /**
     * Whether the response may be stored. A quick 304 must not shrink {@code delta}, since the next fetch may be a full
     * one.
     */
    private Storability judge(ResponseHead head, boolean renewed) {
        long now = clock.millis();
        long took = now - Clock.toMillis(startNanos);
        long delta = renewed && previous != null
                ? Math.max(took, previous.freshness().deltaMillis())
                : took;
        return StoragePolicy.decide(
                fill.route(), fill.key(), fill.request(), head, new Arrival(now, clock.wallMillis(), delta), pin);
    }

    private @Nullable Collecting endCollecting() {
        Collecting was = collecting;
        collecting = null;
        if (was != null) {
            was.reservation.release();
        }
        if (timer != null) {
            timer.cancel(false);
        }
        return was;
    }

    private void cancel() {
        if (call != null) {
            call.cancel();
            status = status == 0 ? FetchListener.CLIENT_LEFT : status;
            report(Change.NOT_COMPARED);
        }
    }

    private void report(Change change) {
        call = null;
        long lifetimeMillis = previous == null || previous.envelope().head().status() >= 400
                ? 0
                : previous.envelope().freshness().lifetimeMillis();
        listener.fetched(new FetchListener.Fetched(
                fill.route(), fill.trigger(), status, clock.nanos() - startNanos, change, lifetimeMillis));
    }
}
