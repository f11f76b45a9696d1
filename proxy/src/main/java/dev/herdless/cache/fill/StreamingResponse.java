package dev.herdless.cache.fill;

import static java.util.Objects.requireNonNull;

import dev.herdless.cache.fill.FillResult.Source;
import dev.herdless.http.Reason;
import dev.herdless.http.ResponseHead;
import dev.herdless.store.Envelope;
import dev.herdless.store.GrowingBody;
import dev.herdless.store.Recoder;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A response whose head has come and whose body is still arriving. Its flight updates it, and any loop reads it. */
public final class StreamingResponse {
    private final Envelope head;
    private final @Nullable ResponseHead ownHead;
    private final GrowingBody body;
    private final Source source;
    private final boolean judged;
    private final long beganNanos;

    private volatile long lastBytesNanos;
    private volatile @Nullable Reason notStored;
    private @Nullable GrowingBody decoded;

    StreamingResponse(
            Envelope head,
            @Nullable ResponseHead ownHead,
            GrowingBody body,
            Source source,
            boolean judged,
            long nowNanos) {
        this.head = head;
        this.ownHead = ownHead;
        this.body = body;
        this.source = source;
        this.judged = judged;
        this.beganNanos = nowNanos;
        this.lastBytesNanos = nowNanos;
    }

    /** An envelope without its body. Its times are as if the body had come with the head. */
    public Envelope head() {
        return head;
    }

    /** The head for the flight's requester, if the envelope leaves out some of its fields. */
    public @Nullable ResponseHead ownHead() {
        return ownHead;
    }

    public GrowingBody body() {
        return body;
    }

    public Source source() {
        return source;
    }

    /** False if only the whole body can tell whether it may be shared. Until then it is for the requester alone. */
    public boolean isJudged() {
        return judged;
    }

    /** When it began to stream, on the event loops' clock. */
    public long beganNanos() {
        return beganNanos;
    }

    /** The time from then until the latest bytes came. */
    public long activeNanos() {
        return lastBytesNanos - beganNanos;
    }

    /** Why it will not be stored, if that is known already. */
    public @Nullable Reason notStored() {
        return notStored;
    }

    /**
     * A reader of the body without its content coding. It is decoded once for all clients that need it, and again only for
     * one that comes after they have all finished. The caller must have a reader of the {@link #body} open.
     */
    public synchronized GrowingBody.Reader openDecoded(Recoder recoder, int limitBytes, Executor loop) {
        GrowingBody.Reader reader = decoded == null ? null : decoded.open(0, loop);
        if (reader == null || reader.state() == GrowingBody.State.LEFT_BEHIND) {
            reader = recoder.decode(body, requireNonNull(head.coding()), limitBytes, loop);
            decoded = reader.body();
        }
        return reader;
    }

    void progressed(long nowNanos) {
        lastBytesNanos = nowNanos;
    }

    void willNotBeStored(@Nullable Reason reason) {
        notStored = reason;
    }
}
