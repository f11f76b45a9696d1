package dev.herdless.cli;

import dev.herdless.cache.Cache;
import dev.herdless.cache.Listener;
import dev.herdless.config.Settings;
import dev.herdless.fleet.Fleet;
import dev.herdless.fleet.LoneFleet;
import dev.herdless.origin.Origins;
import dev.herdless.runtime.Chance;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.Transport;
import dev.herdless.server.Server;
import dev.herdless.store.Purge;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** One running proxy: the only place where the parts are wired together. */
public final class Node implements AutoCloseable {
    private static final long SWEEP_EVERY_SECONDS = 30;

    private final EventLoopGroup loops;
    private final ScheduledExecutorService workers;
    private final Fleet fleet;
    private final Origins origins;
    private final Cache cache;
    private final Server server;

    private Node(Settings settings, Clock clock, Chance chance) {
        int cores = Runtime.getRuntime().availableProcessors();
        Transport transport = Transport.best();
        loops = transport.newLoops("loop", cores);
        workers = Executors.newScheduledThreadPool(cores + 1, new DefaultThreadFactory("worker", true));
        fleet = new LoneFleet("node");
        origins = new Origins(transport, loops, clock, fleet::liveNodes);
        cache = new Cache(
                settings.routes(),
                origins.configure(settings.origins()),
                settings.memoryBytes(),
                fleet,
                new Deaf(),
                loops,
                workers,
                clock,
                chance);
        server = new Server(transport, loops, cache::handle, clock);
    }

    /** @throws IOException if an address cannot be listened on */
    public static Node start(Settings settings, Clock clock, Chance chance) throws IOException {
        Node node = new Node(settings, clock, chance);
        try {
            node.fleet.join(node.cache.member());
            node.server.start(settings.server());
            node.workers.scheduleWithFixedDelay(
                    node.cache::sweep, SWEEP_EVERY_SECONDS, SWEEP_EVERY_SECONDS, TimeUnit.SECONDS);
            return node;
        } catch (IOException failure) {
            node.close();
            throw failure;
        }
    }

    public Cache cache() {
        return cache;
    }

    public Fleet fleet() {
        return fleet;
    }

    public Server server() {
        return server;
    }

    @Override
    public void close() {
        server.close();
        origins.close();
        fleet.close();
        workers.shutdownNow();
        loops.shutdownGracefully(0, 2, TimeUnit.SECONDS).awaitUninterruptibly();
    }

    private static final class Deaf implements Listener {
        @Override
        public void answered(Outcome outcome) {}

        @Override
        public void fetched(Fetched fetched) {}

        @Override
        public void shadowed(Shadowed shadowed) {}

        @Override
        public void purged(Purge purge) {}
    }
}
