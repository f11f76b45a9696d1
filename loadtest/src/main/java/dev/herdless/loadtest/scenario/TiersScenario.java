package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.percent;
import static dev.herdless.loadtest.report.NumberFormats.tenths;
import static dev.herdless.loadtest.report.NumberFormats.times;

import dev.herdless.loadtest.capacity.Churn;
import dev.herdless.loadtest.capacity.Documents;
import dev.herdless.loadtest.load.Samples;
import dev.herdless.loadtest.report.Table;
import dev.herdless.loadtest.rig.NodeProcess;
import dev.herdless.loadtest.throughput.Round;
import dev.herdless.loadtest.throughput.RoundRunner;
import dev.herdless.loadtest.throughput.Traffic;
import dev.herdless.loadtest.throughput.Traffic.Compression;
import java.io.IOException;
import java.util.List;

/**
 * What a hit costs on a hot entry and on a packed, compressed one, in one process and in alternating rounds.
 *
 * <p>The packed keys are stored first, and other keys follow until memory is short, because only then are entries
 * compressed. They are requested in turn, and are so many that none comes round often enough to become hot. The node's
 * count of hits by tier confirms that. A packed entry may go to a gzip client uncompressed, which the bytes per response show.
 */
final class TiersScenario extends FullCacheScenario {
    static final List<String> PARTS = List.of("plain", "gzip");

    private static final Documents DOCUMENTS = Documents.TYPICAL;
    private static final int HOT_KEYS = 100;
    private static final double MIN_SHARE_FROM_TIER = 0.95;

    TiersScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        var node = startNode();
        int packedKeys = DOCUMENTS.countIn(options.memoryMebibytes()) / 2;
        report.progress("storing %,d keys, then filling the memory".formatted(packedKeys));
        new RoundRunner(rig, node, DOCUMENTS.traffic("packed").keys(packedKeys)).fill();
        new Churn(rig, node, DOCUMENTS).runUntilOffered(4L * packedKeys);
        report.note("Each byte held stood for %s bytes".formatted(tenths(compressionRatio(node))));

        var table = report.table(
                "A hit on 3 KiB of JSON, on one core: %d rounds of %d s"
                        .formatted(options.rounds, options.roundSeconds),
                "Client",
                "Tier",
                "Hits from that tier",
                "Bytes per response",
                "CPU per hit",
                "Against a hot hit, round by round");
        for (var client : PARTS) {
            if (options.wants(client)) {
                compare(
                        table,
                        client,
                        new Tier(node, "hot", HOT_KEYS, client),
                        new Tier(node, "packed", packedKeys, client));
            }
        }
    }

    private void compare(Table table, String client, Tier hot, Tier packed) throws IOException, InterruptedException {
        report.progress("a " + client + " client");
        warmUp("packed", packed.runner);
        warmUp("hot", hot.runner);
        for (int round = 0; round < options.rounds; round++) {
            hot.measure();
            packed.measure();
        }
        var costs = hot.runner.leadsOver(packed.runner);
        hot.addRow(table, client, "");
        packed.addRow(
                table, "", "%s (%s to %s)".formatted(times(costs.median()), times(costs.min()), times(costs.max())));
    }

    /** Hits on the keys that one tier should serve. */
    private final class Tier {
        final RoundRunner runner;
        private final NodeProcess node;
        private final String name;
        private final Samples shares = new Samples();

        Tier(NodeProcess node, String name, int keys, String client) throws IOException {
            this.node = node;
            this.name = name;
            Traffic traffic = DOCUMENTS
                    .traffic(name)
                    .keys(keys)
                    .compression(name.equals("hot") ? Compression.REQUIRED : Compression.OPTIONAL);
            runner = new RoundRunner(
                    rig, node, client.equals("gzip") ? traffic.header("Accept-Encoding", "gzip") : traffic);
        }

        void measure() throws IOException, InterruptedException {
            double all = node.metric("herdless_hits_total");
            double own = hits();
            runner.measure(options.roundSeconds);
            shares.add((hits() - own) / (node.metric("herdless_hits_total") - all));
        }

        void addRow(Table table, String client, String cost) {
            table.row(
                    client,
                    name,
                    percent(shares.min()),
                    runner.samples(Round::bytesPerResponse).median(),
                    tenths(1e6 / runner.samples(Round::perCpuSecond).median()) + " µs",
                    cost);
            report.expect(shares.min() >= MIN_SHARE_FROM_TIER, "the " + name + " tier to serve its keys");
        }

        private double hits() throws IOException, InterruptedException {
            return node.metric("herdless_hits_total", "tier=\"" + name + "\"");
        }
    }
}
