package dev.herdless.fleet.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What the masters say of themselves, summed. */
record StoreUsage(long usedBytes, long residentBytes, long evictedKeys, long slowLogLength) {
    static final StoreUsage UNKNOWN = new StoreUsage(0, 0, 0, 0);

    static CompletableFuture<StoreUsage> survey(StoreClient link) {
        CompletableFuture<StoreUsage> sum = completedFuture(UNKNOWN);
        for (CompletableFuture<RedisReply> master :
                link.askAll(() -> RedisCommand.script(Script.USAGE, List.of()).patient())) {
            sum = sum.thenCombine(master, StoreUsage::plus);
        }
        return sum;
    }

    double fragmentationRatio() {
        return usedBytes == 0 ? 0 : (double) residentBytes / (double) usedBytes;
    }

    private StoreUsage plus(RedisReply master) {
        ServerInfo info = new ServerInfo(master.text());
        return new StoreUsage(
                usedBytes + info.number("used_memory"),
                residentBytes + info.number("used_memory_rss"),
                evictedKeys + info.number("evicted_keys"),
                slowLogLength + master.number());
    }
}
