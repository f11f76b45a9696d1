package dev.herdless.cache.fill;

import dev.herdless.budget.BufferBudget;
import dev.herdless.fleet.RemoteBody;
import dev.herdless.http.Body;
import dev.herdless.origin.OriginProblems;
import dev.herdless.store.Envelope;
import dev.herdless.store.GrowingBody;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/**
 * Follows the slow body that another node is fetching, so that waiters on this node read it as if the fetch were local.
 * Only the flight's event loop uses it.
 */
final class RemoteFetch implements BodyPacer.Source {
    private enum State {
        READY,
        /** A part has been asked for. */
        READING,
        PAUSED,
        ENDED
    }

    private final ResumedFetch.Factory resumedFetches;
    private final Flight flight;
    private final Envelope head;
    private final RemoteBody remote;
    private final BodyCollector collector;
    private final BodyChecksum received = new BodyChecksum(0);
    private State state = State.READY;

    RemoteFetch(
            BufferBudget budget, ResumedFetch.Factory resumedFetches, Flight flight, Envelope head, RemoteBody remote) {
        this.resumedFetches = resumedFetches;
        this.flight = flight;
        this.head = head;
        this.remote = remote;
        this.collector = new BodyCollector(
                flight,
                budget,
                head.head().decoded(),
                this,
                (body, notKept) -> flight.stream(head, null, body, true, notKept));
    }

    void start() {
        collector.start();
        collector.slow();
        readNext();
    }

    @Override
    public void setReading(boolean reading) {
        if (!reading && state == State.READY) {
            state = State.PAUSED;
        } else if (reading && state == State.PAUSED) {
            state = State.READY;
            readNext();
        }
    }

    @Override
    public void cancel() {
        end().breakOff();
    }

    private void readNext() {
        if (state == State.READY) {
            state = State.READING;
            remote.next().thenAcceptAsync(this::receive, flight.loop());
        }
    }

    private void receive(RemoteBody.Part part) {
        if (state == State.ENDED) {
            return;
        }
        if (part instanceof RemoteBody.Bytes more) {
            state = State.READY;
            ByteBuf bytes = Unpooled.wrappedBuffer(more.bytes());
            received.add(bytes);
            collector.add(bytes);
            collector.flush();
            readNext();
            return;
        }
        boolean flightWaits = collector.isKept();
        GrowingBody body = end();
        if (part instanceof RemoteBody.Complete complete && flightWaits) {
            Envelope stored = complete.stored();
            Body whole = body.build();
            flight.completeWhenFinished(body);
            flight.followed(
                    stored == null ? head.completed(flight.fill().route(), whole) : stored.with(head.key(), whole),
                    stored != null);
        } else if (part instanceof RemoteBody.Complete) {
            body.complete();
        } else if (part instanceof RemoteBody.BrokenOff broken) {
            body.breakOff();
            if (flightWaits) {
                flight.failed(new FillResult.Failed(
                        broken.timedOut() ? OriginProblems.TIMED_OUT : OriginProblems.INCOMPLETE, null));
            }
        } else {
            // Waiters that have been sent nothing start again. The others need the rest of this very body.
            if (flightWaits) {
                flight.finish(new FillResult.Outdated());
            }
            resumedFetches.resumeShared(flight.fill(), head, received, body, flight.loop());
        }
    }

    private GrowingBody end() {
        state = State.ENDED;
        remote.close();
        return collector.end();
    }
}
