package dev.herdless.cache;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.herdless.cache.fill.FillRequest;
import dev.herdless.cache.fill.FillResult;
import dev.herdless.cache.fill.FillResult.Source;
import dev.herdless.cache.fill.Flight;
import dev.herdless.cache.fill.Flights;
import dev.herdless.cache.fill.OwnResponse;
import dev.herdless.cache.fill.StreamingResponse;
import dev.herdless.cache.fill.Waiter;
import dev.herdless.exchange.ResponseStream;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.CacheStatus.Disposition;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Problem;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.policy.Conditions;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.ServingDecision;
import dev.herdless.policy.WaiterPolicy;
import dev.herdless.policy.WaiterPolicy.Shared;
import dev.herdless.policy.WaiterPolicy.Waiting;
import dev.herdless.policy.route.Route;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.RandomSource;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.Envelope;
import dev.herdless.store.GrowingBody;
import dev.herdless.trace.Span;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/**
 * One client's wait for one {@link Flight}. Only the request's event loop uses it.
 *
 * <p>The flight's requester gets the response that the origin sent for it. Every other waiter first checks the response
 * with {@link WaiterPolicy}, when a slow body begins and again when the flight finishes. If the response does not suit
 * it, its {@link CacheLookup} starts again, usually with a more exact key.
 */
final class FlightWait implements Waiter, PendingStream.Client {
    /** How long a request waits for the end of a body that it cannot use, in the hope of revalidating it afterwards. */
    private static final long MAX_UNUSABLE_WAIT_NANOS = SECONDS.toNanos(1);

    record Factory(Flights flights, PendingStream.Factory streams, Clock clock, RandomSource random) {
        FlightWait create(CacheLookup lookup, Responder responder, FillRequest fill) {
            return new FlightWait(this, lookup, responder, fill);
        }
    }

    private final Factory factory;
    private final Clock clock;
    private final CacheLookup lookup;
    private final Responder responder;
    private final Route route;
    private final FillRequest fill;

    /** Null before and after the wait. */
    private @Nullable Flight flight;

    private boolean requester;
    private @Nullable ScheduledFuture<?> deadline;
    private @Nullable ScheduledFuture<?> nextFetch;
    private @Nullable PendingStream pending;
    private boolean offered;
    private @Nullable Span waitSpan;

    private FlightWait(Factory factory, CacheLookup lookup, Responder responder, FillRequest fill) {
        this.factory = factory;
        this.clock = factory.clock;
        this.lookup = lookup;
        this.responder = responder;
        this.route = responder.route();
        this.fill = fill;
    }

    /** @param first whether {@code max_wait} starts now. If not, it counts from the request's arrival */
    void start(boolean first) {
        Span parent = responder.span();
        waitSpan = parent == null ? null : parent.child(Span.Kind.INTERNAL).named("wait");
        Flight joined = factory.flights.joinOrCreate(fill, this);
        flight = joined;
        requester = joined.isRequester(this);
        if (requester) {
            joined.start();
        }
        if (flight != null && !joined.isFetchingFor(this)) {
            long waitedNanos = first ? 0 : clock.nanos() - responder.startNanos();
            deadline = loop().schedule(this::waitedTooLong, route.maxWait().toNanos() - waitedNanos, NANOSECONDS);
        }
    }

    boolean isRequester() {
        return requester;
    }

    /** Whether a response began to arrive for this client. If that was lost, {@code max_wait} starts again. */
    boolean wasOffered() {
        return offered;
    }

    void leave() {
        Flight left = flight;
        stopWaiting();
        if (left != null) {
            left.leave(this);
        }
    }

    @Override
    public EventExecutor loop() {
        return responder.exchange().loop();
    }

    @Override
    public @Nullable Span span() {
        return responder.span();
    }

    @Override
    public boolean isFrozen() {
        return lookup.isFrozen();
    }

    @Override
    public boolean hasFallback() {
        return lookup.fallback() != null;
    }

    @Override
    public void interim(ResponseHead head) {
        responder.inform(head);
    }

    @Override
    public void streaming(StreamingResponse response, GrowingBody.Reader reader) {
        Flight awaited = flight;
        if (awaited == null) {
            reader.close();
            return;
        }
        Envelope head = response.head();
        boolean own = requester && response.source() == Source.ORIGIN;
        Waiting waiting = lookup.waiting(head.key().vary());
        Shared shared = shared(awaited, head, head.freshness(), response.source(), notStored(awaited, response));
        if (own || (WaiterPolicy.mayStream(route, waiting, shared, lookup.nonceOf(head)) && lookup.mayGet(head))) {
            pending = new PendingStream(factory.streams, this, responder, fill, response, reader, own);
            offered = true;
            pending.tryToBegin();
            return;
        }
        reader.close();
        if (WaiterPolicy.needsAnotherFetch(waiting, shared)) {
            startAgain(head);
            return;
        }
        // The key and the purges are right, so a new lookup would only join this flight again. Its end will tell more,
        // but a long body must not keep this request from a fetch that can serve it.
        long halfMaxWaitNanos = route.maxWait().toNanos() / 2;
        long dueNanos = response.beganNanos()
                + (route.isStrict() ? halfMaxWaitNanos : Math.min(halfMaxWaitNanos, MAX_UNUSABLE_WAIT_NANOS));
        nextFetch = loop().schedule(
                        () -> giveUp(awaited, head), dueNanos - loop().ticker().nanoTime(), NANOSECONDS);
    }

    /** On a strict route all waiters turn to the next fetch at once, and share it. Otherwise each needs its own. */
    private void giveUp(Flight awaited, Envelope unsuitable) {
        if (route.isStrict()) {
            awaited.admitNoMore();
            startAgain(unsuitable);
        } else {
            leave();
            lookup.startAlone(Reason.EXPIRED);
        }
    }

    private void startAgain(Envelope unsuitable) {
        leave();
        lookup.selectVariant(unsuitable.key().vary());
        lookup.start();
    }

    @Override
    public CacheStatus beginning(StreamingResponse response) {
        Reason notStored = notStored(requireNonNull(flight), response);
        boolean own = requireNonNull(pending).isOwn();
        pending = null;
        leave();
        lookup.selectVariant(response.head().key().vary());
        if (!own) {
            return CacheStatus.collapsed(lookup.disposition());
        }
        boolean inDoubt = !response.isJudged()
                || (lookup.wasTooLarge() && response.head().head().decoded().contentLength() < 0);
        return !inDoubt || notStored != null
                ? ownStatus(notStored)
                : new CacheStatus(lookup.disposition(), 0, CacheStatus.NO_TTL, false, false, null);
    }

    @Override
    public void finished(FillResult result) {
        Flight awaited = flight;
        PendingStream stream = pending;
        if (awaited == null) {
            return;
        }
        if (stream != null && result instanceof FillResult.Unshareable refused && refused.own() == null) {
            // The body is no longer kept, so this is the last chance to begin on it.
            stream.tryToBegin();
            if (flight == null) {
                return;
            }
        }
        stopWaiting();
        if (result instanceof FillResult.Filled filled) {
            useFilled(awaited, filled);
        } else if (result instanceof FillResult.Unshareable refused) {
            useUnshareable(refused, stream != null && stream.isOwn());
        } else if (result instanceof FillResult.Failed failed) {
            if (requester && failed.own() != null && !hasFallback()) {
                relay(failed.own(), Reason.ORIGIN_ERROR);
            } else {
                lookup.fail(failed.problem());
            }
        } else if (result instanceof FillResult.FoundGeneral) {
            lookup.startWithEntryFromFleet();
        } else {
            if (result instanceof FillResult.Varies varies) {
                lookup.selectVariant(varies.vary());
            }
            lookup.start();
        }
    }

    private void useFilled(Flight finished, FillResult.Filled filled) {
        CacheEntry entry = filled.entry();
        Envelope envelope = entry.envelope();
        long now = clock.millis();
        lookup.selectVariant(envelope.key().vary());
        if (requester && filled.source() == Source.ORIGIN) {
            responder.useOwnHead(filled.ownHead());
            lookup.respond(entry, ownStatus(filled.notStored()), now);
            return;
        }
        ServingDecision decision = WaiterPolicy.decide(
                route,
                lookup.waiting(envelope.key().vary()),
                shared(finished, envelope, entry.freshness(), filled.source(), filled.notStored()),
                lookup.nonceOf(envelope),
                now,
                factory.random.draw());
        if (decision.serves()) {
            CacheStatus status = filled.source() == Source.FLEET
                    ? lookup.hit(Disposition.REDIS, entry, now)
                    : CacheStatus.collapsed(lookup.disposition());
            lookup.serve(entry, decision, status, now);
        } else {
            lookup.start();
        }
    }

    /** @param ownNotKept whether this request's own body stopped being kept before its range could be sent */
    private void useUnshareable(FillResult.Unshareable refused, boolean ownNotKept) {
        if (requester && refused.own() instanceof OwnResponse.Complete complete) {
            lookup.respond(complete.entry(), ownStatus(refused.reason()), clock.millis());
        } else if (requester && refused.own() instanceof OwnResponse.Arriving arriving) {
            relay(arriving, refused.reason());
        } else if (ownNotKept) {
            lookup.passThrough(refused.reason());
        } else if (refused.reason() == Reason.CALLER_REFUSED) {
            lookup.start();
        } else {
            lookup.startAlone(refused.reason());
        }
    }

    /** The origin got the request without its conditions and range. A range of a body that is not kept is asked again. */
    private void relay(OwnResponse.Arriving own, Reason reason) {
        Request request = responder.exchange().request();
        ResponseHead head = own.head();
        if (head.status() == 200
                && request.fields().has(Header.RANGE)
                && request.method().equals(HttpMethod.GET)) {
            lookup.passThrough(reason);
            return;
        }
        ResponseHead notModified = Conditions.isPlain(request) ? null : Conditions.notModified(request, head);
        ResponseStream stream = responder.newStream();
        responder.exchange().listen(stream);
        stream.begin(notModified != null ? notModified : head, ownStatus(reason));
        if (notModified == null && !request.isHead()) {
            own.relay().accept(stream);
        } else {
            stream.end(new Fields());
        }
    }

    private void waitedTooLong() {
        deadline = null;
        // A response that is arriving for this client is not late, though the client's range may come only at its end.
        boolean arriving = pending != null && !hasFallback();
        if (flight != null && !flight.isFetchingFor(this) && !arriving) {
            if (waitSpan != null) {
                waitSpan.fail("max_wait");
            }
            leave();
            boolean originIsLate = !route.isStrict()
                    && route.maxWait().compareTo(route.origin().timeout()) >= 0;
            Problem.Cause cause =
                    originIsLate ? Problem.Cause.HTTP_RESPONSE_TIMEOUT : Problem.Cause.PROXY_INTERNAL_RESPONSE;
            lookup.fail(new Problem(cause, "Another request's fetch of this response took longer than max_wait.")
                    .retryAfter(1));
        }
    }

    /** A requester's own fetch and its calls to Redis have their spans, so it has this one only if it waited for more. */
    private void endSpan(Span span, Flight awaited) {
        Source source = awaited.source();
        if (requester && source != Source.OTHER_NODE && !span.hasFailed()) {
            return;
        }
        Span.Ids fetch = awaited.fetchSpan();
        if (fetch != null) {
            span.linkTo(fetch);
        }
        String waitedFor = switch (source) {
            case ORIGIN -> "this_node";
            case OTHER_NODE -> "other_node";
            case FLEET -> "lookup";
        };
        span.set("herdless.waited_for", waitedFor).end();
    }

    private void stopWaiting() {
        if (waitSpan != null && flight != null) {
            endSpan(waitSpan, flight);
        }
        flight = null;
        if (deadline != null) {
            deadline.cancel(false);
            deadline = null;
        }
        if (nextFetch != null) {
            nextFetch.cancel(false);
            nextFetch = null;
        }
        if (pending != null) {
            pending.cancel();
            pending = null;
        }
    }

    private CacheStatus ownStatus(@Nullable Reason notStored) {
        return notStored == null
                ? CacheStatus.stored(lookup.disposition())
                : CacheStatus.notCached(lookup.disposition(), notStored);
    }

    private static @Nullable Reason notStored(Flight flight, StreamingResponse response) {
        return flight.isPurged(response.head()) ? Reason.PURGED : response.notStored();
    }

    private static Shared shared(
            Flight flight, Envelope envelope, Freshness freshness, Source source, @Nullable Reason notStored) {
        return new Shared(
                envelope.key(),
                envelope.head().status(),
                freshness,
                envelope.provenance(),
                flight.position(),
                flight.serial(),
                source == Source.ORIGIN,
                notStored);
    }
}
