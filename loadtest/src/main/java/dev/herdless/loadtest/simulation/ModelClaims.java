package dev.herdless.loadtest.simulation;

import dev.herdless.fleet.Claim;
import dev.herdless.fleet.Lease;
import dev.herdless.fleet.Member;
import dev.herdless.http.Digest;
import dev.herdless.http.Reason;
import dev.herdless.loadtest.history.LeaseGrant;
import dev.herdless.loadtest.history.Site;
import dev.herdless.loadtest.simulation.ModelRedis.Acquired;
import dev.herdless.loadtest.simulation.ModelRedis.Parcel;
import dev.herdless.loadtest.simulation.ModelRedis.Ticket;
import dev.herdless.policy.Key;
import dev.herdless.runtime.Clock;
import dev.herdless.store.Envelope;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Asks for keys and holds leases, as {@code fleet.redis.Claims} and {@code Leases} do. */
final class ModelClaims {
    static final Claim ALONE = new Claim.Granted(new Lease.Local(Envelope.NO_NONCE));

    private static final int MAX_REJECTIONS = 3;
    private static final int RENEWALS_PER_LEASE = 4;

    private final Stage stage;
    private final World world;
    private final ModelRedis redis;
    private final ModelFleet fleet;
    private final ModelLink link;
    private final ModelFollower follower;
    private final Member member;
    private final Clock clock;
    private final List<Attempt> attempts = new ArrayList<>();
    private int openLeases;

    ModelClaims(Stage stage, ModelFleet fleet, ModelFollower follower, Member member, Clock clock) {
        this.stage = stage;
        this.world = stage.world();
        this.redis = stage.redis();
        this.fleet = fleet;
        this.link = fleet.link;
        this.follower = follower;
        this.member = member;
        this.clock = clock;
    }

    /** Granted, and not yet ended by the cache. */
    int openLeases() {
        return openLeases;
    }

    void acquire(Key key, long knownId, long fillMillis, CompletableFuture<Claim> claim) {
        Attempt attempt = new Attempt(key, knownId, fillMillis, claim);
        attempts.add(attempt);
        attempt.ask();
    }

    /** @param key null for all */
    void wake(@Nullable Key key) {
        for (Attempt attempt : List.copyOf(attempts)) {
            if (key == null || key.equals(attempt.key)) {
                attempt.woken.complete(null);
            }
        }
    }

    /** The outcome of a fetch that this entry of the broad stream overtook. */
    private record Overtaken(long number) implements LongFunction<Claim> {
        @Override
        public Claim apply(long nonce) {
            return notHeld(nonce);
        }
    }

    /** Redis could not hold the answer, so each waiter fetches its own. */
    static Claim notHeld(long nonce) {
        return new Claim.Granted(new Lease.Local(nonce));
    }

    private static Envelope restamped(Envelope was, long shiftMillis, long nonce, long position) {
        return new Envelope(
                was.id(),
                was.key(),
                was.head(),
                was.body(),
                was.coding(),
                was.tags(),
                was.freshness().shifted(shiftMillis),
                was.provenance(),
                nonce,
                position);
    }

    private final class Attempt {
        private final Key key;
        private final Digest resource;
        private final long knownId;
        private final long fillMillis;
        private final CompletableFuture<Claim> claim;
        private final long positionAtStart = member.position();
        private CompletableFuture<Void> woken = new CompletableFuture<>();
        private long awaitedToken;
        private long awaitedNonce;
        private boolean overtaken;
        private long rejectedId = Envelope.NO_ID;
        private int rejections;
        private long askedAtPosition;
        private long askedAtMillis;

        Attempt(Key key, long knownId, long fillMillis, CompletableFuture<Claim> claim) {
            this.key = key;
            this.resource = key.resourceDigest();
            this.knownId = knownId;
            this.fillMillis = fillMillis;
            this.claim = claim;
        }

        void ask() {
            if (!fleet.isUsable() || rejections > MAX_REJECTIONS) {
                end(ALONE);
                return;
            }
            woken = new CompletableFuture<>();
            askedAtPosition = member.position();
            askedAtMillis = clock.millis();
            Held lease = new Held(new Ticket(resource, key, world.random.nextLong() | 1), fillMillis);
            link.send(
                    () -> lease.noting(redis.acquire(
                            lease.ticket, knownId, rejectedId, awaitedToken, awaitedNonce, overtaken, fleet)),
                    reply -> read(lease, reply),
                    () -> {
                        lease.abandon(null, false, any -> {});
                        end(ALONE);
                    });
        }

        private void read(Held lease, Acquired reply) {
            if (reply instanceof Acquired.Found found) {
                open(found);
            } else if (reply instanceof Acquired.Granted granted) {
                lease.begin(granted.nonce());
                end(new Claim.Granted(lease));
            } else if (reply instanceof Acquired.Held held) {
                awaitedToken = held.token();
                awaitedNonce = held.nonce();
                CompletableFuture<Void> awaited = woken;
                link.loop.after((held.leftMillis() + 1) * 1_000_000, () -> awaited.complete(null));
                awaited.thenRun(() -> link.loop.after(0, this::ask));
            } else if (reply instanceof Acquired.Varies varies) {
                end(new Claim.Varies(varies.vary(), awaitedNonce != 0));
            } else if (reply instanceof Acquired.Ended ended && ended.outcome() instanceof Overtaken purge) {
                overtaken = purge.number
                        > follower.positions.toNumber(positionAtStart).orElse(0);
                awaitedToken = 0;
                ask();
            } else if (reply instanceof Acquired.Ended ended) {
                end(ended.outcome().apply(follower.nonce(ended.nonce())));
            }
        }

        private void open(Acquired.Found found) {
            Parcel parcel = found.parcel();
            OptionalLong position = parcel.epoch() == follower.epoch()
                    ? follower.positions.toPosition(parcel.number(), askedAtPosition)
                    : OptionalLong.empty();
            if (position.isEmpty()) {
                rejectedId = parcel.envelope().id();
                rejections++;
                ask();
            } else {
                long storedMillis = askedAtMillis - found.ageMillis();
                end(new Claim.Found(
                        restamped(parcel.envelope(), storedMillis, follower.nonce(found.nonce()), position.getAsLong()),
                        awaitedNonce != 0));
            }
        }

        private void end(Claim result) {
            attempts.remove(this);
            claim.complete(result);
        }
    }

    private final class Held implements Lease {
        private final Ticket ticket;
        private final long fillMillis;
        private @Nullable LeaseGrant tenure;
        private long recordNonce;
        private long nonce;
        private long renewUntilMillis;
        private boolean ended;

        Held(Ticket ticket, long fillMillis) {
            this.ticket = ticket;
            this.fillMillis = fillMillis;
        }

        Acquired noting(Acquired reply) {
            if (reply instanceof Acquired.Granted) {
                tenure = new LeaseGrant(ticket.key(), fleet.node, world.nanos());
                stage.history().add(tenure);
            }
            return reply;
        }

        void begin(long granted) {
            openLeases++;
            recordNonce = granted;
            nonce = follower.nonce(granted);
            renewUntilMillis = world.millis() + fillMillis;
            renewSoon();
        }

        @Override
        public long nonce() {
            return nonce;
        }

        @Override
        public CompletionStage<Boolean> store(Envelope envelope) {
            CompletableFuture<Boolean> accepted = new CompletableFuture<>();
            end(() -> {
                ModelLink.Deadline deadline = link.deadline(() -> accepted.complete(true));
                complete(envelope, held -> deadline.meet(() -> accepted.complete(held)));
            });
            return accepted;
        }

        @Override
        public void unshareable(Reason reason, boolean replacesEntry, boolean lasting) {
            end(() -> link.sendPatiently(
                    () -> redis.abandon(
                            ticket,
                            recordNonce,
                            any -> new Claim.Unshareable(reason, replacesEntry),
                            replacesEntry,
                            lasting ? reason : null),
                    held -> {},
                    () -> {}));
        }

        @Override
        public void failed(int status, long retryAfterSeconds) {
            end(() -> abandon(any -> new Claim.Failed(status, retryAfterSeconds), false, held -> {}));
        }

        @Override
        public void overtaken(long position) {
            end(() ->
                    abandon(new Overtaken(follower.positions.toNumber(position).orElse(0)), false, held -> {}));
        }

        @Override
        public void release() {
            end(() -> abandon(null, false, held -> {}));
        }

        private void end(Runnable ending) {
            if (ended) {
                throw new IllegalStateException("a lease was ended twice");
            }
            ended = true;
            openLeases--;
            link.loop.post(ending);
        }

        private void renewSoon() {
            link.loop.after(stage.terms().lease().toNanos() / RENEWALS_PER_LEASE, () -> {
                if (!ended && world.millis() < renewUntilMillis) {
                    renewSoon();
                    link.sendPatiently(
                            () -> redis.renew(ticket, recordNonce),
                            held -> renewUntilMillis = held ? renewUntilMillis : 0,
                            () -> {});
                }
            });
        }

        private void complete(Envelope envelope, Consumer<Boolean> held) {
            long keepMillis = envelope.freshness().usableUntilMillis() - clock.millis();
            OptionalLong number = follower.positions.toNumber(envelope.position());
            if (keepMillis <= 0 || number.isEmpty()) {
                abandon(keepMillis <= 0 ? ModelClaims::notHeld : null, true, held);
                return;
            }
            Parcel parcel =
                    new Parcel(restamped(envelope, -clock.millis(), 0, 0), follower.epoch(), number.getAsLong());
            link.sendPatiently(
                    () -> offer(parcel, keepMillis),
                    reply -> reply.ifPresentOrElse(held, () -> abandon(ModelClaims::notHeld, true, held)),
                    () -> held.accept(true));
        }

        /** On Redis's side. Empty if it is full. */
        private Optional<Boolean> offer(Parcel parcel, long keepMillis) {
            if (tenure != null) {
                tenure.offered(Site.fetchId(parcel.envelope().head().decoded().fields()), world.nanos());
            }
            return redis.isFull()
                    ? Optional.empty()
                    : Optional.of(redis.complete(ticket, recordNonce, parcel, keepMillis));
        }

        void abandon(@Nullable LongFunction<Claim> outcome, boolean dropsCopy, Consumer<Boolean> held) {
            link.sendPatiently(
                    () -> redis.abandon(ticket, recordNonce, outcome, dropsCopy, null), held, () -> held.accept(true));
        }
    }
}
