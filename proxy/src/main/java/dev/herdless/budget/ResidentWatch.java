package dev.herdless.budget;

import dev.herdless.runtime.LogThrottle;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.LongUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has the store give up memory before the process outgrows its container.
 *
 * <p>{@link MemoryLimits} divides the container by estimates, and the {@link BufferBudget} sees only what the node itself
 * allocates. Neither sees the TLS library's state for each connection, the JIT compiler's work, or gaps in the allocators.
 * The resident size includes all of those. Unlike the cgroup's own count, it leaves out other processes and the page cache
 * of files that the node only reads or writes, and it exists without a container.
 */
public final class ResidentWatch {
    private static final Logger LOG = LoggerFactory.getLogger(ResidentWatch.class);

    /** Longer than {@code TrimNativeHeapInterval}, so that what the store freed after one check is gone by the next. */
    public static final long CHECK_EVERY_MILLIS = 250;

    /** Only Linux has it. See proc_pid_status(5). */
    public static final Path PROCESS_STATUS = Path.of("/proc/self/status");

    private static final Pattern RESIDENT_KIB = Pattern.compile("VmRSS:\\s+(\\d+) kB");

    private final Path status;
    private final long maxResidentBytes;
    private final LongUnaryOperator fitStore;
    private final LogThrottle warning = new LogThrottle();

    /** @param fitStore is told how much the process may still grow, and returns how much the store gives up */
    public ResidentWatch(Path status, long maxResidentBytes, LongUnaryOperator fitStore) {
        this.status = status;
        this.maxResidentBytes = maxResidentBytes;
        this.fitStore = fitStore;
    }

    public void check() {
        Matcher resident = RESIDENT_KIB.matcher(readStatus());
        if (!resident.find()) {
            return;
        }
        long givenUpBytes = fitStore.applyAsLong(maxResidentBytes - Long.parseLong(resident.group(1)) * 1024);
        if (givenUpBytes >> 20 > 0 && warning.isDue()) {
            LOG.warn(
                    "The process is near its memory limit, so the cache is {}MiB smaller for now. If this lasts, raise the limit or lower memory.",
                    givenUpBytes >> 20);
        }
    }

    private String readStatus() {
        try {
            return Files.readString(status, StandardCharsets.ISO_8859_1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
