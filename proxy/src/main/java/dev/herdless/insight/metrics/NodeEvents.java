package dev.herdless.insight.metrics;

import static java.util.Objects.requireNonNull;

import dev.herdless.fleet.Receipt;
import dev.herdless.store.Purge;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;

/** Counts purges and reloads, which belong to the node and not to a route. Thread-safe. */
public final class NodeEvents {
    /** One counter per label value, created up front so that every series is exported from the first scrape. */
    record LabelledCounter(Map<String, LongAdder> counts) {
        LabelledCounter(List<String> values) {
            this(values.stream().collect(Collectors.toMap(value -> value, value -> new LongAdder())));
        }

        void count(String value) {
            requireNonNull(counts.get(value)).increment();
        }
    }

    final LabelledCounter purges = new LabelledCounter(List.of("url", "prefix", "tag", "all"));
    final LabelledCounter receipts = new LabelledCounter(List.of("complete", "incomplete"));
    final LabelledCounter reloads = new LabelledCounter(List.of("applied", "refused"));
    private volatile boolean lastReloadApplied = true;

    public void reloaded(boolean applied) {
        reloads.count(applied ? "applied" : "refused");
        lastReloadApplied = applied;
    }

    /** Counts the receipt of a purge that was requested on this node. */
    public void confirmed(Receipt receipt) {
        receipts.count(receipt.isComplete() ? "complete" : "incomplete");
    }

    /** Counts the purge once, under its broadest kind: all, then prefix, then tag, then URL. */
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
