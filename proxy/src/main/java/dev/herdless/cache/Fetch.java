package dev.herdless.cache;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.cache.fill.FetchListener;
import dev.herdless.cache.fill.FetchListener.Change;
import dev.herdless.cache.fill.FetchListener.Trigger;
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
import dev.herdless.policy.GraphQl;
import dev.herdless.policy.Key;
import dev.herdless.policy.KeyPolicy;
import dev.herdless.policy.Provenance;
import dev.herdless.policy.RequesterFields;
import dev.herdless.policy.ServingPolicy;
import dev.herdless.policy.Storability;
import dev.herdless.policy.Storability.Storable;
import dev.herdless.policy.Storability.Unstorable;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.runtime.Clock;
import dev.herdless.store.BufferBudget;
import dev.herdless.store.CacheEntry;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.util.concurrent.ScheduledFuture;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A flight's call to the origin. It collects a storable answer for the flight. Any other answer ends the flight at
 * its head, and streams on to the requester. All on the flight's loop.
 */
final class Fetch implements Receiver {
    /** A body that is slower than this starts to reach the requester while it is still being collected. */
    private static final long PATIENCE_MILLIS = 500;

    /** A body of unknown length that takes longer than this is taken for a stream. */
    private static final long STREAM_AFTER_MILLIS = 10_000;

    private final Parts parts;
    private final Flight flight;
    private final FillRequest errand;
    private final @Nullable CacheEntry held;
    private final boolean pin;
    private final long startNanos;

    private boolean revalidating;
    private @Nullable Call call;
    private @Nullable Collecting collecting;
    private @Nullable ResponseStream outflow;
    private @Nullable ScheduledFuture<?> timer;
    private boolean awaitingHead = true;
    private int status;

    /** @param body null if a 304 has made the held copy's body the answer's */
    private record Collecting(ResponseHead head, Body.@Nullable Builder body, BufferBudget.Reservation room) {}

    Fetch(Parts parts, Flight flight, @Nullable CacheEntry held, boolean pin) {
        this.parts = parts;
        this.flight = flight;
        this.errand = flight.errand();
        this.held = held;
        this.pin = pin;
        this.startNanos = parts.clock().nanos();
        // On a POST, validators would be conditions for a write.
        this.revalidating = held != null
                && Conditions.canRevalidate(held.envelope().head().decoded())
                && !errand.request().method().equals(HttpMethod.POST);
    }

    void send() {
        Request request = errand.request();
        Fields stored =
                revalidating && held != null ? held.envelope().head().decoded().fields() : null;
        Fields fields = Conditions.forFill(parts.forwarding().toOrigin(request), stored);
        HttpMethod method = request.isHead() ? HttpMethod.GET : request.method();
        call = errand.origin()
                .send(
                        new OriginRequest(method, request.target(), fields, errand.body(), 0, true),
                        errand.priority(),
                        flight.loop(),
                        this);
    }

    /** Of the response; 0 until its head has come. */
    int status() {
        return status;
    }

    /** Gives up, unless the answer has begun to come. */
    boolean abandon() {
        if (awaitingHead) {
            cancel();
        }
        return awaitingHead;
    }

    @Override
    public void interim(ResponseHead head) {
        CacheLookup client = flight.client();
        if (client != null) {
            client.delivery().inform(head);
        }
    }

    @Override
    public void head(ResponseHead head) {
        Forwarding.toClient(
                errand.route(), errand.request(), head, parts.clock().wallMillis());
        if (head.status() == 304 && revalidating && held != null) {
            notModified(Conditions.freshened(held.envelope().head().decoded(), head.fields()));
            return;
        }
        awaitingHead = false;
        status = head.status();
        Reason refusal = judge(head, false) instanceof Unstorable unstorable ? unstorable.reason() : null;
        boolean hasGoodCopy = held != null
                && ServingPolicy.isUsable(
                        errand.route(), held.freshness(), parts.clock().millis());
        if (refusal == null && hasGoodCopy && !StoragePolicy.replacesEntry(status)) {
            refusal = Reason.STATUS;
        }
        if (refusal == null) {
            collect(head);
        } else if (head.isOriginError()) {
            originError(head);
        } else {
            handOver(head, Body.EMPTY, refusal);
            boolean forOtherTarget =
                    refusal == Reason.REDIRECT && !KeyPolicy.keepsTarget(errand.route(), errand.request());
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
            collecting = new Collecting(freshened, null, parts.transit().newReservation());
        }
    }

    private void collect(ResponseHead head) {
        BufferBudget.Reservation room = parts.transit().newReservation();
        if (!room.growTo(head.contentLength())) {
            handOver(head, Body.EMPTY, Reason.MEMORY);
            flight.unshareable(Reason.MEMORY, false, null);
            return;
        }
        collecting = new Collecting(head, new Body.Builder(head.contentLength()), room);
    }

    /** The requester gets the origin's own error, unless it has a stale copy to fall back on. */
    private void originError(ResponseHead head) {
        long retryAfterSeconds = head.retryAfterSeconds(parts.clock().wallMillis());
        CacheLookup client = flight.client();
        if (client != null && client.fallback() != null) {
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
            if (size > errand.route().maxBodyBytes()) {
                stopCollecting(Reason.TOO_LARGE);
            } else if (!now.room.growTo(size)) {
                stopCollecting(Reason.MEMORY);
            } else {
                now.body.add(part);
            }
        }
        if (outflow != null) {
            outflow.add(part);
        } else {
            part.release();
        }
    }

    @Override
    public void flush() {
        if (outflow != null) {
            outflow.flush();
        }
        if (collecting != null && timer == null) {
            timer = flight.loop().schedule(this::slowBody, PATIENCE_MILLIS, MILLISECONDS);
        }
    }

    private void slowBody() {
        long timeout = errand.route().origin().timeout().toMillis();
        long limit =
                requireNonNull(collecting).head.contentLength() < 0 ? Math.min(STREAM_AFTER_MILLIS, timeout) : timeout;
        timer = flight.loop().schedule(this::timeIsUp, limit, MILLISECONDS);
        CacheLookup client = flight.client();
        if (client != null && client.fallback() == null) {
            streamWhileCollecting();
        }
    }

    /** If this node was paused, the rest of the body may be waiting to be read. So the loop gets a turn first. */
    private void timeIsUp() {
        timer = flight.loop().schedule(this::overdueBody, 1, MILLISECONDS);
    }

    /** Where whole answers came before, this is a stalled origin, and its clients are better off with the copy. */
    private void overdueBody() {
        if (held == null
                || !ServingPolicy.isUsable(
                        errand.route(), held.freshness(), parts.clock().millis())) {
            stopCollecting(Reason.STREAM);
        } else {
            requireNonNull(call).cancel();
            failed(new Problem(
                    Problem.Cause.HTTP_RESPONSE_TIMEOUT, "The origin took too long over its answer's body."));
        }
    }

    /** The requester's pace must not hold up the flight, so what it cannot take yet waits in its outflow. */
    private void streamWhileCollecting() {
        Collecting now = requireNonNull(collecting);
        CacheLookup client = flight.client();
        if (client != null && now.body != null && Conditions.isPlain(errand.request())) {
            flight.dropRequester();
            outflow = client.stream(now.head, null);
            if (outflow != null) {
                outflow.add(now.body.build());
                outflow.flush();
            }
        }
    }

    private void stopCollecting(Reason reason) {
        Collecting was = requireNonNull(endCollecting());
        if (outflow != null) {
            outflow.pace(requireNonNull(call), this::cancel);
        } else {
            handOver(was.head, was.body == null ? Body.EMPTY : was.body.build(), reason);
            flush();
        }
        flight.unshareable(reason, reason == Reason.TOO_LARGE, null);
    }

    /** Lets the rest of the answer stream to the requester, or drops it if there is none to take it. */
    private void handOver(ResponseHead head, Body soFar, Reason reason) {
        CacheLookup client = flight.client();
        if (client != null) {
            flight.dropRequester();
            outflow = client.stream(head, reason);
        }
        if (outflow == null) {
            cancel();
            return;
        }
        outflow.pace(requireNonNull(call), this::cancel);
        outflow.add(soFar);
    }

    @Override
    public void end(Fields trailers) {
        Collecting was = endCollecting();
        if (was == null) {
            report(Change.NOT_COMPARED);
        } else {
            Body body = was.body != null
                    ? was.body.build()
                    : requireNonNull(held).envelope().body();
            boolean same = held != null && body.equals(held.envelope().body());
            report(held == null ? Change.NOT_COMPARED : same ? Change.SAME : Change.DIFFERENT);
            // Keeping the old body keeps its renditions, and its place off the heap.
            inspect(was.head, held != null && same ? held.envelope().body() : body);
        }
        if (outflow != null) {
            outflow.end(trailers);
        }
    }

    private void inspect(ResponseHead head, Body body) {
        Storability verdict = judge(head, status == 304);
        if (verdict instanceof Storable && KeyPolicy.isGraphQl(errand.route(), errand.request())) {
            CompletableFuture<Boolean> clean = CompletableFuture.supplyAsync(
                    () -> GraphQl.isClean(head, body, errand.route().maxBodyBytes()), parts.workers());
            Parts.then(
                    clean.exceptionally(unreadable -> false),
                    flight.loop(),
                    ok -> finish(head, body, ok ? verdict : new Unstorable(Reason.GRAPHQL_ERRORS)));
        } else {
            finish(head, body, verdict);
        }
    }

    private void finish(ResponseHead head, Body body, Storability verdict) {
        if (verdict instanceof Storable storable) {
            Request request = errand.request();
            Key key = errand.key().varying(storable.vary(), request.fields(), request.peer());
            RequesterFields.Split split = RequesterFields.split(errand.route(), key, request.fields(), head);
            Provenance provenance = pin || errand.trigger() == Trigger.WARM
                    ? storable.provenance().asWarmed()
                    : storable.provenance();
            flight.fetched(flight.copyOf(split.stored(), body, key, storable.freshness(), provenance), split.own());
        } else if (verdict instanceof Unstorable unstorable) {
            long now = parts.clock().millis();
            CacheEntry own = flight.copyOf(
                    head,
                    body,
                    errand.key(),
                    new Freshness(now, now, now, 0, 0, 0, false),
                    errand.route().provenance());
            flight.unshareable(unstorable.reason(), unstorable.reason() != Reason.GRAPHQL_ERRORS, own);
        }
    }

    @Override
    public void failed(Problem problem) {
        boolean flightWaits = endCollecting() != null || awaitingHead;
        awaitingHead = false;
        status = 0;
        report(Change.NOT_COMPARED);
        if (outflow != null) {
            outflow.abort();
        }
        if (flightWaits) {
            flight.failed(new FillResult.Failed(problem));
        }
    }

    @Override
    public void writable() {}

    /** A cheap 304 must not shrink {@code delta}: the next fetch may be a full one. */
    private Storability judge(ResponseHead head, boolean renewed) {
        long now = parts.clock().millis();
        long took = now - Clock.toMillis(startNanos);
        long delta = renewed && held != null ? Math.max(took, held.freshness().deltaMillis()) : took;
        return StoragePolicy.decide(
                errand.route(),
                errand.key(),
                errand.request(),
                head,
                new Arrival(now, parts.clock().wallMillis(), delta),
                pin);
    }

    private @Nullable Collecting endCollecting() {
        Collecting was = collecting;
        collecting = null;
        if (was != null) {
            was.room.release();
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
        long lifetimeMillis = held == null || held.envelope().head().status() >= 400
                ? 0
                : held.envelope().freshness().lifetimeMillis();
        parts.listener()
                .fetched(new FetchListener.Fetched(
                        errand.route(),
                        errand.trigger(),
                        status,
                        parts.clock().nanos() - startNanos,
                        change,
                        lifetimeMillis));
    }
}
