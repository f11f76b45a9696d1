package dev.herdless.http;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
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
        // Stray quotes in two lines must not swallow a line between them.
        return value.indexOf('"') < 0 ? PARSED.get(value) : parseLines(fields.lines(Header.CACHE_CONTROL));
    }

    public static Directives parse(String value) {
        return parseLines(List.of(value));
    }

    /** Of a directive that stands twice, the more careful reading counts. */
    private static Directives parseLines(List<String> lines) {
        Map<String, String> arguments = new HashMap<>();
        for (String member :
                lines.stream().flatMap(line -> Syntax.split(line, ',').stream()).toList()) {
            // Semicolons are a common slip, and "private; max-age=60" must not become public by it.
            for (String directive : Syntax.split(member, ';')) {
                String name = Syntax.before(directive, '=').trim().toLowerCase(Locale.ROOT);
                String argument = Syntax.unquote(Syntax.after(directive, '='));
                arguments.merge(name, argument, Directives::moreCareful);
            }
        }
        return new Directives(Map.copyOf(arguments));
    }

    /** Null if the field is absent, empty or not a structured dictionary, in which case it is to be ignored. */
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

    /** {@link #ABSENT}, or the count; 0 if it is malformed, since that is the safe reading (RFC 9111 §4.2.1). */
    public long seconds(String name) {
        String argument = arguments.get(name);
        return argument == null ? ABSENT : Math.max(0, Syntax.seconds(argument));
    }

    /** Whether the whole answer needs validation before each use. */
    public boolean noCache() {
        return has("no-cache") && uncachedFields().isEmpty();
    }

    /** The names, in lower case, of the fields that {@code no-cache="…"} keeps out of a stored copy. */
    public List<String> uncachedFields() {
        String names = arguments.get("no-cache");
        return names == null ? List.of() : Syntax.split(names.toLowerCase(Locale.ROOT), ',');
    }

    private static String moreCareful(String first, String second) {
        long a = Syntax.seconds(first);
        long b = Syntax.seconds(second);
        return a >= 0 && b >= 0 ? Long.toString(Math.min(a, b)) : "";
    }
}
