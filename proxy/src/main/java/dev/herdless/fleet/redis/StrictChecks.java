package dev.herdless.fleet.redis;

import dev.herdless.http.Digest;
import dev.herdless.policy.Key;
import dev.herdless.store.Envelope;
import io.lettuce.core.protocol.CommandType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The checks of strict routes. Those that arrive before the loop's next turn go out together: one command for each
 * resource, and one look at the broad stream's head for them all.
 */
final class StrictChecks {
    private final Self self;
    private final StoreClient link;
    private final StreamConsumer follower;

    /** By resource. Any thread adds to it, holding this object's lock. */
    private Map<String, List<CompletableFuture<Long>>> gathered = new HashMap<>();

    StrictChecks(Self self, StreamConsumer follower) {
        this.self = self;
        this.link = self.link();
        this.follower = follower;
    }

    /** From any thread. Each caller has a stage of its own, which it may cancel. */
    CompletableFuture<Long> check(Key key) {
        CompletableFuture<Long> nonce = new CompletableFuture<>();
        boolean first;
        synchronized (this) {
            first = gathered.isEmpty();
            gathered.computeIfAbsent(key.resource(), any -> new ArrayList<>(2)).add(nonce);
        }
        if (first && !self.loop().run(this::send)) {
            take().values().forEach(callers -> answer(callers, Envelope.NO_NONCE));
        }
        return nonce;
    }

    private synchronized Map<String, List<CompletableFuture<Long>>> take() {
        Map<String, List<CompletableFuture<Long>>> taken = gathered;
        gathered = new HashMap<>();
        return taken;
    }

    private void send() {
        Map<String, List<CompletableFuture<Long>>> batch = take();
        CompletableFuture<Boolean> caughtUp = link.send(
                        RedisCommand.of(CommandType.HMGET, self.keys().state())
                                .with("epoch")
                                .with("broad"))
                .thenCompose(head -> link.hastened(follower.reach(head.number(), head.number())));
        batch.forEach((resource, callers) -> recordNonce(resource)
                .thenCombine(caughtUp, (reply, reached) -> reached ? follower.nonce(reply.number()) : Envelope.NO_NONCE)
                .whenComplete((nonce, failure) -> answer(callers, failure == null ? nonce : Envelope.NO_NONCE)));
    }

    private CompletableFuture<RedisReply> recordNonce(String resource) {
        String record = self.keys().resource(Digest.of(resource)).record();
        return link.send(RedisCommand.script(Script.NONCE, List.of(record)).with(RedisKeys.newToken()));
    }

    private static void answer(List<CompletableFuture<Long>> callers, Long nonce) {
        callers.forEach(caller -> caller.complete(nonce));
    }
}
