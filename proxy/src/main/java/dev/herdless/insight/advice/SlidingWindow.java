package dev.herdless.insight.advice;

import java.util.ArrayDeque;
import java.util.stream.Stream;

/** Keeps a fixed number of the latest items, oldest first. Not thread-safe. */
public final class SlidingWindow<T> {
    private final ArrayDeque<T> items = new ArrayDeque<>(0);
    private final int capacity;

    public SlidingWindow(int capacity) {
        this.capacity = capacity;
    }

    public void add(T item) {
        if (items.size() == capacity) {
            items.removeFirst();
        }
        items.addLast(item);
    }

    int size() {
        return items.size();
    }

    public Stream<T> stream() {
        return items.stream();
    }
}
