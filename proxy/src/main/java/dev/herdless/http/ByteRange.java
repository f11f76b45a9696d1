package dev.herdless.http;

import java.util.List;

/** What a {@code Range} field selects of a body of known size (RFC 9110 §14). */
public sealed interface ByteRange {
    /** From {@code from} up to but not including {@code to}; never empty. */
    record Part(int from, int to) implements ByteRange {}

    record Unsatisfiable() implements ByteRange {}

    /** The field is malformed, uses another unit or asks for several ranges, so the whole body is sent. */
    record Whole() implements ByteRange {}

    static boolean isInBytes(String range) {
        return Syntax.before(range, '=').equalsIgnoreCase("bytes");
    }

    static ByteRange select(String range, int size) {
        List<String> parts = Syntax.split(Syntax.after(range, '='), ',');
        if (!isInBytes(range) || parts.size() != 1 || !parts.get(0).contains("-") || size == 0) {
            return new Whole();
        }
        String start = Syntax.before(parts.get(0), '-');
        String end = Syntax.after(parts.get(0), '-');
        long first = Syntax.number(start);
        long last = Syntax.number(end);
        if (start.isEmpty() && last >= 0) {
            return last == 0 ? new Unsatisfiable() : new Part((int) Math.max(0, size - last), size);
        }
        if (first < 0 || (!end.isEmpty() && last < first)) {
            return new Whole();
        }
        return first >= size
                ? new Unsatisfiable()
                : new Part((int) first, end.isEmpty() ? size : (int) Math.min(size, last + 1));
    }
}
