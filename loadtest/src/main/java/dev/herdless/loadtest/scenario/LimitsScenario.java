package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.mebibytes;
import static dev.herdless.loadtest.report.NumberFormats.millis;
import static dev.herdless.loadtest.report.NumberFormats.whole;

import dev.herdless.loadtest.load.Load;
import dev.herdless.loadtest.load.LoadGenerator;
import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.load.SlowClients;
import dev.herdless.loadtest.report.Table;
import dev.herdless.loadtest.rig.NodeProcess;
import dev.herdless.loadtest.rig.ServerOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/**
 * Puts one heavy load after another on a node with little memory. Meanwhile a bystander, an ordinary client with a
 * light load, must keep getting correct responses.
 */
final class LimitsScenario extends Scenario {
    private record HeavyLoad(String name, String title, Action action) {}

    private interface Action {
        /** Returns what happened, in a few words. */
        String apply(LimitsScenario limits, NodeProcess node) throws IOException, InterruptedException;
    }

    private static final int MIB = 1 << 20;
    private static final int SLOW_CLIENTS = 200;
    private static final int MAX_OPEN_FILES = 256;
    private static final HeavyLoad DESCRIPTORS =
            new HeavyLoad("descriptors", "File descriptors run out", LimitsScenario::descriptors);
    private static final List<HeavyLoad> LOADS = List.of(
            new HeavyLoad("herd", "10,000 clients on one cold key", LimitsScenario::herd),
            new HeavyLoad("keys", "Ten times memory in distinct keys", LimitsScenario::distinctKeys),
            new HeavyLoad("fills", "50 fills of 10 MiB at once", LimitsScenario::largeFills),
            new HeavyLoad("gigabyte", "A 1 GiB body to a slow reader", LimitsScenario::gigabyte),
            new HeavyLoad("slow-send", "200 clients send a byte a second", LimitsScenario::slowSenders),
            new HeavyLoad("slow-read", "200 clients read a byte a second", LimitsScenario::slowReaders),
            new HeavyLoad("pipeline", "200 clients pipeline and never read", LimitsScenario::pipeliners),
            new HeavyLoad("tags", "30,000 distinct tags", LimitsScenario::tags),
            new HeavyLoad("variants", "30,000 variants of one URL", LimitsScenario::variants),
            new HeavyLoad("purges", "30,000 purges", LimitsScenario::purges),
            DESCRIPTORS);

    static final List<String> PARTS = LOADS.stream().map(HeavyLoad::name).toList();

    LimitsScenario(Context context) {
        super(context);
    }

    static ServerOptions small() {
        return new ServerOptions().memoryMebibytes(48).jvm("-Xmx128m", "-XX:MaxDirectMemorySize=128m");
    }

    @Override
    void run() throws IOException, InterruptedException {
        var node = rig.node(small());
        warmUp(List.of(node));
        var table = report.table(
                "128 MiB of heap, 128 MiB of direct memory, memory: 48MiB",
                "Load",
                "Outcome",
                "Bystander's requests",
                "Its errors",
                "Its slowest",
                "Resident after");
        for (var load : LOADS) {
            if (options.wants(load.name())) {
                runLoad(table, load, load.equals(DESCRIPTORS) ? rig.node(small().maxOpenFiles(MAX_OPEN_FILES)) : node);
            }
        }
        report.expect(!node.process().output().contains("MemoryError"), "the node never to run out of memory");
    }

    private void runLoad(Table table, HeavyLoad load, NodeProcess node) throws IOException, InterruptedException {
        report.progress(load.title());
        var bystander = startBystander(node);
        String outcome;
        try {
            outcome = load.action().apply(this, node);
        } catch (IOException e) {
            outcome = "failed";
            report.fail(load.name() + ": " + e.getMessage());
        }
        var results = bystander.stop();
        expectNoFailure("the bystander's load during " + load.name(), results);
        if (!node.process().isAlive()) {
            outcome = "the node ended";
            report.fail("the node ended during " + load.name() + "; see its log");
            node.restart();
        }
        table.row(
                load.title(),
                outcome,
                results.succeeded(),
                results.failed(),
                millis(results.latencyNanos().max()),
                mebibytes((double) node.process().residentBytes()));
    }

    /** Hits, and now and then a request for the origin, on one connection that is open before the heavy load begins. */
    private static LoadGenerator startBystander(NodeProcess node) throws IOException, InterruptedException {
        var bystander = LoadGenerator.start(Load.steady(
                        List.of(node.port()),
                        50,
                        Duration.ofHours(1),
                        n -> LoadRequest.get(n % 10 == 0 ? "/bystander?cache=no-store" : "/bystander?" + LASTING))
                .connectionsPerPort(1));
        node.process()
                .await("respond to the bystander", () -> bystander.counts().succeeded() > 1);
        return bystander;
    }

    private String send(String what, Load load) {
        var results = LoadGenerator.run(load);
        expectNoFailure(what, results);
        return whole((double) results.succeeded()) + " succeeded, " + whole((double) results.failed()) + " failed";
    }

    private String herd(NodeProcess node) {
        var fetches = rig.origin().watch("/herd");
        var request = LoadRequest.get("/herd?delay=3000&" + LASTING);
        var outcome = send("the herd", Load.burst(List.of(node.port()), 10_000, n -> request));
        report.expect(fetches.total() == 1, "one fetch for the herd, not " + fetches.total());
        return outcome + ", " + fetches.total() + " fetch";
    }

    private String distinctKeys(NodeProcess node) {
        return send(
                "distinct keys",
                Load.batch(
                        List.of(node.port()),
                        10 * 48 * 64,
                        n -> LoadRequest.get("/keys/" + n + "?size=16384&" + LASTING)));
    }

    private String largeFills(NodeProcess node) {
        return send("large fills", Load.burst(List.of(node.port()), 50, n -> large("/fills/" + n)));
    }

    private String gigabyte(NodeProcess node) throws IOException, InterruptedException {
        long expected = 1024L * MIB;
        var request = LoadRequest.get("/gigabyte?size=" + MIB + "&repeat=1024&" + LASTING);
        long received = SlowClients.download(node.port(), request, options.durationOr(3));
        report.expect(received == expected, "the whole gigabyte, not " + received + " bytes");
        return mebibytes((double) received) + " received";
    }

    private String slowSenders(NodeProcess node) throws IOException, InterruptedException {
        try (var clients = new SlowClients(node.port(), SLOW_CLIENTS)) {
            clients.sendAByteASecond(LoadRequest.get("/slow"), options.durationOr(4));
            return clients.summary();
        }
    }

    private String slowReaders(NodeProcess node) throws IOException, InterruptedException {
        try (var clients = new SlowClients(node.port(), SLOW_CLIENTS)) {
            clients.readAByteASecond(n -> large("/unread/" + n), options.durationOr(4));
            return clients.summary();
        }
    }

    private String pipeliners(NodeProcess node) throws IOException, InterruptedException {
        try (var clients = new SlowClients(node.port(), SLOW_CLIENTS)) {
            clients.pipeline(LoadRequest.get("/pipelined?size=65536&" + LASTING), options.durationOr(4));
            return clients.summary();
        }
    }

    private static LoadRequest large(String path) {
        return LoadRequest.get(path + "?size=" + 10 * MIB + "&delay=200&" + LASTING);
    }

    private String tags(NodeProcess node) {
        return send(
                "distinct tags",
                Load.batch(
                        List.of(node.port()),
                        30_000,
                        n -> LoadRequest.get("/tags/" + n + "?tag=t" + n + "&" + LASTING)));
    }

    private String variants(NodeProcess node) {
        var request = LoadRequest.get("/variants?vary=X-Variant&" + LASTING);
        return send("variants", Load.batch(List.of(node.port()), 30_000, n -> request.with("X-Variant", "v" + n)));
    }

    private String purges(NodeProcess node) {
        return send(
                "purges",
                Load.batch(List.of(node.adminPort()), 30_000, n -> purge(node, "t" + n))
                        .check(response -> response.status() == 200));
    }

    static LoadRequest purge(NodeProcess node, String tag) {
        return LoadRequest.post("/purge", "{\"tags\":[\"" + tag + "\"]}").with("Host", "127.0.0.1:" + node.adminPort());
    }

    private String descriptors(NodeProcess node) throws IOException, InterruptedException {

        long held;
        try (var clients = new SlowClients(node.port(), 2 * MAX_OPEN_FILES)) {
            clients.sendAByteASecond(LoadRequest.get("/slow"), options.durationOr(3));
            held = node.process().openFiles();
        }
        var request = LoadRequest.get("/bystander?" + LASTING);
        return held + " of " + MAX_OPEN_FILES + " open; afterwards "
                + send("new connections", Load.burst(List.of(node.port()), 20, n -> request));
    }
}
