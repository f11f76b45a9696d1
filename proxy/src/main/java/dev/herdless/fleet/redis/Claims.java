package dev.herdless.fleet.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.fleet.Claim;
import dev.herdless.fleet.Lease;
import dev.herdless.fleet.redis.Leases.Ticket;
import dev.herdless.http.Digest;
import dev.herdless.http.Syntax;
import dev.herdless.http.Vary;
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
    private final Follower follower;
    private final Leases leases;
    private final Bodies bodies;
    private final BooleanSupplier usable;
    private final String wakeUps;
    private final Map<Digest, List<Attempt>> byVariant = new HashMap<>();

    Claims(Self self, Follower follower, Leases leases, Bodies bodies, BooleanSupplier usable) {
        this.self = self;
        this.follower = follower;
        this.leases = leases;
        this.bodies = bodies;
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
        private final Keys.Resource resource;
        private final long knownId;
        private final long fillMillis;
        private final CompletableFuture<Claim> claim = new CompletableFuture<>();

        /** It is there before Redis is asked, since the message may overtake the reply that says to wait for it. */
        private CompletableFuture<Void> woken = new CompletableFuture<>();

        /** Of the lease last waited for; 0 if none was. */
        private long awaitedToken;

        private long rejectedId = Envelope.NO_ID;
        private int rejections;
        private long askedAtPosition;
        private long askedAtMillis;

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
            askedAtPosition = self.member().position();
            askedAtMillis = self.clock().millis();
            Ticket ticket = new Ticket(resource, variant, Keys.newToken());
            self.link()
                    .send(query(ticket))
                    .thenAccept(reply -> read(ticket, reply))
                    .exceptionally(failure -> {
                        leases.disown(ticket);
                        giveUp(failure);
                        return null;
                    });
        }

        private Query query(Ticket ticket) {
            List<String> keys = new ArrayList<>(5);
            keys.add(resource.record());
            keys.add(resource.lease(variant));
            keys.add(resource.entry(variant));
            keys.add(resource.vary(key.vary().isEmpty() ? variant : key.base().digest()));
            if (waited()) {
                keys.add(resource.outcome(awaitedToken));
            }
            return Query.script(Script.ACQUIRE, keys)
                    .with(ticket.token())
                    .with(leases.leaseMillis())
                    .with(String.join(",", key.vary().names()))
                    .with(knownId)
                    .with(rejectedId)
                    .with(wakeUps);
        }

        private void read(Ticket ticket, ScriptResult reply) {
            switch (reply.text()) {
                case "found" -> open(reply);
                case "granted" -> end(new Claim.Granted(leases.granted(ticket, reply.number(), fillMillis)));
                case "held" -> await(reply.number(), reply.number());
                case "varies" -> end(varies(Vary.of(Syntax.split(reply.text(), ','))));
                default -> {
                    long nonce = follower.nonce(reply.number());
                    end(new Outcome(reply.text()).toClaim(nonce));
                }
            }
        }

        /** Names that Herdless cannot have written would send the caller round in a circle. */
        private Claim varies(Vary vary) {
            return vary.equals(key.vary()) || vary.matchesNothing() ? ALONE : new Claim.Varies(vary, waited());
        }

        private void await(long token, long leftMillis) {
            awaitedToken = token;
            Future<?> lapse = self.loop().after((leftMillis < 0 ? leases.leaseMillis() : leftMillis) + 1, this::wake);
            woken.thenRun(() -> {
                lapse.cancel(false);
                ask();
            });
        }

        private void open(ScriptResult reply) {
            long nonce = follower.nonce(reply.number());
            long id = reply.number();
            long storedMillis = askedAtMillis - reply.number();
            long token = reply.number();
            Parcel parcel = Parcel.read(reply.bytes());
            if (parcel == null || position(parcel).isEmpty()) {
                reject(id);
                return;
            }
            bodies.download(resource, token, parcel).whenComplete((body, failure) -> {
                OptionalLong position = position(parcel);
                if (failure != null) {
                    giveUp(failure);
                } else if (body.isEmpty() || position.isEmpty()) {
                    reject(id);
                } else {
                    end(new Claim.Found(
                            parcel.open(id, key, body.get(), storedMillis, nonce, position.getAsLong()), waited()));
                }
            });
        }

        private OptionalLong position(Parcel parcel) {
            return parcel.epoch() == follower.epoch()
                    ? follower.positions().toPosition(parcel.number(), askedAtPosition)
                    : OptionalLong.empty();
        }

        private void reject(long id) {
            rejectedId = id;
            rejections++;
            ask();
        }

        private boolean waited() {
            return awaitedToken != 0;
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
