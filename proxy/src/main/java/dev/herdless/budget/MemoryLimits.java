package dev.herdless.budget;

import com.sun.management.OperatingSystemMXBean;
import io.netty.util.internal.PlatformDependent;
import java.lang.management.ManagementFactory;

/**
 * The limits that the process runs under, from which the budget's size follows.
 *
 * @param totalBytes the container's memory, or the machine's if there is no container
 */
public record MemoryLimits(long heapBytes, long directBytes, long totalBytes) {
    private static final long MIB = 1 << 20;

    /** For the JVM's code, threads and tables. */
    private static final long JVM_BYTES = 128 * MIB;

    /** A heap may be allowed more than the container has, yet never grow that far. The node must still work then. */
    private static final long MIN_OUTSIDE_HEAP_BYTES = 32 * MIB;

    public static MemoryLimits ofThisProcess() {
        return new MemoryLimits(
                Runtime.getRuntime().maxMemory(),
                PlatformDependent.maxDirectMemory(),
                ManagementFactory.getOperatingSystemMXBean() instanceof OperatingSystemMXBean system
                        ? system.getTotalMemorySize()
                        : Long.MAX_VALUE);
    }

    /**
     * Bytes in flight may be on the heap, in direct memory or in the kernel, and the load decides which. So the budget
     * must fit in each of them, with room to spare for the garbage collector and the allocator.
     */
    public long budgetBytes(long storeBytes) {
        long outsideHeap = Math.max(MIN_OUTSIDE_HEAP_BYTES, totalBytes - heapBytes - JVM_BYTES);
        return Math.min((heapBytes - storeBytes) / 2, Math.min(directBytes, outsideHeap) / 4 * 3);
    }
}
