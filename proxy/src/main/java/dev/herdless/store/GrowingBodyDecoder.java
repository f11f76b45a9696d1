package dev.herdless.store;

import dev.herdless.budget.BufferBudget;
import dev.herdless.http.BodyDecoder;
import dev.herdless.http.Coding;
import dev.herdless.runtime.Workers;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decompresses a body while it is still arriving, into a second growing body.
 *
 * <p>It reads the source like any client. Whenever the source changes, a job on a worker decodes what has been published
 * and then ends, so no thread waits for a slow origin. At most one job is queued or running: whoever raises {@code
 * changes} from zero owns the other fields until it is zero again. Once the decoding has ended, it never is.
 */
final class GrowingBodyDecoder {
    private static final Logger LOG = LoggerFactory.getLogger(GrowingBodyDecoder.class);

    /** A reader that holds up the others is left behind once it has not moved for this many pauses. */
    private static final int PAUSES_UNTIL_STOPPED = 6;

    private enum Pause {
        NONE,
        RUNNING,
        OVER
    }

    /** @param afterPause runs a short task half a second later, on any thread */
    record Threads(Executor workers, Executor afterPause) {}

    private final AtomicInteger changes = new AtomicInteger();
    private final Coding coding;
    private final int limitBytes;
    private final Threads threads;
    private final GrowingBody decoded;
    private final BufferBudget.Reservation decoderState;
    private final GrowingBody.Reader reader;

    /** Made on a worker, because the first one of a coding loads a native library. */
    private @Nullable BodyDecoder decoder;

    /** The owner begins a pause, and another thread ends it. */
    private volatile Pause pause = Pause.NONE;

    private GrowingBodyDecoder(
            GrowingBody source, Coding coding, int limitBytes, BufferBudget budget, Threads threads) {
        this.coding = coding;
        this.limitBytes = limitBytes;
        this.threads = threads;
        this.decoded = new GrowingBody(budget, -1);
        this.decoderState = budget.newBufferReservation();
        // The constructor's caller is the first owner.
        changes.set(1);
        this.reader = source.open(0, notification -> sourceChanged());
    }

    /** See {@link Recoder#decode}. */
    static GrowingBody.Reader start(
            GrowingBody source, Coding coding, int limitBytes, BufferBudget budget, Threads threads, Executor loop) {
        GrowingBodyDecoder started = new GrowingBodyDecoder(source, coding, limitBytes, budget, threads);
        // Opened first, because a body that ends with no reader is freed.
        GrowingBody.Reader first = started.decoded.open(0, loop);
        started.queueJob();
        return first;
    }

    private void sourceChanged() {
        if (changes.getAndIncrement() == 0) {
            queueJob();
        }
    }

    private void queueJob() {
        if (!Workers.offer(this::runJob, threads.workers)) {
            end(GrowingBody.State.BROKEN_OFF);
        }
    }

    private void runJob() {
        GrowingBody.State state = GrowingBody.State.BROKEN_OFF;
        try {
            state = catchUp();
        } catch (IOException failure) {
            LOG.debug("Could not decode a {} body: {}", coding.token(), failure.toString());
        } finally {
            if (state != GrowingBody.State.GROWING) {
                end(state);
            }
        }
    }

    /** Decodes until the source has ended or has nothing new, or until the readers have enough. */
    private GrowingBody.State catchUp() throws IOException {
        BodyDecoder open = decoder;
        if (open == null) {
            reserveState();
            open = new BodyDecoder(coding, Long.MAX_VALUE);
            decoder = open;
        }
        while (true) {
            int seen = changes.get();
            boolean drained = decodeWhileWanted(open);
            GrowingBody.State state = reader.state();
            if (state == GrowingBody.State.COMPLETE && drained) {
                open.finish();
                return state;
            }
            if (state == GrowingBody.State.BROKEN_OFF || state == GrowingBody.State.LEFT_BEHIND) {
                return state;
            }
            if (changes.compareAndSet(seen, 0)) {
                return GrowingBody.State.GROWING;
            }
        }
    }

    /** Returns whether all that the source has published has been decoded. */
    private boolean decodeWhileWanted(BodyDecoder open) throws IOException {
        while (isWanted()) {
            ByteBuf plain = open.next();
            ByteBuf part = plain == null ? reader.next(Long.MAX_VALUE) : null;
            if (plain != null) {
                publish(plain);
            } else if (part != null) {
                open.add(part);
            } else {
                return true;
            }
        }
        return false;
    }

    /** Past its limit the result is decoded only as fast as it is read, so data that expands enormously takes no memory. */
    private boolean isWanted() throws IOException {
        GrowingBody.Demand demand = decoded.isKept() ? GrowingBody.Demand.MORE : demand();
        if (demand == GrowingBody.Demand.NO_READERS) {
            throw new IOException("it is too large to keep, and nobody reads it");
        }
        return demand == GrowingBody.Demand.MORE;
    }

    /** A client that has stopped reading would otherwise hold up all others until its connection times out. */
    private GrowingBody.Demand demand() {
        GrowingBody.Demand demand = decoded.demand(this::sourceChanged);
        if (demand == GrowingBody.Demand.BLOCKED && pause == Pause.OVER) {
            pause = Pause.NONE;
            decoded.leaveSlowReadersBehind(PAUSES_UNTIL_STOPPED);
            demand = decoded.demand(this::sourceChanged);
        }
        if (demand == GrowingBody.Demand.BLOCKED && pause == Pause.NONE) {
            pause = Pause.RUNNING;
            threads.afterPause.execute(() -> {
                pause = Pause.OVER;
                sourceChanged();
            });
        }
        return demand;
    }

    private void publish(ByteBuf plain) throws IOException {
        long bytes = decoded.size() + plain.readableBytes();
        if (decoded.isKept() && (bytes > limitBytes || !decoded.reserve(bytes))) {
            decoded.stopKeeping();
        }
        decoded.add(plain);
        decoded.publish();
        reserveState();
    }

    private void reserveState() throws IOException {
        if (!decoderState.growTo(BodyDecoder.stateBytes(coding, decoded.size()))) {
            throw new IOException("the budget for bytes in flight is used up");
        }
    }

    private void end(GrowingBody.State sourceState) {
        reader.close();
        if (decoder != null) {
            decoder.close();
        }
        decoderState.release();
        if (sourceState == GrowingBody.State.COMPLETE) {
            decoded.complete();
        } else {
            decoded.breakOff();
        }
    }
}
