package dev.herdless.http;

import io.netty.handler.codec.http.HttpHeaderValidationUtil;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The request fields that select among a response's variants (RFC 9111 §4.1).
 *
 * @param names in lower case, sorted and without duplicates
 */
public record Vary(List<String> names) {
    public static final Vary NONE = new Vary(List.of());

    private static final int NAME_OVERHEAD_BYTES = 48;

    /** Lists of case-insensitive tokens, whose order means nothing. */
    private static final Set<String> UNORDERED = Set.of("accept-charset", "accept-encoding");

    public static Vary of(Collection<String> names) {
        return names.isEmpty()
                ? NONE
                : new Vary(names.stream()
                        .map(name -> name.toLowerCase(Locale.ROOT))
                        .distinct()
                        .sorted()
                        .toList());
    }

    public boolean isEmpty() {
        return names.isEmpty();
    }

    /** Roughly how many bytes its names take. */
    public int weight() {
        int bytes = 0;
        for (String name : names) {
            bytes += NAME_OVERHEAD_BYTES + name.length();
        }
        return bytes;
    }

    /** Whether no request can match, because the list has {@code *} or an invalid field name. */
    public boolean matchesNothing() {
        return names.stream().anyMatch(name -> name.equals("*") || HttpHeaderValidationUtil.validateToken(name) != -1);
    }

    /** Whether one of these fields, in lower case, reaches the origin with the client's address added to it. */
    public static boolean namesCaller(List<String> names) {
        return names.contains("x-forwarded-for") || names.contains("forwarded");
    }

    /**
     * The request's values for these fields, as text that is equal only for requests that select the same variant.
     *
     * @param peer the address that the request came from
     */
    public String select(Fields request, String peer) {
        StringBuilder selection = new StringBuilder();
        for (String name : names) {
            List<String> lines = request.lines(name);
            if (!lines.isEmpty()) {
                selection
                        .append('=')
                        .append(normalise(name, lines.size() == 1 ? lines.get(0) : String.join(", ", lines)));
            }
            selection.append('\n');
        }
        return (namesCaller(names) ? selection.append(peer) : selection).toString();
    }

    /** The names whose values in this request differ from those in an earlier result of {@link #select}. */
    public List<String> namesThatDiffer(String selection, Fields request, String peer) {
        String[] selected = selection.split("\n", -1);
        String[] asked = select(request, peer).split("\n", -1);
        return IntStream.range(0, names.size())
                .filter(i -> !selected[i].equals(asked[i]))
                .mapToObj(names::get)
                .toList();
    }

    /**
     * Removes spaces and case from fields whose grammar is known. In a custom field, only a space after a comma is
     * removed.
     */
    public static String normalise(String name, String value) {
        if (!UNORDERED.contains(name) && !name.equals("accept-language")) {
            boolean list = value.contains(", ")
                    && !value.contains("\"")
                    && FieldName.of(name).kind() == FieldKind.CUSTOM;
            return list ? value.replace(", ", ",") : value;
        }
        List<String> members =
                Syntax.split(value.toLowerCase(Locale.ROOT).replace(" ", "").replace("\t", ""), ',');
        if (UNORDERED.contains(name)) {
            Collections.sort(members);
        }
        return String.join(",", members);
    }
}
