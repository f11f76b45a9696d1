package dev.herdless.insight.metrics;

import static java.util.Objects.requireNonNull;

import dev.herdless.fleet.Receipt;
import dev.herdless.store.Purge;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;

/** Counts what happens to the node as a whole. Any thread may use it. */
public final class NodeEvents {
    /** One counter for each value of a label, so that all are there from the start. */
    record Labelled(Map<String, LongAdder> counts) {
        Labelled(List<String> values) {
            this(values.stream().collect(Collectors.toMap(value -> value, value -> new LongAdder())));
        }

        void count(String value) {
            requireNonNull(counts.get(value)).increment();
        }
    }

    final Labelled purges = new Labelled(List.of("url", "prefix", "tag", "all"));
    final Labelled receipts = new Labelled(List.of("complete", "incomplete"));
    final Labelled reloads = new Labelled(List.of("applied", "refused"));
    private volatile boolean lastReloadApplied = true;

    public void reloaded(boolean applied) {
        reloads.count(applied ? "applied" : "refused");
        lastReloadApplied = applied;
    }

    /** Of a purge that was ordered on this node. */
    public void confirmed(Receipt receipt) {
        receipts.count(receipt.isComplete() ? "complete" : "incomplete");
    }

    /** Under the broadest thing that it names. */
    public void purged(Purge purge) {
        if (purge.all() || !purge.prefixes().isEmpty()) {
            purges.count(purge.all() ? "all" : "prefix");
        } else {
            purges.count(purge.tags().isEmpty() ? "url" : "tag");
        }
    }

    boolean lastReloadApplied() {
        return lastReloadApplied;
    }
}
