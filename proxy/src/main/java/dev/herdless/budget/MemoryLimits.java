package dev.herdless.budget;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.OperatingSystemMXBean;
import com.sun.management.VMOption;
import io.netty.util.internal.PlatformDependent;
import java.lang.management.ManagementFactory;

/**
 * The limits that the process runs under, from which the sizes of the store and of the budget follow.
 *
 * <p>The container holds the heap, the JVM's own code and tables, the store, and the bytes in flight. Nearly all of the
 * store is direct memory. It gets what the heap and the JVM leave, less a part that is kept for bytes in flight.
 *
 * <p>A heap may be allowed far more than it will ever use, since Java's limit on direct memory is by default that of the
 * heap, and one option then sets both. So the store may always have a share of a large heap's size.
 *
 * @param totalBytes the container's memory, or the machine's if there is no container
 */
public record MemoryLimits(long heapBytes, long directBytes, long totalBytes) {
    private static final long MIB = 1 << 20;

    /** For the JVM's code and threads, and the health check's process. The collector's tables come on top. */
    private static final long JVM_BYTES = 103 * MIB;

    /** What is kept for bytes in flight outside the heap, however little there is. */
    private static final long MIN_IN_FLIGHT_BYTES = 32 * MIB;

    /** What a node is expected to use of a heap that is larger than it needs. */
    private static final long BUSY_HEAP_BYTES = 48 * MIB;

    /** The most that the store's hot tier and tables take of the heap. */
    private static final long MAX_STORE_OBJECT_BYTES = 40 * MIB;

    /** Each stored body over 48 KiB also has 600 bytes on the heap. */
    private static final int STORE_BYTES_PER_HEAP_BYTE = 80;

    /** The image's command gives the limit from which it has sized the heap. */
    public static MemoryLimits ofThisProcess() {
        Long containerMib = Long.getLong("herdless.containerMiB");
        long heap = Runtime.getRuntime().maxMemory();
        long direct = PlatformDependent.maxDirectMemory();
        long total = containerMib != null ? containerMib * MIB : systemBytes();
        return new MemoryLimits(heap, direct <= total ? direct : usualDirectBytes(heap, total), total);
    }

    /** As the image divides a container of this size. */
    public static MemoryLimits ofContainer(long totalBytes) {
        return new MemoryLimits((56 + totalBytes / MIB * 5 / 64) * MIB, totalBytes, totalBytes);
    }

    public long defaultStoreBytes() {
        return storeBytes(50);
    }

    public long largestStoreBytes() {
        return storeBytes(70);
    }

    /**
     * Bytes in flight may be on the heap, in direct memory or in the kernel, and the load decides which. So the budget
     * must fit in each of them, with room to spare for the garbage collector and the allocator.
     */
    public long budgetBytes(long storeBytes) {
        long storeOnHeap = Math.min(storeBytes / 10, MAX_STORE_OBJECT_BYTES) + storeBytes / STORE_BYTES_PER_HEAP_BYTE;
        long inContainer = Math.max(MIN_IN_FLIGHT_BYTES, outsideHeapBytes() - storeBytes);
        return Math.min((heapBytes - storeOnHeap) / 2, Math.min(directBytes - storeBytes, inContainer) / 4 * 3);
    }

    /** The resident size that leaves room in the container for the kernel's socket buffers, and for a sudden rise. */
    public long maxResidentBytes(long storeBytes) {
        return totalBytes - budgetBytes(storeBytes) - totalBytes / 64;
    }

    private long storeBytes(int percentOfLargeHeap) {
        long byContainer = Math.max(
                outsideHeapBytes() - outsideHeapBytes() / 24 - MIN_IN_FLIGHT_BYTES,
                (heapBytes - BUSY_HEAP_BYTES) * percentOfLargeHeap / 100);
        // This limit is a hard one, and the free space in Netty's pools counts against it.
        long byDirectMemory = directBytes - directBytes / 8 - MIN_IN_FLIGHT_BYTES;
        // What the store has on the heap may fill half of it. That is at most an eighth of the store's size.
        long byHeap = Math.max(4 * heapBytes, (heapBytes / 2 - MAX_STORE_OBJECT_BYTES) * STORE_BYTES_PER_HEAP_BYTE);
        return Math.max(1, Math.min(byContainer, Math.min(byDirectMemory, byHeap)) / MIB) * MIB;
    }

    private long outsideHeapBytes() {
        return totalBytes - heapBytes - JVM_BYTES - heapBytes / 8;
    }

    /**
     * For a process whose options set no real limit on direct memory. An operator who chose the heap's size meant to limit
     * the node by it. Otherwise the node may have half of the machine.
     */
    private static long usualDirectBytes(long heapBytes, long totalBytes) {
        VMOption.Origin origin = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .getVMOption("MaxHeapSize")
                .getOrigin();
        return origin == VMOption.Origin.ERGONOMIC ? Math.max(heapBytes, totalBytes / 2) : heapBytes;
    }

    private static long systemBytes() {
        return ManagementFactory.getOperatingSystemMXBean() instanceof OperatingSystemMXBean system
                ? system.getTotalMemorySize()
                : Long.MAX_VALUE;
    }
}
