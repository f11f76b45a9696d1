package dev.herdless.cache.fill;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.http.Reason;
import dev.herdless.store.Envelope;
import dev.herdless.store.GrowingBody;
import io.netty.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/**
 * Manages a flight's lease while the slow body of its own fetch arrives. Only the flight's event loop uses it.
 *
 * <p>Other nodes wait for as long as the lease is held. So it is given up as soon as the response is known to be of no use
 * to them, and the flight goes on without it for the clients that are reading the body.
 */
final class StreamingLease {
    /** How soon a purged fetch gives up its lease if no bytes come. */
    private static final long PURGE_CHECK_MILLIS = 50;

    private final Flight flight;
    private final FillWatch watch;
    private final Envelope head;
    private @Nullable ScheduledFuture<?> purgeCheck;

    StreamingLease(Flight flight, FillWatch watch, Envelope head) {
        this.flight = flight;
        this.watch = watch;
        this.head = head;
    }

    /** Lets other nodes follow the body, unless the response is expired on arrival and so can serve no other request. */
    void share(GrowingBody body) {
        if (flight.fill().isExpiredOnArrival(head)) {
            flight.takeLease().unshareable(Reason.EXPIRED, true, true);
        } else {
            flight.lease().stream(head, body);
            purgeCheck = flight.loop()
                    .scheduleWithFixedDelay(this::giveUpIfPurged, PURGE_CHECK_MILLIS, PURGE_CHECK_MILLIS, MILLISECONDS);
        }
    }

    void progressed() {
        flight.lease().progressed();
        giveUpIfPurged();
    }

    /** The body has ended or is no longer kept. Ending the lease is then up to the flight. */
    void stop() {
        if (purgeCheck != null) {
            purgeCheck.cancel(false);
        }
    }

    private void giveUpIfPurged() {
        if (flight.isPurged(head)) {
            flight.takeLease().overtaken(watch.latestPurge(head.tags()));
        }
    }
}
