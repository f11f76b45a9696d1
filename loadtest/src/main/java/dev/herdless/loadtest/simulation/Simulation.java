package dev.herdless.loadtest.simulation;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;

import dev.herdless.config.Settings;
import dev.herdless.fleet.protocol.FleetTimings;
import dev.herdless.loadtest.history.Fault;
import dev.herdless.loadtest.history.Fault.Kind;
import dev.herdless.loadtest.history.History;
import dev.herdless.loadtest.history.Page;
import dev.herdless.loadtest.history.Site;
import dev.herdless.loadtest.history.Timings;
import dev.herdless.policy.route.Routes;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Produces one history from a seed: two or three nodes, and a few dozen reads, writes, purges and faults at random times.
 *
 * <p>A history uses only one or two pages, so that operations collide. It draws its own rates of changes, faults and
 * origin errors, and its own kinds of body, so that some histories are calm and others are mostly faults. Some also have a {@link Burst}. When the
 * last action is over, the nodes run until they are idle, and must then hold nothing and be able to use Redis.
 */
final class Simulation {
    /** A fifth of the defaults, so that a history of a few seconds sees leases expire and connections time out. */
    static final FleetTimings FLEET_TIMINGS =
            FleetTimings.of(ofMillis(100), ofSeconds(2)).dividedBy(5);

    static final Timings TIMINGS = new Timings(
            ofMillis(1000),
            ofMillis(300),
            ofMillis(1500),
            ofMillis(900),
            ofMillis(600),
            FLEET_TIMINGS.lease(),
            FLEET_TIMINGS.timeout(),
            // From an event loop to the fleet's thread, to Redis, and back the same way.
            ofNanos(4 * World.LONGEST_HOP_NANOS),
            ofMillis(20),
            ofMillis(12),
            ofMillis(420));

    private static final List<Page> PAGES = Page.inGroups(2);
    private static final Routes ROUTES = Settings.parse(
                    TIMINGS.routes("http://origin.test", DrawnContent.MAX_BODY_BYTES))
            .routes();
    private static final int ACTIONS = 40;
    private static final int BURST_ONE_IN = 8;
    private static final long LONGEST_FAULT_MILLIS = 1500;

    private final World world;
    private final History history = new History();
    private final ModelRedis redis;
    private final Stage stage;
    private final List<Page> pages;
    private final Site site;
    private final FakeOrigin origin;
    private final Workload workload;
    private final List<FakeNode> nodes = new ArrayList<>();
    private final @Nullable Burst burst;
    private final int actsLeftAtBurst;
    private final int changePercent;
    private final int faultPercent;
    private int nodesStarted;
    private long lastFaultEndsNanos;

    private Simulation(long seed, Omission omission) {
        world = new World(seed);
        redis = new ModelRedis(world, omission);
        stage = new Stage(world, history, TIMINGS, redis);
        Burst.Kind burstKind = world.oneIn(BURST_ONE_IN) ? anyOf(List.of(Burst.Kind.values())) : null;
        pages = burstKind == Burst.Kind.GROUP_WRITES ? twoPagesWithOneTag() : onePageOrTwo();
        site = new Site(history, pages, DrawnContent.draw(world));
        origin = new FakeOrigin(stage, site, anyOf(List.of(0, 0, 15, 50)), burstKind != null);
        workload = new Workload(stage, site, pages, () -> nodesStarted);
        burst = burstKind == null ? null : new Burst(stage, burstKind, workload, pages, nodes);
        actsLeftAtBurst = 1 + world.random.nextInt(ACTIONS);
        changePercent = anyOf(List.of(0, 6, 12, 25));
        faultPercent = anyOf(List.of(0, 4, 8, 16));
    }

    static History run(long seed, Omission omission) {
        return new Simulation(seed, omission).run();
    }

    private History run() {
        for (int left = world.random.nextInt(2, 4); left > 0; left--) {
            nodes.add(startNode());
        }
        world.outside.after(TIMINGS.slack().toNanos(), () -> act(ACTIONS));
        try {
            if (!world.run()) {
                history.anomaly("it never came to rest");
            }
        } catch (RuntimeException thrown) {
            stage.recordThrown(thrown);
        }
        workload.finish();
        nodes.forEach(node -> node.leftovers().forEach(history::anomaly));
        if (origin.hasOpenCalls()) {
            history.anomaly("a call to the origin was left open");
        }
        return history;
    }

    private List<Page> onePageOrTwo() {
        Page first = anyOf(PAGES);
        Page second = anyOf(PAGES);
        return world.oneIn(3) && !first.equals(second) ? List.of(first, second) : List.of(first);
    }

    private List<Page> twoPagesWithOneTag() {
        Page first = anyOf(PAGES);
        List<Page> others = new ArrayList<>(Site.groupOf(first, PAGES));
        others.remove(first);
        return List.of(first, anyOf(others));
    }

    private FakeNode startNode() {
        return new FakeNode(stage, nodesStarted++, ROUTES, origin);
    }

    private void act(int left) {
        if (burst != null && left == actsLeftAtBurst) {
            burst.start();
        }
        FakeNode node = anyOf(nodes);
        Page page = anyOf(pages);
        int draw = world.random.nextInt(100);
        if (draw < faultPercent) {
            injectFault(node);
        } else if (draw >= faultPercent + changePercent) {
            workload.read(node, page);
        } else if (world.oneIn(page.isStrict() ? 3 : 4) == page.isStrict()) {
            workload.purge(node, page);
        } else {
            workload.write(node, page);
        }
        if (world.oneIn(12)) {
            site.change(List.of(page));
            redis.replicate();
            node.onWorker(node.cache::sweep);
        }
        if (left > 1) {
            world.outside.after(gapNanos(), () -> act(left - 1));
        } else {
            world.stopPeriodicTasksAt(Math.max(world.nanos(), lastFaultEndsNanos)
                    + 2 * TIMINGS.recovery().toNanos());
        }
    }

    /** On the scale of a network hop, of a fetch, of the early-refresh window, or of a whole lifetime. */
    private long gapNanos() {
        int draw = world.random.nextInt(100);
        return world.upToMillis(draw < 30 ? 3 : draw < 65 ? 20 : draw < 92 ? 90 : 1200);
    }

    private void injectFault(FakeNode node) {
        long nanos = world.upToMillis(world.oneIn(2) ? 60 : LONGEST_FAULT_MILLIS);
        FakeNetwork network = node.network;
        FakeNetwork.Direction direction = anyOf(List.of(FakeNetwork.Direction.values()));
        switch (world.random.nextInt(14)) {
            case 0, 1, 2 -> inject(Kind.NODE_PAUSED, node.number, nanos, () -> node.pause(nanos));
            case 3 -> inject(Kind.NODE_KILLED, node.number, 0, () -> replace(node));
            case 4, 5 -> inject(Kind.REDIS_SILENT, node.number, nanos, () -> network.stall(direction, nanos));
            case 6 ->
                inject(Kind.REDIS_SILENT, node.number, nanos, () -> network.stallOpenConnections(direction, nanos));
            case 7 -> inject(Kind.REDIS_SILENT, node.number, nanos, () -> network.loseMessages(nanos));
            case 8 -> inject(Kind.REDIS_SILENT, node.number, nanos, () -> network.disconnect(nanos));
            case 9 -> inject(Kind.REDIS_SILENT, Fault.ALL_NODES, nanos, () -> stallRedis(nanos));
            case 10 -> inject(Kind.REDIS_FULL, Fault.ALL_NODES, nanos, () -> fillRedis(nanos));
            case 11 -> inject(Kind.REDIS_FLUSHED, Fault.ALL_NODES, 0, redis::flush);
            case 12 -> inject(Kind.REDIS_FLUSHED, Fault.ALL_NODES, 0, this::evictFleetKey);
            default -> inject(Kind.REDIS_FAILED_OVER, Fault.ALL_NODES, nanos, () -> failOver(nanos));
        }
    }

    private void replace(FakeNode node) {
        node.kill();
        nodes.set(nodes.indexOf(node), startNode());
    }

    private void stallRedis(long nanos) {
        nodes.forEach(node -> node.network.stall(FakeNetwork.Direction.COMMANDS, nanos));
    }

    private void fillRedis(long nanos) {
        redis.beFull(nanos);
        redis.resources().evictOneKindOfKey();
    }

    /** As {@code allkeys-lru} may. Unlike a flush, it leaves envelopes behind that the lost purges applied to. */
    private void evictFleetKey() {
        redis.streams().evict(anyOf(List.of(ModelStreams.FleetKey.values())));
    }

    private void failOver(long nanos) {
        redis.failOver();
        nodes.forEach(node -> node.network.disconnect(world.random.nextLong(nanos + 1)));
    }

    private void inject(Kind kind, int node, long nanos, Runnable fault) {
        history.add(new Fault(kind, node, world.nanos(), world.nanos() + nanos));
        lastFaultEndsNanos = Math.max(lastFaultEndsNanos, world.nanos() + nanos);
        fault.run();
    }

    private <T> T anyOf(List<T> choices) {
        return choices.get(world.random.nextInt(choices.size()));
    }
}
