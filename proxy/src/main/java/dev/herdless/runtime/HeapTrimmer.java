package dev.herdless.runtime;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * Keeps the process near the size of its cache. Evicted entries are old garbage, and Java's collectors would rather
 * grow the heap to its limit, which on a large machine is gigabytes, than go looking for it. For one thread at a time.
 */
public final class HeapTrimmer {
    /** For the young generation, the node itself, and the garbage that makes a collection worth its cost. */
    private static final long LEAST_SLACK_BYTES = 80L * 1024 * 1024;

    private final long ceilingBytes;
    private final long worthwhileBytes;
    private final LongSupplier usedBytes;
    private final Runnable collect;
    private long leastSinceBytes;

    HeapTrimmer(long cacheBytes, LongSupplier usedBytes, Runnable collect) {
        long slackBytes = Math.max(LEAST_SLACK_BYTES, cacheBytes / 4);
        this.ceilingBytes = cacheBytes + slackBytes;
        this.worthwhileBytes = slackBytes * 2 / 3;
        this.usedBytes = usedBytes;
        this.collect = collect;
    }

    /** Empty unless Java was told to collect concurrently on request: otherwise a large heap would stand still for it. */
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

    /** For a background thread, a few times a second. What survived the last collection does not bring on the next. */
    public void check() {
        long used = usedBytes.getAsLong();
        leastSinceBytes = Math.min(leastSinceBytes, used);
        if (used > ceilingBytes && used > leastSinceBytes + worthwhileBytes) {
            collect.run();
            leastSinceBytes = usedBytes.getAsLong();
        }
    }
}
