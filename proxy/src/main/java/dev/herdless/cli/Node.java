package dev.herdless.cli;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.herdless.admin.AdminApi;
import dev.herdless.admin.AdminServer;
import dev.herdless.admin.Lifecycle;
import dev.herdless.admin.Statistics;
import dev.herdless.budget.BufferBudget;
import dev.herdless.budget.MemoryLimits;
import dev.herdless.budget.ResidentWatch;
import dev.herdless.cache.Cache;
import dev.herdless.config.Settings;
import dev.herdless.fleet.Fleet;
import dev.herdless.fleet.LoneFleet;
import dev.herdless.fleet.protocol.SharedFleet;
import dev.herdless.fleet.redis.RedisFleet;
import dev.herdless.fleet.redis.RedisSettings;
import dev.herdless.insight.Insight;
import dev.herdless.insight.log.LogSink;
import dev.herdless.origin.Origin;
import dev.herdless.origin.upstream.Origins;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.Housekeeping;
import dev.herdless.runtime.RandomSource;
import dev.herdless.runtime.Transport;
import dev.herdless.runtime.Version;
import dev.herdless.runtime.Watchdog;
import dev.herdless.runtime.Workers;
import dev.herdless.server.Server;
import dev.herdless.server.connection.AddressFilter;
import dev.herdless.server.connection.Subnet;
import dev.herdless.trace.TracingSettings;
import dev.herdless.trace.otlp.SpanPipeline;
import dev.herdless.verify.Verifiers;
import dev.herdless.warm.Warmer;
import io.netty.channel.EventLoopGroup;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.EventExecutor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * One running proxy. This is the only place where the packages are wired together: the server hands each request to the
 * cache, which uses the origins and the fleet, and reports to insight.
 */
public final class Node implements AutoCloseable {
    private static final long SWEEP_EVERY_MILLIS = 30_000;
    private static final long SWEEP_PURGED_EVERY_MILLIS = 1000;
    private static final long RENEW_KEYS_EVERY_MILLIS = 1000;
    private static final long JOIN_TIMEOUT_SECONDS = 3;

    /** An idle io_uring loop takes half a MiB of heap, so a small container on a large machine must not use every core. */
    private static final long HEAP_BYTES_PER_CORE = 4 << 20;

    private final Transport transport = Transport.best();
    private final EventLoopGroup loops;
    private final Workers workers;
    private final ExecutorService packing = Executors.newSingleThreadExecutor(new DefaultThreadFactory("packer", true));

    /** Not the workers, since the allocator keeps about 8 MiB for each thread that has trained a dictionary. */
    private final ExecutorService training =
            Executors.newSingleThreadExecutor(new DefaultThreadFactory("trainer", true));

    private final Workers signatures;
    private final ExecutorService keyLoading = Executors.newCachedThreadPool(new DefaultThreadFactory("keys", true));

    private final Housekeeping housekeeping = new Housekeeping();
    private final Watchdog watchdog = new Watchdog();
    private final Fleet fleet;
    private final Insight insight;
    private final Origins origins;
    private final Cache cache;
    private final ResidentWatch residentWatch;
    private final Warmer warmer;
    private final Server server;
    private final String name;
    private @Nullable SpanPipeline spans;

    private Node(Settings settings, Clock clock, RandomSource random, int cores) {
        RedisSettings redis = settings.redis();
        name = nameOf(settings.server().listen());
        loops = transport.newLoops("loop", cores);
        workers = new Workers(cores, Runtime.getRuntime().maxMemory());
        signatures = new Workers("signatures", Math.max(1, cores / 4));
        fleet = redis == null ? new LoneFleet(name) : RedisFleet.create(redis, name, clock);
        insight = new Insight(clock);
        if (fleet instanceof SharedFleet shared) {
            insight.events().watchRedis(shared.commandStats());
        }
        MemoryLimits limits = MemoryLimits.ofThisProcess();
        BufferBudget budget = new BufferBudget(limits.budgetBytes(settings.memoryBytes()), settings.memoryBytes());
        origins = new Origins(transport, loops, budget, clock, fleet);
        cache = new Cache(
                settings.routes(),
                Map.of(),
                settings.memoryBytes(),
                budget,
                fleet,
                insight,
                loops,
                workers,
                packing,
                training,
                new Verifiers.Threads(signatures, keyLoading),
                clock,
                random);
        residentWatch = new ResidentWatch(
                ResidentWatch.PROCESS_STATUS, limits.maxResidentBytes(settings.memoryBytes()), cache::fitInto);
        warmer = new Warmer(cache, fleet, clock);
        server = new Server(transport, loops, cache::handle, budget, clock);
    }

    /**
     * @throws IOException if an address cannot be listened on, or the files for TLS cannot be used
     * @throws IllegalArgumentException if a file that the settings name cannot be used
     */
    public static Node start(Settings settings, Clock clock, RandomSource random) throws IOException {
        long affordable = Math.max(1, Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_CORE);
        return start(
                settings, clock, random, (int) Math.min(Runtime.getRuntime().availableProcessors(), affordable));
    }

    /** @param cores how many the node has threads for */
    static Node start(Settings settings, Clock clock, RandomSource random, int cores) throws IOException {
        Node node = new Node(settings, clock, random, cores);
        try {
            node.join();
            node.configure(settings);
            node.server.start(settings.server());
            node.startHousekeeping();
            node.startWatchdog();
            node.startWarming();
            return node;
        } catch (IOException | RuntimeException failure) {
            node.close();
            throw failure;
        }
    }

    /**
     * Applies the settings that need no restart.
     *
     * @throws IllegalArgumentException if a file that they name cannot be used; nothing has changed then
     */
    public synchronized void configure(Settings settings) {
        // The steps that can fail come first, so that a failure changes nothing.
        LogSink accessLog = LogSink.named(settings.accessLog());
        Map<String, Origin> byName = origins.configure(settings.origins());

        configureTracing(settings.tracing());
        insight.configure(settings.routes(), accessLog);
        cache.configure(settings.routes(), byName);
        List<Subnet> purgeFrom = settings.server().purgeFrom();
        cache.allowPurges(
                purgeFrom.isEmpty()
                        ? null
                        : new AddressFilter(purgeFrom, settings.server().trustedProxies()));
        server.trust(settings.server().trustedProxies());
        warmer.configure(settings.warm());
    }

    /**
     * Opens the admin API. The caller must close it before closing the node.
     *
     * @throws IOException if the address cannot be listened on
     */
    public AdminServer openAdmin(InetSocketAddress address, Lifecycle lifecycle) throws IOException {
        Statistics statistics = new Statistics(lifecycle, watchdog, cache, insight, origins, fleet);
        AdminServer admin = new AdminServer(
                address,
                transport,
                watchdog,
                new AdminApi(lifecycle, watchdog, cache, warmer, insight, origins, fleet, statistics));
        if (fleet instanceof SharedFleet) {
            housekeeping.repeat(0, Statistics.SHARE_EVERY_MILLIS, statistics::share);
        }
        return admin;
    }

    public Cache cache() {
        return cache;
    }

    public Warmer warmer() {
        return warmer;
    }

    public Origins origins() {
        return origins;
    }

    public Fleet fleet() {
        return fleet;
    }

    public Insight insight() {
        return insight;
    }

    public Server server() {
        return server;
    }

    public Watchdog watchdog() {
        return watchdog;
    }

    Transport transport() {
        return transport;
    }

    @Override
    public void close() {
        server.close();
        // Only now, because closing the server waits for the loops.
        watchdog.close();
        // Release the leases before their fetches are cut off. Otherwise waiters on other nodes would be told that the
        // origin failed.
        fleet.close();
        origins.close();
        housekeeping.close();
        workers.close();
        signatures.close();
        keyLoading.shutdown();
        Transport.stop(loops);
        cache.close();
        packing.shutdown();
        training.shutdown();
        insight.close();
        closeTracing();
    }

    /** The pipeline stays if tracing is turned off again, for the spans of requests that are under way. */
    private synchronized void configureTracing(@Nullable TracingSettings tracing) {
        if (tracing == null) {
            cache.traceWith(null);
            return;
        }
        if (spans == null) {
            spans = new SpanPipeline(tracing, Map.of("service.instance.id", name, "service.version", Version.CURRENT));
            insight.events().watchSpans(spans);
        }
        cache.traceWith(spans.configure(tracing));
    }

    private synchronized void closeTracing() {
        if (spans != null) {
            spans.close();
        }
    }

    /** Waits briefly for the fleet: a node that served before joining would fetch what the fleet already has. */
    private void join() {
        fleet.join(cache.member());
        firstAttempt()
                .thenApply(attempted -> true)
                .toCompletableFuture()
                .completeOnTimeout(false, JOIN_TIMEOUT_SECONDS, SECONDS)
                .join();
    }

    private void startHousekeeping() {
        housekeeping.repeat(SWEEP_EVERY_MILLIS, SWEEP_EVERY_MILLIS, cache::sweep);
        housekeeping.repeat(SWEEP_PURGED_EVERY_MILLIS, SWEEP_PURGED_EVERY_MILLIS, cache::sweepIfPurged);
        if (Files.isReadable(ResidentWatch.PROCESS_STATUS)) {
            housekeeping.repeat(0, ResidentWatch.CHECK_EVERY_MILLIS, residentWatch::check);
        }
        housekeeping.repeat(RENEW_KEYS_EVERY_MILLIS, RENEW_KEYS_EVERY_MILLIS, () -> {
            cache.refreshSigningKeys();
            server.renewCertificate();
        });
    }

    private void startWatchdog() {
        int number = 1;
        for (EventExecutor loop : loops) {
            watchdog.watch("Request loop " + number++, loop);
        }
        if (fleet instanceof SharedFleet shared) {
            watchdog.watch("The fleet's loop", shared.eventLoop());
        }
        watchdog.start();
    }

    /**
     * No client waits for warming, so it waits for the first attempt to join, even past the timeout of {@link #join}.
     */
    private void startWarming() {
        firstAttempt().thenRun(() -> housekeeping.repeat(0, Warmer.TICK_MILLIS, warmer::tick));
    }

    private CompletionStage<Void> firstAttempt() {
        return fleet instanceof SharedFleet shared ? shared.firstAttempt() : completedFuture(null);
    }

    /** The node's name, as receipts and the dashboard show it. */
    private static String nameOf(InetSocketAddress listen) {
        // Two nodes that each take any free port must not pass for one that was restarted.
        String port = listen.getPort() != 0
                ? Integer.toString(listen.getPort())
                : "any-"
                        + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
        InetAddress address = listen.getAddress();
        // The address tells apart two nodes that listen on the same port of one host.
        boolean usual = address.isAnyLocalAddress() || address.equals(NetUtil.LOCALHOST4);
        try {
            return InetAddress.getLocalHost().getHostName() + (usual ? "" : "/" + NetUtil.toAddressString(address))
                    + ":" + port;
        } catch (UnknownHostException e) {
            return "pid-" + ProcessHandle.current().pid() + ":" + port;
        }
    }
}
