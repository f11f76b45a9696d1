package dev.herdless.runtime;

import io.netty.buffer.ByteBufAllocator;
import io.netty.util.internal.PlatformDependent;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;

/**
 * Tests whether an event loop can still get a network buffer.
 *
 * <p>The amount in use does not tell, because it includes free space in Netty's pools. Only an allocation does. But that
 * makes the pool of an idle loop grow, so it is tried only near the limit.
 */
final class DirectMemoryProbe {
    /** Netty's pools grow by at most this much at once. */
    private static final int LARGEST_CHUNK_BYTES = 16 * 1024 * 1024;

    /** Netty has a pool for each size, and each can run out alone. These fit a head, a TLS record and part of a body. */
    private static final List<Integer> BUFFER_SIZES = List.of(2 * 1024, 16 * 1024, 64 * 1024);

    private DirectMemoryProbe() {}

    /** What a loop should run now. It throws {@link OutOfMemoryError} if direct memory is exhausted. */
    static Runnable next() {
        return PlatformDependent.maxDirectMemory() - usedBytes() >= LARGEST_CHUNK_BYTES
                ? () -> {}
                : DirectMemoryProbe::allocate;
    }

    private static void allocate() {
        for (int bytes : BUFFER_SIZES) {
            ByteBufAllocator.DEFAULT.directBuffer(bytes).release();
        }
    }

    /** Depending on the JVM, either Netty or the JDK counts Netty's buffers against the limit. */
    private static long usedBytes() {
        return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .reduce(PlatformDependent.usedDirectMemory(), Math::max);
    }
}
