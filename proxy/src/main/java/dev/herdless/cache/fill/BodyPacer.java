package dev.herdless.cache.fill;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.http.ResponseHead;
import dev.herdless.http.Validators;
import dev.herdless.store.GrowingBody;
import dev.herdless.store.GrowingBody.Demand;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.ScheduledFuture;

/**
 * Reads a body that is not kept no faster than its fastest reader takes it. Only the writer's event loop uses it.
 *
 * <p>Slower readers may lag by the body's window. Beyond that they block the fastest, until they are left behind, and each
 * tries to get the rest through a {@link ResumedFetch}. That is sure to work only if the origin repeats the same bytes, which
 * a strong {@code ETag} suggests. Without one, a reader is left behind only once it has stopped altogether.
 */
final class BodyPacer {
    private static final long CHECK_MILLIS = 500;

    private static final int CHECKS_UNTIL_STOPPED = 6;

    /** Where the bytes come from. */
    interface Source {
        void setReading(boolean reading);

        /** No reader is left. The source must {@link #stop} the pacer, and break the body off. */
        void cancel();
    }

    private final GrowingBody body;
    private final EventExecutor loop;
    private final Source source;
    private final int checksUntilLeftBehind;
    private final ScheduledFuture<?> check;

    /** The body is no longer kept from here on. */
    BodyPacer(ResponseHead head, GrowingBody body, EventExecutor loop, Source source) {
        this.checksUntilLeftBehind = Validators.hasStrongTag(head.fields()) ? 0 : CHECKS_UNTIL_STOPPED;
        this.body = body;
        this.loop = loop;
        this.source = source;
        this.check = loop.scheduleWithFixedDelay(this::unblock, CHECK_MILLIS, CHECK_MILLIS, MILLISECONDS);
        body.stopKeeping();
    }

    /** Publishes what has been added. Call it after each part, since one read from a socket can bring many. */
    void pace() {
        if (check.isDone()) {
            return;
        }
        body.publish();
        Demand demand = demand();
        if (demand == Demand.NO_READERS) {
            source.cancel();
        } else {
            source.setReading(demand == Demand.MORE);
        }
    }

    void stop() {
        check.cancel(false);
    }

    private void unblock() {
        if (demand() == Demand.BLOCKED) {
            body.leaveSlowReadersBehind(checksUntilLeftBehind);
        }
        pace();
    }

    private Demand demand() {
        return body.demand(() -> loop.execute(this::pace));
    }
}
