package dev.herdless.fleet.protocol;

import dev.herdless.fleet.FleetStatus;
import dev.herdless.fleet.protocol.FleetStore.Heartbeat;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The nodes of the fleet. Each node keeps this list in memory as well as in the store, so that a flush of the store
 * cannot hide a node from a receipt. The loop updates it, and any thread may read it.
 */
final class Roster {
    private static final long LIVE_MILLIS = 3_000;

    /** How long a silent node is still expected to confirm purges. {@code fleet.lua} has the same constant. */
    private static final long MISSING_MILLIS = 60_000;

    /** How long a silent node is listed as lost after that. {@code fleet.lua} has the same constant. */
    private static final long LOST_MILLIS = 86_400_000;

    /** @param name empty once the node has left */
    private record Peer(String name, long heardMillis) {
        boolean hasLeft() {
            return name.isEmpty();
        }
    }

    private final long selfId;
    private final String selfName;
    private final FleetLoop loop;
    private final Map<Long, Peer> peers = new ConcurrentHashMap<>();
    private final long startMillis;
    private volatile long updatedMillis;
    private volatile int liveNodes = 1;

    Roster(long selfId, String selfName, FleetLoop loop) {
        this.selfId = selfId;
        this.selfName = selfName;
        this.loop = loop;
        this.startMillis = loop.millis();
    }

    long selfId() {
        return selfId;
    }

    String selfName() {
        return selfName;
    }

    void update(List<Heartbeat> members) {
        updatedMillis = loop.millis();
        for (Heartbeat member : members) {
            if (member.nodeId() != selfId) {
                peers.merge(
                        member.nodeId(), new Peer(member.name(), loop.millis() - member.agoMillis()), Roster::later);
            }
        }
        peers.values().removeIf(peer -> silentMillis(peer) > (peer.hasLeft() ? MISSING_MILLIS : LOST_MILLIS));
        liveNodes = 1 + (int) peers.values().stream().filter(this::isLive).count();
    }

    /** The nodes that this one remembers, and that the store's list lacks. */
    List<Heartbeat> missingFrom(List<Heartbeat> members) {
        Map<Long, Peer> unlisted = new HashMap<>(peers);
        members.forEach(member -> unlisted.remove(member.nodeId()));
        return unlisted.entrySet().stream()
                .map(peer -> new Heartbeat(peer.getKey(), peer.getValue().name(), silentMillis(peer.getValue())))
                .toList();
    }

    /** As of the last update, so that an outage of the store does not raise each node's share of an origin's limits. */
    int liveNodes() {
        return liveNodes;
    }

    /** The names of the other nodes that must confirm a purge, by their ids. The caller may change the map. */
    Map<Long, String> expected() {
        Map<Long, String> names = new HashMap<>();
        peers.forEach((id, peer) -> {
            if (!peer.hasLeft() && !isLost(peer)) {
                names.put(id, peer.name());
            }
        });
        return names;
    }

    List<String> lost() {
        return peers.values().stream()
                .filter(this::isLost)
                .map(Peer::name)
                .sorted()
                .toList();
    }

    /** The ids of the lost nodes with this name. */
    List<Long> lost(String name) {
        return idsOf(peer -> isLost(peer) && peer.name().equals(name));
    }

    /** The ids that this node had before it was killed: those with its name that have been silent since before it started. */
    List<Long> earlierIds() {
        return idsOf(peer -> peer.name().equals(selfName) && peer.heardMillis() < startMillis);
    }

    boolean isLivePeer(long id) {
        Peer peer = peers.get(id);
        return peer != null && isLive(peer);
    }

    List<FleetStatus.Node> nodes() {
        Stream<FleetStatus.Node> others = peers.values().stream()
                .filter(peer -> !peer.hasLeft())
                .map(peer -> new FleetStatus.Node(peer.name(), false, isLive(peer), isLost(peer), silentMillis(peer)));
        return Stream.concat(Stream.of(new FleetStatus.Node(selfName, true, true, false, 0)), others)
                .sorted(Comparator.comparing(FleetStatus.Node::name))
                .toList();
    }

    private long silentMillis(Peer peer) {
        return loop.millis() - peer.heardMillis();
    }

    private List<Long> idsOf(Predicate<Peer> test) {
        return peers.entrySet().stream()
                .filter(peer -> test.test(peer.getValue()))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Judged at the last update, since without the store this node cannot tell who else is silent. */
    private boolean isLost(Peer peer) {
        return !peer.hasLeft() && updatedMillis - peer.heardMillis() > MISSING_MILLIS;
    }

    private boolean isLive(Peer peer) {
        return !peer.hasLeft() && silentMillis(peer) < LIVE_MILLIS;
    }

    /**
     * A store that is restored from a snapshot may list an older heartbeat than this node has seen. A node that
     * another has removed from the list is back as soon as it is heard again.
     */
    private static Peer later(Peer known, Peer listed) {
        return listed.hasLeft() || listed.heardMillis() > known.heardMillis() ? listed : known;
    }
}
