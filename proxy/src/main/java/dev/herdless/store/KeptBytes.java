package dev.herdless.store;

import static java.util.Objects.requireNonNull;

import dev.herdless.http.Body;
import dev.herdless.http.StorableBodyBuilder;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * All bytes of a {@link GrowingBody} that is kept: in a builder while they arrive, and then in the finished {@link Body}.
 * Not thread-safe.
 */
final class KeptBytes {
    // Exactly one of these two has the bytes.
    private @Nullable StorableBodyBuilder builder;
    private @Nullable Body whole;

    /** Whether this object has retained {@link #whole}. */
    private boolean holdsWhole;

    /** @param expectedBytes negative if it is not known */
    KeptBytes(long expectedBytes) {
        builder = new StorableBodyBuilder(expectedBytes);
    }

    boolean isOutOfMemory() {
        return builder != null && builder.isOutOfMemory();
    }

    /** Copies the readable bytes. */
    void add(ByteBuf part) {
        requireNonNull(builder).add(part);
    }

    /** As {@link Body#piece}. */
    ByteBuf piece(int from, int to) {
        return whole != null ? whole.piece(from, to) : requireNonNull(builder).piece(from, to);
    }

    /** Nothing more may be added. The result is held until {@link #releaseWhole}. */
    Body build() {
        if (whole == null) {
            whole = requireNonNull(builder).build();
            holdsWhole = true;
            builder = null;
        }
        return whole;
    }

    /** Null until it has been built. */
    @Nullable
    Body whole() {
        return whole;
    }

    /** Holds the finished body again, if it was released. False if it has been freed since. */
    boolean hold() {
        if (whole != null && !holdsWhole) {
            holdsWhole = whole.retain();
        }
        return whole == null || holdsWhole;
    }

    void releaseWhole() {
        if (holdsWhole) {
            holdsWhole = false;
            requireNonNull(whole).release();
        }
    }

    /** Frees the bytes, unless they have been built into a body. */
    void discardUnfinished() {
        if (builder != null) {
            builder.discard();
        }
    }
}
