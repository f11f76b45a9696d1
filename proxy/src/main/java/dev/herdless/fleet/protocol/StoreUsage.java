package dev.herdless.fleet.protocol;

/** What the store's servers report about themselves, for the metrics. A figure that they withhold is 0. */
public record StoreUsage(long usedBytes, long residentBytes, long evictedKeys, long slowLogLength) {
    public static final StoreUsage UNKNOWN = new StoreUsage(0, 0, 0, 0);

    public StoreUsage plus(StoreUsage other) {
        return new StoreUsage(
                usedBytes + other.usedBytes,
                residentBytes + other.residentBytes,
                evictedKeys + other.evictedKeys,
                slowLogLength + other.slowLogLength);
    }

    double fragmentationRatio() {
        return usedBytes == 0 ? 0 : (double) residentBytes / (double) usedBytes;
    }
}
