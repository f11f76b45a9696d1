package dev.herdless.origin.upstream;

import static java.util.Objects.requireNonNull;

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
import org.jspecify.annotations.Nullable;

/**
 * One request's way: a place, a server, a connection, the answer. It all happens on one event loop.
 *
 * <p>It has two second chances, each once. If no connection could be made, nothing was sent, and any request may go
 * to another server. If the connection broke before an answer, or it was the probe of a server that still fails, only
 * a repeatable request is sent again.
 */
final class OriginCall implements Call, OriginConnection.Listener {
    /** A body that has been flowing for this long, either way, is a stream and gives up its place. */
    static final long STREAM_MILLIS = 3_000;

    private final Upstream shield;
    private final OriginRequest request;
    private final RequestWriter writer;
    private final EventExecutor loop;
    private final Receiver receiver;

    private ConcurrencyLimiter.@Nullable Ticket ticket;
    private @Nullable Backend backend;
    private @Nullable OriginConnection connection;
    private boolean holdsPlace;
    private boolean probing;
    private boolean reused;
    private boolean rerouted;
    private boolean resent;
    private boolean answered;
    private boolean unflushed;
    private boolean reading = true;
    private boolean stalled;
    private boolean over;
    private long flowingSinceMillis;
    private long quietSinceMillis;

    OriginCall(Upstream shield, OriginRequest request, EventExecutor loop, Receiver receiver) {
        this.shield = shield;
        this.request = request;
        this.writer = new RequestWriter(request);
        this.loop = loop;
        this.receiver = receiver;
    }

    void start(Origin.Priority priority) {
        if (shield.places().tryTake()) {
            placed();
        } else {
            ticket = shield.places()
                    .queue(priority, shield.settings().timeout(), loop, this::placed, () -> fail(OriginProblems.BUSY));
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
        stalled |= !writable;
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
        unflushed = true;
        receiver.interim(head);
    }

    @Override
    public void onHead(ResponseHead head) {
        Backend from = requireNonNull(backend);
        from.health().answered(request, head);
        if (probing && head.status() >= 500 && head.isOriginError() && canResend()) {
            resend(requireNonNull(shield.otherThan(from)));
            return;
        }
        answered = true;
        unflushed = true;
        flowingSinceMillis = shield.nowMillis();
        if (head.status() == 101) {
            writer.becomeTunnel();
            leavePlace();
        } else if (!head.fields().has(Header.CONTENT_LENGTH) && head.mediaType().equals("text/event-stream")) {
            leavePlace();
        }
        receiver.head(head);
    }

    @Override
    public void onPart(ByteBuf part) {
        unflushed = true;
        receiver.part(part);
    }

    @Override
    public void onReadComplete() {
        if (unflushed) {
            unflushed = false;
            restartTimeout();
            receiver.flush();
        }
    }

    @Override
    public void onWritabilityChanged() {
        restartTimeout();
        tellIfWritable();
    }

    @Override
    public void onEnd(Fields trailers) {
        finish();
        receiver.end(trailers);
    }

    @Override
    public void onFailure(Problem problem) {
        boolean terminated = problem.equals(OriginProblems.TERMINATED);
        if (answered) {
            fail(terminated ? OriginProblems.INCOMPLETE : problem);
            return;
        }
        Backend from = requireNonNull(backend);
        boolean wasStale = terminated && reused;
        if (!wasStale) {
            from.health().gaveNoAnswer(request);
        }
        Backend other = shield.otherThan(from);
        if (terminated && canResend() && (wasStale || other != null)) {
            boolean stay = other == null || (wasStale && other.health().isAvoided());
            resend(stay ? from : requireNonNull(other));
        } else {
            fail(problem);
        }
    }

    @Override
    public void onTick(long nowMillis) {
        if ((answered || writer.awaitsMore()) && nowMillis - flowingSinceMillis >= STREAM_MILLIS) {
            leavePlace();
        }
        boolean waitsForOrigin = reading && !(writer.awaitsMore() && writer.isWritable());
        if (waitsForOrigin && nowMillis - quietSinceMillis >= shield.timeoutMillis()) {
            onFailure(OriginProblems.LATE);
        }
    }

    private void placed() {
        ticket = null;
        holdsPlace = true;
        Backend best = shield.best();
        Backend probed = shield.takeProbe(best);
        Problem refusal = probed == null ? best.health().refusal(request) : null;
        if (refusal == null) {
            probing = probed != null;
            useBackend(probed == null ? best : probed);
        } else {
            loop.execute(() -> fail(refusal));
        }
    }

    private void resend(Backend to) {
        closeConnection();
        resent = true;
        useBackend(to);
    }

    private void useBackend(Backend next) {
        leaveBackend();
        backend = next;
        next.enter();
        ConnectionPool pool = next.pool(loop);
        long nowMillis = shield.nowMillis();
        OriginConnection idle = resent ? null : pool.take(canResend(), nowMillis);
        reused = idle != null;
        if (idle != null) {
            send(idle, next, nowMillis);
        } else {
            Future<OriginConnection> dialing = pool.dial();
            dialing.addListener(done -> dialed(dialing, next));
        }
    }

    private void dialed(Future<OriginConnection> dialing, Backend to) {
        if (dialing.isSuccess()) {
            to.health().connected();
            if (over) {
                to.pool(loop).put(dialing.getNow());
            } else {
                send(dialing.getNow(), to, shield.nowMillis());
            }
            return;
        }
        Problem problem = OriginProblems.ofDialing(dialing.cause());
        if (loop.isShuttingDown()) {
            fail(problem);
            return;
        }
        to.health().unreachable(problem, dialing.cause());
        Backend other = over || rerouted ? null : shield.otherThan(to);
        if (other == null) {
            fail(problem);
        } else {
            rerouted = true;
            probing = false;
            useBackend(other);
        }
    }

    private void send(OriginConnection on, Backend to, long nowMillis) {
        connection = on;
        flowingSinceMillis = nowMillis;
        quietSinceMillis = nowMillis;
        on.begin(this, request.method().equals(HttpMethod.HEAD));
        on.setReading(reading);
        writer.start(on.channel(), to.authority(), shield.settings().preservesHostFor(to.server()));
        if (writer.awaitsMore()) {
            // The body has most likely arrived with the head, and can then leave in the same write.
            loop.execute(this::flush);
        } else {
            flush();
        }
        tellIfWritable();
    }

    private void tellIfWritable() {
        if (stalled && !over && writer.isWritable()) {
            stalled = false;
            receiver.writable();
        }
    }

    /** A streamed body is gone once it is sent. */
    private boolean canResend() {
        return request.repeatable() && request.streamedLength() == 0 && !resent;
    }

    private void restartTimeout() {
        quietSinceMillis = shield.nowMillis();
    }

    private void fail(Problem problem) {
        if (!over) {
            cancel();
            receiver.failed(problem);
        }
    }

    private void finish() {
        over = true;
        connection = null;
        writer.discard();
        if (ticket != null) {
            ticket.cancel();
            ticket = null;
        }
        leavePlace();
    }

    private void closeConnection() {
        if (connection != null) {
            connection.close();
            connection = null;
        }
    }

    private void leaveBackend() {
        if (backend != null) {
            backend.leave();
        }
    }

    /** A stream is no load on its server either, or a few old ones would steer all requests elsewhere. */
    private void leavePlace() {
        if (holdsPlace) {
            leaveBackend();
            holdsPlace = false;
            shield.places().giveBack();
        }
    }
}
