package dev.herdless.store.packed;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;

/** Sums over all packed records. Thread-safe. */
final class PackedCounts {
    final AtomicLong entries = new AtomicLong();
    final AtomicLong records = new AtomicLong();
    final AtomicLong weight = new AtomicLong();
    final AtomicLong pinnedWeight = new AtomicLong();
    final AtomicLong indexBytes = new AtomicLong();
    final LongAdder evictions = new LongAdder();
    final LongAdder damaged = new LongAdder();

    /** @param sign 1 for a record that is added, and -1 for one that is removed */
    void add(RecordHeader header, int sign) {
        if (header.isEntry()) {
            entries.addAndGet(sign);
        }
        records.addAndGet(sign);
        weight.addAndGet((long) sign * header.weight());
        if (header.pinned()) {
            pinnedWeight.addAndGet((long) sign * header.weight());
        }
    }
}
