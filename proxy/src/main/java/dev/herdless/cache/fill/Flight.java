package dev.herdless.cache.fill;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.budget.BufferBudget;
import dev.herdless.cache.fill.FetchListener.Trigger;
import dev.herdless.cache.fill.FillRequest.Reach;
import dev.herdless.cache.fill.FillResult.Source;
import dev.herdless.fleet.Fleet;
import dev.herdless.fleet.Lease;
import dev.herdless.fleet.RemoteBody;
import dev.herdless.http.Body;
import dev.herdless.http.Reason;
import dev.herdless.http.ResponseHead;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.policy.key.Key;
import dev.herdless.runtime.Clock;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.Envelope;
import dev.herdless.store.GrowingBody;
import dev.herdless.store.MemoryStore;
import dev.herdless.store.Recoder;
import dev.herdless.store.StoreItem;
import dev.herdless.trace.Span;
import dev.herdless.trace.Tracer;
import io.netty.util.concurrent.EventExecutor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gets one key's response for all the requests on this node that wait for it. Misses, background refreshes and warming
 * all use a flight.
 *
 * <pre>
 * CLAIMING ─ the fleet has an envelope ─────────────────────────────────────────→ FINISHED
 *     ├───── the fleet grants the lease → FETCHING → (slow body: STREAMING) → STORING ─┤
 *     └───── another node's body is slow → FOLLOWING ──────────────────────────────────┘
 * </pre>
 *
 * <p>{@link FleetSearch} does the claiming, {@link Fetch} calls the origin, and {@link RemoteFetch} follows another
 * node's fetch. They report here. {@link EntryWriter} stores a complete response, and the flight tells its waiters. A
 * quick body reaches them complete, as a {@link FillResult}. A slow one reaches them earlier, as a {@link
 * StreamingResponse}, which each reads at its own pace and which outlives the flight if need be.
 *
 * <p>A purge can come while the fetch is under way, and the response may then already be out of date. So the flight
 * opens a {@link FillWatch} before it starts, and does not store a response that a purge has matched since. Waiters that
 * arrived before the purge still get that response. Those that arrived after it retry.
 *
 * <p>The waiter that created the flight is its requester, and its request is the one sent to the origin. The flight
 * goes on if the requester leaves. It runs on the requester's event loop. Other loops only join and leave it, and use
 * its volatile fields.
 */
public final class Flight {
    public record Factory(
            MemoryStore memory,
            Fleet fleet,
            FillHistory history,
            Recoder recoder,
            BufferBudget budget,
            Clock clock,
            Fetch.Factory fetches,
            ResumedFetch.Factory resumedFetches,
            Supplier<@Nullable Tracer> tracer) {
        Flight create(Flights flights, FillRequest fill, Waiter requester) {
            return new Flight(this, flights, fill, requester);
        }
    }

    private enum State {
        CLAIMING,
        /** This node awaits the origin's response, or the rest of a body that is not slow yet. */
        FETCHING,
        /** This node's fetch has a slow body, which waiters here and on other nodes may read. */
        STREAMING,
        /** Another node's fetch has a slow body, which waiters here may read. */
        FOLLOWING,
        /** The response is complete, and the fleet is being asked to take it. */
        STORING,
        FINISHED
    }

    private final Factory factory;
    private final MemoryStore memory;
    private final FillHistory history;

    private final Flights flights;
    private final FillRequest fill;
    private final EventExecutor loop;
    private final FlightWaiters waiters;
    private final @Nullable FlightSpans spans;
    private final AtomicInteger joined = new AtomicInteger();

    /** For the request, once no client's exchange counts it. */
    private final BufferBudget.Reservation reservation;

    private final List<Body> retainedBodies = new ArrayList<>(0);

    private State state = State.CLAIMING;
    private Lease lease;
    private @Nullable Fetch fetch;
    private @Nullable StreamingLease streamingLease;

    /** A body whose last bytes are held back from its readers until the flight has finished. */
    private @Nullable GrowingBody arrived;

    private volatile @Nullable FillWatch watch;
    private volatile @Nullable StreamingResponse streaming;
    private volatile long overdueNanos;
    private volatile long serial;
    private volatile boolean admitting = true;
    private volatile Source source = Source.FLEET;

    private Flight(Factory factory, Flights flights, FillRequest fill, Waiter requester) {
        this.factory = factory;
        this.memory = factory.memory;
        this.history = factory.history;
        this.flights = flights;
        this.fill = fill;
        this.loop = requester.loop();
        this.waiters = new FlightWaiters(flights, requester);
        Tracer tracer = factory.tracer.get();
        this.spans = tracer == null ? null : new FlightSpans(tracer, fill, requester.span());
        this.lease = new Lease.Local(fill.nonce());
        this.reservation = factory.budget.newBufferReservation();
        postponeOverdue();
        takeSerial();
    }

    FillRequest fill() {
        return fill;
    }

    EventExecutor loop() {
        return loop;
    }

    /** The parent of the flight's spans; null if the requester is not sampled. */
    @Nullable
    Span requesterSpan() {
        return spans == null ? null : spans.requester();
    }

    /** Null while tracing is off. */
    @Nullable
    FlightSpans spans() {
        return spans;
    }

    /** The span of the fetch, to which waiters link; null if none is recorded. */
    public Span.@Nullable Ids fetchSpan() {
        return spans == null ? null : spans.link();
    }

    Lease lease() {
        return lease;
    }

    /** Hands the lease to a caller that ends it early. The flight goes on under a local one. */
    Lease takeLease() {
        Lease taken = lease;
        lease = new Lease.Local(taken.nonce());
        return taken;
    }

    /** Where the response comes from, as far as is known. */
    public Source source() {
        return source;
    }

    void waitedForOtherNode(long leaseToken) {
        source = Source.OTHER_NODE;
        if (spans != null) {
            spans.servedUnder(leaseToken);
        }
    }

    /** The resource's nonce when the fetch began. */
    long nonce() {
        return lease.nonce();
    }

    /**
     * On a strict route, a number from {@link Flights#nextSerial}. It tells a waiter whether the fetch began after it
     * arrived.
     */
    public long serial() {
        return serial;
    }

    /** The purge log's position when the flight began or, once it fetches, when the fetch began. */
    public long position() {
        return watch().position();
    }

    /** Whether a purge since {@link #position} has made this response out of date. */
    public boolean isPurged(Envelope response) {
        return watch().invalidates(response.tags());
    }

    public boolean isRequester(Waiter waiter) {
        return waiter.loop() == loop && waiter == waiters.requester();
    }

    public boolean isFetchingFor(Waiter waiter) {
        return isRequester(waiter) && fetch != null;
    }

    /**
     * False if the flight is overdue, or has been purged, so that a request that arrives now could not use its
     * response.
     */
    boolean isJoinable() {
        FillWatch begun = watch;
        StreamingResponse response = streaming;
        List<String> likelyTags = response != null
                ? response.head().tags()
                : fill.seen() instanceof CacheEntry entry ? entry.envelope().tags() : List.of();
        return admitting
                && (begun == null || !begun.invalidates(likelyTags))
                && loop.ticker().nanoTime() - overdueNanos < 0;
    }

    /** How many requests have joined the flight, whether or not they still wait. */
    int joined() {
        return joined.get();
    }

    /** The next request for the key starts another flight. Any loop may call it. */
    public void admitNoMore() {
        admitting = false;
    }

    /** Returns false if the flight has finished. */
    boolean join(Waiter waiter) {
        joined.incrementAndGet();
        if (spans != null) {
            spans.joined(waiter.span());
        }
        return waiters.join(waiter);
    }

    public void leave(Waiter waiter) {
        if (!isRequester(waiter)) {
            waiters.leave(waiter);
            return;
        }
        waiters.requesterLeft();
        countRequest();
        if (fill.reach() == Reach.REQUESTER
                && state == State.FETCHING
                && requireNonNull(fetch).abandon()) {
            finish(new FillResult.Outdated());
        }
    }

    public void start() {
        FillWatch begun = new FillWatch(memory, fill);
        watch = begun;
        if (fill.trigger() != Trigger.MISS) {
            countRequest();
        }
        StoreItem seen = fill.seen();
        if ((seen != null && !memory.makeHot(seen)) || memory.peek(fill.key()) != seen) {
            // Another flight finished between the requester's lookup and now.
            finish(new FillResult.Outdated());
        } else if (fill.reach() == Reach.FLEET) {
            new FleetSearch(factory, this, begun).start();
        } else {
            fetch();
        }
    }

    void fetch(Lease granted) {
        lease = granted;
        fetch();
    }

    /** A purge that came while the flight was claiming needs no retry, since the fetch begins after it. */
    void fetch() {
        if (memory.position() != position()) {
            watch().restart();
        }
        takeSerial();
        CacheEntry previous = watch().previous();
        boolean stillValid = previous != null
                && (!fill.route().isStrict() || previous.envelope().hasNonce(lease.nonce()));
        // A pinned entry is refreshed early only if this node may have missed a purge. Its replacement is pinned too.
        boolean pin = fill.pin()
                || (fill.trigger() == Trigger.EARLY
                        && previous != null
                        && previous.freshness().isPinned());
        state = State.FETCHING;
        source = Source.ORIGIN;
        fetch = factory.fetches.create(this, stillValid ? previous : null, pin);
        fetch.send();
    }

    void follow(Envelope head, RemoteBody body) {
        state = State.FOLLOWING;
        new RemoteFetch(factory.budget, factory.resumedFetches, this, head, body).start();
    }

    /** Keeps the body from being freed until the waiters have the result. False if it has been freed already. */
    boolean retain(Body body) {
        return body.retain() && retainedBodies.add(body);
    }

    /** Takes over bodies that the caller has retained. */
    void releaseWhenFinished(List<Body> bodies) {
        retainedBodies.addAll(bodies);
    }

    void interim(ResponseHead head) {
        waiters.interim(head);
    }

    /**
     * The body is slow, so waiters get it as it comes.
     *
     * @param judged false if only the whole body can tell whether the response may be shared
     * @param notKept why the body is not kept, if it has outgrown its limit already
     */
    void stream(
            Envelope head, @Nullable ResponseHead ownHead, GrowingBody body, boolean judged, @Nullable Reason notKept) {
        boolean own = state == State.FETCHING;
        StreamingResponse response = new StreamingResponse(
                head,
                ownHead,
                body,
                own ? Source.ORIGIN : Source.OTHER_NODE,
                judged,
                loop.ticker().nanoTime());
        streaming = response;
        response.willNotBeStored(notKept != null || !own ? notKept : EntryWriter.reasonToDiscard(this, head));
        if (own) {
            state = State.STREAMING;
            streamingLease = new StreamingLease(this, watch(), head);
            if (judged && response.notStored() == null) {
                streamingLease.share(body);
            }
            progressed();
        }
        if (fill.reach() != Reach.REQUESTER) {
            announceVariant(head.key());
        }
        waiters.stream(response);
    }

    /**
     * Later requests need the {@code Vary} to join this flight, or those that waiters of other variants start now. It is
     * recorded even if the flight's key has it already, since a purge may have removed it from memory.
     */
    private void announceVariant(Key variant) {
        boolean otherKey = !variant.equals(fill.key());
        if (otherKey) {
            flights.addVariant(variant, this);
        }
        if (watch().previous() == null && (otherKey || !variant.vary().isEmpty())) {
            memory.putVary(fill.key(), watch().resource(), variant.vary());
        }
    }

    /** Whether the slow body will become an entry that others can use, so that it is wanted though nobody reads it. */
    boolean isWorthFinishing() {
        StreamingResponse response = requireNonNull(streaming);
        return fill.reach() != Reach.REQUESTER
                && response.notStored() == null
                && !isPurged(response.head())
                && !fill.isExpiredOnArrival(response.head());
    }

    /** More of a slow body has come. */
    void progressed() {
        StreamingResponse response = requireNonNull(streaming);
        response.progressed(loop.ticker().nanoTime());
        postponeOverdue();
        if (streamingLease != null) {
            streamingLease.progressed();
        }
    }

    /** The slow body is no longer kept. Those who read it go on without the flight. */
    void outgrew(Reason reason) {
        requireNonNull(streaming).willNotBeStored(reason);
        unshareable(reason, reason == Reason.TOO_LARGE, null);
    }

    /** All of the body has come. A client that gets its last bytes must then find the entry, so they wait for that. */
    void completeWhenFinished(GrowingBody body) {
        arrived = body;
    }

    /**
     * The fetch got a complete response that may be stored.
     *
     * @param ownHead the head for the requester, if the entry leaves out some of its fields
     */
    void fetched(Envelope envelope, @Nullable ResponseHead ownHead) {
        state = State.STORING;
        stopStreamingLease();
        new EntryWriter(factory, this, watch()).storeFetched(entryOf(envelope), ownHead);
    }

    /** @param stored whether the other node stored this response in the fleet */
    void followed(Envelope envelope, boolean stored) {
        CacheEntry entry = entryOf(envelope);
        Waiter requester = waiters.requester();
        if (requester != null && !requester.accepts(entry)) {
            finish(new FillResult.Outdated());
        } else {
            new EntryWriter(factory, this, watch()).storeFollowed(entry, stored);
        }
    }

    /**
     * The response is for the requester alone.
     *
     * @param replacesEntry whether it shows that the previous entry is obsolete
     */
    void unshareable(Reason reason, boolean replacesEntry, @Nullable OwnResponse own) {
        boolean lasting = replacesEntry && fetch != null && StoragePolicy.isLasting(reason, fetch.status());
        lease.unshareable(reason, replacesEntry, lasting);
        history.unshareable(fill, watch().previous(), reason, replacesEntry, lasting);
        finish(new FillResult.Unshareable(reason, own));
    }

    /** The origin has refused the requester. That says nothing about the entry, or about the next waiter's request. */
    void callerRefused(OwnResponse.Arriving own) {
        lease.release();
        history.callerRefused(fill);
        finish(new FillResult.Unshareable(Reason.CALLER_REFUSED, own));
    }

    void failed(FillResult.Failed failure) {
        lease.failed(failure.problem().status(), failure.problem().retryAfterSeconds());
        history.failed(fill, watch().previous(), failure, fetch != null);
        finish(failure);
    }

    void finish(FillResult result) {
        state = State.FINISHED;
        stopStreamingLease();
        reservation.release();
        if (result instanceof FillResult.Filled filled && filled.notStored() != null) {
            // No entry will record the Vary, so record it here. Later requests need it to join the flights that these
            // waiters start.
            memory.putVary(
                    fill.key(),
                    watch().resource(),
                    filled.entry().envelope().key().vary());
        }
        waiters.close();
        StreamingResponse response = streaming;
        flights.ended(this, response == null ? null : response.head().key());
        // Check for purges after closing the flight. A waiter could join until then, and must not get a response that
        // was purged before it arrived.
        FillResult checked = result instanceof FillResult.Filled filled
                        && isPurged(filled.entry().envelope())
                ? new FillResult.Filled(filled.entry(), filled.source(), Reason.PURGED, filled.ownHead())
                : result;
        watch().close();
        waiters.finished(checked);
        if (arrived != null) {
            arrived.complete();
        }
        retainedBodies.forEach(Body::release);
        retainedBodies.clear();
    }

    /** Whether an entry from the fleet may be this flight's result. */
    boolean isFitToServe(CacheEntry entry) {
        Waiter requester = waiters.requester();
        if (requester != null && requester.isFrozen()) {
            return true;
        }
        return (requester == null || requester.accepts(entry)) && fill.wouldServe(entry, factory.clock.millis());
    }

    CacheEntry entryOf(Envelope envelope) {
        return new CacheEntry(envelope, watch().resource());
    }

    private void stopStreamingLease() {
        if (streamingLease != null) {
            streamingLease.stop();
            streamingLease = null;
        }
    }

    private void countRequest() {
        if (state != State.FINISHED) {
            reservation.setTo(fill.request().weight() + fill.body().size());
        }
    }

    /** A flight is overdue once it has made no progress for as long as a claim and then a fetch may take. */
    private void postponeOverdue() {
        overdueNanos = loop.ticker().nanoTime() + MILLISECONDS.toNanos(2 * fill.fillMillis());
    }

    private void takeSerial() {
        if (fill.route().isStrict()) {
            serial = flights.nextSerial();
        }
    }

    private FillWatch watch() {
        return requireNonNull(watch);
    }
}
