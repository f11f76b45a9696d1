package dev.herdless.config;

/** How much of a heap the cache's entries may fill. The rest is for answers under way and for the collector. */
record HeapShare(long heapBytes) {
    private static final long MIB = 1 << 20;
    private static final long RESERVED_BYTES = 48 * MIB;
    private static final int USUAL_PERCENT = 50;
    private static final int MOST_PERCENT = 70;

    long usualBytes() {
        return share(USUAL_PERCENT);
    }

    /** @throws IllegalArgumentException if it is no size, or one that this heap cannot hold */
    long parse(String text) {
        long bytes = Units.size(text);
        if (bytes == 0) {
            throw Scalars.refusal(text, "leaves no room for any answer; give a size such as 256MiB");
        }
        if (bytes > share(MOST_PERCENT)) {
            long neededMib = (bytes * 100 / MOST_PERCENT + RESERVED_BYTES) * 11 / 10 / MIB + 2;
            throw Scalars.refusal(
                    text,
                    "is more than Java's heap of %dMiB can hold; give at most %s, or raise the container's limit, or set JDK_JAVA_OPTIONS=-Xmx%dm"
                            .formatted(heapBytes / MIB, Units.formatSize(share(MOST_PERCENT)), neededMib));
        }
        return bytes;
    }

    private long share(int percent) {
        return Math.max(1, (heapBytes - RESERVED_BYTES) / MIB * percent / 100) * MIB;
    }
}
