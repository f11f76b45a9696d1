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

    private final AtomicInteger changes = new AtomicInteger();
    private final Coding coding;
    private final int limitBytes;
    private final Executor workers;
    private final GrowingBody decoded;
    private final BufferBudget.Reservation decoderState;
    private final GrowingBody.Reader reader;

    /** Made on a worker, because the first one of a coding loads a native library. */
    private @Nullable BodyDecoder decoder;

    private GrowingBodyDecoder(
            GrowingBody source, Coding coding, int limitBytes, BufferBudget budget, Executor workers) {
        this.coding = coding;
        this.limitBytes = limitBytes;
        this.workers = workers;
        this.decoded = new GrowingBody(budget, -1);
        this.decoderState = budget.newBufferReservation();
        // The constructor's caller is the first owner.
        changes.set(1);
        this.reader = source.open(0, notification -> sourceChanged());
    }

    /** See {@link Recoder#decode}. */
    static GrowingBody.Reader start(
            GrowingBody source, Coding coding, int limitBytes, BufferBudget budget, Executor workers, Executor loop) {
        GrowingBodyDecoder started = new GrowingBodyDecoder(source, coding, limitBytes, budget, workers);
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
        if (!Workers.offer(this::runJob, workers)) {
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

    /** Decodes until the source has ended, or has nothing new. */
    private GrowingBody.State catchUp() throws IOException {
        BodyDecoder open = decoder;
        if (open == null) {
            reserve(0);
            open = new BodyDecoder(coding, limitBytes);
            decoder = open;
        }
        while (true) {
            int seen = changes.get();
            for (ByteBuf part = reader.next(Long.MAX_VALUE); part != null; part = reader.next(Long.MAX_VALUE)) {
                open.add(part);
                for (ByteBuf plain = open.next(); plain != null; plain = open.next()) {
                    publish(plain);
                }
            }
            GrowingBody.State state = reader.state();
            if (state == GrowingBody.State.COMPLETE) {
                open.finish();
            }
            if (state != GrowingBody.State.GROWING || changes.compareAndSet(seen, 0)) {
                return state;
            }
        }
    }

    private void publish(ByteBuf plain) throws IOException {
        reserve(decoded.size() + plain.readableBytes());
        decoded.add(plain);
        decoded.publish();
    }

    private void reserve(long decodedBytes) throws IOException {
        if (!decoded.reserve(decodedBytes) || !decoderState.growTo(BodyDecoder.stateBytes(coding, decodedBytes))) {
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
