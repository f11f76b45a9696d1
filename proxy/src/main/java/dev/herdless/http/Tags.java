package dev.herdless.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The names by which answers are purged together. */
public final class Tags {
    private static final long SOURCES = Header.mask(Header.CACHE_GROUPS, Header.CACHE_TAG, Header.SURROGATE_KEY);
    private static final Pattern SPACES = Pattern.compile("[ \t]+");

    private Tags() {}

    /** From {@code Cache-Groups} (RFC 9875), {@code Cache-Tag} and {@code Surrogate-Key}. */
    public static List<String> of(Fields answer) {
        if (!answer.hasAny(SOURCES)) {
            return List.of();
        }
        return Stream.of(
                        groups(answer, Header.CACHE_GROUPS),
                        answer.members(Header.CACHE_TAG).stream(),
                        answer.lines(Header.SURROGATE_KEY).stream().flatMap(SPACES::splitAsStream))
                .flatMap(tags -> tags)
                .filter(tag -> !tag.isEmpty())
                .map(Tags::asText)
                .distinct()
                .toList();
    }

    /** From {@code Cache-Group-Invalidation} (RFC 9875 §3). */
    public static Set<String> invalidatedBy(Fields answer) {
        return answer.has(Header.CACHE_GROUP_INVALIDATION)
                ? groups(answer, Header.CACHE_GROUP_INVALIDATION)
                        .map(Tags::asText)
                        .collect(Collectors.toSet())
                : Set.of();
    }

    private static Stream<String> groups(Fields answer, Header header) {
        return answer.members(header).stream()
                .flatMap(member -> Syntax.split(member, ';').stream().limit(1))
                .map(Syntax::unquote);
    }

    /** A purge names a tag in JSON, so the field's bytes are read as UTF-8. */
    private static String asText(String bytes) {
        return new String(bytes.getBytes(ISO_8859_1), UTF_8);
    }
}
