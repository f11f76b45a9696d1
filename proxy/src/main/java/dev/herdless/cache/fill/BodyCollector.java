package dev.herdless.cache.fill;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.herdless.budget.BufferBudget;
import dev.herdless.http.Reason;
import dev.herdless.http.ResponseHead;
import dev.herdless.store.GrowingBody;
import io.netty.buffer.ByteBuf;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/**
 * Writes a storable response's body into a {@link GrowingBody}, and says when it is slow or has outgrown its limit. Only
 * the flight's event loop uses it.
 *
 * <p>Most bodies come with their head or just after it, and are best served complete. So waiters are offered a body only
 * if it is still unfinished a moment later. It is then read as fast as it comes, however slow its readers are.
 * If it cannot be kept, a {@link BodyPacer} takes over, and the readers that have begun go on.
 */
final class BodyCollector {
    private static final long SLOW_AFTER_MICROS = 3_000;

    /** Sending the head to many waiters takes milliseconds itself, so that starts sooner. */
    private static final long SLOW_AFTER_MICROS_IF_JOINED = 250;

    /**
     * An endless stream that does not declare itself looks like a slow body. This keeps it from holding a connection to
     * the origin for ever once its clients have gone.
     */
    private static final long MAX_UNREAD_NANOS = MINUTES.toNanos(15);

    /** The same, if the response would serve nobody later, or its key has been a stream before. */
    private static final long MAX_UNREAD_NANOS_IF_UNWANTED = SECONDS.toNanos(5);

    /** Is told when waiters are to be offered the body. */
    interface Offer {
        /** @param notKept why the body is not kept; null if it is */
        void stream(GrowingBody body, @Nullable Reason notKept);
    }

    private enum State {
        QUICK,
        SLOW,
        /** The body is not kept, and the flight has finished. */
        OUTGROWN,
        ENDED
    }

    private final Flight flight;
    private final EventExecutor loop;
    private final ResponseHead head;

    /** Negative if it is not known. */
    private final long expectedBytes;

    private final GrowingBody body;
    private final BodyPacer.Source source;
    private final Offer offer;

    private State state = State.QUICK;
    private @Nullable ScheduledFuture<?> slowTimer;
    private @Nullable BodyPacer pacer;
    private long lastReadNanos;

    BodyCollector(Flight flight, BufferBudget budget, ResponseHead head, BodyPacer.Source source, Offer offer) {
        this.flight = flight;
        this.loop = flight.loop();
        this.head = head;
        this.expectedBytes = head.contentLength();
        this.body = new GrowingBody(budget, expectedBytes);
        this.source = source;
        this.offer = offer;
    }

    /** Reserves room for the length that the head announced. */
    void start() {
        makeRoom(expectedBytes);
    }

    /** Offers the body now, unless that has happened. */
    void slow() {
        if (state == State.QUICK) {
            state = State.SLOW;
            lastReadNanos = loop.ticker().nanoTime();
            offer.stream(body, null);
        }
    }

    /** Copies the readable bytes. */
    void add(ByteBuf part) {
        if (isKept()) {
            makeRoom(body.size() + part.readableBytes());
        }
        body.add(part);
        if (pacer != null) {
            pacer.pace();
        }
    }

    /** No more has come for now. */
    void flush() {
        if (state == State.QUICK && slowTimer == null) {
            slowTimer = loop.schedule(
                    this::slow, flight.joined() > 0 ? SLOW_AFTER_MICROS_IF_JOINED : SLOW_AFTER_MICROS, MICROSECONDS);
        } else if (state == State.SLOW) {
            flight.progressed();
            if (isUnread()) {
                outgrow(Reason.STREAM);
            }
        }
        if (pacer != null) {
            pacer.pace();
        } else if (body.size() != expectedBytes) {
            body.publish();
        }
    }

    /** Whether the body is still wanted whole, which also means that the flight waits for it. */
    boolean isKept() {
        return state == State.QUICK || state == State.SLOW;
    }

    /** Stops writing. The caller must then complete the body or break it off. */
    GrowingBody end() {
        state = State.ENDED;
        if (slowTimer != null) {
            slowTimer.cancel(false);
        }
        if (pacer != null) {
            pacer.stop();
        }
        return body;
    }

    private void makeRoom(long totalBytes) {
        if (totalBytes > flight.fill().route().maxBodyBytes()) {
            outgrow(Reason.TOO_LARGE);
        } else if (!body.reserve(totalBytes)) {
            outgrow(Reason.MEMORY);
        }
    }

    private void outgrow(Reason reason) {
        boolean offered = state == State.SLOW;
        state = State.OUTGROWN;
        pacer = new BodyPacer(head, body, loop, source);
        if (!offered) {
            offer.stream(body, reason);
        }
        flight.outgrew(reason);
    }

    /** A refresh or a warming has no readers, and is of a response that is expected to end. */
    private boolean isUnread() {
        long now = loop.ticker().nanoTime();
        if (body.hasReaders()) {
            lastReadNanos = now;
        }
        return expectedBytes < 0
                && flight.fill().trigger() == FetchListener.Trigger.MISS
                && now - lastReadNanos > (flight.isWorthFinishing() ? MAX_UNREAD_NANOS : MAX_UNREAD_NANOS_IF_UNWANTED);
    }
}
