package dev.herdless.runtime;

import io.netty.buffer.ByteBufAllocator;
import io.netty.util.internal.PlatformDependent;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;

/**
 * Tests whether an event loop can still get a network buffer.
 *
 * <p>The amount in use does not tell, because it includes free space in Netty's pools. Only an allocation does. But that
 * makes the pool of an idle loop grow, so it is tried only near the limit.
 */
final class DirectMemoryProbe {
    /** Netty's pools grow by at most this much at once. */
    private static final int LARGEST_CHUNK_BYTES = 16 * 1024 * 1024;

    /** A TLS record, or an HTTP/2 frame. */
    private static final int BUFFER_BYTES = 16 * 1024;

    private DirectMemoryProbe() {}

    /** What a loop should run now. It throws {@link OutOfMemoryError} if direct memory is exhausted. */
    static Runnable next() {
        return PlatformDependent.maxDirectMemory() - usedBytes() >= LARGEST_CHUNK_BYTES
                ? () -> {}
                : () -> ByteBufAllocator.DEFAULT.directBuffer(BUFFER_BYTES).release();
    }

    /** Depending on the JVM, either Netty or the JDK counts Netty's buffers against the limit. */
    private static long usedBytes() {
        return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .reduce(PlatformDependent.usedDirectMemory(), Math::max);
    }
}
