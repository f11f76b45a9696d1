package dev.herdless.fleet.protocol;

import dev.herdless.http.Digest;
import dev.herdless.policy.key.Key;
import dev.herdless.store.Envelope;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Serves {@link Fleet#currentNonce}, with which a strict route proves that an entry is still valid.
 *
 * <p>A check needs two things from the store. The record's nonce shows purges by URL and writes. The head of the broad
 * stream shows purges by tag, prefix or all, and the check completes only once this node has applied the stream that
 * far. Checks that arrive before the loop's next turn share their commands: one for each resource, and one for the head.
 */
final class StrictChecks {
    private final StoreClient client;
    private final StreamConsumer consumer;
    private final FleetLoop loop;
    private final Tokens tokens;

    /** The callers, by resource. Any thread adds to it, holding this object's lock. */
    private Map<String, List<CompletableFuture<Long>>> nextBatch = new HashMap<>();

    StrictChecks(StoreClient client, StreamConsumer consumer, FleetLoop loop, Tokens tokens) {
        this.client = client;
        this.consumer = consumer;
        this.loop = loop;
        this.tokens = tokens;
    }

    /** From any thread. Each caller gets a future of its own, which it may cancel. */
    CompletableFuture<Long> check(Key key) {
        CompletableFuture<Long> nonce = new CompletableFuture<>();
        boolean first;
        synchronized (this) {
            first = nextBatch.isEmpty();
            nextBatch.computeIfAbsent(key.resource(), any -> new ArrayList<>(2)).add(nonce);
        }
        if (first && !loop.run(this::sendBatch)) {
            takeBatch().values().forEach(callers -> complete(callers, Envelope.NO_NONCE));
        }
        return nonce;
    }

    private synchronized Map<String, List<CompletableFuture<Long>>> takeBatch() {
        Map<String, List<CompletableFuture<Long>>> batch = nextBatch;
        nextBatch = new HashMap<>();
        return batch;
    }

    private void sendBatch() {
        Map<String, List<CompletableFuture<Long>>> batch = takeBatch();
        CompletableFuture<Boolean> caughtUp =
                client.send(FleetStore::broadHead).thenCompose(head -> client.unlessSlow(consumer.catchUpTo(head)));
        batch.forEach((resource, callers) -> client.send(store -> store.nonce(Digest.of(resource), tokens.next()))
                .thenCombine(caughtUp, (nonce, reached) -> reached ? consumer.nonce(nonce) : Envelope.NO_NONCE)
                .whenComplete((nonce, failure) -> complete(callers, failure == null ? nonce : Envelope.NO_NONCE)));
    }

    private static void complete(List<CompletableFuture<Long>> callers, Long nonce) {
        callers.forEach(caller -> caller.complete(nonce));
    }
}
