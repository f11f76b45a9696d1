package dev.herdless.loadtest.simulation;

import static java.util.Objects.requireNonNull;

import dev.herdless.budget.BufferBudget;
import dev.herdless.cache.Cache;
import dev.herdless.cache.CacheListener;
import dev.herdless.cache.audit.AuditResult;
import dev.herdless.fleet.FleetStatus;
import dev.herdless.fleet.Receipt;
import dev.herdless.fleet.protocol.SharedFleet;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Request;
import dev.herdless.loadtest.history.Page;
import dev.herdless.loadtest.history.Read;
import dev.herdless.origin.Origin;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.Routes;
import dev.herdless.runtime.Clock;
import dev.herdless.store.Purge;
import dev.herdless.verify.Verifiers;
import io.netty.handler.codec.http.HttpMethod;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A real cache and a real fleet protocol, with two event loops, a worker, a thread for the fleet, and its own clock. */
final class FakeNode implements Clock, CacheListener {
    /** Nothing is evicted, since the checker expects an entry to stay. */
    private static final long MEMORY_BYTES = 4 << 20;

    private static final String HOST = "site.test";

    final int number;
    final Cache cache;
    final FakeNetwork network;
    final FleetRecorder recorder;

    private final AuditedFleet fleet;
    private final Stage stage;
    private final World world;
    private final BufferBudget budget = new BufferBudget(256 << 20, MEMORY_BYTES);
    private final long clockOffsetNanos;
    private final List<FakeLoop> loops;
    private final List<World.Lane> threads;
    private final List<FakeClient> clients = new ArrayList<>();
    private int unreported;

    FakeNode(Stage stage, int number, Routes routes, Origin origin) {
        this.number = number;
        this.stage = stage;
        world = stage.world();
        clockOffsetNanos = world.random.nextLong(-1L << 50, 1L << 50);
        threads = List.of(world.newLane(), world.newLane(), world.newLane(), world.newLane());
        loops = List.of(new FakeLoop(world, threads.get(0)), new FakeLoop(world, threads.get(1)));
        recorder = new FleetRecorder(stage, number);
        network = new FakeNetwork(world, stage.redis(), threads.get(2), recorder);
        FakeLoop fleetLoop = new FakeLoop(world, threads.get(2));
        fleet = new AuditedFleet(
                new SharedFleet(
                        name(number), network, Simulation.FLEET_TIMINGS, fleetLoop, this, world.tokens, recorder),
                stage.history());
        cache = new Cache(
                routes,
                Map.of("site", origin),
                MEMORY_BYTES,
                budget,
                fleet,
                this,
                loops.get(0),
                threads.get(3)::post,
                threads.get(3)::post,
                threads.get(3)::post,
                new Verifiers.Threads(threads.get(3)::post, threads.get(3)::post),
                this,
                () -> 1 - world.random.nextDouble());
        fleet.join(cache.member());
        loops.forEach(loop -> loop.observeTimers(this::checkTimerIsNeeded));
    }

    private void checkTimerIsNeeded() {
        if (unreported == 0 && cache.stats().flights() == 0) {
            stage.history().anomaly("a timer outlived every request and flight of node " + number);
        }
    }

    /** The node's name in receipts. */
    static String name(int number) {
        return Integer.toString(number);
    }

    /** @param leaveAfterNanos how long the client waits before it leaves; 0 if it never does */
    void send(
            HttpMethod method,
            Page page,
            Fields fields,
            Read.Pace pace,
            long leaveAfterNanos,
            FakeClient.Observer observer) {
        FakeLoop loop = loops.get(world.random.nextInt(loops.size()));
        Request request =
                new Request(method, page.path(), fields.add(Header.HOST, HOST), HOST, false, "1.1", "192.0.2.1", 0);
        FakeClient client = new FakeClient(stage, request, pace, loop, observer);
        clients.add(client);
        loop.execute(() -> {
            unreported++;
            cache.handle(client);
            if (leaveAfterNanos > 0) {
                loop.lane().after(leaveAfterNanos, client::leave);
            }
        });
    }

    void onWorker(Runnable task) {
        threads.get(3).post(task);
    }

    /** Pauses the whole process, or only one of its threads. */
    void pause(long nanos) {
        if (world.oneIn(3)) {
            threads.get(world.random.nextInt(threads.size())).stall(nanos);
        } else {
            threads.forEach(thread -> thread.stall(nanos));
        }
    }

    void kill() {
        threads.forEach(World.Lane::close);
        clients.forEach(FakeClient::vanish);
    }

    /** What is wrong with it once nothing more happens: something that it still holds, or a Redis that it cannot use. */
    List<String> leftovers() {
        Cache.Stats stats = cache.stats();
        FleetStatus.Redis redis = requireNonNull(fleet.status().redis());
        long timers = loops.stream().mapToLong(FakeLoop::periodicTasks).sum();
        boolean clean = stats.flights() == 0
                && stats.waiters() == 0
                && fleet.openLeases() == 0
                && timers == 0
                && budget.usedBytes() == 0
                && redis.up()
                && unreported == 0
                && cache.memoryUsage().bytes() <= cache.memoryUsage().maxBytes();
        return clean
                ? List.of()
                : List.of(
                        "node %d is left with %d leases, %d timers, %d bytes of its budget, %d unreported requests, %s, %s and %s"
                                .formatted(
                                        number,
                                        fleet.openLeases(),
                                        timers,
                                        budget.usedBytes(),
                                        unreported,
                                        stats,
                                        cache.memoryUsage(),
                                        redis));
    }

    @Override
    public long nanos() {
        return world.nanos() + clockOffsetNanos;
    }

    @Override
    public long wallMillis() {
        return 0;
    }

    @Override
    public void responded(Outcome outcome) {
        unreported--;
    }

    @Override
    public void fetched(Fetched fetched) {}

    @Override
    public void shadowed(Shadowed shadowed) {}

    @Override
    public void warmed(Route route, Request request, Key key) {}

    @Override
    public void confirmed(Receipt receipt) {}

    @Override
    public void purged(Purge purge) {}

    @Override
    public void audited(Route route, AuditResult result) {}
}
