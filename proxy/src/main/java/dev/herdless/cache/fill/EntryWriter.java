package dev.herdless.cache.fill;

import dev.herdless.cache.fill.FillResult.Source;
import dev.herdless.fleet.Fleet;
import dev.herdless.fleet.Lease;
import dev.herdless.http.Reason;
import dev.herdless.http.ResponseHead;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.policy.key.Key;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.Stages;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.Envelope;
import dev.herdless.store.MemoryStore;
import dev.herdless.store.Recoder;
import dev.herdless.trace.Span;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A flight's last step: it stores a complete response, ends the lease, and finishes the flight. Only the flight's event
 * loop uses it.
 *
 * <p>The fleet is asked first, since only it knows whether the lease still holds. A response that it refuses, or that a
 * purge has matched, is not put in memory either. The flight's waiters get the response in any case, with the reason why
 * it was not stored.
 */
final class EntryWriter {
    private final MemoryStore memory;
    private final Fleet fleet;
    private final FillHistory history;
    private final Recoder recoder;
    private final Clock clock;
    private final Flight flight;
    private final FillRequest fill;
    private final FillWatch watch;

    EntryWriter(Flight.Factory factory, Flight flight, FillWatch watch) {
        this.memory = factory.memory();
        this.fleet = factory.fleet();
        this.history = factory.history();
        this.recoder = factory.recoder();
        this.clock = factory.clock();
        this.flight = flight;
        this.fill = flight.fill();
        this.watch = watch;
    }

    /** Why a response of the flight's own fetch is not stored, although its head allows it; null if it may be. */
    static @Nullable Reason reasonToDiscard(Flight flight, Envelope response) {
        if (flight.isPurged(response)) {
            return Reason.PURGED;
        }
        if (StoragePolicy.reusesNothing(flight.fill().route())) {
            return Reason.EXPIRED;
        }
        return flight.fill().route().isStrict() && flight.nonce() == Envelope.NO_NONCE ? Reason.REDIS_DOWN : null;
    }

    /** @param ownHead the head for the requester, if the entry leaves out some of its fields */
    void storeFetched(CacheEntry entry, @Nullable ResponseHead ownHead) {
        history.responded(fill.key());
        Envelope envelope = entry.envelope();
        boolean shareable = fill.wouldServe(entry, clock.millis()) || StoragePolicy.reusesNothing(fill.route());
        // Whether the key's next requests collapse does not depend on whether this response is stored in the end.
        if (!shareable) {
            history.uncacheable().mark(envelope.key(), Reason.EXPIRED, true);
        } else {
            history.uncacheable().forget(fill, envelope.key()).forEach(this::collapseAgainInFleet);
        }
        Lease lease = flight.lease();
        Reason discarded = reasonToDiscard(flight, envelope);
        if (discarded == Reason.PURGED) {
            lease.overtaken(watch.latestPurge(envelope.tags()));
            flight.finish(new FillResult.Filled(entry, Source.ORIGIN, discarded, ownHead));
        } else if (discarded != null) {
            lease.release();
            flight.finish(new FillResult.Filled(entry, Source.ORIGIN, discarded, ownHead));
        } else if (!shareable) {
            // Expired on arrival. It is kept only to be revalidated, or for when the origin fails.
            lease.unshareable(Reason.EXPIRED, true, true);
            storeInMemory(entry, true, Source.ORIGIN, ownHead);
        } else {
            storeInFleet(entry, lease, ownHead);
        }
    }

    /** @param stored whether the other node stored this response in the fleet */
    void storeFollowed(CacheEntry entry, boolean stored) {
        storeInMemory(entry, stored && !flight.isPurged(entry.envelope()), Source.OTHER_NODE, null);
    }

    /** The fleet's mark is on the key that was leased, which is the base key if the Vary was not known then. */
    private void collapseAgainInFleet(Key key) {
        Stream.of(key, key.base()).distinct().forEach(fleet::collapseAgain);
    }

    private void storeInFleet(CacheEntry entry, Lease lease, @Nullable ResponseHead ownHead) {
        Span parent = lease instanceof Lease.Local ? null : flight.requesterSpan();
        Stages.thenOnLoop(
                RedisSpans.timed(parent, fleet, "store", lease.store(entry.envelope())),
                flight.loop(),
                accepted -> storeInMemory(entry, accepted, Source.ORIGIN, ownHead));
    }

    private void storeInMemory(CacheEntry entry, boolean accepted, Source source, @Nullable ResponseHead ownHead) {
        CacheEntry previous = watch.previous();
        if (previous != null) {
            flight.releaseWhenFinished(recoder.inherit(previous, entry));
        }
        boolean kept = accepted && watch.put(entry);
        if (kept && flight.joined() > 0) {
            // The requests that joined are uses of the entry, so it is not evicted as one that nobody asked for again.
            memory.touch(entry.envelope().key());
        }
        if (kept && previous != null) {
            // If the response now varies by other fields it has another key, and did not replace the previous entry.
            memory.remove(previous);
        }
        flight.finish(new FillResult.Filled(entry, source, kept ? null : Reason.PURGED, ownHead));
    }
}
