package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.Figures.mebibytes;
import static dev.herdless.loadtest.report.Figures.millis;
import static dev.herdless.loadtest.report.Figures.whole;

import dev.herdless.loadtest.load.Generator;
import dev.herdless.loadtest.load.Load;
import dev.herdless.loadtest.load.Request;
import dev.herdless.loadtest.load.SlowClients;
import dev.herdless.loadtest.report.Table;
import dev.herdless.loadtest.rig.Node;
import dev.herdless.loadtest.rig.Setup;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** A node with little memory takes one heavy load after another, while a bystander must keep being answered. */
final class Limits extends Scenario {
    private record Strain(String name, String title, Action action) {}

    private interface Action {
        /** Returns what happened, in a few words. */
        String apply(Limits limits, Node node) throws IOException, InterruptedException;
    }

    private static final int MIB = 1 << 20;
    private static final int SLOW_CLIENTS = 200;
    private static final int MAX_OPEN_FILES = 256;
    private static final Strain DESCRIPTORS =
            new Strain("descriptors", "File descriptors run out", Limits::descriptors);
    private static final List<Strain> STRAINS = List.of(
            new Strain("herd", "10,000 clients on one cold key", Limits::herd),
            new Strain("keys", "Ten times memory in distinct keys", Limits::distinctKeys),
            new Strain("fills", "50 fills of 10 MiB at once", Limits::largeFills),
            new Strain("gigabyte", "A 1 GiB body to a slow reader", Limits::gigabyte),
            new Strain("slow-send", "200 clients send a byte a second", Limits::slowSenders),
            new Strain("slow-read", "200 clients read a byte a second", Limits::slowReaders),
            new Strain("pipeline", "200 clients pipeline and never read", Limits::pipeliners),
            new Strain("tags", "30,000 distinct tags", Limits::tags),
            new Strain("variants", "30,000 variants of one URL", Limits::variants),
            new Strain("purges", "30,000 purges", Limits::purges),
            DESCRIPTORS);

    static final List<String> PARTS = STRAINS.stream().map(Strain::name).toList();

    Limits(Context context) {
        super(context);
    }

    static Setup small() {
        return new Setup().memoryMebibytes(48).jvm("-Xmx128m", "-XX:MaxDirectMemorySize=128m");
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

    private void endure(Table table, Strain strain, Node node) throws IOException, InterruptedException {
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
    private static Generator startBystander(Node node) throws IOException, InterruptedException {
        var bystander = Generator.start(Load.steady(
                        List.of(node.port()),
                        50,
                        Duration.ofHours(1),
                        n -> Request.get(n % 10 == 0 ? "/bystander?cache=no-store" : "/bystander?" + LASTING))
                .connectionsPerPort(1));
        node.program().await("answer the bystander", () -> bystander.tally().answered() > 1);
        return bystander;
    }

    private String send(String what, Load load) {
        var tally = Generator.run(load);
        expectNoFailure(what, tally);
        return whole((double) tally.answered()) + " answered, " + whole((double) tally.failed()) + " failed";
    }

    private String herd(Node node) {
        var fetches = rig.origin().watch("/herd");
        var request = Request.get("/herd?delay=3000&" + LASTING);
        var outcome = send("the herd", Load.burst(List.of(node.port()), 10_000, n -> request));
        report.expect(fetches.total() == 1, "one fetch for the herd, not " + fetches.total());
        return outcome + ", " + fetches.total() + " fetch";
    }

    private String distinctKeys(Node node) {
        return send(
                "distinct keys",
                Load.batch(
                        List.of(node.port()), 10 * 48 * 64, n -> Request.get("/keys/" + n + "?size=16384&" + LASTING)));
    }

    private String largeFills(Node node) {
        return send("large fills", Load.burst(List.of(node.port()), 50, n -> large("/fills/" + n)));
    }

    private String gigabyte(Node node) throws IOException, InterruptedException {
        long expected = 1024L * MIB;
        var request = Request.get("/gigabyte?size=" + MIB + "&repeat=1024&" + LASTING);
        long received = SlowClients.download(node.port(), request, options.durationOr(3));
        report.expect(received == expected, "the whole gigabyte, not " + received + " bytes");
        return mebibytes((double) received) + " received";
    }

    private String slowSenders(Node node) throws IOException, InterruptedException {
        try (var clients = new SlowClients(node.port(), SLOW_CLIENTS)) {
            clients.sendAByteASecond(Request.get("/slow"), options.durationOr(4));
            return clients.summary();
        }
    }

    private String slowReaders(Node node) throws IOException, InterruptedException {
        try (var clients = new SlowClients(node.port(), SLOW_CLIENTS)) {
            clients.readAByteASecond(n -> large("/unread/" + n), options.durationOr(4));
            return clients.summary();
        }
    }

    private String pipeliners(Node node) throws IOException, InterruptedException {
        try (var clients = new SlowClients(node.port(), SLOW_CLIENTS)) {
            clients.pipeline(Request.get("/pipelined?size=65536&" + LASTING), options.durationOr(4));
            return clients.summary();
        }
    }

    private static Request large(String path) {
        return Request.get(path + "?size=" + 10 * MIB + "&delay=200&" + LASTING);
    }

    private String tags(Node node) {
        return send(
                "distinct tags",
                Load.batch(
                        List.of(node.port()), 30_000, n -> Request.get("/tags/" + n + "?tag=t" + n + "&" + LASTING)));
    }

    private String variants(Node node) {
        var request = Request.get("/variants?vary=X-Variant&" + LASTING);
        return send("variants", Load.batch(List.of(node.port()), 30_000, n -> request.with("X-Variant", "v" + n)));
    }

    private String purges(Node node) {
        return send(
                "purges",
                Load.batch(List.of(node.adminPort()), 30_000, n -> purge(node, "t" + n))
                        .check(answer -> answer.status() == 200));
    }

    static Request purge(Node node, String tag) {
        return Request.post("/purge", "{\"tags\":[\"" + tag + "\"]}").with("Host", "127.0.0.1:" + node.adminPort());
    }

    private String descriptors(Node node) throws IOException, InterruptedException {

        long held;
        try (var clients = new SlowClients(node.port(), 2 * MAX_OPEN_FILES)) {
            clients.sendAByteASecond(Request.get("/slow"), options.durationOr(3));
            held = node.program().openFiles();
        }
        var request = Request.get("/bystander?" + LASTING);
        return held + " of " + MAX_OPEN_FILES + " open; afterwards "
                + send("new connections", Load.burst(List.of(node.port()), 20, n -> request));
    }
}
