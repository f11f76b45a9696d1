package dev.herdless.loadtest.simulation;

import dev.herdless.cache.Cache;
import dev.herdless.cache.CacheListener;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Request;
import dev.herdless.loadtest.history.Page;
import dev.herdless.origin.Origin;
import dev.herdless.policy.Key;
import dev.herdless.policy.Route;
import dev.herdless.policy.Routes;
import dev.herdless.runtime.Clock;
import dev.herdless.store.Purge;
import io.netty.handler.codec.http.HttpMethod;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A real cache with two event loops, a worker, a thread for the fleet, and a clock of its own. */
final class FakeNode implements Clock, CacheListener {
    /** Nothing is evicted, since the checker counts on a copy to stay. */
    private static final long MEMORY_BYTES = 1 << 20;

    private static final String HOST = "site.test";

    final int number;
    final Cache cache;
    final ModelFleet fleet;

    private final World world;
    private final long clockOffsetNanos;
    private final List<FakeLoop> loops;
    private final List<World.Lane> threads;
    private final List<FakeClient> clients = new ArrayList<>();
    private int unreported;

    FakeNode(Stage stage, int number, Routes routes, Origin origin) {
        this.number = number;
        world = stage.world();
        clockOffsetNanos = world.random.nextLong(-1L << 50, 1L << 50);
        threads = List.of(world.newLane(), world.newLane(), world.newLane(), world.newLane());
        loops = List.of(new FakeLoop(world, threads.get(0)), new FakeLoop(world, threads.get(1)));
        fleet = new ModelFleet(stage, number, threads.get(2), this);
        cache = new Cache(
                routes,
                Map.of("site", origin),
                MEMORY_BYTES,
                fleet,
                this,
                loops.get(0),
                threads.get(3)::post,
                this,
                () -> 1 - world.random.nextDouble());
        fleet.join(cache.member());
    }

    /** @param patienceNanos after which the client leaves; 0 if it never does */
    void send(HttpMethod method, Page page, Fields fields, long patienceNanos, FakeClient.Endings endings) {
        FakeLoop loop = loops.get(world.random.nextInt(loops.size()));
        Request request =
                new Request(method, page.path(), fields.add(Header.HOST, HOST), HOST, false, "1.1", "192.0.2.1", 0);
        FakeClient client = new FakeClient(request, loop, endings);
        clients.add(client);
        loop.execute(() -> {
            unreported++;
            cache.handle(client);
            if (patienceNanos > 0) {
                loop.lane().after(patienceNanos, client::leave);
            }
        });
    }

    void onWorker(Runnable task) {
        threads.get(3).post(task);
    }

    /** The whole process, or only one of its threads. */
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

    /** What it still holds, once nothing more happens. */
    List<String> leftovers() {
        Cache.Stats stats = cache.stats();
        boolean clean = stats.flights() == 0
                && stats.waiters() == 0
                && fleet.openLeases() == 0
                && unreported == 0
                && stats.bytes() <= stats.maxBytes();
        return clean
                ? List.of()
                : List.of("node %d is left with %d leases, %d unreported requests and %s"
                        .formatted(number, fleet.openLeases(), unreported, stats));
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
    public void purged(Purge purge) {}
}
