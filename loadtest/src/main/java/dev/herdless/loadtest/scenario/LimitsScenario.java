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

/** A node with little memory takes one heavy load after another, while a bystander must keep being answered. */
final class LimitsScenario extends Scenario {
    private record Strain(String name, String title, Action action) {}

    private interface Action {
        /** Returns what happened, in a few words. */
        String apply(LimitsScenario limits, NodeProcess node) throws IOException, InterruptedException;
    }

    private static final int MIB = 1 << 20;
    private static final int SLOW_CLIENTS = 200;
    private static final int MAX_OPEN_FILES = 256;
    private static final Strain DESCRIPTORS =
            new Strain("descriptors", "File descriptors run out", LimitsScenario::descriptors);
    private static final List<Strain> STRAINS = List.of(
            new Strain("herd", "10,000 clients on one cold key", LimitsScenario::herd),
            new Strain("keys", "Ten times memory in distinct keys", LimitsScenario::distinctKeys),
            new Strain("fills", "50 fills of 10 MiB at once", LimitsScenario::largeFills),
            new Strain("gigabyte", "A 1 GiB body to a slow reader", LimitsScenario::gigabyte),
            new Strain("slow-send", "200 clients send a byte a second", LimitsScenario::slowSenders),
            new Strain("slow-read", "200 clients read a byte a second", LimitsScenario::slowReaders),
            new Strain("pipeline", "200 clients pipeline and never read", LimitsScenario::pipeliners),
            new Strain("tags", "30,000 distinct tags", LimitsScenario::tags),
            new Strain("variants", "30,000 variants of one URL", LimitsScenario::variants),
            new Strain("purges", "30,000 purges", LimitsScenario::purges),
            DESCRIPTORS);

    static final List<String> PARTS = STRAINS.stream().map(Strain::name).toList();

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
        for (var strain : STRAINS) {
            if (options.wants(strain.name())) {
                endure(
                        table,
                        strain,
                        strain.equals(DESCRIPTORS) ? rig.node(small().maxOpenFiles(MAX_OPEN_FILES)) : node);
            }
        }
        report.expect(!node.program().output().contains("MemoryError"), "the node never to run out of memory");
    }

    private void endure(Table table, Strain strain, NodeProcess node) throws IOException, InterruptedException {
        report.progress(strain.title());
        var bystander = startBystander(node);
        String outcome;
        try {
            outcome = strain.action().apply(this, node);
        } catch (IOException e) {
            outcome = "failed";
            report.fail(strain.name() + ": " + e.getMessage());
        }
        var tally = bystander.stop();
        expectNoFailure("the bystander's load during " + strain.name(), tally);
        if (!node.program().isAlive()) {
            outcome = "the node ended";
            report.fail("the node ended during " + strain.name() + "; see its log");
            node.restart();
        }
        table.row(
                strain.title(),
                outcome,
                tally.answered(),
                tally.failed(),
                millis(tally.latencyNanos().max()),
                mebibytes((double) node.program().residentBytes()));
    }

    /** Hits, and now and then a request for the origin, on one connection that is open before the strain begins. */
    private static LoadGenerator startBystander(NodeProcess node) throws IOException, InterruptedException {
        var bystander = LoadGenerator.start(Load.steady(
                        List.of(node.port()),
                        50,
                        Duration.ofHours(1),
                        n -> LoadRequest.get(n % 10 == 0 ? "/bystander?cache=no-store" : "/bystander?" + LASTING))
                .connectionsPerPort(1));
        node.program().await("answer the bystander", () -> bystander.tally().answered() > 1);
        return bystander;
    }

    private String send(String what, Load load) {
        var tally = LoadGenerator.run(load);
        expectNoFailure(what, tally);
        return whole((double) tally.answered()) + " answered, " + whole((double) tally.failed()) + " failed";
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
                        .check(answer -> answer.status() == 200));
    }

    static LoadRequest purge(NodeProcess node, String tag) {
        return LoadRequest.post("/purge", "{\"tags\":[\"" + tag + "\"]}").with("Host", "127.0.0.1:" + node.adminPort());
    }

    private String descriptors(NodeProcess node) throws IOException, InterruptedException {

        long held;
        try (var clients = new SlowClients(node.port(), 2 * MAX_OPEN_FILES)) {
            clients.sendAByteASecond(LoadRequest.get("/slow"), options.durationOr(3));
            held = node.program().openFiles();
        }
        var request = LoadRequest.get("/bystander?" + LASTING);
        return held + " of " + MAX_OPEN_FILES + " open; afterwards "
                + send("new connections", Load.burst(List.of(node.port()), 20, n -> request));
    }
}
