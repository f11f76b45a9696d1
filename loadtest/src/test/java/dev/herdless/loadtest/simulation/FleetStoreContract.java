package dev.herdless.loadtest.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.herdless.fleet.protocol.CommandStats;
import dev.herdless.fleet.protocol.FleetStore;
import dev.herdless.fleet.protocol.FleetStore.Appended;
import dev.herdless.fleet.protocol.FleetStore.Awaited;
import dev.herdless.fleet.protocol.FleetStore.BroadHead;
import dev.herdless.fleet.protocol.FleetStore.Confirmation;
import dev.herdless.fleet.protocol.FleetStore.Heartbeat;
import dev.herdless.fleet.protocol.FleetStore.Joined;
import dev.herdless.fleet.protocol.FleetStore.Lookup;
import dev.herdless.fleet.protocol.FleetStore.StreamEntry;
import dev.herdless.fleet.protocol.FleetStore.StreamPage;
import dev.herdless.fleet.protocol.FleetStore.StreamPages;
import dev.herdless.fleet.protocol.FleetStore.StreamRange;
import dev.herdless.fleet.protocol.FleetStore.Subscriber;
import dev.herdless.fleet.protocol.FleetStore.Ticket;
import dev.herdless.fleet.protocol.FleetTimings;
import dev.herdless.fleet.protocol.LeaseOutcome;
import dev.herdless.fleet.protocol.Notice;
import dev.herdless.fleet.protocol.RelayStore.Batch;
import dev.herdless.fleet.protocol.RelayStore.Follower;
import dev.herdless.fleet.protocol.RelayStore.Head;
import dev.herdless.fleet.protocol.RelayStore.Offer;
import dev.herdless.fleet.protocol.RelayStore.State;
import dev.herdless.fleet.protocol.Session;
import dev.herdless.fleet.protocol.StoreConnector;
import dev.herdless.fleet.protocol.StoreException;
import dev.herdless.fleet.protocol.StoredEnvelope;
import dev.herdless.fleet.protocol.Urgency;
import dev.herdless.http.Body;
import dev.herdless.http.Digest;
import dev.herdless.http.EncodedHead;
import dev.herdless.http.Fields;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Vary;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.Preferences;
import dev.herdless.policy.route.Provenance;
import dev.herdless.policy.route.RouteOverride;
import dev.herdless.store.Purge;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * What a {@link FleetStore} must do. It runs against the simulation's model and against a real Redis, so that what the
 * simulation shows for the one holds for the other.
 */
@Timeout(60)
abstract class FleetStoreContract {
    private static final long LONG_MILLIS = 60_000;
    private static final long SHORT_MILLIS = 30;
    private static final String RELAY_CHANGED = "relay ";
    private static final Key KEY =
            new Key("/products/7", 1, false, "shop.test", Key.Audience.EVERYONE, "", Preferences.NONE);
    private static final Digest RESOURCE = KEY.resourceDigest();
    private static final Key IN_EUROPE = inRegion("eu");
    private static final LeaseOutcome FAILED = LeaseOutcome.failed(503, 7);
    private static final Notice URL_PURGE =
            new Notice.Purged(new Purge(Set.of(RESOURCE), Set.of(), Set.of(), false, false));
    private static final Notice TAG_PURGE =
            new Notice.Purged(new Purge(Set.of(), Set.of(), Set.of("shop"), false, true));
    private static final StoredEnvelope ENVELOPE = new StoredEnvelope(
            9,
            4,
            new Freshness(-5, 0, 1_000, 2_000, 3_000, 20, false),
            new Provenance(List.of(7L), List.of(), false),
            null,
            List.of("shop"),
            EncodedHead.of(new ResponseHead(200, new Fields())),
            4,
            Body.of(new byte[4]));

    private static final Offer OFFER = new Offer(new Head(21, ENVELOPE), IN_EUROPE.vary(), IN_EUROPE.digest());

    private long lastToken = 100;
    private Node a;
    private Node b;

    abstract StoreConnector connector();

    /** Starts the work on the fleet's loop, and waits for it. */
    abstract <T> T result(Supplier<CompletableFuture<T>> work);

    abstract void flush() throws Exception;

    abstract void evict(ModelStreams.FleetKey key) throws Exception;

    abstract void runOutOfMemory() throws Exception;

    /** Keeps the data. Connections made before it are not used afterwards. */
    abstract void changeReplicationId() throws Exception;

    void connectTwoNodes() {
        a = new Node(1);
        b = new Node(2);
    }

    @Test
    void oneNodeGetsTheLeaseAndTheOtherIsWokenToItsEnvelope() {
        Granted lease = a.lease(KEY);
        Lookup.Held held = (Lookup.Held) b.acquire(KEY);

        assertThat(held.token()).isEqualTo(lease.ticket.token());
        assertThat(held.nonce()).isEqualTo(lease.nonce);
        assertThat(held.leftMillis()).isBetween(LONG_MILLIS / 2, LONG_MILLIS);
        assertThat(a.complete(lease, KEY, 5)).isTrue();

        b.awaitMessage(KEY.digest());
        Lookup.Found found = (Lookup.Found) b.acquire(KEY, 0, 0, after(held));
        assertThat(found).extracting("nonce", "id", "token").containsExactly(lease.nonce, 5L, lease.ticket.token());
        assertThat(found.ageMillis()).isBetween(0L, LONG_MILLIS);
        assertThat(found.envelope())
                .extracting("epoch", "number", "freshness", "provenance", "tags", "inlineBody")
                .containsExactly(
                        9L, 4L, ENVELOPE.freshness(), ENVELOPE.provenance(), ENVELOPE.tags(), ENVELOPE.inlineBody());
    }

    @Test
    void aKnownOrRejectedEnvelopeIsSkipped() {
        a.complete(a.lease(KEY), KEY, 5);

        assertThat(b.acquire(KEY, 5, 0, Awaited.NOTHING)).isInstanceOf(Lookup.Granted.class);
        assertThat(a.acquire(KEY, 0, 5, Awaited.NOTHING)).isInstanceOf(Lookup.Held.class);
        assertThat(a.acquire(KEY, 6, 7, Awaited.NOTHING)).isInstanceOf(Lookup.Found.class);
    }

    @Test
    void findTakesNoLeaseAndDropDeletesTheEnvelope() {
        assertThat(b.find(KEY)).isEqualTo(new Lookup.Absent());
        a.complete(a.lease(KEY), KEY, 5);
        assertThat(b.find(KEY)).isInstanceOf(Lookup.Found.class);

        a.run(store -> store.drop(RESOURCE, KEY.digest()));

        assertThat(b.find(KEY)).isEqualTo(new Lookup.Absent());
    }

    @Test
    void anEnvelopeExpiresUnlessItIsPinned() {
        Key other = inRegion("us");
        a.complete(a.lease(other), other, 4, FleetStore.PINNED);
        a.complete(a.lease(IN_EUROPE), IN_EUROPE, 5, SHORT_MILLIS);

        pollUntil(() -> b.find(IN_EUROPE) instanceof Lookup.Absent);

        assertThat(b.find(other)).isInstanceOf(Lookup.Found.class);
        assertThat(b.find(KEY)).isEqualTo(new Lookup.Varies(other.vary()));
    }

    @Test
    void deletingTheRecordInvalidatesEnvelopesAndLeases() {
        Key other = inRegion("us");
        a.complete(a.lease(other), other, 4);
        Granted lease = a.lease(IN_EUROPE);
        assertThat(b.nonce(77)).isEqualTo(lease.nonce);

        b.deleteRecord();

        assertThat(b.nonce(77)).isEqualTo(77);
        assertThat(b.find(other)).isEqualTo(new Lookup.Absent());
        assertThat(a.complete(lease, IN_EUROPE, 5)).isFalse();
        assertThat(b.acquire(IN_EUROPE)).isEqualTo(new Lookup.Granted(77));
    }

    @Test
    void renewingAnInvalidatedLeaseEndsItAndWakesItsWaiters() {
        Granted lease = a.lease(KEY);
        b.acquire(KEY);
        b.deleteRecord();

        assertThat(a.renew(lease, LONG_MILLIS)).isFalse();

        b.awaitMessage(KEY.digest());
    }

    @Test
    void aWaiterDoesNotWaitAgainAfterAPurgeByUrl() {
        a.lease(KEY);
        Lookup.Held held = (Lookup.Held) b.acquire(KEY);
        a.deleteRecord();
        Granted next = a.lease(KEY);

        b.awaitMessage(KEY.digest());
        assertThat(b.acquire(KEY, 0, 0, after(held))).isEqualTo(new Lookup.Ended(next.nonce, LeaseOutcome.NOT_STORED));
    }

    @Test
    void aWaiterDoesNotWaitAgainAfterABroadPurge() {
        Granted lease = a.lease(KEY);

        assertThat(b.acquire(KEY, 0, 0, new Awaited(0, lease.nonce, true)))
                .isEqualTo(new Lookup.Ended(lease.nonce, LeaseOutcome.NOT_STORED));
    }

    @Test
    void anExpiredLeaseIsLostOnceAnotherIsGranted() {
        Granted lost = a.lease(KEY);
        assertThat(a.renew(lost, SHORT_MILLIS)).isTrue();

        pollUntil(() -> b.acquire(KEY) instanceof Lookup.Granted);

        assertThat(a.renew(lost, LONG_MILLIS)).isFalse();
        assertThat(a.abandon(lost, FAILED, true, FAILED)).isFalse();
        assertThat(a.complete(lost, KEY, 5)).isFalse();
        assertThat(a.acquire(KEY)).isInstanceOf(Lookup.Held.class);
    }

    @Test
    void anExpiredLeaseStillCountsIfNoOtherWasGranted() {
        Granted lease = a.lease(KEY);
        a.renew(lease, SHORT_MILLIS);
        a.takeTurn("timer", 2 * SHORT_MILLIS);
        pollUntil(() -> a.takeTurn("timer", 1));

        assertThat(a.complete(lease, KEY, 5)).isTrue();
    }

    @Test
    void anOutcomeIsOnlyForThoseWhoWaited() {
        Granted lease = a.lease(KEY);
        Lookup.Held held = (Lookup.Held) b.acquire(KEY);

        assertThat(a.abandon(lease, FAILED, false, LeaseOutcome.NONE)).isTrue();

        b.awaitMessage(KEY.digest());
        assertThat(b.acquire(KEY, 0, 0, after(held))).isEqualTo(new Lookup.Ended(lease.nonce, FAILED));
        assertThat(b.acquire(KEY)).isInstanceOf(Lookup.Granted.class);
    }

    @Test
    void aWaiterTakesOverALeaseThatEndsWithNoOutcome() {
        Granted lease = a.lease(KEY);
        Lookup.Held held = (Lookup.Held) b.acquire(KEY);

        a.abandon(lease, LeaseOutcome.NONE, false, LeaseOutcome.NONE);

        assertThat(b.acquire(KEY, 0, 0, after(held))).isEqualTo(new Lookup.Granted(lease.nonce));
    }

    @Test
    void aLastingOutcomeIsForEveryoneUntilItIsCleared() {
        a.complete(a.lease(KEY), KEY, 5);
        Granted refresh = a.lease(KEY, 5);

        a.abandon(refresh, LeaseOutcome.NONE, true, FAILED);

        assertThat(b.acquire(KEY)).isEqualTo(new Lookup.Ended(refresh.nonce, FAILED));
        b.run(store -> store.clearLastingOutcome(RESOURCE, KEY.digest()));
        assertThat(b.acquire(KEY)).isInstanceOf(Lookup.Granted.class);
    }

    @Test
    void varyNamesFollowTheLatestEnvelope() {
        a.complete(a.lease(KEY), IN_EUROPE, 5);
        assertThat(b.acquire(KEY)).isEqualTo(new Lookup.Varies(IN_EUROPE.vary()));
        assertThat(b.acquire(IN_EUROPE)).isInstanceOf(Lookup.Found.class);

        a.complete(a.lease(inRegion("us")), KEY, 6);

        assertThat(b.acquire(IN_EUROPE)).isEqualTo(new Lookup.Varies(KEY.vary()));
        assertThat(b.acquire(KEY)).isInstanceOf(Lookup.Found.class);
    }

    @Test
    void aSegmentIsReadBackAndAMissingOneIsEmpty() {
        a.run(store -> store.putSegment(RESOURCE, 8, 0, new byte[] {1, 2}));

        assertThat(b.segment(0)).containsExactly(1, 2);
        assertThat(b.segment(1)).isEmpty();
    }

    @Test
    void aFullStoreRefusesOnlyEnvelopesAndSegments() throws Exception {
        runOutOfMemory();
        Granted lease = a.lease(KEY);

        assertThatThrownBy(() -> a.complete(lease, KEY, 5)).hasCauseInstanceOf(StoreException.class);
        assertThatThrownBy(() -> a.run(store -> store.putSegment(RESOURCE, 8, 0, new byte[1])))
                .hasCauseInstanceOf(StoreException.class);
        assertThat(a.renew(lease, LONG_MILLIS)).isTrue();
        assertThat(a.abandon(lease, FAILED, true, LeaseOutcome.NONE)).isTrue();
        assertThat(a.append(TAG_PURGE, 0).number()).isEqualTo(1);
    }

    @Test
    void eachStreamNumbersItsOwnEntries() {
        long epoch = a.join().epoch();

        assertThat(a.append(TAG_PURGE, 0)).isEqualTo(new Appended(epoch, 1, List.of()));
        assertThat(a.append(URL_PURGE, 0).number()).isEqualTo(1);
        assertThat(a.append(URL_PURGE, 33).number()).isEqualTo(2);

        b.awaitMessage(a.id);
        StreamPages pages = b.follow(0, 1);
        assertThat(pages.epoch()).isEqualTo(epoch);
        assertThat(pages.broad().entries()).map(StreamEntry::notice).containsExactly(TAG_PURGE);
        assertThat(pages.narrow().entries())
                .extracting("number", "senderId", "receiptId", "format1", "notice")
                .containsExactly(tuple(2L, a.id, 33L, false, URL_PURGE));
        assertThat(b.broadHead()).isEqualTo(new BroadHead(epoch, 1));
        assertThat(b.join())
                .isEqualTo(new Joined(epoch, new StreamRange(0, 1), new StreamRange(0, 2), false, List.of()));
        assertThat(b.follow(5, 2).broad()).isEqualTo(new StreamPage(1, List.of()));
        assertThat(b.<Boolean>call(store -> store.mayBePurgedSinceFormat1(Digest.of("/other"))))
                .isTrue();
    }

    @Test
    void aLongStreamIsReadInPages() {
        IntStream.range(0, 201).forEach(i -> a.append(URL_PURGE, 0));

        StreamPage page = b.follow(0, 0).narrow();

        assertThat(page.head()).isEqualTo(201);
        assertThat(page.entries()).hasSize(200);
    }

    @Test
    void aConfirmationReachesTheSender() {
        a.join();
        b.join();
        assertThat(a.append(TAG_PURGE, 33).members()).map(Heartbeat::nodeId).containsExactlyInAnyOrder(a.id, b.id);
        StreamEntry entry = b.follow(0, 0).broad().entries().get(0);

        b.run(store -> store.confirm(entry));

        a.awaitMessage(new Confirmation(33, b.id, false));
    }

    @Test
    void aNodeThatLeavesIsListedWithoutItsName() {
        b.run(store -> store.heartbeat(b.id, "b"));
        b.run(store -> store.heartbeat(b.id, ""));

        a.awaitMessage(Node.CHANGED);
        List<Heartbeat> members = a.call(store -> store.heartbeat(a.id, "a"));
        assertThat(members).extracting("nodeId", "name").containsExactlyInAnyOrder(tuple(a.id, "a"), tuple(b.id, ""));
    }

    @Test
    void anOverrideAndItsEndAreGivenToNodesThatJoin() {
        a.append(
                new Notice.Overridden(new RouteOverride("shop", RouteOverride.Mode.FREEZE, Duration.ofMinutes(10))), 0);
        assertThat(b.join().overrides())
                .extracting("route", "mode")
                .containsExactly(tuple("shop", RouteOverride.Mode.FREEZE));

        a.append(new Notice.Overridden(new RouteOverride("shop", RouteOverride.Mode.OFF, Duration.ZERO)), 0);

        assertThat(b.join().overrides())
                .extracting("route", "mode")
                .containsExactly(tuple("shop", RouteOverride.Mode.OFF));
    }

    @Test
    void aNodeCanBeginAnEpochWhichEmptiesTheStreams() {
        long epoch = a.append(TAG_PURGE, 0).epoch();

        Joined joined = b.call(store -> store.join("b", false, true));

        assertThat(joined.epoch()).isNotEqualTo(epoch);
        assertThat(joined.broad()).isEqualTo(new StreamRange(0, 0));
        a.awaitMessage(Node.CHANGED);
    }

    @Test
    void aFlushEndsTheEpoch() throws Exception {
        long epoch = a.append(TAG_PURGE, 0).epoch();

        flush();

        assertThat(a.broadHead()).isEqualTo(new BroadHead(0, 0));
        assertThat(a.follow(1, 0).epoch()).isNotIn(epoch, 0L);
    }

    @Test
    void anEvictedStreamKeepsItsNumbering() throws Exception {
        long epoch = a.append(TAG_PURGE, 0).epoch();
        a.append(URL_PURGE, 0);

        evict(ModelStreams.FleetKey.BROAD);
        evict(ModelStreams.FleetKey.NARROW);

        assertThat(b.follow(0, 0).broad()).isEqualTo(new StreamPage(1, List.of()));
        a.append(TAG_PURGE, 0);
        assertThat(b.follow(0, 0).broad().entries()).map(StreamEntry::number).containsExactly(2L);
        assertThat(b.join())
                .isEqualTo(new Joined(epoch, new StreamRange(1, 2), new StreamRange(1, 1), false, List.of()));
    }

    @Test
    void evictingTheStateEndsTheEpochAndLeavesTheEnvelopes() throws Exception {
        a.complete(a.lease(KEY), KEY, 5);
        long epoch = a.append(TAG_PURGE, 0).epoch();

        evict(ModelStreams.FleetKey.STATE);

        assertThat(a.broadHead()).isEqualTo(new BroadHead(0, 0));
        StreamPages pages = a.follow(0, 0);
        assertThat(pages.epoch()).isNotIn(epoch, 0L);
        assertThat(pages.broad()).isEqualTo(new StreamPage(0, List.of()));
        assertThat(a.find(KEY)).isInstanceOf(Lookup.Found.class);
    }

    @Test
    void evictedMembersAreNotListedUntilTheirNextHeartbeat() throws Exception {
        b.join();

        evict(ModelStreams.FleetKey.MEMBERS);

        assertThat(a.append(TAG_PURGE, 33).members()).isEmpty();
        b.run(store -> store.heartbeat(b.id, "b"));
        assertThat(a.append(TAG_PURGE, 34).members()).map(Heartbeat::nodeId).containsExactly(b.id);
    }

    @Test
    void relistingAddsOnlyTheMembersThatAreNotListed() {
        b.join();

        a.run(store -> store.relist(List.of(new Heartbeat(b.id, "old name", 9_000), new Heartbeat(77, "away", 9_000))));

        List<Heartbeat> members = a.call(store -> store.heartbeat(a.id, "a"));
        assertThat(members)
                .filteredOn(member -> member.agoMillis() >= 9_000)
                .map(Heartbeat::name)
                .containsExactly("away");
    }

    @Test
    void theFirstJoinAfterAFailoverBeginsAnEpoch() throws Exception {
        long epoch = a.join().epoch();

        changeReplicationId();
        connectTwoNodes();

        assertThat(a.broadHead().epoch()).isEqualTo(epoch);
        long next = a.join().epoch();
        assertThat(next).isNotEqualTo(epoch);
        assertThat(b.join().epoch()).isEqualTo(next);
    }

    @Test
    void oneNodeGetsTheTurn() {
        assertThat(a.takeTurn("job", LONG_MILLIS)).isTrue();
        assertThat(b.takeTurn("job", LONG_MILLIS)).isFalse();
    }

    @Test
    void aRelayIsOfferedThenWantedThenOpenedThenFollowed() {
        Granted lease = a.lease(KEY);
        b.acquire(KEY);

        assertThat(a.offer(lease, LONG_MILLIS)).isFalse();
        b.awaitMessage(KEY.digest());
        assertThat(b.acquire(KEY, 21, 0, Awaited.NOTHING)).isInstanceOf(Lookup.Held.class);
        assertThat(a.offer(lease, LONG_MILLIS)).isFalse();
        assertThat(((Lookup.Held) b.acquire(KEY)).leftMillis()).isEqualTo(LONG_MILLIS / 4);
        a.awaitMessage(RELAY_CHANGED + lease.ticket.token());
        assertThat(a.offer(lease, LONG_MILLIS)).isTrue();
        assertThat(b.read(lease, 0, 9).state()).isEqualTo(State.GONE);
        assertThat(a.write(lease, 0, open(1, 2), 0)).hasValue(0);

        b.awaitMessage(RELAY_CHANGED + lease.ticket.token());
        assertThat(b.acquire(KEY))
                .extracting(
                        "nonce", "token", "offer.head.id", "offer.head.envelope.tags", "offer.vary", "offer.variant")
                .containsExactly(
                        lease.nonce, lease.ticket.token(), 21L, ENVELOPE.tags(), OFFER.vary(), OFFER.variant());
    }

    @Test
    void aRelayOutlivesItsLeaseAndIsCompleteOnlyAfterItsLastByte() {
        Granted lease = openRelay();
        b.deleteRecord();

        assertThat(b.read(lease, 0, 1)).usingRecursiveComparison().isEqualTo(open(1));
        assertThat(a.write(lease, 2, new Batch(new byte[] {3}, State.COMPLETE, OFFER.head()), 0))
                .hasValue(1);

        assertThat(b.read(lease, 1, 1)).usingRecursiveComparison().isEqualTo(open(2));
        assertThat(b.read(lease, 2, 9))
                .extracting("bytes", "state", "stored.id")
                .containsExactly(new byte[] {3}, State.COMPLETE, 21L);
        b.leave(lease);
        assertThat(b.read(lease, 0, 9).state()).isEqualTo(State.GONE);
    }

    @Test
    void aFollowerThatHasNotBegunCountsOnlyWhileTheLeaseHolds() {
        Granted lease = a.lease(KEY);
        a.offer(lease, LONG_MILLIS);
        b.acquire(KEY);

        b.deleteRecord();

        assertThat(a.offer(lease, LONG_MILLIS)).isFalse();
        assertThat(a.write(lease, 0, open(1), 0)).isEmpty();
    }

    @Test
    void aWriteThatDoesNotContinueTheRelayDeletesIt() {
        Granted lease = openRelay();

        assertThat(a.write(lease, 3, open(4), 0)).isEmpty();

        assertThat(b.read(lease, 0, 9).state()).isEqualTo(State.GONE);
    }

    @Test
    void aTrimmedRelayServesNobodyFromItsStart() {
        Granted lease = openRelay();
        int block = ModelRelays.BLOCK_BYTES;

        a.write(lease, 2, new Batch(new byte[2 * block], State.OPEN, null), block + 5);

        assertThat(b.read(lease, block - 1, 9).state()).isEqualTo(State.GONE);
        assertThat(b.read(lease, block, 2 * block).bytes()).hasSize(block + 2);
        assertThat(b.acquire(KEY)).isInstanceOf(Lookup.Held.class);
    }

    @Test
    void aRelayThatBrokeOffGivesNoMoreBytes() {
        Granted lease = openRelay();

        a.write(lease, 2, new Batch(new byte[0], State.BROKEN_OFF, null), 0);

        assertThat(b.read(lease, 0, 9)).extracting("bytes", "state").containsExactly(new byte[0], State.BROKEN_OFF);
    }

    @Test
    void aRelayExpiresWithoutItsHolderWhateverItsFollowersDo() {
        Granted lease = openRelay();

        a.offer(lease, SHORT_MILLIS);

        pollUntil(() -> b.read(lease, 0, 9).state() == State.GONE);
    }

    @Test
    void aFullStoreRefusesARelaysBytesButLetsItBeReadAndDeleted() throws Exception {
        Granted lease = openRelay();

        runOutOfMemory();

        assertThatThrownBy(() -> a.write(lease, 2, open(3), 0)).hasRootCauseInstanceOf(StoreException.class);
        assertThat(b.read(lease, 0, 9).bytes()).containsExactly(1, 2);
        a.run(store -> store.relays().delete(lease.ticket));
        assertThat(b.read(lease, 0, 9).state()).isEqualTo(State.GONE);
    }

    /** Node a has written the bytes 1 and 2, and node b has begun to follow. */
    private Granted openRelay() {
        Granted lease = a.lease(KEY);
        a.offer(lease, LONG_MILLIS);
        b.acquire(KEY);
        a.write(lease, 0, open(1, 2), 0);
        assertThat(b.acquire(KEY)).isInstanceOf(Lookup.Streaming.class);
        return lease;
    }

    private static Batch open(int... values) {
        byte[] bytes = new byte[values.length];
        IntStream.range(0, values.length).forEach(i -> bytes[i] = (byte) values[i]);
        return new Batch(bytes, State.OPEN, null);
    }

    private static Key inRegion(String region) {
        return KEY.varying(Vary.of(List.of("X-Region")), new Fields().add("X-Region", region), "127.0.0.1");
    }

    private static Awaited after(Lookup.Held held) {
        return new Awaited(held.token(), held.nonce(), false);
    }

    /** The condition must send a command, since that is what moves the model's clock. */
    private static void pollUntil(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            assertThat(Thread.interrupted()).as("timed out").isFalse();
        }
    }

    private record Granted(Ticket ticket, long nonce) {}

    /** One node's session, with calls that block. */
    private final class Node implements Subscriber {
        static final String CHANGED = "members or epoch changed";

        final long id;
        private final Queue<Object> messages = new ConcurrentLinkedQueue<>();
        private final FleetStore session;

        Node(long id) {
            this.id = id;
            FleetTimings timings = Simulation.FLEET_TIMINGS;
            // Nothing ticks it, so no command times out.
            Session unticked = new Session(timings, new CommandStats(), () -> 0, () -> {}, cause -> {});
            session = result(() -> connector().connect(unticked, id, this));
        }

        <T> T call(Function<FleetStore, CompletableFuture<T>> command) {
            return result(() -> command.apply(session));
        }

        void run(Function<FleetStore, CompletableFuture<?>> command) {
            call(store -> command.apply(store).thenApply(reply -> true));
        }

        Lookup acquire(Key key) {
            return acquire(key, 0, 0, Awaited.NOTHING);
        }

        Lookup acquire(Key key, long knownId, long rejectedId, Awaited awaited) {
            Ticket ticket = new Ticket(RESOURCE, key.digest(), ++lastToken);
            return call(store -> store.acquire(ticket, key, LONG_MILLIS, knownId, rejectedId, id, awaited));
        }

        boolean offer(Granted lease, long millis) {
            return call(store -> store.relays().offer(lease.ticket, lease.nonce, millis, OFFER));
        }

        OptionalLong write(Granted lease, long position, Batch batch, long keepFrom) {
            return call(
                    store -> store.relays().write(lease.ticket, lease.nonce, LONG_MILLIS, position, batch, keepFrom));
        }

        Batch read(Granted lease, long position, int maxBytes) {
            return call(store -> store.relays().read(follower(lease), LONG_MILLIS, position, maxBytes))
                    .batch();
        }

        void leave(Granted lease) {
            run(store -> store.relays().leave(follower(lease)));
        }

        private Follower follower(Granted lease) {
            return new Follower(RESOURCE, lease.ticket.token(), id);
        }

        Granted lease(Key key) {
            return lease(key, 0);
        }

        Granted lease(Key key, long knownId) {
            Lookup.Granted granted = (Lookup.Granted) acquire(key, knownId, 0, Awaited.NOTHING);
            return new Granted(new Ticket(RESOURCE, key.digest(), lastToken), granted.nonce());
        }

        Lookup find(Key key) {
            return call(store -> store.find(RESOURCE, key));
        }

        boolean renew(Granted lease, long millis) {
            return call(store -> store.renew(lease.ticket, lease.nonce, millis));
        }

        boolean complete(Granted lease, Key key, long envelopeId) {
            return complete(lease, key, envelopeId, LONG_MILLIS);
        }

        boolean complete(Granted lease, Key key, long envelopeId, long keepMillis) {
            return call(store -> store.complete(lease.ticket, lease.nonce, key, envelopeId, ENVELOPE, keepMillis));
        }

        boolean abandon(Granted lease, LeaseOutcome outcome, boolean dropsEnvelope, LeaseOutcome lasting) {
            return call(store -> store.abandon(lease.ticket, lease.nonce, outcome, dropsEnvelope, lasting));
        }

        long nonce(long fresh) {
            return call(store -> store.nonce(RESOURCE, fresh));
        }

        void deleteRecord() {
            run(store -> store.deleteRecord(RESOURCE, Urgency.URGENT));
        }

        byte[] segment(int index) {
            return call(store -> store.getSegment(RESOURCE, 8, index));
        }

        Joined join() {
            return call(store -> store.join("node " + id, true, false));
        }

        Appended append(Notice notice, long receiptId) {
            return call(store -> store.append(notice, receiptId, Urgency.URGENT));
        }

        StreamPages follow(long afterBroad, long afterNarrow) {
            return call(store -> store.follow(afterBroad, afterNarrow));
        }

        BroadHead broadHead() {
            return call(FleetStore::broadHead);
        }

        boolean takeTurn(String job, long millis) {
            return call(store -> store.takeTurn(job, "node " + id, millis));
        }

        void awaitMessage(Object message) {
            pollUntil(() -> {
                broadHead();
                return messages.contains(message);
            });
        }

        @Override
        public void streamGrew(long senderId) {
            messages.add(senderId);
        }

        @Override
        public void membersOrEpochChanged() {
            messages.add(CHANGED);
        }

        @Override
        public void leaseChanged(Digest variant) {
            messages.add(variant);
        }

        @Override
        public void relayChanged(long token) {
            messages.add(RELAY_CHANGED + token);
        }

        @Override
        public void confirmed(Confirmation confirmation) {
            messages.add(confirmation);
        }
    }
}
