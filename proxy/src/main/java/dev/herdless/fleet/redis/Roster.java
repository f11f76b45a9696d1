package dev.herdless.fleet.redis;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.herdless.fleet.FleetStatus;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The other nodes. It is kept here as well as in Redis, so that a reset of Redis cannot hide one from a receipt. */
final class Roster {
    private static final long LIVE_MILLIS = 3_000;

    /** How long a silent node is still expected to confirm. {@code fleet.lua} has the same. */
    private static final long MISSING_MILLIS = 60_000;

    /** @param name empty once it has left */
    private record Peer(String name, long heardMillis) {
        boolean hasLeft() {
            return name.isEmpty();
        }

        long silentMillis() {
            return nowMillis() - heardMillis;
        }

        boolean isLive() {
            return !hasLeft() && silentMillis() < LIVE_MILLIS;
        }
    }

    private final long selfId;
    private final String selfName;
    private final Map<Long, Peer> peers = new ConcurrentHashMap<>();
    private volatile int liveNodes = 1;

    Roster(long selfId, String selfName) {
        this.selfId = selfId;
        this.selfName = selfName;
    }

    /** Takes in the members as Redis lists them. */
    void update(RedisReply members) {
        while (members.hasMore()) {
            long id = members.number();
            Peer listed = new Peer(members.text(), nowMillis() - members.number());
            if (id != selfId) {
                peers.merge(id, listed, Roster::later);
            }
        }
        peers.values().removeIf(peer -> peer.silentMillis() > MISSING_MILLIS);
        liveNodes = 1 + (int) peers.values().stream().filter(Peer::isLive).count();
    }

    /** As last seen, so that an outage of Redis does not raise each node's share of an origin. */
    int liveNodes() {
        return liveNodes;
    }

    /** The names of those that must confirm a purge, by their ids. */
    Map<Long, String> expected() {
        Map<Long, String> names = new HashMap<>();
        peers.forEach((id, peer) -> {
            if (!peer.hasLeft()) {
                names.put(id, peer.name());
            }
        });
        return names;
    }

    List<FleetStatus.Node> nodes() {
        Stream<FleetStatus.Node> others = peers.values().stream()
                .filter(peer -> !peer.hasLeft())
                .map(peer -> new FleetStatus.Node(peer.name(), false, peer.isLive(), peer.silentMillis()));
        return Stream.concat(Stream.of(new FleetStatus.Node(selfName, true, true, 0)), others)
                .sorted(Comparator.comparing(FleetStatus.Node::name))
                .toList();
    }

    /** A snapshot may bring back an old heartbeat. */
    private static Peer later(Peer known, Peer listed) {
        return listed.hasLeft() || (!known.hasLeft() && listed.heardMillis() > known.heardMillis()) ? listed : known;
    }

    private static long nowMillis() {
        return NANOSECONDS.toMillis(System.nanoTime());
    }
}
