package dev.herdless.http;

import io.netty.buffer.ByteBuf;
import io.netty.util.internal.PlatformDependent;
import org.jspecify.annotations.Nullable;

/**
 * Allocates the direct memory of bodies and of the store, and refuses at once when it is nearly used up.
 *
 * <p>The JDK refuses too, but only after it has forced a garbage collection and slept for half a second. Refusing sooner
 * also leaves the last of the memory to the network buffers, without which no request is served.
 */
public final class DirectSegments {
    private static final long MAX_USED_BYTES =
            PlatformDependent.maxDirectMemory() - Math.min(PlatformDependent.maxDirectMemory() / 16, 16 << 20);

    private DirectSegments() {}

    /** An empty buffer of exactly this capacity, or null if there is no room. */
    public static @Nullable ByteBuf allocate(int capacity) {
        if (PlatformDependent.usedDirectMemory() + capacity > MAX_USED_BYTES) {
            return null;
        }
        try {
            return Body.OFF_HEAP.directBuffer(capacity, capacity);
        } catch (OutOfMemoryError refused) {
            return null;
        }
    }
}
