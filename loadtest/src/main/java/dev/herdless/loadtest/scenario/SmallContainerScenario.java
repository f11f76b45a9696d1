package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.mebibytes;
import static dev.herdless.loadtest.report.NumberFormats.millis;

import dev.herdless.loadtest.crowd.Client;
import dev.herdless.loadtest.crowd.Crowd;
import dev.herdless.loadtest.crowd.CrowdResult;
import dev.herdless.loadtest.crowd.Ending;
import dev.herdless.loadtest.crowd.Protocol;
import dev.herdless.loadtest.load.Load;
import dev.herdless.loadtest.load.LoadGenerator;
import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.load.LoadResult;
import dev.herdless.loadtest.report.Table;
import dev.herdless.loadtest.rig.MemoryWatch;
import dev.herdless.loadtest.rig.NodeProcess;
import dev.herdless.loadtest.rig.ServerOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A scenario that loads a node with the image's sizes for 512 MiB. Whatever the load, the node must stay within that
 * memory, give a bystander every hit, and afterwards be as it was before.
 */
abstract class SmallContainerScenario extends Scenario {
    static final int KIB = 1 << 10;
    static final int MIB = 1 << 20;

    private static final int CONTAINER_MEBIBYTES = 512;
    private static final int MAX_SOCKET_MEBIBYTES = CONTAINER_MEBIBYTES / 4;
    private static final int BYSTANDER_PER_SECOND = 200;
    private static final Duration BYSTANDER_TARGET = Duration.ofMillis(50);
    private static final Duration RESPONSE_LIMIT = Duration.ofSeconds(10);
    private static final Duration SETTLING_LIMIT = Duration.ofSeconds(20);
    private static final LoadRequest HIT = LoadRequest.get("/bystander?" + LASTING);
    private static final List<String> ZERO_WHEN_IDLE =
            List.of("herdless_flights", "herdless_waiters", "herdless_origin_in_flight", "herdless_budget_used_bytes");
    private static final Pattern OUT_OF_MEMORY = Pattern.compile("OutOf\\w*MemoryError.*");
    private static final String ROUTES = """
            defaults: {ttl: 1h}
            routes:
              - {path: /queries/**, cache_post: body}
              - {path: /tokens/**, credentials: shared}""";

    /** A load that runs to its end. */
    interface Action {
        Outcome apply(NodeProcess node) throws IOException, InterruptedException;
    }

    /** What became of a load's clients, the load's own figure, and what it expected in vain. */
    record Outcome(CrowdResult clients, String figure, List<String> unmet) {
        Outcome(CrowdResult clients, String figure) {
            this(clients, figure, new ArrayList<>());
        }

        Outcome expecting(boolean holds, String expectation) {
            if (!holds) {
                unmet.add(expectation);
            }
            return this;
        }
    }

    SmallContainerScenario(Context context) {
        super(context);
    }

    /** Starts a node, warms it up, fills its cache and caches the bystander's response. */
    NodeProcess startNode(List<String> jvmArguments) throws IOException, InterruptedException {
        var setUp = new ServerOptions()
                .sizedAsContainer(CONTAINER_MEBIBYTES)
                .tls(true)
                .yaml(ROUTES)
                .jvm(options.collector.jvmArgument)
                .jvm(jvmArguments.toArray(String[]::new));
        if (options.transport != null) {
            setUp.jvm("-Dherdless.transport=" + options.transport);
        }
        var node = rig.node(setUp);
        if (options.transport != null) {
            node.process()
                    .await("log its transport", () -> node.process().output().contains("listens on"));
            if (!node.process().output().contains("(" + options.transport + ")")) {
                throw new IOException("This machine has no " + options.transport);
            }
        }
        warmUp(List.of(node));
        fill(List.of(node), 2000, "/filler/%d?size=" + 64 * KIB + "&" + LASTING);
        var protocols = Protocol.values();
        Crowd.arriving(1000, 1000, n -> new Client(node, HIT).over(protocols[n % protocols.length]))
                .await(RESPONSE_LIMIT);
        return node;
    }

    Table table(String title) {
        return report.table(
                "%s: the image's sizes for %d MiB, %s, the %s collector, scale %d"
                        .formatted(
                                title,
                                CONTAINER_MEBIBYTES,
                                options.transport == null ? "the default transport" : options.transport,
                                options.collector,
                                options.scale),
                "Load",
                "Its clients",
                "Its figure",
                "Peak resident",
                "Sockets",
                "Together",
                "Failed hits",
                "Hits' p99",
                "Result");
    }

    /** Runs a load beside a bystander, checks the node, and adds a row. Returns whether all was as expected. */
    boolean measure(Table table, String name, NodeProcess node, Action load) throws IOException, InterruptedException {
        var memory = MemoryWatch.start(node, rig.origin().port());
        var refetches = rig.origin().watch("/bystander");
        var bystander = LoadGenerator.start(
                Load.steady(List.of(node.port()), BYSTANDER_PER_SECOND, Duration.ofDays(7), n -> HIT)
                        .connectionsPerPort(16)
                        .timeout(RESPONSE_LIMIT));
        var outcome = load.apply(node);
        var hits = bystander.stop();
        var peaks = memory.stop();

        var clients = outcome.clients();
        outcome.expecting(clients.count(Ending.FAILED) == 0, "no wrong or failed response, not " + clients.failures())
                .expecting(hits.failed() == 0, "no failed hit for the bystander, not " + hits.failures())
                .expecting(refetches.total() == 0, "the bystander's entry to stay in the cache");
        expectWithinMemory(outcome, node, peaks);
        expectAsBefore(outcome, node, name);
        outcome.unmet().forEach(expectation -> report.fail(name + ": expected " + expectation));
        noteShortfalls(name, clients, hits);
        table.row(
                name,
                clients,
                outcome.figure(),
                mebibytes((double) peaks.residentBytes()),
                mebibytes((double) peaks.socketBytes()),
                mebibytes((double) peaks.togetherBytes()),
                hits.failed(),
                millis(hits.latencyNanos().percentile(99)),
                outcome.unmet().isEmpty() ? "passed" : "FAILED");
        return outcome.unmet().isEmpty();
    }

    private static void expectWithinMemory(Outcome outcome, NodeProcess node, MemoryWatch.Peaks peaks)
            throws IOException {
        long chargedBytes = Math.max(peaks.residentBytes(), peaks.togetherBytes());
        outcome.expecting(
                        chargedBytes < CONTAINER_MEBIBYTES * MIB,
                        "resident size and socket memory to fit the container, not " + mebibytes((double) chargedBytes))
                .expecting(
                        peaks.socketBytes() <= MAX_SOCKET_MEBIBYTES * MIB,
                        "socket memory within a quarter of the container, not "
                                + mebibytes((double) peaks.socketBytes()));
        var error = OUT_OF_MEMORY.matcher(node.process().output());
        if (error.find()) {
            outcome.unmet().add("no " + error.group());
        }
    }

    private void expectAsBefore(Outcome outcome, NodeProcess node, String name) throws InterruptedException {
        if (!node.process().isAlive()) {
            outcome.unmet().add("the node to keep running");
            return;
        }
        try {
            int health = node.admin("GET", "/healthz", "").statusCode();
            outcome.expecting(health == 200, "/healthz to be 200 afterwards, not " + health);
            var miss = LoadRequest.get("/afterwards/" + name + "?size=" + 100 * KIB + "&" + LASTING);
            if (!isServed(node, HIT)) {
                outcome.unmet().add("a hit afterwards");
                return;
            }
            var busy = awaitIdle(node);
            var fetches = rig.origin().watch("/afterwards/");
            boolean fetched = isServed(node, miss);
            outcome.expecting(busy.isEmpty(), "nothing left in progress afterwards, not " + busy)
                    .expecting(
                            fetched && isServed(node, miss) && fetches.total() == 1,
                            "a miss to be served and stored afterwards");
        } catch (IOException e) {
            outcome.unmet().add("the node to report its state afterwards: " + e.getMessage());
        }
    }

    static String jsonOf(int sizeBytes) {
        return '"' + "x".repeat(sizeBytes - 2) + '"';
    }

    static boolean isServed(NodeProcess node, LoadRequest request) {
        var result = Crowd.atOnce(1, n -> new Client(node, request)).await(RESPONSE_LIMIT);
        return result.count(Ending.SERVED) == 1;
    }

    /** Returns the gauges that have not come back to zero in time. */
    private static List<String> awaitIdle(NodeProcess node) throws IOException, InterruptedException {
        long endNanos = System.nanoTime() + SETTLING_LIMIT.toNanos();
        while (true) {
            var busy = new ArrayList<String>();
            for (var gauge : ZERO_WHEN_IDLE) {
                long value = (long) node.metric(gauge);
                if (value != 0) {
                    busy.add(gauge + " " + value);
                }
            }
            if (busy.isEmpty() || System.nanoTime() - endNanos > 0) {
                return busy;
            }
            Thread.sleep(100);
        }
    }

    /** What depends on the machine is noted, and does not fail the scenario. */
    private void noteShortfalls(String name, CrowdResult clients, LoadResult hits) {
        if (hits.latencyNanos().percentile(99) >= BYSTANDER_TARGET.toNanos()) {
            report.note("%s: the bystander's p99 missed its target of %d ms. The generator's own lag had a p99 of %s."
                    .formatted(
                            name,
                            BYSTANDER_TARGET.toMillis(),
                            millis(hits.lagNanos().percentile(99))));
        }
        if (clients.count(Ending.NOT_SENT) > 0) {
            report.note(name + ": the load was capped by this machine's limits on open files and ports.");
        }
    }
}
