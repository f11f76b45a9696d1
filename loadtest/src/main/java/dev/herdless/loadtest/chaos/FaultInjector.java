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

/** Strikes a fleet of three under load with one kind of trouble after another, each round in a new order. */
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

    private static final List<Page> PAGES = Page.inGroups(3);

    /** By shelf: one that is too small to compress, one that is not, and one that Redis holds in segments. */
    private static final List<Integer> FILLER_BYTES = List.of(100, 4_000, 80_000);

    private static final Duration FAULT = ofMillis(3500);
    private static final Duration WARM_UP = ofSeconds(8);

    private enum Trouble {
        KILLED_NODE,
        PAUSED_NODE,
        SILENT_REDIS,
        FULL_REDIS,
        FLUSHED_REDIS,
        FAILOVER,
        STALLING_ORIGIN,
        FAILING_ORIGIN,
        CUT_BODIES
    }

    private interface Strike {
        void run() throws IOException, InterruptedException;
    }

    private final Rig rig;
    private final History history;
    private final LongSupplier nanos;
    private final FaultyOrigin origin;
    private final ReplicatedRedis redis;
    private final NodeGroup squad;
    private final Random random = new Random();

    private FaultInjector(Rig rig, History history, LongSupplier nanos, FaultyOrigin origin)
            throws IOException, InterruptedException {
        this.rig = rig;
        this.history = history;
        this.nanos = nanos;
        this.origin = origin;
        redis = new ReplicatedRedis(rig);
        squad = new NodeGroup(rig.nodes(
                3,
                new ServerOptions().yaml("redis: {url: '" + redis.url() + "'}").yaml(TERMS.routes(origin.url()))));
    }

    public static History run(Rig rig, Duration duration, ScenarioReport report)
            throws IOException, InterruptedException {
        // All clients name one host, whichever node they call, so that the nodes share their entries.
        System.setProperty("jdk.httpclient.allowRestrictedHeaders", "host");
        long startNanos = System.nanoTime();
        LongSupplier nanos = () -> System.nanoTime() - startNanos;
        History history = new History();
        Site site = new Site(history, PAGES, page -> FILLER_BYTES.get(page.group()));
        try (var origin = new FaultyOrigin(site, TERMS, nanos)) {
            FaultInjector turmoil = new FaultInjector(rig, history, nanos, origin);
            try (var clients = new ChaosClients(history, site, PAGES, turmoil.squad, nanos)) {
                turmoil.note(Kind.NODES_COLD, Fault.ALL_NODES, () -> {
                    clients.warmUp();
                    clients.start();
                    Thread.sleep(WARM_UP.toMillis());
                });
                turmoil.rage(duration, report);
                clients.finish();
            }
        }
        return history;
    }

    private void rage(Duration duration, ScenarioReport report) throws IOException, InterruptedException {
        long endNanos = nanos.getAsLong() + duration.toNanos();
        Queue<Trouble> round = new ArrayDeque<>();
        while (nanos.getAsLong() < endNanos) {
            if (round.isEmpty()) {
                List<Trouble> all = new ArrayList<>(List.of(Trouble.values()));
                Collections.shuffle(all, random);
                round.addAll(all);
            }
            Trouble next = round.remove();
            report.progress("%4d s  %s".formatted(nanos.getAsLong() / 1_000_000_000, next));
            strike(next);
            squad.awaitRedis();
            Thread.sleep(random.nextLong(6_000));
        }
    }

    private void strike(Trouble trouble) throws IOException, InterruptedException {
        Running victim = squad.any(random);
        switch (trouble) {
            case KILLED_NODE -> note(Kind.NODE_KILLED, victim.number(), () -> squad.killAndRestart(victim));
            case PAUSED_NODE ->
                note(Kind.NODE_PAUSED, victim.number(), () -> {
                    rig.signal(victim.node(), "STOP");
                    Thread.sleep(FAULT.toMillis());
                    rig.signal(victim.node(), "CONT");
                });
            case SILENT_REDIS -> noteOfRedis(Kind.REDIS_SILENT, () -> redis.silence(FAULT));
            case FULL_REDIS -> noteOfRedis(Kind.REDIS_FULL, () -> redis.fill(FAULT));
            case FLUSHED_REDIS -> noteOfRedis(Kind.REDIS_FLUSHED, redis::flush);
            case FAILOVER -> {
                redis.detachReplica();
                Thread.sleep(FAULT.toMillis());
                noteOfRedis(Kind.REDIS_FAILED_OVER, redis::failOver);
            }
            case STALLING_ORIGIN -> origin.misbehave(Behaviour.STALL, FAULT);
            case FAILING_ORIGIN -> origin.misbehave(Behaviour.ERROR, FAULT);
            case CUT_BODIES -> origin.misbehave(Behaviour.CUT, FAULT);
        }
    }

    private void noteOfRedis(Kind kind, Strike strike) throws IOException, InterruptedException {
        note(kind, Fault.ALL_NODES, () -> {
            strike.run();
            squad.awaitRedis();
        });
    }

    private void note(Kind kind, int node, Strike strike) throws IOException, InterruptedException {
        long fromNanos = nanos.getAsLong();
        strike.run();
        history.add(new Fault(kind, node, fromNanos, nanos.getAsLong()));
    }
}
