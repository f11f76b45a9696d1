package dev.herdless.fleet.protocol;

import dev.herdless.fleet.Lease;
import dev.herdless.fleet.protocol.FleetStore.Ticket;
import dev.herdless.http.Reason;
import dev.herdless.policy.Freshness;
import dev.herdless.runtime.Clock;
import dev.herdless.store.Envelope;
import dev.herdless.store.GrowingBody;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The leases that this node holds. A lease is short, so that the death of its holder costs the waiters little, and is
 * renewed for as long as the fetch runs. The cache ends it with an envelope or with a {@link LeaseOutcome}.
 *
 * <p>Only the store knows whether a lease still holds: it may have expired and gone to another node, or the URL may have
 * been purged. So every command carries the lease's token and nonce, and the store checks both.
 */
final class Leases {
    /** Two renewals in a row may fail before a lease expires. */
    static final int RENEWALS_PER_LEASE = 4;

    private final StoreClient client;
    private final StreamConsumer consumer;
    private final BodyTransfer bodies;
    private final Relays relays;
    private final FleetLoop loop;
    private final Clock clock;
    private final long leaseMillis;
    private final Map<Long, HeldLease> heldByToken = new LinkedHashMap<>();

    Leases(
            StoreClient client,
            StreamConsumer consumer,
            BodyTransfer bodies,
            Relays relays,
            FleetLoop loop,
            Clock clock,
            long leaseMillis) {
        this.client = client;
        this.consumer = consumer;
        this.bodies = bodies;
        this.relays = relays;
        this.loop = loop;
        this.clock = clock;
        this.leaseMillis = leaseMillis;
    }

    long leaseMillis() {
        return leaseMillis;
    }

    Lease granted(Ticket ticket, long recordNonce, long fillMillis) {
        HeldLease lease = new HeldLease(ticket, recordNonce, fillMillis);
        heldByToken.put(ticket.token(), lease);
        lease.scheduleRenewal();
        return lease;
    }

    /** Whether this node holds the lease, for a slow body that can no longer be followed. */
    boolean hasLostRelay(long token) {
        HeldLease lease = heldByToken.get(token);
        return lease != null && lease.relay != null && lease.relay.wasInterrupted();
    }

    /** For an acquire that timed out. The store may still grant it, and others would wait for a fetch that never runs. */
    void releaseIfGranted(Ticket ticket) {
        new HeldLease(ticket, Envelope.NO_NONCE, 0).abandon(LeaseOutcome.NONE, false);
    }

    CompletableFuture<Void> releaseAll() {
        return Futures.allOf(
                List.copyOf(heldByToken.values()).stream().map(lease -> lease.abandon(LeaseOutcome.NONE, false)));
    }

    /** Empty if a gap came during the fetch, so that other nodes could not tell which purges the response predates. */
    private Optional<StoredEnvelope> toStored(Envelope envelope, long nowMillis) {
        OptionalLong number = consumer.positions().toNumber(envelope.position());
        return number.isEmpty()
                ? Optional.empty()
                : Optional.of(StoredEnvelope.of(envelope, consumer.epoch(), number.getAsLong(), nowMillis));
    }

    private Optional<RelayStore.Head> toHead(Envelope envelope) {
        return toStored(envelope, clock.millis())
                .map(stored -> new RelayStore.Head(envelope.id(), stored.withoutBody()));
    }

    /** Any thread may call the methods of {@link Lease}. The rest runs on the loop. */
    private final class HeldLease implements Lease {
        private final Ticket ticket;
        private final long recordNonce;
        private final long nonce;
        private final long fillMillis;
        private long progressedMillis = loop.millis();
        private volatile boolean progressed;
        private @Nullable Future<?> renewal;
        private @Nullable RelayWriter relay;

        HeldLease(Ticket ticket, long recordNonce, long fillMillis) {
            this.ticket = ticket;
            this.recordNonce = recordNonce;
            this.nonce = consumer.nonce(recordNonce);
            this.fillMillis = fillMillis;
        }

        @Override
        public long nonce() {
            return nonce;
        }

        @Override
        public long token() {
            return ticket.token();
        }

        @Override
        public CompletionStage<Boolean> isAwaited() {
            return loop.call(
                    () -> client.send(store -> store.isAwaited(ticket, recordNonce))
                            .exceptionally(failure -> false),
                    () -> false);
        }

        @Override
        public void stream(Envelope head, GrowingBody body) {
            loop.run(() -> {
                if (heldByToken.containsKey(token()) && !relays.isFull()) {
                    relay = new RelayWriter(client, loop, relays, Leases.this::toHead, ticket, recordNonce, head, body);
                    relay.start();
                }
            });
        }

        @Override
        public void progressed() {
            progressed = true;
        }

        @Override
        public CompletionStage<Boolean> store(Envelope envelope) {
            return loop.call(() -> share(envelope), () -> true);
        }

        @Override
        public void unshareable(Reason reason, boolean replacesEntry, boolean lasting) {
            LeaseOutcome later = lasting ? LeaseOutcome.recentlyUnshareable(reason) : LeaseOutcome.NONE;
            loop.run(() -> abandon(LeaseOutcome.unshareable(reason, replacesEntry), replacesEntry, later));
        }

        @Override
        public void failed(int status, long retryAfterSeconds) {
            loop.run(() -> {
                withRelay(writer -> writer.failed(status));
                abandon(LeaseOutcome.failed(status, retryAfterSeconds), false);
            });
        }

        @Override
        public void overtaken(long position) {
            loop.run(() -> {
                long number = consumer.positions().toNumber(position).orElse(0);
                abandon(LeaseOutcome.overtaken(number), false);
            });
        }

        @Override
        public void release() {
            loop.run(() -> abandon(LeaseOutcome.NONE, false));
        }

        private void scheduleRenewal() {
            renewal = loop.after(leaseMillis / RENEWALS_PER_LEASE, this::renew);
        }

        private void renew() {
            if (progressed) {
                progressed = false;
                progressedMillis = loop.millis();
            }
            if (loop.millis() - progressedMillis >= fillMillis) {
                stopRenewing();
                return;
            }
            if (relay != null && relay.predatesGap()) {
                // Other nodes can neither follow this slow body nor use it later, so they must not wait for its end.
                abandon(LeaseOutcome.NONE, false);
                return;
            }
            scheduleRenewal();
            client.send(store -> store.renew(ticket, recordNonce, leaseMillis)).thenAccept(stillHeld -> {
                if (!stillHeld) {
                    stopRenewing();
                }
            });
        }

        private void stopRenewing() {
            heldByToken.remove(token(), this);
            if (renewal != null) {
                renewal.cancel(false);
            }
            withRelay(RelayWriter::stopOffering);
        }

        private void withRelay(Consumer<RelayWriter> action) {
            if (relay != null) {
                action.accept(relay);
            }
        }

        /** False only if the store says in time that the lease was lost. */
        private CompletableFuture<Boolean> share(Envelope envelope) {
            withRelay(RelayWriter::stopOffering);
            if (!envelope.body().retain()) {
                return abandon(LeaseOutcome.NOT_STORED, true);
            }
            CompletableFuture<Boolean> wasHeld = bodies.upload(ticket, envelope.body())
                    .thenCompose(uploaded -> complete(envelope))
                    .whenComplete((taken, failure) -> envelope.body().release())
                    .exceptionallyCompose(failure -> {
                        client.logIfBug(failure);
                        return abandon(LeaseOutcome.NOT_STORED, true);
                    });
            return client.unlessSlow(wasHeld).exceptionally(unreachable -> true);
        }

        private CompletableFuture<Boolean> complete(Envelope envelope) {
            long nowMillis = clock.millis();
            Freshness freshness = envelope.freshness();
            long usableMillis = freshness.usableUntilMillis() - nowMillis;
            if (usableMillis <= 0) {
                return abandon(LeaseOutcome.NOT_STORED, true);
            }
            StoredEnvelope stored = toStored(envelope, nowMillis).orElse(null);
            if (stored == null) {
                return abandon(LeaseOutcome.NONE, true);
            }
            stopRenewing();
            long keepMillis = freshness.isPinned() ? FleetStore.PINNED : usableMillis;
            return client.send(store ->
                            store.complete(ticket, recordNonce, envelope.key(), envelope.id(), stored, keepMillis))
                    .thenApply(taken -> {
                        if (taken) {
                            withRelay(writer -> writer.stored(envelope));
                        }
                        return taken;
                    });
        }

        private CompletableFuture<Boolean> abandon(LeaseOutcome outcome, boolean dropsEnvelope) {
            return abandon(outcome, dropsEnvelope, LeaseOutcome.NONE);
        }

        private CompletableFuture<Boolean> abandon(LeaseOutcome outcome, boolean dropsEnvelope, LeaseOutcome lasting) {
            stopRenewing();
            // Waiters that had not yet begun to follow never will now, so the relay may have no followers left.
            return client.send(store -> store.abandon(ticket, recordNonce, outcome, dropsEnvelope, lasting))
                    .whenComplete((wasHeld, failure) -> withRelay(RelayWriter::wake));
        }
    }
}
