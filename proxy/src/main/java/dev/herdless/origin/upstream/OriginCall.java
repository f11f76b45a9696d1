package dev.herdless.origin.upstream;

import static java.util.Objects.requireNonNull;

import dev.herdless.budget.BufferBudget;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Problem;
import dev.herdless.http.ResponseHead;
import dev.herdless.origin.Call;
import dev.herdless.origin.Origin;
import dev.herdless.origin.OriginProblems;
import dev.herdless.origin.OriginRequest;
import dev.herdless.origin.Receiver;
import dev.herdless.origin.http1.ConnectionPool;
import dev.herdless.origin.http1.OriginConnection;
import dev.herdless.origin.http1.RequestWriter;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Future;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Takes one request to an origin and passes the response to a {@link Receiver}. Everything runs on one event loop.
 *
 * <p>The call gets a permit from the {@link ConcurrencyLimiter}, asks the {@link Upstream} for a server, takes a pooled
 * connection or opens one, writes the request and relays the response. {@link Phase} names those steps. Along the way
 * it reports successes and failures to the server's health.
 *
 * <p>There are two kinds of retry, and each may happen once; {@link Attempt} tracks which are left. A call is
 * <em>rerouted</em> to another server if no connection could be made. Nothing was sent, so that is safe for any
 * request. It is <em>resent</em> if the connection closed before the response head, or if it probed a server that still
 * fails. The origin may have acted on it by then, so only a repeatable request is resent.
 *
 * <p>The call has no timer of its own. The connection pool calls {@link #onTick} periodically, and the timeout counts
 * only time spent waiting for the origin, not for a slow client.
 */
final class OriginCall implements Call, OriginConnection.Listener {
    /** A body that has been in transfer this long, in either direction, counts as a stream and releases its permit. */
    static final long STREAM_MILLIS = 3_000;

    /** An estimate of what a call and its connection take, on the heap and in the kernel, besides their buffers. */
    private static final int OVERHEAD_BYTES = 4 * 1024;

    /**
     * A response starts to fill the kernel's buffer before the socket's meter can see it. So a call reserves this much more
     * at first, which limits how many a burst can start. A long poll soon gives it back.
     */
    private static final int FIRST_READ_BYTES = 16 * 1024;

    private static final long FIRST_READ_MILLIS = 500;

    /** Leaves the time to ask the fleet for a slot. */
    private static final Duration WAIT_WITH_FALLBACK = Duration.ofMillis(100);

    /** The steps of a call, in order. A retry goes back to {@link #CONNECTING}, and any step can skip to the last. */
    private enum Phase {
        AWAITING_PERMIT,
        CONNECTING,
        AWAITING_HEAD_ON_NEW_CONNECTION,
        /** If the connection closes now, the server probably closed it for being idle, which is not a failure. */
        AWAITING_HEAD_ON_POOLED_CONNECTION,
        /** The receiver has the head, so the call can no longer be retried. A tunnel stays in this phase. */
        RELAYING_BODY,
        /** Completed, failed or cancelled. The receiver gets no further callbacks. */
        FINISHED
    }

    /** How the call came to its present server, which decides the retries that it has left. */
    private enum Attempt {
        FIRST,
        /** A first attempt that went to an avoided server, to see whether it has recovered. */
        PROBE,
        REROUTED,
        RESENT,
        REROUTED_AND_RESENT;

        boolean wasRerouted() {
            return this == REROUTED || this == REROUTED_AND_RESENT;
        }

        boolean wasResent() {
            return this == RESENT || this == REROUTED_AND_RESENT;
        }

        Attempt afterReroute() {
            return wasResent() ? REROUTED_AND_RESENT : REROUTED;
        }

        Attempt afterResend() {
            return wasRerouted() ? REROUTED_AND_RESENT : RESENT;
        }
    }

    private final Upstream upstream;
    private final OriginRequest request;
    private final RequestWriter writer;
    private final EventExecutor loop;
    private final Receiver receiver;
    private final BufferBudget.Reservation reservation;

    private ConcurrencyLimiter.@Nullable Ticket ticket;
    private @Nullable Backend backend;
    private @Nullable OriginConnection connection;
    private Phase phase = Phase.AWAITING_PERMIT;
    private Attempt attempt = Attempt.FIRST;
    private boolean missedSlot;

    /** Not implied by the phase, because a stream releases its permit and carries on. */
    private boolean holdsPermit;

    // Flow control, which is independent of the phase. The last two say that the receiver is due that callback.
    private boolean reading = true;
    private boolean owesFlush;
    private boolean owesWritable;

    private long transferStartMillis;
    private long lastActivityMillis;

    OriginCall(Upstream upstream, OriginRequest request, EventExecutor loop, Receiver receiver) {
        this.upstream = upstream;
        this.request = request;
        this.writer = new RequestWriter(request);
        this.loop = loop;
        this.receiver = receiver;
        this.reservation = upstream.budget().newBufferReservation();
    }

    void start(Origin.Priority priority) {
        reservation.setTo(OVERHEAD_BYTES);
        if (upstream.limiter().tryAcquire()) {
            onPermitAcquired();
        } else {
            ticket = upstream.limiter()
                    .enqueue(
                            priority,
                            priority == Origin.Priority.CLIENT_WITH_FALLBACK
                                    ? WAIT_WITH_FALLBACK
                                    : upstream.settings().timeout(),
                            loop,
                            this::onPermitAcquired,
                            () -> fail(upstream.refusal()));
        }
    }

    @Override
    public void write(ByteBuf part) {
        if (!writer.write(part)) {
            fail(OriginProblems.WRONG_LENGTH);
        }
    }

    @Override
    public void end(Fields trailers) {
        if (!writer.awaitsMore()) {
            return;
        }
        restartTimeout();
        if (writer.end(trailers)) {
            flush();
        } else {
            fail(OriginProblems.WRONG_LENGTH);
        }
    }

    @Override
    public void flush() {
        writer.flush();
    }

    @Override
    public boolean isWritable() {
        boolean writable = writer.isWritable();
        owesWritable |= !writable;
        return writable;
    }

    @Override
    public void setReading(boolean wanted) {
        if (reading != wanted && connection != null) {
            restartTimeout();
            connection.setReading(wanted);
        }
        reading = wanted;
    }

    @Override
    public void cancel() {
        closeConnection();
        finish();
    }

    @Override
    public boolean asksForUpgrade() {
        return request.fields().has(Header.UPGRADE);
    }

    @Override
    public boolean wasSentWhole() {
        return writer.wasSentWhole();
    }

    @Override
    public void onInterim(ResponseHead head) {
        owesFlush = true;
        receiver.interim(head);
    }

    @Override
    public void onHead(ResponseHead head) {
        Backend from = requireNonNull(backend);
        from.health().onResponse(request, head);
        if (head.status() == 429) {
            upstream.onTooManyRequests(request, head);
        }
        if (attempt == Attempt.PROBE && head.status() >= 500 && head.isOriginError() && canResend()) {
            resend(requireNonNull(upstream.bestExcept(from)));
            return;
        }
        phase = Phase.RELAYING_BODY;
        owesFlush = true;
        transferStartMillis = upstream.nowMillis();
        if (head.status() == 101) {
            writer.becomeTunnel();
            releasePermit();
        } else if (!head.fields().has(Header.CONTENT_LENGTH) && head.mediaType().equals("text/event-stream")) {
            releasePermit();
        }
        receiver.head(head);
    }

    @Override
    public void onPart(ByteBuf part) {
        owesFlush = true;
        receiver.part(part);
    }

    @Override
    public void onReadComplete() {
        if (owesFlush) {
            owesFlush = false;
            restartTimeout();
            receiver.flush();
        }
    }

    @Override
    public void onWritabilityChanged() {
        restartTimeout();
        notifyIfWritable();
    }

    @Override
    public void onEnd(Fields trailers) {
        finish();
        receiver.end(trailers);
    }

    @Override
    public void onFailure(Problem problem) {
        boolean terminated = problem.equals(OriginProblems.TERMINATED);
        if (phase == Phase.RELAYING_BODY) {
            fail(terminated ? OriginProblems.INCOMPLETE : problem);
            return;
        }
        Backend from = requireNonNull(backend);
        boolean closedWhileIdle = terminated && phase == Phase.AWAITING_HEAD_ON_POOLED_CONNECTION;
        if (!closedWhileIdle) {
            from.health().onNoResponse(request);
        }
        Backend other = upstream.bestExcept(from);
        if (terminated && canResend() && (closedWhileIdle || other != null)) {
            boolean sameServer =
                    other == null || (closedWhileIdle && other.health().isAvoided());
            resend(sameServer ? from : requireNonNull(other));
        } else {
            fail(problem);
        }
    }

    @Override
    public void onTick(long nowMillis) {
        if (nowMillis - transferStartMillis >= FIRST_READ_MILLIS) {
            reservation.setTo(OVERHEAD_BYTES);
        }
        boolean transfersBody = phase == Phase.RELAYING_BODY || writer.awaitsMore();
        if (transfersBody && nowMillis - transferStartMillis >= STREAM_MILLIS) {
            releasePermit();
        }
        boolean waitsForOrigin = reading && !(writer.awaitsMore() && writer.isWritable());
        if (waitsForOrigin && nowMillis - lastActivityMillis >= upstream.timeoutMillis()) {
            onFailure(OriginProblems.TIMED_OUT);
        }
    }

    private void onPermitAcquired() {
        holdsPermit = true;
        Backend best = upstream.best();
        Backend probed = upstream.takeProbe(best);
        Problem rejection = probed == null ? best.health().rejection(request) : null;
        if (rejection == null) {
            attempt = probed == null ? Attempt.FIRST : Attempt.PROBE;
            useBackend(probed == null ? best : probed);
        } else {
            // Deferred, because the receiver must not be called before Origin.send has returned.
            loop.execute(() -> fail(rejection));
        }
    }

    private void resend(Backend to) {
        closeConnection();
        attempt = attempt.afterResend();
        if (ticket != null && upstream.limiter().rate() != null) {
            awaitAnotherSlot(to);
        } else {
            useBackend(to);
        }
    }

    private void awaitAnotherSlot(Backend to) {
        releasePermit();
        backend = null;
        phase = Phase.AWAITING_PERMIT;
        ticket = upstream.limiter()
                .requeue(requireNonNull(ticket), upstream.settings().timeout(), () -> {
                    holdsPermit = true;
                    useBackend(to);
                });
    }

    /**
     * A call that is sent late, as after a slow connect, would reach the origin too close to later ones. This returns true
     * at most once for each call, so that the call is sent in the end.
     */
    private boolean hasMissedSlot() {
        RateLimiter rate = upstream.limiter().rate();
        boolean missed = !missedSlot
                && rate != null
                && ticket != null
                && !attempt.wasResent()
                && rate.isTooLate(ticket.millisSinceGrant());
        missedSlot |= missed;
        return missed;
    }

    private void useBackend(Backend next) {
        leaveBackend();
        phase = Phase.CONNECTING;
        reservation.setTo(OVERHEAD_BYTES + FIRST_READ_BYTES);
        backend = next;
        next.addCall();
        if (hasMissedSlot()) {
            awaitAnotherSlot(next);
            return;
        }
        ConnectionPool pool = next.pool(loop);
        long nowMillis = upstream.nowMillis();
        next.health().contact().onSent(nowMillis, next.inFlight() == 1);
        OriginConnection idle = attempt.wasResent() ? null : pool.take(canResend(), nowMillis);
        if (idle != null) {
            phase = Phase.AWAITING_HEAD_ON_POOLED_CONNECTION;
            send(idle, next, nowMillis);
        } else {
            Future<OriginConnection> connecting = pool.connect();
            connecting.addListener(done -> onConnectDone(connecting, next));
        }
    }

    private void onConnectDone(Future<OriginConnection> connecting, Backend to) {
        if (connecting.isSuccess()) {
            to.health().onConnected();
            if (phase == Phase.FINISHED) {
                to.pool(loop).put(connecting.getNow());
            } else if (hasMissedSlot()) {
                to.pool(loop).put(connecting.getNow());
                awaitAnotherSlot(to);
            } else {
                phase = Phase.AWAITING_HEAD_ON_NEW_CONNECTION;
                send(connecting.getNow(), to, upstream.nowMillis());
            }
            return;
        }
        Problem problem = OriginProblems.ofConnecting(connecting.cause());
        if (loop.isShuttingDown()) {
            fail(problem);
            return;
        }
        to.health().onConnectFailure(problem, connecting.cause());
        Backend other = phase == Phase.FINISHED || attempt.wasRerouted() ? null : upstream.bestExcept(to);
        if (other == null) {
            fail(problem);
        } else {
            attempt = attempt.afterReroute();
            useBackend(other);
        }
    }

    private void send(OriginConnection acquired, Backend to, long nowMillis) {
        connection = acquired;
        transferStartMillis = nowMillis;
        lastActivityMillis = nowMillis;
        acquired.begin(this, request.method().equals(HttpMethod.HEAD));
        acquired.setReading(reading);
        writer.start(
                acquired.channel(),
                to.server().basePath(),
                to.authority(),
                upstream.settings().preservesHostFor(to.server()));
        if (writer.awaitsMore()) {
            // Flush later: the body has most likely arrived with the head, and can then go out in the same write.
            loop.execute(this::flush);
        } else {
            flush();
        }
        notifyIfWritable();
    }

    private void notifyIfWritable() {
        if (owesWritable && phase != Phase.FINISHED && writer.isWritable()) {
            owesWritable = false;
            receiver.writable();
        }
    }

    /** A streamed body is not kept after it is sent, so it cannot be sent again. */
    private boolean canResend() {
        return request.repeatable() && request.streamedLength() == 0 && !attempt.wasResent();
    }

    private void restartTimeout() {
        lastActivityMillis = upstream.nowMillis();
    }

    private void fail(Problem problem) {
        if (phase != Phase.FINISHED) {
            cancel();
            receiver.failed(problem);
        }
    }

    private void finish() {
        phase = Phase.FINISHED;
        reservation.release();
        connection = null;
        writer.discard();
        if (ticket != null) {
            ticket.cancel();
            ticket = null;
        }
        releasePermit();
    }

    private void closeConnection() {
        if (connection != null) {
            connection.close();
            connection = null;
        }
    }

    private void leaveBackend() {
        if (backend != null) {
            backend.removeCall();
        }
    }

    /**
     * Also stops counting the call as load on its server. Otherwise a few old streams would steer all requests away.
     */
    private void releasePermit() {
        if (holdsPermit) {
            leaveBackend();
            holdsPermit = false;
            upstream.limiter().release();
        }
    }
}
