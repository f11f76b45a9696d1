package dev.herdless.fleet.redis;

import java.util.concurrent.atomic.LongAdder;

/** Counts commands for the metrics. */
record Meter(LongAdder commands, LongAdder nanos, LongAdder failures) {
    Meter() {
        this(new LongAdder(), new LongAdder(), new LongAdder());
    }
}
