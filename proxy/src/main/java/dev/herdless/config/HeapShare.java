package dev.herdless.config;

/**
 * How much of the heap the cache's entries may fill. The rest is for responses in transit and the garbage collector.
 */
record HeapShare(long heapBytes) {
    private static final long MIB = 1 << 20;
    private static final long RESERVED_BYTES = 48 * MIB;
    private static final int DEFAULT_PERCENT = 50;
    private static final int MAX_PERCENT = 70;

    long defaultBytes() {
        return share(DEFAULT_PERCENT);
    }

    /** @throws IllegalArgumentException if the text is not a size, or is more than this heap can hold */
    long parse(String text) {
        long bytes = Units.size(text);
        if (bytes == 0) {
            throw Scalars.invalid(text, "leaves no room for any entry; give a size such as 256MiB");
        }
        if (bytes > share(MAX_PERCENT)) {
            long neededMib = (bytes * 100 / MAX_PERCENT + RESERVED_BYTES) * 11 / 10 / MIB + 2;
            throw Scalars.invalid(
                    text,
                    "is more than Java's heap of %dMiB can hold; give at most %s, or raise the container's limit, or set JDK_JAVA_OPTIONS=-Xmx%dm"
                            .formatted(heapBytes / MIB, Units.formatSize(share(MAX_PERCENT)), neededMib));
        }
        return bytes;
    }

    private long share(int percent) {
        return Math.max(1, (heapBytes - RESERVED_BYTES) / MIB * percent / 100) * MIB;
    }
}
