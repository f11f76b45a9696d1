package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.percent;
import static dev.herdless.loadtest.report.NumberFormats.times;

import dev.herdless.loadtest.capacity.Churn;
import dev.herdless.loadtest.capacity.Documents;
import dev.herdless.loadtest.origin.Corpus;
import dev.herdless.loadtest.report.Table;
import dev.herdless.loadtest.rig.NodeProcess;
import java.io.IOException;

/**
 * Whether a full node compresses as well as before once every route's documents have changed their shape. The new
 * documents replace the old ones in steps. A second node, which has only ever seen the new shapes, shows what is possible.
 */
final class ReshapeScenario extends FullCacheScenario {
    private static final Documents RESHAPED = new Documents(Corpus.RESHAPED, Documents.TYPICAL.sizeBytes());

    /** When the node is measured: the new keys so far, as a multiple of the entries that it held before the change. */
    private static final double[] STEPS = {0.1, 0.25, 0.5, 1, 2};

    private static final double MIN_RECOVERED_SHARE = 0.9;

    ReshapeScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        var table = report.table(
                "3 KiB JSON changes its shape, with memory: %dMiB".formatted(options.memoryMebibytes()),
                "When",
                "Entries held of the latest shapes",
                "All entries",
                "Bytes stood for, per byte held");
        var node = startNode();
        var before = Churn.ofUsedKeys(rig, node, Documents.TYPICAL);
        before.overfill();
        double heldBefore = addRow(table, "Before the change", node, before);

        var after = Churn.ofUsedKeys(rig, node, RESHAPED);
        double recovered = 0;
        for (double step : STEPS) {
            if (after.offered() < step * heldBefore) {
                after.runUntilOffered((long) (step * heldBefore));
                recovered = addRow(table, "After %,d new keys".formatted(after.offered()), node, after);
            }
        }
        double ratio = compressionRatio(node);
        rig.stop(node);

        var fresh = startNode();
        var control = Churn.ofUsedKeys(rig, fresh, RESHAPED);
        control.overfill();
        double possible = addRow(table, "A node that began with the new shapes", fresh, control);
        report.note("In the end it holds %s as many of the new documents as that node"
                .formatted(percent(recovered / possible)));
        report.expect(
                ratio >= MIN_RECOVERED_SHARE * compressionRatio(fresh),
                "the ratio to recover to " + percent(MIN_RECOVERED_SHARE) + " of a new node's");
    }

    private double addRow(Table table, String when, NodeProcess node, Churn churn)
            throws IOException, InterruptedException {
        double held = churn.countHeld();
        table.row(when, held, node.metric("herdless_memory_entries"), times(compressionRatio(node)));
        report.progress(when + ": " + times(compressionRatio(node)));
        return held;
    }
}
