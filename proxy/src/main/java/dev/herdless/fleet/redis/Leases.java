package dev.herdless.fleet.redis;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.herdless.fleet.Lease;
import dev.herdless.http.Digest;
import dev.herdless.http.Reason;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.Key;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.store.Envelope;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** The leases that this node holds: renews them, and ends each with an envelope or an outcome. */
final class Leases {
    /** Two renewals in a row may fail before a lease lapses. */
    private static final int RENEWALS_PER_LEASE = 4;

    private static final long PINNED = -1;

    /** What a lease is for, and the token that proves who holds it. */
    record Ticket(RedisKeys.Resource resource, Digest variant, long token) {}

    private final Self self;
    private final StoreClient link;
    private final StreamConsumer follower;
    private final BodyTransfer bodies;
    private final long leaseMillis;
    private final Set<Held> held = new HashSet<>();

    Leases(Self self, StreamConsumer follower, BodyTransfer bodies, long leaseMillis) {
        this.self = self;
        this.link = self.link();
        this.follower = follower;
        this.bodies = bodies;
        this.leaseMillis = leaseMillis;
    }

    long leaseMillis() {
        return leaseMillis;
    }

    Lease granted(Ticket ticket, long recordNonce, long fillMillis) {
        Held lease = new Held(ticket, recordNonce, fillMillis);
        held.add(lease);
        lease.renewSoon();
        return lease;
    }

    /** For a request that timed out: Redis may still grant it, and nobody would fetch. */
    void disown(Ticket ticket) {
        new Held(ticket, Envelope.NO_NONCE, 0).abandon(LeaseOutcome.NONE, false);
    }

    CompletableFuture<Void> releaseAll() {
        return Session.allOf(List.copyOf(held).stream().map(lease -> lease.abandon(LeaseOutcome.NONE, false)));
    }

    private final class Held implements Lease {
        private final Ticket ticket;
        private final long recordNonce;
        private final long nonce;
        private final long fillMillis;
        private final long grantedNanos = System.nanoTime();
        private @Nullable Future<?> renewal;

        Held(Ticket ticket, long recordNonce, long fillMillis) {
            this.ticket = ticket;
            this.recordNonce = recordNonce;
            this.nonce = follower.nonce(recordNonce);
            this.fillMillis = fillMillis;
        }

        @Override
        public long nonce() {
            return nonce;
        }

        @Override
        public CompletionStage<Boolean> store(Envelope envelope) {
            return self.loop().ask(() -> share(envelope), () -> true);
        }

        @Override
        public void unshareable(Reason reason, boolean replacesEntry, boolean lasting) {
            LeaseOutcome later = lasting ? LeaseOutcome.recentlyUnshareable(reason) : LeaseOutcome.NONE;
            self.loop().run(() -> abandon(LeaseOutcome.unshareable(reason, replacesEntry), replacesEntry, later));
        }

        @Override
        public void failed(int status, long retryAfterSeconds) {
            self.loop().run(() -> abandon(LeaseOutcome.failed(status, retryAfterSeconds), false));
        }

        @Override
        public void overtaken(long position) {
            self.loop()
                    .run(() -> abandon(
                            LeaseOutcome.overtaken(
                                    follower.positions().toNumber(position).orElse(0)),
                            false));
        }

        @Override
        public void release() {
            self.loop().run(() -> abandon(LeaseOutcome.NONE, false));
        }

        private void renewSoon() {
            renewal = self.loop().after(leaseMillis / RENEWALS_PER_LEASE, this::renew);
        }

        private void renew() {
            if (NANOSECONDS.toMillis(System.nanoTime() - grantedNanos) >= fillMillis) {
                stopRenewing();
                return;
            }
            renewSoon();
            link.send(script(Script.RENEW).with(leaseMillis).patient()).thenAccept(reply -> {
                if (reply.number() == 0) {
                    stopRenewing();
                }
            });
        }

        private void stopRenewing() {
            held.remove(this);
            if (renewal != null) {
                renewal.cancel(false);
            }
        }

        private CompletableFuture<Boolean> share(Envelope envelope) {
            return link.hastened(bodies.upload(ticket.resource(), ticket.token(), envelope.body())
                            .thenCompose(uploaded -> complete(envelope))
                            .exceptionallyCompose(failure -> {
                                link.excuse(failure);
                                return abandon(LeaseOutcome.NOT_HELD, true);
                            }))
                    .exceptionally(outOfReach -> true);
        }

        private CompletableFuture<Boolean> complete(Envelope envelope) {
            long nowMillis = self.clock().millis();
            Freshness freshness = envelope.freshness();
            long keepMillis = freshness.usableUntilMillis() - nowMillis;
            if (keepMillis <= 0) {
                return abandon(LeaseOutcome.NOT_HELD, true);
            }
            OptionalLong number = follower.positions().toNumber(envelope.position());
            if (number.isEmpty()) {
                return abandon(LeaseOutcome.NONE, true);
            }
            stopRenewing();
            Key key = envelope.key();
            RedisKeys.Resource resource = ticket.resource();
            RedisCommand query = script(
                            Script.COMPLETE,
                            resource.entry(key.digest()),
                            resource.vary(key.base().digest()))
                    .with(envelope.id())
                    .with(StoredEnvelope.of(envelope, follower.epoch(), number.getAsLong(), nowMillis)
                            .toBytes())
                    .with(StoredEnvelope.segments(envelope.body().size()))
                    .with(String.join(",", key.vary().names()))
                    .with(freshness.isPinned() ? PINNED : keepMillis);
            return wasHeld(query);
        }

        private CompletableFuture<Boolean> abandon(LeaseOutcome outcome, boolean dropsCopy) {
            return abandon(outcome, dropsCopy, LeaseOutcome.NONE);
        }

        /** @param lasting for those who ask for the key in the next minutes */
        private CompletableFuture<Boolean> abandon(LeaseOutcome outcome, boolean dropsCopy, LeaseOutcome lasting) {
            stopRenewing();
            RedisKeys.Resource resource = ticket.resource();
            return wasHeld(
                    script(Script.ABANDON, resource.outcome(ticket.token()), resource.unshareable(ticket.variant()))
                            .with(outcome.text())
                            .with(dropsCopy)
                            .with(lasting.text())
                            .with(StoragePolicy.LASTING_MILLIS));
        }

        private CompletableFuture<Boolean> wasHeld(RedisCommand ending) {
            return link.send(ending.patient()).thenApply(reply -> reply.number() == 1);
        }

        /** With the keys and first arguments that {@code lease.lua} takes. */
        private RedisCommand script(Script script, String... moreKeys) {
            RedisKeys.Resource resource = ticket.resource();
            List<String> keys = new ArrayList<>(
                    List.of(resource.record(), resource.lease(ticket.variant()), resource.entry(ticket.variant())));
            keys.addAll(List.of(moreKeys));
            return RedisCommand.script(script, keys)
                    .with(ticket.token())
                    .with(recordNonce)
                    .with(ticket.variant().toString());
        }
    }
}
