package dev.herdless.fleet.protocol;

import dev.herdless.fleet.Member;
import dev.herdless.fleet.protocol.FleetStore.Confirmation;
import dev.herdless.fleet.protocol.FleetStore.Heartbeat;
import dev.herdless.http.Digest;
import dev.herdless.runtime.Clock;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * This node's membership of the fleet. It builds the parts of the protocol, passes the store's messages on to them,
 * sends the heartbeat, and decides whether the store may be used.
 *
 * <p>The heartbeat is also the protocol's retry timer. Each one reads the streams and resends the backlog, so neither
 * depends on a message arriving.
 */
final class Membership implements StoreClient.Observer {
    private static final int HEARTBEATS_TO_REPLACE = 2;
    private static final int HEARTBEATS_PER_USAGE_POLL = 10;

    /** A breaker that opens briefly, or a moment of catching up, is not worth a line in the log. */
    private static final int UNUSABLE_HEARTBEATS_TO_LOG = 6;

    private static final int MAX_LINES_PER_OUTAGE = 20;

    /** A heartbeat without a name says that the node has left. */
    private static final String LEFT = "";

    final Member member;
    final PurgePublisher publisher;
    final Claims claims;
    final EnvelopeReader envelopes;
    final StrictChecks checks;

    private final long nodeId;
    private final String nodeName;
    private final StoreClient client;
    private final FleetLoop loop;
    private final FleetTimings timings;
    private final FleetLog log;
    private final Roster roster;
    private final StreamConsumer consumer;
    private final Receipts receipts;
    private final Leases leases;
    private final Relays relays;
    private final Runnable onAttemptEnded;
    private final Set<String> loggedCauses = new HashSet<>();

    /** Empty once the node has recovered from it. */
    private volatile String outageCause = "connecting";

    private volatile StoreUsage usage = StoreUsage.UNKNOWN;
    private volatile boolean leaving;
    private long heartbeats;
    private int unusableHeartbeats;

    /** @param onAttemptEnded runs whenever the store has become usable, or has been found unusable */
    Membership(
            Member member,
            Roster roster,
            StoreClient client,
            FleetLoop loop,
            Clock clock,
            FleetTimings timings,
            Tokens tokens,
            FleetLog log,
            Runnable onAttemptEnded) {
        this.member = member;
        this.nodeId = roster.selfId();
        this.nodeName = roster.selfName();
        this.roster = roster;
        this.client = client;
        this.loop = loop;
        this.timings = timings;
        this.log = log;
        this.onAttemptEnded = onAttemptEnded;
        long receiptWaitMillis = timings.receiptWait().toMillis();
        BodyTransfer bodies = new BodyTransfer(client, member.budget());
        NoticeApplier applier = new NoticeApplier(nodeId, member, client, receiptWaitMillis);
        consumer = new StreamConsumer(nodeId, nodeName, client, applier, log, this::caughtUp);
        receipts = new Receipts(roster, loop, tokens, receiptWaitMillis);
        publisher = new PurgePublisher(client, consumer, receipts, new Backlog(loop), member);
        relays = new Relays(loop, timings.lease().toMillis(), member.budget());
        leases = new Leases(
                client, consumer, bodies, relays, loop, clock, timings.lease().toMillis());
        envelopes = new EnvelopeReader(client, consumer, bodies, member, clock);
        claims = new Claims(
                client, consumer, leases, envelopes, relays, clock, member, loop, tokens, this::isStoreUsable);
        checks = new StrictChecks(client, consumer, loop, tokens);
    }

    /** Whether the store responds in time, this node has all its purges, and it has all of this node's. From any thread. */
    boolean isStoreUsable() {
        return client.isResponsive() && consumer.isCaughtUp() && !publisher.hasUnsentPurges() && !leaving;
    }

    /** From any thread. */
    String whyUnusable() {
        String cause = outageCause;
        return cause.isEmpty() ? whyUnusableWhileConnected() : cause;
    }

    /** From any thread. */
    boolean mayHoldFormat1() {
        return consumer.hasSeenFormat1();
    }

    /** From any thread. */
    StoreUsage usage() {
        return usage;
    }

    void start() {
        client.start(this);
        loop.every(timings.heartbeat().toNanos(), this::heartbeat);
    }

    CompletableFuture<Void> leave() {
        leaving = true;
        consumer.stop();
        claims.wakeAll();
        return CompletableFuture.allOf(relays.interruptAll(), leases.releaseAll(), publisher.resend(), register(LEFT));
    }

    @Override
    public void connected() {
        consumer.heartbeat();
    }

    @Override
    public void disconnected(String cause) {
        unusableHeartbeats = 0;
        consumer.disconnected();
        claims.wakeAll();
        noteOutage(cause);
    }

    @Override
    public void streamGrew(long senderId) {
        if (senderId != nodeId) {
            consumer.read();
        }
    }

    @Override
    public void membersOrEpochChanged() {
        if (!leaving) {
            register(nodeName);
        }
        consumer.read();
    }

    @Override
    public void leaseChanged(Digest variant) {
        claims.wake(variant);
    }

    @Override
    public void relayChanged(long token) {
        relays.wake(token);
    }

    @Override
    public void confirmed(Confirmation confirmation) {
        receipts.confirmed(confirmation);
    }

    private void caughtUp() {
        pollUsage();
        CompletableFuture.allOf(register(nodeName), publisher.resend()).thenRun(this::noteRecovery);
    }

    private void heartbeat() {
        if (!client.isConnected() || leaving) {
            return;
        }
        client.checkConnections();
        consumer.heartbeat();
        register(nodeName);
        publisher.resend();
        if (++heartbeats % HEARTBEATS_PER_USAGE_POLL == 0) {
            pollUsage();
        }
        unusableHeartbeats = isStoreUsable() ? 0 : unusableHeartbeats + 1;
        if (unusableHeartbeats == UNUSABLE_HEARTBEATS_TO_LOG) {
            noteOutage(whyUnusableWhileConnected());
        }
        noteRecovery();
    }

    /**
     * If the store has lost its data, a node that is cut off cannot register again. So this node lists it, or else a
     * node that starts now would not expect it to confirm purges.
     */
    private CompletableFuture<Void> register(String name) {
        return client.send(store -> store.heartbeat(nodeId, name)).thenAccept(members -> {
            roster.update(members);
            // By then, a running node that has the same name has been heard.
            if (heartbeats >= HEARTBEATS_TO_REPLACE) {
                roster.earlierIds().forEach(this::forget);
            }
            List<Heartbeat> unlisted = roster.missingFrom(members);
            if (!unlisted.isEmpty()) {
                client.send(store -> store.relist(unlisted));
            }
        });
    }

    /** Lists the node as one that has left. */
    CompletableFuture<Void> forget(long id) {
        return client.send(store -> store.heartbeat(id, LEFT)).thenAccept(roster::update);
    }

    private void pollUsage() {
        client.send(FleetStore::usage).thenAccept(latest -> usage = latest);
    }

    private String whyUnusableWhileConnected() {
        return client.isResponsive()
                ? "this node has not caught up"
                : "it takes longer than " + timings.timeout().toMillis() + " ms to respond";
    }

    private void noteOutage(String cause) {
        if (!leaving && loggedCauses.size() < MAX_LINES_PER_OUTAGE && loggedCauses.add(cause)) {
            log.storeUnusable(cause);
        }
        outageCause = cause;
        onAttemptEnded.run();
    }

    private void noteRecovery() {
        if (!outageCause.isEmpty() && isStoreUsable()) {
            outageCause = "";
            loggedCauses.clear();
            log.storeUsable();
            onAttemptEnded.run();
        }
    }
}
