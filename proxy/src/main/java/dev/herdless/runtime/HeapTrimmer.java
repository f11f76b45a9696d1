package dev.herdless.runtime;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * Keeps the memory of the process close to the size of its cache, by requesting garbage collections.
 *
 * <p>Evicted entries are garbage in the old generation. Rather than collect it, the JVM tends to grow the heap to its
 * limit, which is gigabytes on a large machine. Not thread-safe.
 */
public final class HeapTrimmer {
    /** Allowed on top of the cache, for the young generation, the node itself and enough garbage to be worth a GC. */
    private static final long MIN_SLACK_BYTES = 80L * 1024 * 1024;

    private final long ceilingBytes;
    private final long minGrowthBytes;
    private final LongSupplier usedBytes;
    private final Runnable collect;
    private long lowestUsedBytes;

    HeapTrimmer(long cacheBytes, LongSupplier usedBytes, Runnable collect) {
        long slackBytes = Math.max(MIN_SLACK_BYTES, cacheBytes / 4);
        this.ceilingBytes = cacheBytes + slackBytes;
        this.minGrowthBytes = slackBytes * 2 / 3;
        this.usedBytes = usedBytes;
        this.collect = collect;
    }

    /**
     * Empty without {@code -XX:+ExplicitGCInvokesConcurrent}, since a requested collection would then pause the JVM.
     */
    public static Optional<HeapTrimmer> ifAllowed(long cacheBytes) {
        HotSpotDiagnosticMXBean options = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        if (options == null
                || !options.getVMOption("ExplicitGCInvokesConcurrent")
                        .getValue()
                        .equals("true")) {
            return Optional.empty();
        }
        Runtime runtime = Runtime.getRuntime();
        List<BufferPoolMXBean> offHeap = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class);
        LongSupplier used = () -> runtime.totalMemory()
                - runtime.freeMemory()
                + offHeap.stream().mapToLong(BufferPoolMXBean::getMemoryUsed).sum();
        return Optional.of(new HeapTrimmer(cacheBytes, used, System::gc));
    }

    /**
     * Call this a few times a second from a background thread. It collects only if usage is above the ceiling and has
     * also grown since the last collection, so live data above the ceiling does not cause one collection after another.
     */
    public void check() {
        long used = usedBytes.getAsLong();
        lowestUsedBytes = Math.min(lowestUsedBytes, used);
        if (used > ceilingBytes && used > lowestUsedBytes + minGrowthBytes) {
            collect.run();
            lowestUsedBytes = usedBytes.getAsLong();
        }
    }
}
