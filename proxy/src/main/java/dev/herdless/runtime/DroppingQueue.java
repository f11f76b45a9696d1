package dev.herdless.runtime;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A bounded queue that passes work from the event loops to another thread. It never blocks: an item that does not fit
 * is dropped and counted.
 */
public final class DroppingQueue<T> {
    private final Queue<T> items = new ConcurrentLinkedQueue<>();
    private final int capacity;
    private final ToIntFunction<T> weigher;
    private final AtomicInteger remaining;
    private final LongAdder dropped = new LongAdder();

    /** @param weigher returns how much of the capacity an item uses */
    public DroppingQueue(int capacity, ToIntFunction<T> weigher) {
        this.weigher = weigher;
        this.capacity = capacity;
        remaining = new AtomicInteger(capacity);
    }

    public void offer(T item) {
        int weight = weigher.applyAsInt(item);
        if (remaining.addAndGet(-weight) >= 0) {
            items.add(item);
        } else {
            remaining.addAndGet(weight);
            dropped.increment();
        }
    }

    public @Nullable T poll() {
        T item = items.poll();
        if (item != null) {
            remaining.addAndGet(weigher.applyAsInt(item));
        }
        return item;
    }

    /** Takes at most {@code capacity} items, so that it returns even if producers keep adding more. */
    public void drain(Consumer<T> consumer) {
        for (int i = 0; i < capacity; i++) {
            T item = poll();
            if (item == null) {
                return;
            }
            consumer.accept(item);
        }
    }

    public long dropped() {
        return dropped.sum();
    }
}
