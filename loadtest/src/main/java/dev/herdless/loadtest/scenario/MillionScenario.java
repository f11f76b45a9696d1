package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.mebibytes;
import static dev.herdless.loadtest.report.NumberFormats.times;

import dev.herdless.loadtest.rig.ServerOptions;
import dev.herdless.loadtest.throughput.Round;
import dev.herdless.loadtest.throughput.RoundRunner;
import dev.herdless.loadtest.throughput.Traffic.Pick;
import java.io.IOException;

/**
 * What a hit costs in time, and an entry in bytes, when one node holds a million of them. Nearly all are packed, and
 * there is so much memory that none is compressed.
 */
final class MillionScenario extends Scenario {
    private static final int ENTRIES = 1_000_000;
    private static final int BODY_BYTES = 1024;

    MillionScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        var node = rig.node(new ServerOptions().pinned().trackingMemory().memoryMebibytes(2560));
        var few = new RoundRunner(rig, node, Benchmark.hits("few", BODY_BYTES).pick(Pick.RANDOM));
        var many = new RoundRunner(
                rig, node, Benchmark.hits("all", BODY_BYTES).pick(Pick.RANDOM).keys(ENTRIES));

        report.progress("hits on 1,000 entries");
        double fewRate = rate(few);
        long emptyBytes = node.liveBytes();
        report.progress("storing a million entries, then hits on them");
        double manyRate = rate(many);
        double entryBytes = (double) (node.liveBytes() - emptyBytes) / ENTRIES;
        double responseBytes = many.samples(Round::bytesPerResponse).median();

        var table = report.table("A million 1 KiB entries on one node, with memory: 2560MiB", "Measure", "Value");
        table.row("Hits per CPU-second, 1,000 entries", fewRate);
        table.row("Hits per CPU-second, a million", manyRate);
        table.row("Cost of a hit, against 1,000 entries", times(fewRate / manyRate));
        table.row("Live bytes per entry", entryBytes);
        table.row("Of those, beyond head and body as sent", entryBytes - responseBytes);
        table.row("Peak resident size", mebibytes((double) node.process().peakResidentBytes()));
    }

    private double rate(RoundRunner runner) throws IOException, InterruptedException {
        warmUp("herdless", runner);
        for (int round = 0; round < options.rounds; round++) {
            runner.measure(options.roundSeconds);
        }
        return runner.samples(Round::perCpuSecond).median();
    }
}
