package dev.herdless.runtime;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** Carries work from the event loops to another thread. It never blocks: what does not fit is dropped and counted. */
public final class DroppingQueue<T> {
    private final Queue<T> items = new ConcurrentLinkedQueue<>();
    private final int capacity;
    private final ToIntFunction<T> weigher;
    private final AtomicInteger room;
    private final LongAdder dropped = new LongAdder();

    /** @param weigher gives how many places an item takes */
    public DroppingQueue(int capacity, ToIntFunction<T> weigher) {
        this.weigher = weigher;
        this.capacity = capacity;
        room = new AtomicInteger(capacity);
    }

    public void offer(T item) {
        int places = weigher.applyAsInt(item);
        if (room.addAndGet(-places) >= 0) {
            items.add(item);
        } else {
            room.addAndGet(places);
            dropped.increment();
        }
    }

    public @Nullable T poll() {
        T item = items.poll();
        if (item != null) {
            room.addAndGet(weigher.applyAsInt(item));
        }
        return item;
    }

    /** Takes no more than fits at once, so that it ends under any flood. */
    public void drain(Consumer<T> taker) {
        for (int i = 0; i < capacity; i++) {
            T item = poll();
            if (item == null) {
                return;
            }
            taker.accept(item);
        }
    }

    public long dropped() {
        return dropped.sum();
    }
}
