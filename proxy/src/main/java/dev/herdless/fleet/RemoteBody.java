package dev.herdless.fleet;

import dev.herdless.store.Envelope;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** The body that another node is fetching, part by part from its first byte. Any thread may call it. */
public interface RemoteBody {
    /** Completes normally, on any thread, once there is something to tell. Call it again only after {@link Bytes}. */
    CompletionStage<Part> next();

    /** Stops following the body. A call of {@link #next} that is pending may never complete. */
    void close();

    sealed interface Part {}

    /** Never empty. */
    @SuppressWarnings("ArrayRecordComponent") // Handed over once, and never compared.
    record Bytes(byte[] bytes) implements Part {}

    /**
     * Every byte has been delivered.
     *
     * @param stored the envelope that the other node stored, without its body and under the claim's key. Null if it
     *     stored none, or if this node cannot tell which purges the envelope predates
     */
    record Complete(@Nullable Envelope stored) implements Part {}

    /** The origin broke the body off, or paused for longer than its timeout. */
    record BrokenOff(boolean timedOut) implements Part {}

    /** The origin may be well, but the rest cannot be had: the other node or the store failed, or this node fell behind. */
    record Interrupted() implements Part {}
}
