package dev.herdless.http;

import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Caches the results of a pure parser, for fields that have few distinct values in practice. Threads share it without
 * locks. Its entries are immutable, so the worst result of a race is that a value is parsed twice.
 */
public final class ParseCache<T> {
    private static final int SLOTS = 256;
    private static final int MAX_CACHED_LENGTH = 256;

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
            if (text.length() <= MAX_CACHED_LENGTH) {
                entries.set(slot, entry);
            }
        }
        return entry.value;
    }
}
