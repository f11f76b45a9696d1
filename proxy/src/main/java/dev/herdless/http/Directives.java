package dev.herdless.http;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The directives of {@code Cache-Control} (RFC 9111 §5.2) or {@code CDN-Cache-Control} (RFC 9213).
 *
 * @param arguments by the directive's name in lower case; empty text for one that has none
 */
public record Directives(Map<String, String> arguments) {
    public static final long ABSENT = -1;
    public static final Directives NONE = new Directives(Map.of());

    private static final Set<String> FORBIDDING = Set.of("private", "no-store", "no-cache");

    private static final String KEY = "[a-z*][a-z0-9_.*-]*+";
    private static final String ITEM =
            "(?:-?\\d{1,15}(?:\\.\\d{1,3})?|\"(?:[ !#-\\[\\]-~]|\\\\[\"\\\\])*+\"|[A-Za-z*][\\w!#$%&'*+.^`|~:/-]*+|:[\\w+/=]*+:|\\?[01])";
    /** A member of a dictionary (RFC 9651 §3.2). No directive takes an inner list. */
    private static final Pattern MEMBER =
            Pattern.compile("(" + KEY + ")(?:=(" + ITEM + "|\\([^)]*+\\)))?(?:; *+" + KEY + "(?:=" + ITEM + ")?)*+");

    /** Origins send the same few values again and again. */
    private static final ParseCache<Directives> PARSED = new ParseCache<>(Directives::parse);

    public static Directives of(Fields fields) {
        String value = fields.get(Header.CACHE_CONTROL);
        if (value == null) {
            return NONE;
        }
        // Parse each line separately, so that unbalanced quotes in two lines cannot hide a line between them.
        return value.indexOf('"') < 0 ? PARSED.get(value) : parseLines(fields.lines(Header.CACHE_CONTROL));
    }

    public static Directives parse(String value) {
        return parseLines(List.of(value));
    }

    /** If a directive appears twice, the stricter value wins. */
    private static Directives parseLines(List<String> lines) {
        Map<String, String> arguments = new HashMap<>();
        for (String member :
                lines.stream().flatMap(line -> Syntax.split(line, ',').stream()).toList()) {
            // Origins often use semicolons by mistake, and "private; max-age=60" must still be private.
            for (String directive : Syntax.split(member, ';')) {
                String name = Syntax.before(directive, '=').trim().toLowerCase(Locale.ROOT);
                String argument = Syntax.unquote(Syntax.after(directive, '='));
                arguments.merge(name, argument, Directives::stricter);
                // Some leave out the separator, as in "max-age=60 private". Only what forbids sharing is read from
                // that.
                for (String word :
                        Syntax.split(directive.toLowerCase(Locale.ROOT).replace('\t', ' '), ' ')) {
                    if (FORBIDDING.contains(word)) {
                        arguments.put(word, "");
                    }
                }
            }
        }
        return new Directives(Map.copyOf(arguments));
    }

    /**
     * The directives of {@code CDN-Cache-Control}. Null if that field is absent, empty or not a structured dictionary,
     * in which case it must be ignored.
     */
    public static @Nullable Directives targeted(Fields fields) {
        List<String> members = fields.members(Header.CDN_CACHE_CONTROL);
        if (members.isEmpty()) {
            return null;
        }
        Map<String, String> arguments = new HashMap<>();
        for (String member : members) {
            Matcher parts = MEMBER.matcher(member);
            if (!parts.matches()) {
                return null;
            }
            String argument = Objects.toString(parts.group(2), "?1");
            if (argument.equals("?0")) {
                arguments.remove(parts.group(1));
            } else {
                arguments.put(parts.group(1), Syntax.number(argument) >= 0 ? argument : "");
            }
        }
        return new Directives(arguments);
    }

    public boolean has(String name) {
        return arguments.containsKey(name);
    }

    /** The directive's seconds, or {@link #ABSENT}. A malformed value counts as 0, which is safe (RFC 9111 §4.2.1). */
    public long seconds(String name) {
        String argument = arguments.get(name);
        return argument == null ? ABSENT : Math.max(0, Syntax.seconds(argument));
    }

    /** Whether the whole response must be revalidated before each use. */
    public boolean noCache() {
        return has("no-cache") && uncachedFields().isEmpty();
    }

    /** The lower-case names of the fields that {@code no-cache="…"} excludes from a stored response. */
    public List<String> uncachedFields() {
        String names = arguments.get("no-cache");
        return names == null ? List.of() : Syntax.split(names.toLowerCase(Locale.ROOT), ',');
    }

    private static String stricter(String first, String second) {
        long a = Syntax.seconds(first);
        long b = Syntax.seconds(second);
        return a >= 0 && b >= 0 ? Long.toString(Math.min(a, b)) : "";
    }
}
