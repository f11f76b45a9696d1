package dev.herdless.insight;

import java.util.ArrayDeque;
import java.util.stream.Stream;

/** The latest items, oldest first. Not thread-safe. */
final class Window<T> {
    private final ArrayDeque<T> items = new ArrayDeque<>(0);
    private final int capacity;

    Window(int capacity) {
        this.capacity = capacity;
    }

    void add(T item) {
        if (items.size() == capacity) {
            items.removeFirst();
        }
        items.addLast(item);
    }

    int size() {
        return items.size();
    }

    Stream<T> stream() {
        return items.stream();
    }
}
