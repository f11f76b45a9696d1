package dev.herdless.http;

import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Remembers what a pure parser made of recent texts, for fields that have few values in practice. Threads share it
 * without locks: its entries are immutable, so a race costs no more than parsing again.
 */
public final class ParseCache<T> {
    private static final int SLOTS = 256;
    private static final int LONGEST_KEPT = 256;

    private record Entry<T>(String text, T value) {}

    private final AtomicReferenceArray<@Nullable Entry<T>> entries = new AtomicReferenceArray<>(SLOTS);
    private final Function<String, T> parser;

    public ParseCache(Function<String, T> parser) {
        this.parser = parser;
    }

    public T get(String text) {
        int slot = text.hashCode() & (SLOTS - 1);
        Entry<T> entry = entries.get(slot);
        if (entry == null || !entry.text.equals(text)) {
            entry = new Entry<>(text, parser.apply(text));
            if (text.length() <= LONGEST_KEPT) {
                entries.set(slot, entry);
            }
        }
        return entry.value;
    }
}
