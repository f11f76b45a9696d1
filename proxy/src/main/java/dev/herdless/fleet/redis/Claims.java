package dev.herdless.fleet.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.fleet.Claim;
import dev.herdless.fleet.Lease;
import dev.herdless.fleet.redis.Leases.Ticket;
import dev.herdless.http.Digest;
import dev.herdless.policy.Key;
import dev.herdless.store.Envelope;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;

/** Asks Redis for keys, and waits while another node holds the lease. */
final class Claims {
    static final Claim ALONE = new Claim.Granted(new Lease.Local(Envelope.NO_NONCE));

    private static final int MAX_KEYS = 65_536;

    /** Each is another envelope, so this takes nodes that keep storing what this one cannot use. */
    private static final int MAX_REJECTIONS = 3;

    private final Self self;
    private final StreamConsumer follower;
    private final Leases leases;
    private final EnvelopeReader envelopes;
    private final BooleanSupplier usable;
    private final String wakeUps;
    private final Map<Digest, List<Attempt>> byVariant = new HashMap<>();

    Claims(Self self, StreamConsumer follower, Leases leases, EnvelopeReader envelopes, BooleanSupplier usable) {
        this.self = self;
        this.follower = follower;
        this.leases = leases;
        this.envelopes = envelopes;
        this.usable = usable;
        this.wakeUps = self.keys().wakeUps(self.id());
    }

    CompletableFuture<Claim> acquire(Key key, long knownId, long fillMillis) {
        if (byVariant.size() >= MAX_KEYS) {
            return completedFuture(ALONE);
        }
        Attempt attempt = new Attempt(key, knownId, fillMillis);
        byVariant.computeIfAbsent(attempt.variant, any -> new ArrayList<>(1)).add(attempt);
        attempt.ask();
        return attempt.claim;
    }

    /** @param variant the digest of the key whose lease has ended */
    void wake(String variant) {
        List.copyOf(byVariant.getOrDefault(Digest.parse(variant), List.of())).forEach(Attempt::wake);
    }

    /** For when messages may be lost. */
    void wakeAll() {
        byVariant.values().stream().flatMap(List::stream).toList().forEach(Attempt::wake);
    }

    private final class Attempt {
        private final Key key;
        private final Digest variant;
        private final RedisKeys.Resource resource;
        private final long knownId;
        private final long fillMillis;
        private final long positionAtStart = self.member().position();
        private final CompletableFuture<Claim> claim = new CompletableFuture<>();

        /** It is there before Redis is asked, since the message may overtake the reply that says to wait for it. */
        private CompletableFuture<Void> woken = new CompletableFuture<>();

        /** Of the lease whose outcome it asks for; else 0. */
        private long awaitedToken;

        private long awaitedNonce;

        /** Whether a purge by tag, prefix or all came while it waited, and overtook that fetch. */
        private boolean overtaken;

        private long rejectedId = Envelope.NO_ID;
        private int rejections;

        Attempt(Key key, long knownId, long fillMillis) {
            this.key = key;
            this.variant = key.digest();
            this.resource = self.keys().resource(key.resourceDigest());
            this.knownId = knownId;
            this.fillMillis = fillMillis;
        }

        void wake() {
            woken.complete(null);
        }

        void ask() {
            if (!usable.getAsBoolean() || rejections > MAX_REJECTIONS) {
                end(ALONE);
                return;
            }
            woken = new CompletableFuture<>();
            EnvelopeReader.Asked asked = envelopes.askingNow();
            Ticket ticket = new Ticket(resource, variant, RedisKeys.newToken());
            self.link()
                    .send(query(ticket))
                    .thenAccept(reply -> read(ticket, asked, reply))
                    .exceptionally(failure -> {
                        leases.disown(ticket);
                        giveUp(failure);
                        return null;
                    });
        }

        private RedisCommand query(Ticket ticket) {
            List<String> keys = new ArrayList<>(6);
            keys.add(resource.record());
            keys.add(resource.lease(variant));
            keys.add(resource.entry(variant));
            keys.add(resource.vary(key.vary().isEmpty() ? variant : key.base().digest()));
            keys.add(resource.unshareable(variant));
            if (awaitedToken != 0) {
                keys.add(resource.outcome(awaitedToken));
            }
            return RedisCommand.script(Script.ACQUIRE, keys)
                    .with(ticket.token())
                    .with(leases.leaseMillis())
                    .with(String.join(",", key.vary().names()))
                    .with(knownId)
                    .with(rejectedId)
                    .with(wakeUps)
                    .with(awaitedNonce)
                    .with(variant.toString())
                    .with(overtaken);
        }

        private void read(Ticket ticket, EnvelopeReader.Asked asked, RedisReply reply) {
            switch (reply.text()) {
                case "found" -> open(asked, EnvelopeReader.Stored.read(reply));
                case "granted" -> end(new Claim.Granted(leases.granted(ticket, reply.number(), fillMillis)));
                case "held" -> await(reply.number(), reply.number(), reply.number());
                case "varies" -> end(EnvelopeReader.varies(key, reply, waited()).orElse(ALONE));
                default -> ended(follower.nonce(reply.number()), new LeaseOutcome(reply.text()));
            }
        }

        private void ended(long nonce, LeaseOutcome outcome) {
            OptionalLong purge = outcome.overtakenBy();
            if (purge.isEmpty()) {
                end(outcome.toClaim(nonce));
                return;
            }
            overtaken = purge.getAsLong()
                    > follower.positions().toNumber(positionAtStart).orElse(0);
            awaitedToken = 0;
            ask();
        }

        private void await(long token, long recordNonce, long leftMillis) {
            awaitedToken = token;
            awaitedNonce = recordNonce;
            Future<?> lapse = self.loop().after((leftMillis < 0 ? leases.leaseMillis() : leftMillis) + 1, this::wake);
            woken.thenRun(() -> {
                lapse.cancel(false);
                ask();
            });
        }

        private void open(EnvelopeReader.Asked asked, EnvelopeReader.Stored stored) {
            envelopes.open(resource, key, asked, stored).whenComplete((envelope, failure) -> {
                if (failure != null) {
                    giveUp(failure);
                } else if (envelope.isEmpty()) {
                    reject(stored.id());
                } else {
                    end(new Claim.Found(envelope.get(), waited()));
                }
            });
        }

        private void reject(long id) {
            rejectedId = id;
            rejections++;
            ask();
        }

        private boolean waited() {
            return awaitedNonce != 0;
        }

        private void giveUp(Throwable failure) {
            self.link().excuse(failure);
            end(ALONE);
        }

        private void end(Claim result) {
            byVariant.computeIfPresent(variant, (any, attempts) -> {
                attempts.remove(this);
                return attempts.isEmpty() ? null : attempts;
            });
            claim.complete(result);
        }
    }
}
