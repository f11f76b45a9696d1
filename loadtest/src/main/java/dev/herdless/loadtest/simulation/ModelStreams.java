package dev.herdless.loadtest.simulation;

import dev.herdless.fleet.protocol.FleetStore;
import dev.herdless.fleet.protocol.FleetStore.Appended;
import dev.herdless.fleet.protocol.FleetStore.BroadHead;
import dev.herdless.fleet.protocol.FleetStore.Heartbeat;
import dev.herdless.fleet.protocol.FleetStore.Joined;
import dev.herdless.fleet.protocol.FleetStore.StreamEntry;
import dev.herdless.fleet.protocol.FleetStore.StreamPage;
import dev.herdless.fleet.protocol.FleetStore.StreamPages;
import dev.herdless.fleet.protocol.FleetStore.StreamRange;
import dev.herdless.fleet.protocol.FleetStore.Subscriber;
import dev.herdless.fleet.protocol.Notice;
import dev.herdless.policy.route.RouteOverride;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The model of Redis's keys for the fleet as a whole: the epoch, the streams, the members, the overrides and the turns.
 * Each method does what the Lua script of its name does. No node writes format 1 here, and a history is too short for a
 * stream to be trimmed, though it may be evicted.
 */
final class ModelStreams {
    private static final long NO_EPOCH = 0;
    private static final int PAGE = 200;
    private static final long MISSING_MILLIS = 60_000;
    private static final long LOST_MILLIS = 86_400_000;

    enum FleetKey {
        STATE,
        MEMBERS,
        BROAD,
        NARROW
    }

    private record Stored(long atMillis, long senderId, long receiptId, Notice notice) {}

    private record Registration(String name, long atMillis) {}

    private record ActiveOverride(RouteOverride.Mode mode, long untilMillis) {}

    private final World world;
    private final Consumer<Consumer<Subscriber>> broadcast;

    /** An entry's number is its index plus one. */
    private final List<Stored> broad = new ArrayList<>();

    private final List<Stored> narrow = new ArrayList<>();
    private final Map<Long, Registration> members = new LinkedHashMap<>();
    private final Map<String, ActiveOverride> overrides = new LinkedHashMap<>();
    private final Map<String, Long> turnsUntilMillis = new HashMap<>();
    private long epoch = NO_EPOCH;

    // How many of each stream's first entries have been evicted.
    private int broadLost;
    private int narrowLost;

    /** The replication id known to the node that began the epoch. */
    private long epochReplicationId;

    ModelStreams(World world, Consumer<Consumer<Subscriber>> broadcast) {
        this.world = world;
        this.broadcast = broadcast;
    }

    ModelStreams copy() {
        ModelStreams copy = new ModelStreams(world, broadcast);
        copy.broad.addAll(broad);
        copy.narrow.addAll(narrow);
        copy.members.putAll(members);
        copy.overrides.putAll(overrides);
        copy.turnsUntilMillis.putAll(turnsUntilMillis);
        copy.epoch = epoch;
        copy.broadLost = broadLost;
        copy.narrowLost = narrowLost;
        copy.epochReplicationId = epochReplicationId;
        return copy;
    }

    void evict(FleetKey key) {
        switch (key) {
            case STATE -> epoch = NO_EPOCH;
            case MEMBERS -> members.clear();
            case BROAD -> broadLost = broad.size();
            case NARROW -> narrowLost = narrow.size();
        }
    }

    Joined join(long nodeId, long replicationId, String name, boolean justConnected, boolean newEpoch) {
        if (newEpoch || epoch == NO_EPOCH || (justConnected && epochReplicationId != replicationId)) {
            beginEpoch(replicationId);
        }
        members.put(nodeId, new Registration(name, world.millis()));
        broadcast.accept(Subscriber::membersOrEpochChanged);
        List<RouteOverride> active = new ArrayList<>();
        overrides.forEach((route, override) -> {
            long leftMillis = override.untilMillis - world.millis();
            if (leftMillis > 0) {
                active.add(new RouteOverride(route, override.mode, Duration.ofMillis(leftMillis)));
            }
        });
        return new Joined(
                epoch,
                new StreamRange(broadLost, broad.size()),
                new StreamRange(narrowLost, narrow.size()),
                false,
                active);
    }

    List<Heartbeat> heartbeat(long nodeId, String name) {
        members.put(nodeId, new Registration(name, world.millis()));
        if (name.isEmpty()) {
            broadcast.accept(Subscriber::membersOrEpochChanged);
        }
        return members();
    }

    boolean relist(List<Heartbeat> lost) {
        lost.forEach(member -> members.putIfAbsent(
                member.nodeId(), new Registration(member.name(), world.millis() - member.agoMillis())));
        return true;
    }

    Appended append(long nodeId, long replicationId, Notice notice, long receiptId) {
        requireEpoch(replicationId);
        List<Stored> stream = notice.isBroad() ? broad : narrow;
        stream.add(new Stored(world.millis(), nodeId, receiptId, notice));
        broadcast.accept(subscriber -> subscriber.streamGrew(nodeId));
        if (notice instanceof Notice.Overridden overridden) {
            remember(overridden.override());
        }
        return new Appended(epoch, stream.size(), receiptId == FleetStore.NO_RECEIPT ? List.of() : members());
    }

    StreamPages follow(long replicationId, long afterBroad, long afterNarrow) {
        requireEpoch(replicationId);
        return new StreamPages(
                epoch, page(broad, Math.max(broadLost, afterBroad)), page(narrow, Math.max(narrowLost, afterNarrow)));
    }

    BroadHead broadHead() {
        return new BroadHead(epoch, epoch == NO_EPOCH ? 0 : broad.size());
    }

    boolean takeTurn(String job, long holdMillis) {
        boolean free = turnsUntilMillis.getOrDefault(job, 0L) <= world.millis();
        if (free) {
            turnsUntilMillis.put(job, world.millis() + holdMillis);
        }
        return free;
    }

    private void remember(RouteOverride override) {
        ActiveOverride earlier = overrides.get(override.route());
        boolean endsEarlier = override.mode() == RouteOverride.Mode.OFF && earlier != null;
        long untilMillis = earlier != null && endsEarlier
                ? earlier.untilMillis
                : world.millis() + override.duration().toMillis();
        overrides.put(override.route(), new ActiveOverride(override.mode(), untilMillis));
    }

    private void requireEpoch(long replicationId) {
        if (epoch == NO_EPOCH) {
            beginEpoch(replicationId);
        }
    }

    private void beginEpoch(long replicationId) {
        broad.clear();
        narrow.clear();
        broadLost = 0;
        narrowLost = 0;
        epoch = world.tokens.next();
        epochReplicationId = replicationId;
        broadcast.accept(Subscriber::membersOrEpochChanged);
    }

    private StreamPage page(List<Stored> stream, long after) {
        List<StreamEntry> entries = new ArrayList<>();
        for (int index = (int) after; index < stream.size() && entries.size() < PAGE; index++) {
            Stored stored = stream.get(index);
            entries.add(new StreamEntry(
                    index + 1,
                    world.millis() - stored.atMillis,
                    stored.senderId,
                    stored.receiptId,
                    false,
                    stored.notice));
        }
        return new StreamPage(stream.size(), entries);
    }

    List<Heartbeat> members() {
        List<Heartbeat> listed = new ArrayList<>();
        members.forEach((nodeId, member) -> {
            long agoMillis = world.millis() - member.atMillis;
            if (agoMillis < (member.name.isEmpty() ? MISSING_MILLIS : LOST_MILLIS)) {
                listed.add(new Heartbeat(nodeId, member.name, agoMillis));
            }
        });
        return listed;
    }
}
