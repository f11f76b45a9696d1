package dev.herdless.loadtest.chaos;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import dev.herdless.loadtest.chaos.NodeGroup.Running;
import dev.herdless.loadtest.history.Fault;
import dev.herdless.loadtest.history.Fault.Kind;
import dev.herdless.loadtest.history.History;
import dev.herdless.loadtest.history.Page;
import dev.herdless.loadtest.history.RecordedFetch.Behaviour;
import dev.herdless.loadtest.history.Site;
import dev.herdless.loadtest.history.Timings;
import dev.herdless.loadtest.report.ScenarioReport;
import dev.herdless.loadtest.rig.Rig;
import dev.herdless.loadtest.rig.ServerOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.function.LongSupplier;

/**
 * Runs three real nodes under load, and injects one fault after another into the nodes, Redis and the origin. Each
 * round has every kind of fault once, in a new random order.
 *
 * <p>Faults of nodes and Redis are recorded in the {@link History} with their start and end, because the checker
 * relaxes some promises while they last. The origin's faults need no record: each fetch notes how the origin behaved.
 */
public final class FaultInjector {
    /** The lease and Redis's timeout are the defaults. The slack is for a machine that has other work too. */
    public static final Timings TERMS = new Timings(
            ofSeconds(4),
            ofSeconds(2),
            ofSeconds(20),
            ofSeconds(3),
            ofSeconds(3),
            ofSeconds(2),
            ofMillis(100),
            ofMillis(10),
            ofMillis(100),
            ofSeconds(2),
            ofSeconds(3));

    private static final List<Page> PAGES = Page.inGroups(ChaosContent.GROUPS);

    private static final Duration FAULT_LENGTH = ofMillis(3500);
    private static final Duration WARM_UP = ofSeconds(8);

    private enum Failure {
        KILLED_NODE,
        PAUSED_NODE,
        SILENT_REDIS,
        FULL_REDIS,
        FLUSHED_REDIS,
        FAILOVER,
        STALLING_ORIGIN,
        FAILING_ORIGIN,
        CUT_BODIES,
        LATE_CUTS,
        STALLING_BODIES
    }

    private interface Injection {
        void run() throws IOException, InterruptedException;
    }

    private final Rig rig;
    private final History history;
    private final LongSupplier nanos;
    private final FaultyOrigin origin;
    private final ReplicatedRedis redis;
    private final NodeGroup nodes;
    private final Random random = new Random();

    private FaultInjector(Rig rig, History history, LongSupplier nanos, FaultyOrigin origin)
            throws IOException, InterruptedException {
        this.rig = rig;
        this.history = history;
        this.nanos = nanos;
        this.origin = origin;
        redis = new ReplicatedRedis(rig);
        nodes = new NodeGroup(rig.nodes(
                3,
                new ServerOptions()
                        .yaml("redis: {url: '" + redis.url() + "'}")
                        .yaml(TERMS.routes(origin.url(), ChaosContent.MAX_BODY_BYTES))));
    }

    public static History run(Rig rig, Duration duration, ScenarioReport report)
            throws IOException, InterruptedException {
        // All clients name one host, whichever node they call, so that the nodes share their entries.
        System.setProperty("jdk.httpclient.allowRestrictedHeaders", "host");
        long startNanos = System.nanoTime();
        LongSupplier nanos = () -> System.nanoTime() - startNanos;
        History history = new History();
        Site site = new Site(history, PAGES, new ChaosContent());
        try (var origin = new FaultyOrigin(site, TERMS, nanos)) {
            FaultInjector injector = new FaultInjector(rig, history, nanos, origin);
            try (var clients = new ChaosClients(history, site, PAGES, injector.nodes, nanos)) {
                injector.record(Kind.NODES_COLD, Fault.ALL_NODES, () -> {
                    clients.warmUp();
                    clients.start();
                    Thread.sleep(WARM_UP.toMillis());
                });
                injector.injectFor(duration, report);
                clients.finish();
            }
        }
        return history;
    }

    private void injectFor(Duration duration, ScenarioReport report) throws IOException, InterruptedException {
        long endNanos = nanos.getAsLong() + duration.toNanos();
        Queue<Failure> round = new ArrayDeque<>();
        while (nanos.getAsLong() < endNanos) {
            if (round.isEmpty()) {
                List<Failure> all = new ArrayList<>(List.of(Failure.values()));
                Collections.shuffle(all, random);
                round.addAll(all);
            }
            Failure next = round.remove();
            report.progress("%4d s  %s".formatted(nanos.getAsLong() / 1_000_000_000, next));
            inject(next);
            nodes.awaitRedis();
            Thread.sleep(random.nextLong(6_000));
        }
    }

    private void inject(Failure failure) throws IOException, InterruptedException {
        Running victim = nodes.any(random);
        switch (failure) {
            case KILLED_NODE -> record(Kind.NODE_KILLED, victim.number(), () -> nodes.killAndRestart(victim));
            case PAUSED_NODE ->
                record(Kind.NODE_PAUSED, victim.number(), () -> {
                    rig.signal(victim.node(), "STOP");
                    Thread.sleep(FAULT_LENGTH.toMillis());
                    rig.signal(victim.node(), "CONT");
                });
            case SILENT_REDIS -> recordRedisFault(Kind.REDIS_SILENT, () -> redis.silence(FAULT_LENGTH));
            case FULL_REDIS -> recordRedisFault(Kind.REDIS_FULL, () -> redis.fill(FAULT_LENGTH));
            case FLUSHED_REDIS -> recordRedisFault(Kind.REDIS_FLUSHED, redis::flush);
            case FAILOVER -> {
                redis.detachReplica();
                Thread.sleep(FAULT_LENGTH.toMillis());
                recordRedisFault(Kind.REDIS_FAILED_OVER, redis::failOver);
            }
            case STALLING_ORIGIN -> origin.misbehave(Behaviour.STALL, FAULT_LENGTH);
            case FAILING_ORIGIN -> origin.misbehave(Behaviour.ERROR, FAULT_LENGTH);
            case LATE_CUTS -> origin.misbehave(Behaviour.LATE_CUT, FAULT_LENGTH);
            case STALLING_BODIES -> origin.misbehave(Behaviour.LATE_STALL, FAULT_LENGTH);
            case CUT_BODIES -> origin.misbehave(Behaviour.CUT, FAULT_LENGTH);
        }
    }

    private void recordRedisFault(Kind kind, Injection injection) throws IOException, InterruptedException {
        record(kind, Fault.ALL_NODES, () -> {
            injection.run();
            nodes.awaitRedis();
        });
    }

    private void record(Kind kind, int node, Injection injection) throws IOException, InterruptedException {
        long fromNanos = nanos.getAsLong();
        injection.run();
        history.add(new Fault(kind, node, fromNanos, nanos.getAsLong()));
    }
}
