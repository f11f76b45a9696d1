package dev.herdless.fleet.protocol;

import java.util.concurrent.atomic.LongAdder;

/** Counts commands for the metrics, across sessions. Any thread may read it. */
public record CommandStats(LongAdder commands, LongAdder nanos, LongAdder failures) {
    public CommandStats() {
        this(new LongAdder(), new LongAdder(), new LongAdder());
    }
}
