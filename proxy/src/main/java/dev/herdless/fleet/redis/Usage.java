package dev.herdless.fleet.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What the masters say of themselves, summed. */
record Usage(long usedBytes, long residentBytes, long evictedKeys, long slowLogLength) {
    static final Usage UNKNOWN = new Usage(0, 0, 0, 0);

    static CompletableFuture<Usage> survey(Link link) {
        CompletableFuture<Usage> sum = completedFuture(UNKNOWN);
        for (CompletableFuture<ScriptResult> master :
                link.askAll(() -> Query.script(Script.USAGE, List.of()).patient())) {
            sum = sum.thenCombine(master, Usage::plus);
        }
        return sum;
    }

    double fragmentationRatio() {
        return usedBytes == 0 ? 0 : (double) residentBytes / (double) usedBytes;
    }

    private Usage plus(ScriptResult master) {
        Info info = new Info(master.text());
        return new Usage(
                usedBytes + info.number("used_memory"),
                residentBytes + info.number("used_memory_rss"),
                evictedKeys + info.number("evicted_keys"),
                slowLogLength + master.number());
    }
}
