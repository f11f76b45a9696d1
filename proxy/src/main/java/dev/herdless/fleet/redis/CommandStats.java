package dev.herdless.fleet.redis;

import java.util.concurrent.atomic.LongAdder;

/** Counts commands for the metrics. */
record CommandStats(LongAdder commands, LongAdder nanos, LongAdder failures) {
    CommandStats() {
        this(new LongAdder(), new LongAdder(), new LongAdder());
    }
}
