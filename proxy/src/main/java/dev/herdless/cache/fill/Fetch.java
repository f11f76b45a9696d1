package dev.herdless.cache.fill;

import static java.util.Objects.requireNonNull;

import dev.herdless.budget.BufferBudget;
import dev.herdless.cache.fill.EnvelopeFactory.Shared;
import dev.herdless.cache.fill.FetchListener.Change;
import dev.herdless.exchange.ResponseStream;
import dev.herdless.http.Body;
import dev.herdless.http.Fields;
import dev.herdless.http.Problem;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.origin.Call;
import dev.herdless.origin.Receiver;
import dev.herdless.policy.Arrival;
import dev.herdless.policy.Conditions;
import dev.herdless.policy.Forwarding;
import dev.herdless.policy.ResponseTags;
import dev.herdless.policy.ServingPolicy;
import dev.herdless.policy.Storability;
import dev.herdless.policy.Storability.Storable;
import dev.herdless.policy.Storability.Unstorable;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.policy.graphql.Selection;
import dev.herdless.policy.key.KeyPolicy;
import dev.herdless.policy.key.QueryIdentifier;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.Stages;
import dev.herdless.runtime.Workers;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.Envelope;
import dev.herdless.store.GrowingBody;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpMethod;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A flight's call to the origin. It reports only to the flight, and only the flight's event loop uses it.
 *
 * <p>The response's head decides what happens. If the response may be stored, a {@link BodyCollector} takes its body. If
 * not, the flight ends at once, so that the other waiters can fetch for themselves, and the body is relayed to the
 * requester if it asks for that.
 *
 * <p>A storable response is judged again when its body is complete. Its lifetime starts then, so a body that takes
 * longer than its {@code ttl} is still stored.
 */
public final class Fetch implements Receiver, BodyPacer.Source {
    public record Factory(
            BufferBudget budget,
            Forwarding forwarding,
            QueryIdentifier queries,
            FetchListener listener,
            Clock clock,
            Executor workers) {
        Fetch create(Flight flight, @Nullable CacheEntry previous, boolean pin) {
            return new Fetch(this, flight, previous, pin);
        }
    }

    private sealed interface State {}

    /** @param conditional whether the request has the previous entry's validators */
    private record AwaitingHead(boolean conditional) implements State {}

    /** A 304 has updated the previous entry's head, and keeps its body. */
    private record Renewing(ResponseHead head) implements State {}

    private record Collecting(ResponseHead head, BodyCollector collector) implements State {}

    /** The response is not storable, and the requester is deciding whether it wants the body. */
    private record Offering() implements State {}

    private record Relaying(ResponseStream stream) implements State {}

    private record Ended() implements State {}

    private final BufferBudget budget;
    private final Forwarding forwarding;
    private final QueryIdentifier queries;
    private final FetchListener listener;
    private final Clock clock;
    private final Executor workers;

    private final Flight flight;
    private final FillRequest fill;
    private final @Nullable CacheEntry previous;
    private final boolean pin;
    private final EnvelopeFactory envelopes;
    private final long startNanos;

    private State state;
    private @Nullable Call call;
    private int status;

    private Fetch(Factory factory, Flight flight, @Nullable CacheEntry previous, boolean pin) {
        this.budget = factory.budget;
        this.forwarding = factory.forwarding;
        this.queries = factory.queries;
        this.listener = factory.listener;
        this.clock = factory.clock;
        this.workers = factory.workers;
        this.flight = flight;
        this.fill = flight.fill();
        this.previous = previous;
        this.pin = pin;
        this.envelopes = new EnvelopeFactory(flight, pin);
        this.startNanos = clock.nanos();
        // On a POST, the origin would take validators as preconditions of a write.
        this.state = new AwaitingHead(previous != null
                && Conditions.canRevalidate(previous.envelope().head().decoded())
                && !fill.request().method().equals(HttpMethod.POST));
    }

    void send() {
        Fields validators = isConditional() ? previousHead().fields() : null;
        Fields fields = Conditions.forFill(forwarding.toOrigin(fill.request()), validators);
        FlightSpans spans = flight.spans();
        if (spans != null) {
            spans.sending(fields);
        }
        call = fill.send(fields, clock.millis(), flight.loop(), this);
    }

    /** The response's status; 0 until its head has come. */
    int status() {
        return status;
    }

    /** Cancels the call unless the response has begun. Returns whether it did. */
    boolean abandon() {
        boolean early = state instanceof AwaitingHead;
        if (early) {
            status = FetchListener.CLIENT_LEFT;
            cancel();
        }
        return early;
    }

    @Override
    public void interim(ResponseHead head) {
        flight.interim(head);
    }

    @Override
    public void head(ResponseHead head) {
        Forwarding.toClient(fill.route(), fill.request(), head, clock.wallMillis());
        if (head.status() == 304 && isConditional()) {
            notModified(Conditions.freshened(previousHead(), head.fields()));
            return;
        }
        status = head.status();
        Storability decision = judge(head);
        if (decision instanceof Unstorable unstorable) {
            notStorable(head, unstorable.reason());
        } else if (!StoragePolicy.replacesEntry(status)
                && previous != null
                && ServingPolicy.isUsable(fill.route(), previous.status(), previous.freshness(), clock.millis())) {
            notStorable(head, Reason.STATUS);
        } else {
            collect(head, (Storable) decision);
        }
    }

    @Override
    public void part(ByteBuf part) {
        if (state instanceof Relaying relaying) {
            relaying.stream.add(part);
            return;
        }
        if (state instanceof Collecting collecting) {
            collecting.collector.add(part);
        }
        part.release();
    }

    @Override
    public void flush() {
        if (state instanceof Relaying relaying) {
            relaying.stream.flush();
        } else if (state instanceof Collecting collecting) {
            collecting.collector.flush();
        }
    }

    @Override
    public void end(Fields trailers) {
        State last = state;
        if (last instanceof Renewing renewing) {
            bodyComplete(renewing.head, requireNonNull(previous).envelope().body());
        } else if (last instanceof Collecting collecting && collecting.collector.isKept()) {
            GrowingBody body = collecting.collector.end();
            flight.completeWhenFinished(body);
            bodyComplete(collecting.head, body.build());
        } else {
            ended(Change.NOT_COMPARED);
            if (last instanceof Collecting collecting) {
                collecting.collector.end().complete();
            } else if (last instanceof Relaying relaying) {
                relaying.stream.end(trailers);
            }
        }
    }

    @Override
    public void failed(Problem problem) {
        State last = state;
        status = 0;
        endSpans(problem);
        ended(Change.NOT_COMPARED);
        if (last instanceof Relaying relaying) {
            relaying.stream.abort();
            return;
        }
        BodyCollector collector = last instanceof Collecting collecting ? collecting.collector : null;
        if (collector == null || collector.isKept()) {
            flight.failed(new FillResult.Failed(problem, null));
        }
        if (collector != null) {
            collector.end().breakOff();
        }
    }

    @Override
    public void setReading(boolean reading) {
        requireNonNull(call).setReading(reading);
    }

    @Override
    public void cancel() {
        if (state instanceof Collecting collecting) {
            collecting.collector.end().breakOff();
        }
        if (!(state instanceof Ended)) {
            requireNonNull(call).cancel();
            ended(Change.NOT_COMPARED);
        }
    }

    /**
     * Asks again for the full response if the 304 is of no use, as when the previous entry's body has been freed since.
     *
     * @param freshened null if the 304 is about another response than the previous entry
     */
    private void notModified(@Nullable ResponseHead freshened) {
        if (freshened == null
                || !flight.retain(requireNonNull(previous).envelope().body())) {
            requireNonNull(call).cancel();
            state = new AwaitingHead(false);
            send();
        } else {
            status = 304;
            state = new Renewing(freshened);
        }
    }

    private void collect(ResponseHead head, Storable storable) {
        BodyCollector collector = new BodyCollector(flight, budget, head, this, (body, notKept) -> {
            Shared shared = envelopes.shared(head, null, storable);
            flight.stream(shared.envelope(), shared.ownHead(), body, !needsInspection(), notKept);
        });
        state = new Collecting(head, collector);
        collector.start();
    }

    private void notStorable(ResponseHead head, Reason reason) {
        state = new Offering();
        OwnResponse.Arriving own = new OwnResponse.Arriving(head, stream -> {
            state = new Relaying(stream);
            stream.pace(requireNonNull(call), this::cancel);
        });
        if (reason == Reason.CALLER_REFUSED) {
            flight.callerRefused(own);
        } else if (head.isOriginError()) {
            flight.failed(FillResult.Failed.withStatus(status, head.retryAfterSeconds(clock.wallMillis()), own));
        } else {
            boolean forOtherTarget = reason == Reason.REDIRECT && !KeyPolicy.keepsTarget(fill.route(), fill.request());
            flight.unshareable(reason, StoragePolicy.replacesEntry(status) && !forOtherTarget, own);
        }
        if (state instanceof Offering) {
            cancel();
        }
    }

    private void bodyComplete(ResponseHead head, Body fetched) {
        Body before = previous != null && flight.retain(previous.envelope().body())
                ? previous.envelope().body()
                : null;
        boolean same = fetched.equals(before);
        ended(before == null ? Change.NOT_COMPARED : same ? Change.SAME : Change.DIFFERENT);
        if (previous != null && before != null) {
            listener.refreshed(
                    fill.route(),
                    fill.request(),
                    previous.envelope().freshness().arrivedMillis(),
                    !same);
        }
        // An unchanged body is reused, which keeps its compressed forms.
        Body body = before != null && same ? before : fetched;
        Storability decision = judge(head);
        if (decision instanceof Storable && needsInspection()) {
            Stages.thenOnLoop(
                    Workers.supply(() -> inspect(head, body), workers)
                            .exceptionally(overloaded -> ResponseTags.Inspected.refusing(Reason.MEMORY)),
                    flight.loop(),
                    found -> report(
                            head,
                            body,
                            found.refusal() == null ? decision : new Unstorable(found.refusal()),
                            found.tags()));
        } else {
            report(head, body, decision, Set.of());
        }
    }

    /** Runs on a worker. */
    private ResponseTags.Inspected inspect(ResponseHead head, Body body) {
        Request request = fill.request();
        Selection selection =
                KeyPolicy.isGraphQl(fill.route(), request) ? queries.selectionOf(request, fill.body()) : null;
        return ResponseTags.inspect(fill.route(), request.target(), selection, head, body);
    }

    private void report(ResponseHead head, Body body, Storability decision, Set<String> tagsFromBody) {
        if (decision instanceof Storable storable) {
            Shared shared = envelopes.shared(head, body, storable);
            flight.fetched(shared.envelope().withTags(tagsFromBody), shared.ownHead());
        } else if (decision instanceof Unstorable unstorable) {
            Envelope own = envelopes.forRequester(head, body, clock.millis());
            flight.unshareable(
                    unstorable.reason(),
                    unstorable.reason() != Reason.GRAPHQL_ERRORS && unstorable.reason() != Reason.MEMORY,
                    new OwnResponse.Complete(flight.entryOf(own)));
        }
    }

    /**
     * Whether the response may be stored. A quick 304 must not shrink {@code delta}, since the next fetch may be a full
     * one.
     */
    private Storability judge(ResponseHead head) {
        long now = clock.millis();
        long took = now - Clock.toMillis(startNanos);
        long delta = status == 304 && previous != null
                ? Math.max(took, previous.freshness().deltaMillis())
                : took;
        return StoragePolicy.decide(
                fill.route(), fill.key(), fill.request(), head, new Arrival(now, clock.wallMillis(), delta), pin);
    }

    private boolean needsInspection() {
        return ResponseTags.needsBody(fill.route(), fill.request());
    }

    private boolean isConditional() {
        return state instanceof AwaitingHead awaiting && awaiting.conditional;
    }

    private ResponseHead previousHead() {
        return requireNonNull(previous).envelope().head().decoded();
    }

    private void endSpans(@Nullable Problem problem) {
        FlightSpans spans = flight.spans();
        if (spans != null) {
            spans.fetchEnded(status, problem, clock.nanos() - startNanos, flight.lease());
        }
    }

    private void ended(Change change) {
        endSpans(null);
        state = new Ended();
        long lifetimeMillis = previous == null || previous.envelope().head().status() >= 400
                ? 0
                : previous.envelope().freshness().lifetimeMillis();
        listener.fetched(new FetchListener.Fetched(
                fill.route(), fill.trigger(), status, clock.nanos() - startNanos, change, lifetimeMillis));
    }
}
