package dev.herdless.fleet.protocol;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.fleet.Claim;
import dev.herdless.fleet.Lease;
import dev.herdless.fleet.Member;
import dev.herdless.fleet.protocol.FleetStore.Awaited;
import dev.herdless.fleet.protocol.FleetStore.Lookup;
import dev.herdless.fleet.protocol.FleetStore.Ticket;
import dev.herdless.http.Digest;
import dev.herdless.policy.key.Key;
import dev.herdless.runtime.Clock;
import dev.herdless.store.Envelope;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;

/**
 * Serves {@link Fleet#acquire}: asks the store for a key until that gives an envelope, a body to follow, the lease,
 * or a reason to stop.
 *
 * <p>While another node holds the lease, an attempt sends nothing. It asks again when the store says that the lease has
 * changed or, since that message may be lost and the holder may die, when the lease is due to expire. It also asks again
 * if it was given an envelope or a relay that it cannot use, and has the store skip that.
 *
 * <p>Whenever the store fails, the result is {@link #ALONE}, and the node fetches for itself.
 */
final class Claims {
    /** Permission to fetch without a lease. */
    static final Claim ALONE = new Claim.Granted(new Lease.Local(Envelope.NO_NONCE));

    private static final int MAX_KEYS = 65_536;

    /** Each rejection is of a different envelope, so this is only reached if others keep storing unusable ones. */
    private static final int MAX_REJECTIONS = 3;

    private final StoreClient client;
    private final StreamConsumer consumer;
    private final Leases leases;
    private final EnvelopeReader envelopes;
    private final Relays relays;
    private final Clock clock;
    private final Member member;
    private final FleetLoop loop;
    private final Tokens tokens;
    private final BooleanSupplier storeUsable;
    private final Map<Digest, List<Attempt>> byVariant = new HashMap<>();

    Claims(
            StoreClient client,
            StreamConsumer consumer,
            Leases leases,
            EnvelopeReader envelopes,
            Relays relays,
            Clock clock,
            Member member,
            FleetLoop loop,
            Tokens tokens,
            BooleanSupplier storeUsable) {
        this.client = client;
        this.consumer = consumer;
        this.leases = leases;
        this.envelopes = envelopes;
        this.relays = relays;
        this.clock = clock;
        this.member = member;
        this.loop = loop;
        this.tokens = tokens;
        this.storeUsable = storeUsable;
    }

    /**
     * @param knownId of an envelope or a relay to skip
     * @param rejectedId of another envelope to skip
     */
    CompletableFuture<Claim> acquire(Key key, long knownId, long rejectedId, long fillMillis) {
        if (byVariant.size() >= MAX_KEYS) {
            return completedFuture(ALONE);
        }
        Attempt attempt = new Attempt(key, knownId, rejectedId, fillMillis);
        byVariant.computeIfAbsent(attempt.variant, any -> new ArrayList<>(1)).add(attempt);
        attempt.ask();
        return attempt.claim;
    }

    /** @param variant the digest of the key whose lease has changed */
    void wake(Digest variant) {
        List.copyOf(byVariant.getOrDefault(variant, List.of())).forEach(Attempt::wake);
    }

    /** For when no more messages will arrive. */
    void wakeAll() {
        byVariant.values().stream().flatMap(List::stream).toList().forEach(Attempt::wake);
    }

    private final class Attempt {
        private final Key key;
        private final Digest resource;
        private final Digest variant;
        private final long knownId;
        private final long fillMillis;
        private final long positionAtStart = member.position();
        private final CompletableFuture<Claim> claim = new CompletableFuture<>();

        /** Replaced before each command, since the wake-up message may arrive before the reply that says to wait. */
        private CompletableFuture<Void> woken = new CompletableFuture<>();

        private Awaited awaited = Awaited.NOTHING;
        private long rejectedId;
        private int rejections;
        private long followerId = RelayStore.NO_FOLLOWER;
        private boolean mayFollow = true;

        Attempt(Key key, long knownId, long rejectedId, long fillMillis) {
            this.rejectedId = rejectedId;
            this.key = key;
            this.resource = key.resourceDigest();
            this.variant = key.digest();
            this.knownId = knownId;
            this.fillMillis = fillMillis;
        }

        void wake() {
            woken.complete(null);
        }

        void ask() {
            if (!storeUsable.getAsBoolean() || rejections > MAX_REJECTIONS) {
                finish(ALONE);
                return;
            }
            woken = new CompletableFuture<>();
            EnvelopeReader.SentAt sentAt = envelopes.now();
            Ticket ticket = new Ticket(resource, variant, tokens.next());
            if (mayFollow && followerId == RelayStore.NO_FOLLOWER) {
                // The first token is as random as an id needs to be. The id must then stay the same.
                followerId = ticket.token();
            }
            client.send(store ->
                            store.acquire(ticket, key, leases.leaseMillis(), knownId, rejectedId, followerId, awaited))
                    .thenAccept(lookup -> handle(ticket, sentAt, lookup))
                    .exceptionally(failure -> {
                        leases.releaseIfGranted(ticket);
                        giveUp(failure);
                        return null;
                    });
        }

        private void handle(Ticket ticket, EnvelopeReader.SentAt sentAt, Lookup lookup) {
            if (lookup instanceof Lookup.Found found) {
                read(sentAt, found);
            } else if (lookup instanceof Lookup.Granted granted) {
                finish(new Claim.Granted(leases.granted(ticket, granted.nonce(), fillMillis)));
            } else if (lookup instanceof Lookup.Streaming streaming) {
                follow(sentAt, streaming);
            } else if (lookup instanceof Lookup.Held held) {
                waitFor(held);
            } else if (lookup instanceof Lookup.Varies varies) {
                finish(EnvelopeReader.toClaim(key, varies, hasWaited()).orElse(ALONE));
            } else {
                leaseEnded((Lookup.Ended) lookup);
            }
        }

        private void read(EnvelopeReader.SentAt sentAt, Lookup.Found found) {
            envelopes.read(resource, key, sentAt, found).whenComplete((envelope, failure) -> {
                if (failure != null) {
                    giveUp(failure);
                } else if (envelope.isPresent()) {
                    finish(new Claim.Found(envelope.get(), hasWaited(), awaited.token()));
                } else {
                    rejectedId = found.id();
                    rejections++;
                    ask();
                }
            });
        }

        private void follow(EnvelopeReader.SentAt sentAt, Lookup.Streaming streaming) {
            RelayReader.Translator translator =
                    (head, writtenMillis) -> envelopes.read(key, sentAt, streaming.nonce(), head, writtenMillis);
            RelayStore.Follower follower = new RelayStore.Follower(resource, streaming.token(), followerId);
            RelayReader body = new RelayReader(client, loop, clock, relays, follower, translator);
            RelayStore.Offer offer = streaming.offer();
            Optional<Claim> usable = offer == null || relays.isFull()
                    ? Optional.empty()
                    : translator
                            .toEnvelope(offer.head(), sentAt.millis() - streaming.ageMillis())
                            .map(head ->
                                    new Claim.Streaming(head, offer.vary(), offer.variant(), body, streaming.token()));
            if (usable.isPresent()) {
                body.start();
                finish(usable.get());
            } else {
                body.interrupt();
                mayFollow = false;
                followerId = RelayStore.NO_FOLLOWER;
                ask();
            }
        }

        private void waitFor(Lookup.Held held) {
            if (leases.hasLostRelay(held.token())) {
                // The waiters would get nothing until the body ends, which may be after max_wait.
                finish(ALONE);
                return;
            }
            awaited = new Awaited(held.token(), held.nonce(), awaited.overtaken());
            long leftMillis = held.leftMillis() < 0 ? leases.leaseMillis() : held.leftMillis();
            Future<?> expiry = loop.after(leftMillis + 1, this::wake);
            woken.thenRun(() -> {
                expiry.cancel(false);
                ask();
            });
        }

        private void leaseEnded(Lookup.Ended ended) {
            OptionalLong purge = ended.outcome().overtakenBy();
            if (purge.isEmpty()) {
                finish(ended.outcome().toClaim(consumer.nonce(ended.nonce())));
                return;
            }
            // If the purge came after this attempt began, do not wait for another lease: on a key that is purged
            // often, every fetch would be overtaken in the same way.
            boolean purgedWhileWaiting = purge.getAsLong()
                    > consumer.positions().toNumber(positionAtStart).orElse(0);
            awaited = new Awaited(0, awaited.nonce(), purgedWhileWaiting);
            ask();
        }

        private boolean hasWaited() {
            return awaited.nonce() != 0;
        }

        private void giveUp(Throwable failure) {
            client.logIfBug(failure);
            finish(ALONE);
        }

        private void finish(Claim result) {
            byVariant.computeIfPresent(variant, (any, attempts) -> {
                attempts.remove(this);
                return attempts.isEmpty() ? null : attempts;
            });
            claim.complete(result);
        }
    }
}
