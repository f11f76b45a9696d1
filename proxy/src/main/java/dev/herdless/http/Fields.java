package dev.herdless.http;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A message's field lines, in their original order and spelling. Values hold one character per byte.
 *
 * <p>It is a flat list with a bit mask of the {@link Header}s and {@link FieldKind}s that are present, so testing for
 * one does not search the list.
 *
 * <p>It is not thread-safe. The code that builds it must stop modifying it before sharing it, and other code modifies a
 * {@link #copy}.
 */
public final class Fields {
    private static final int USUAL_SIZE = 12;

    private FieldName[] names;
    private String[] values;
    private int size;
    private long present;

    public Fields() {
        this(new FieldName[USUAL_SIZE], new String[USUAL_SIZE]);
    }

    private Fields(FieldName[] names, String[] values) {
        this.names = names;
        this.values = values;
    }

    public Fields copy() {
        int room = size + USUAL_SIZE / 2;
        Fields copy = new Fields(Arrays.copyOf(names, room), Arrays.copyOf(values, room));
        copy.size = size;
        copy.present = present;
        return copy;
    }

    public int size() {
        return size;
    }

    public FieldName name(int index) {
        return names[index];
    }

    public Stream<FieldName> names() {
        return Arrays.stream(names, 0, size);
    }

    public String value(int index) {
        return values[index];
    }

    /** Whether there is a line of this name, in any spelling. */
    boolean has(FieldName name) {
        for (int i = 0; i < size; i++) {
            if (names[i].isSameAs(name)) {
                return true;
            }
        }
        return false;
    }

    public boolean has(Header header) {
        return hasAny(header.bit());
    }

    public boolean has(FieldKind kind) {
        return hasAny(kind.bit());
    }

    /** @param mask of {@link Header#mask} and {@link FieldKind#bit} */
    public boolean hasAny(long mask) {
        return (present & mask) != 0;
    }

    /** For names that have no {@link Header}. */
    public boolean hasAnyOf(Set<String> lowerCaseNames) {
        for (int i = 0; i < size; i++) {
            if (lowerCaseNames.contains(names[i].lowerCase())) {
                return true;
            }
        }
        return false;
    }

    /** A hash of the values of the lines that the mask selects. */
    public int hashOf(long mask) {
        int hash = 0;
        for (int i = 0; i < size; i++) {
            hash = names[i].isAny(mask) ? hash * 31 + values[i].hashCode() : hash;
        }
        return hash;
    }

    /** All lines of the field as one value (RFC 9110 §5.3), or null if it has none. */
    public @Nullable String get(Header header) {
        if (!has(header)) {
            return null;
        }
        String only = null;
        for (int i = 0; i < size; i++) {
            if (names[i].is(header)) {
                if (only != null) {
                    return String.join(header == Header.COOKIE ? "; " : ", ", lines(header));
                }
                only = values[i];
            }
        }
        return only;
    }

    public List<String> lines(Header header) {
        return has(header) ? lines(FieldName.of(header).lowerCase()) : List.of();
    }

    public List<String> lines(String lowerCaseName) {
        List<String> lines = new ArrayList<>(1);
        for (int i = 0; i < size; i++) {
            if (names[i].lowerCase().equals(lowerCaseName)) {
                lines.add(values[i]);
            }
        }
        return lines;
    }

    /** The members of a comma-separated field, over all its lines. */
    public List<String> members(Header header) {
        String value = get(header);
        return value == null ? List.of() : Syntax.split(value, ',');
    }

    public boolean hasMember(Header header, String token) {
        String value = get(header);
        return value != null
                && (value.equalsIgnoreCase(token)
                        || (value.indexOf(',') >= 0 && members(header).stream().anyMatch(token::equalsIgnoreCase)));
    }

    public Fields add(Header header, String value) {
        return add(FieldName.of(header), value);
    }

    public Fields add(String name, String value) {
        return add(FieldName.of(name), value);
    }

    /** @throws IllegalArgumentException if the value could break out of its line (RFC 9110 §5.5) */
    public Fields add(FieldName name, String value) {
        if (value.indexOf('\r') >= 0 || value.indexOf('\n') >= 0 || value.indexOf(0) >= 0) {
            throw new IllegalArgumentException("a header's value has a line break or NUL");
        }
        makeRoom(1);
        names[size] = name;
        values[size++] = value;
        present |= name.bits();
        return this;
    }

    /** Replaces all lines of the field with one, at the position of the first, or adds it at the end. */
    public Fields set(Header header, String value) {
        int first = 0;
        while (first < size && !names[first].is(header)) {
            first++;
        }
        if (first == size) {
            return add(header, value);
        }
        values[first] = value;
        return removeFrom(first + 1, name -> name.is(header));
    }

    /** Replaces the value of each of the field's lines. */
    public void replaceAll(Header header, UnaryOperator<String> change) {
        for (int i = 0; i < size; i++) {
            if (names[i].is(header)) {
                values[i] = change.apply(values[i]);
            }
        }
    }

    /** Makes the value the last member of a comma-separated field. */
    public Fields append(Header header, String member) {
        String before = get(header);
        return before == null ? add(header, member) : set(header, before + ", " + member);
    }

    public Fields remove(Header header) {
        return removeAll(header.bit());
    }

    /** @param mask of {@link Header#mask} and {@link FieldKind#bit} */
    public Fields removeAll(long mask) {
        return hasAny(mask) ? removeIf(name -> name.isAny(mask)) : this;
    }

    /** The lines whose names pass the test, in a new instance. */
    public Fields only(Predicate<FieldName> wanted) {
        return copy().removeIf(wanted.negate());
    }

    public Fields addAll(Fields other) {
        makeRoom(other.size);
        System.arraycopy(other.names, 0, names, size, other.size);
        System.arraycopy(other.values, 0, values, size, other.size);
        present |= other.present;
        size += other.size;
        return this;
    }

    public Fields removeIf(Predicate<FieldName> unwanted) {
        return removeFrom(0, unwanted);
    }

    /**
     * Removes hop-by-hop fields, including those that {@code Connection} names (RFC 9110 §7.6.1). {@code Host} and
     * {@code Content-Length} are always kept, because routing and framing depend on them.
     */
    public Fields removeHopByHop() {
        String connection = get(Header.CONNECTION);
        if (connection != null && !connection.equalsIgnoreCase("keep-alive")) {
            Set<String> named = new HashSet<>(Syntax.split(connection.toLowerCase(Locale.ROOT), ','));
            removeIf(name ->
                    named.contains(name.lowerCase()) && !name.is(Header.HOST) && !name.is(Header.CONTENT_LENGTH));
        }
        return removeAll(FieldKind.HOP_BY_HOP.bit());
    }

    private void makeRoom(int lines) {
        if (size + lines > names.length) {
            int room = Math.max(size * 2, size + lines + USUAL_SIZE / 2);
            names = Arrays.copyOf(names, room);
            values = Arrays.copyOf(values, room);
        }
    }

    private Fields removeFrom(int start, Predicate<FieldName> unwanted) {
        int kept = 0;
        present = 0;
        for (int i = 0; i < size; i++) {
            if (i < start || !unwanted.test(names[i])) {
                names[kept] = names[i];
                values[kept++] = values[i];
                present |= names[i].bits();
            }
        }
        size = kept;
        return this;
    }
}
