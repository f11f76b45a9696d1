package dev.herdless.config;

import dev.herdless.budget.MemoryLimits;

/** Reads {@code memory}, and says what to change if the process cannot hold that much. */
record MemorySetting(MemoryLimits limits) {
    private static final long MIB = 1 << 20;

    long defaultBytes() {
        return limits.defaultStoreBytes();
    }

    /** @throws IllegalArgumentException if the text is not a size, or is more than the limits allow */
    long parse(String text) {
        long bytes = Units.size(text);
        if (bytes == 0) {
            throw Scalars.invalid(text, "leaves no room for any entry; give a size such as 256MiB");
        }
        if (bytes > limits.largestStoreBytes()) {
            throw Scalars.invalid(
                    text,
                    "is more than this process can hold; give at most %s, or %s"
                            .formatted(Units.formatSize(limits.largestStoreBytes()), remedy(bytes)));
        }
        return bytes;
    }

    private String remedy(long bytes) {
        // An upper bound of what MemoryLimits sets aside, with a margin for rounding.
        long totalMib = bytes / MIB * 23 / 20 + 224;
        if (totalMib > limits.totalBytes() / MIB) {
            return "raise the memory of the container or machine from %dMiB to %dMiB"
                    .formatted(limits.totalBytes() / MIB, totalMib);
        }
        return "set JDK_JAVA_OPTIONS='-Xmx%dm -XX:MaxDirectMemorySize=%dm'"
                .formatted(MemoryLimits.ofContainer(totalMib * MIB).heapBytes() / MIB, totalMib);
    }
}
