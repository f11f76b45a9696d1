package dev.herdless.fleet.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.fleet.Member;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One node's life in the fleet: wires the parts, beats its heart, and knows whether Redis can be relied on. */
final class Membership {
    private static final Logger LOG = LoggerFactory.getLogger(RedisFleet.class);
    private static final long BEAT_MILLIS = 500;
    private static final int BEATS_PER_SURVEY = 10;

    /** A hiccup of the breaker is not worth a line, nor is a moment of catching up. */
    private static final int BAD_BEATS_TO_REPORT = 6;

    private static final int MAX_LINES_PER_OUTAGE = 20;

    final PurgePublisher announcer;
    final Claims claims;
    final EnvelopeReader envelopes;
    final StrictChecks checks;

    private final Self self;
    private final StoreClient link;
    private final RedisSettings settings;
    private final Roster roster;
    private final StreamConsumer follower;
    private final Receipts receipts;
    private final Leases leases;
    private final CompletableFuture<Void> firstAttempt;
    private final Set<String> reported = new HashSet<>();

    private volatile String trouble = "connecting";
    private volatile StoreUsage usage = StoreUsage.UNKNOWN;
    private volatile boolean leaving;
    private long beats;
    private int badBeats;

    Membership(Self self, RedisSettings settings, Roster roster, CompletableFuture<Void> firstAttempt) {
        this.self = self;
        this.link = self.link();
        this.settings = settings;
        this.roster = roster;
        this.firstAttempt = firstAttempt;
        BodyTransfer bodies = new BodyTransfer(link);
        follower = new StreamConsumer(self, this::caughtUp);
        receipts = new Receipts(roster, self.loop());
        announcer = new PurgePublisher(self, follower, receipts);
        leases = new Leases(self, follower, bodies, settings.lease().toMillis());
        envelopes = new EnvelopeReader(self, follower, bodies);
        claims = new Claims(self, follower, leases, envelopes, this::isUsable);
        checks = new StrictChecks(self, follower);
    }

    /** From any thread. */
    boolean isUsable() {
        return link.isAnswering() && follower.isCaughtUp() && !announcer.isOwing() && !leaving;
    }

    /** From any thread: why Redis is not usable. */
    String trouble() {
        String cause = trouble;
        return cause.isEmpty() ? hindrance() : cause;
    }

    /** From any thread. */
    boolean mayHoldFormat1() {
        return follower.hasMetFormat1();
    }

    Member member() {
        return self.member();
    }

    StoreUsage usage() {
        return usage;
    }

    void start() {
        RedisKeys keys = self.keys();
        link.start(
                Map.of(
                        keys.bell(), this::rung,
                        keys.wakeUps(self.id()), claims::wake,
                        keys.confirmations(self.id()), receipts::confirmed),
                follower::heartbeat,
                this::disconnected);
        self.loop().events().scheduleWithFixedDelay(this::beat, BEAT_MILLIS, BEAT_MILLIS, MILLISECONDS);
    }

    CompletableFuture<Void> leave() {
        leaving = true;
        follower.stop();
        claims.wakeAll();
        return CompletableFuture.allOf(leases.releaseAll(), announcer.resend(), announce(""));
    }

    /** @param sender empty if it was rung for a change of the members or the epoch */
    private void rung(String sender) {
        if (sender.isEmpty() && !leaving) {
            announce(self.name());
        }
        if (!sender.equals(Long.toString(self.id()))) {
            follower.read();
        }
    }

    private void caughtUp() {
        survey();
        CompletableFuture.allOf(announce(self.name()), announcer.resend()).thenRun(this::noteRecovery);
    }

    private void disconnected(String cause) {
        badBeats = 0;
        follower.disconnected();
        claims.wakeAll();
        report(cause);
    }

    private void beat() {
        if (!link.isConnected() || leaving) {
            return;
        }
        link.patrol();
        follower.heartbeat();
        announce(self.name());
        announcer.resend();
        if (++beats % BEATS_PER_SURVEY == 0) {
            survey();
        }
        badBeats = isUsable() ? 0 : badBeats + 1;
        if (badBeats == BAD_BEATS_TO_REPORT) {
            report(hindrance());
        }
        noteRecovery();
    }

    private CompletableFuture<Void> announce(String name) {
        return link.send(
                        link.fleetScript(Script.BEAT).with(self.id()).with(name).patient())
                .thenAccept(roster::update);
    }

    private void survey() {
        StoreUsage.survey(link).thenAccept(sum -> usage = sum);
    }

    private String hindrance() {
        return link.isAnswering()
                ? "this node has not caught up"
                : "it takes longer than " + settings.timeout().toMillis() + " ms to answer";
    }

    private void report(String cause) {
        if (!leaving && reported.size() < MAX_LINES_PER_OUTAGE && reported.add(cause)) {
            LOG.warn("Redis at {} cannot be used, so this node serves alone: {}", settings.displayUrl(), cause);
        }
        trouble = cause;
        firstAttempt.complete(null);
    }

    private void noteRecovery() {
        if (!trouble.isEmpty() && isUsable()) {
            trouble = "";
            reported.clear();
            LOG.info("Sharing through Redis at {}", settings.displayUrl());
            firstAttempt.complete(null);
        }
    }
}
