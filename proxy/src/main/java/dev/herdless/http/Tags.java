package dev.herdless.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Parses the tags by which responses are purged together.
 *
 * <p>Each tag header has its own syntax, but origins mix up commas, spaces and quotes. A missed tag leaves stale
 * content after a confirmed purge, while an extra tag costs at most one fetch. So every interpretation is used: {@code
 * red shoes, sale} has the tags {@code red shoes}, {@code red}, {@code shoes} and {@code sale}.
 */
public final class Tags {
    /** The longest tag that an operator can purge. */
    public static final int MAX_LENGTH = 1024;

    /** In a purge, this and some text stand for every tag that starts with the text. No response has such a tag. */
    public static final String STARTING_WITH = "\0";

    private static final Pattern NOT_TEXT = Pattern.compile("[\\p{Cc}\\p{Cs}]");

    private enum Format {
        /** Quoted strings with parameters, between commas (RFC 9875 §2). */
        GROUPS,
        COMMAS,
        SPACES
    }

    private static final Map<String, Format> FIELDS = Map.of(
            "cache-groups",
            Format.GROUPS,
            "cache-tag",
            Format.COMMAS,
            "x-magento-tags",
            Format.COMMAS,
            "surrogate-key",
            Format.SPACES,
            "xkey",
            Format.SPACES,
            "cache-tags",
            Format.SPACES,
            "purge-cache-tags",
            Format.SPACES,
            "x-cache-tags",
            Format.SPACES);

    private static final Pattern SPACES = Pattern.compile("[ \t]+");
    private static final Pattern SPACES_AND_COMMAS = Pattern.compile("[ \t,]+");

    private static final Pattern ONE_STRING = Pattern.compile("\"[^\",]+\"");

    private Tags() {}

    /** The tags of a response, from all fields that carry them. */
    public static List<String> of(Fields response) {
        Map<String, List<String>> linesByName = null;
        for (int i = 0; i < response.size(); i++) {
            String name = response.name(i).lowerCase();
            if (FIELDS.containsKey(name)) {
                linesByName = linesByName == null ? new LinkedHashMap<>() : linesByName;
                linesByName.computeIfAbsent(name, first -> new ArrayList<>()).add(response.value(i));
            }
        }
        if (linesByName == null) {
            return List.of();
        }
        Set<String> tags = new LinkedHashSet<>();
        linesByName.forEach((name, lines) -> read(lines, requireNonNull(FIELDS.get(name)), tags));
        return List.copyOf(tags);
    }

    /** The tags in a purge's header, between spaces or commas. */
    public static List<String> inList(String list) {
        return SPACES_AND_COMMAS
                .splitAsStream(list)
                .map(Tags::withoutOuterQuotes)
                .filter(tag -> !tag.isEmpty())
                .toList();
    }

    /**
     * The tags in {@code Cache-Group-Invalidation} (RFC 9875 §3). A well-formed string is not split at its spaces, or
     * each write to {@code "product 1"} would invalidate every product.
     */
    public static Set<String> invalidatedBy(Fields response) {
        if (!response.has(Header.CACHE_GROUP_INVALIDATION)) {
            return Set.of();
        }
        Set<String> tags = new LinkedHashSet<>();
        for (String member : response.members(Header.CACHE_GROUP_INVALIDATION)) {
            String item = withoutParameters(member);
            if (ONE_STRING.matcher(item).matches()) {
                tags.add(Syntax.unquote(asText(item)));
            } else {
                read(List.of(member), Format.GROUPS, tags);
            }
        }
        return tags;
    }

    /**
     * Makes a tag of text from a path or a body. It cuts the text to the limit, and replaces control characters and what UTF-8
     * cannot encode. Two texts may so become one tag, which errs toward invalidating.
     */
    public static String fromText(String text) {
        return NOT_TEXT.matcher(text.substring(0, Math.min(text.length(), MAX_LENGTH)))
                .replaceAll("\uFFFD");
    }

    private static void read(List<String> lines, Format format, Set<String> tags) {
        if (format == Format.SPACES) {
            lines.forEach(line -> SPACES.splitAsStream(asText(line)).forEach(tags::add));
        }
        for (String member : Syntax.split(asText(String.join(", ", lines)), ',')) {
            String item = format == Format.GROUPS ? withoutParameters(member) : member;
            String unquoted = Syntax.unquote(item);
            if (format == Format.COMMAS) {
                tags.add(item);
            }
            // A long space-separated list is one member here. As a tag, it would use memory and be too long to purge.
            if (format == Format.GROUPS || unquoted.length() <= MAX_LENGTH) {
                tags.add(unquoted);
            }
            if (item.indexOf('"') >= 0) {
                Syntax.split(item, ' ').forEach(word -> tags.add(Syntax.unquote(word)));
            }
            SPACES_AND_COMMAS.splitAsStream(unquoted).forEach(word -> tags.add(withoutOuterQuotes(word)));
        }
        tags.remove("");
    }

    private static String withoutParameters(String member) {
        List<String> pieces = Syntax.split(member, ';');
        return pieces.isEmpty() ? "" : pieces.get(0);
    }

    /** The other quote of the pair may be in another word, or missing. */
    private static String withoutOuterQuotes(String word) {
        String rest = word.startsWith("\"") ? word.substring(1) : word;
        return rest.endsWith("\"") ? rest.substring(0, rest.length() - 1) : rest;
    }

    /** A purge names a tag in JSON, so the field's bytes are read as UTF-8. */
    private static String asText(String bytes) {
        return new String(bytes.getBytes(ISO_8859_1), UTF_8);
    }
}
