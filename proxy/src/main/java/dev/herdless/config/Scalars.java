package dev.herdless.config;

import dev.herdless.http.FieldName;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;

/**
 * Parsers of single values. They read the text and ignore the type that YAML would guess, so quotes make no difference
 * and {@code no} stays text where text is expected. Each throws {@link IllegalArgumentException} with the likely fix.
 */
final class Scalars {
    private static final Set<String> ON = Set.of("true", "on", "yes");
    private static final Set<String> OFF = Set.of("false", "off", "no");
    private static final int MAX_QUOTED_LENGTH = 60;

    private Scalars() {}

    static boolean isOn(String text) {
        return ON.contains(text.toLowerCase(Locale.ROOT));
    }

    static boolean isOff(String text) {
        return OFF.contains(text.toLowerCase(Locale.ROOT));
    }

    static boolean bool(String text) {
        if (!isOn(text) && !isOff(text)) {
            throw invalid(text, "is neither true nor false");
        }
        return isOn(text);
    }

    static int count(String text) {
        if (!text.matches("\\+?0*[1-9]\\d{0,8}")) {
            throw invalid(text, "is not a whole number from 1 to 999999999, written in digits alone");
        }
        return Integer.parseInt(text);
    }

    static double factor(String text) {
        if (!text.matches("\\+?(\\d{1,4}(\\.\\d*)?|\\.\\d+)")) {
            throw invalid(text, "is not a number from 0 to 9999, such as 1 or 0.5");
        }
        return Double.parseDouble(text);
    }

    static <E extends Enum<E>> Function<String, E> choice(Class<E> type) {
        List<String> words = words(type);
        return text -> {
            int index = words.indexOf(
                    isOff(text) ? "off" : text.toLowerCase(Locale.ROOT).replace('-', '_'));
            if (index < 0) {
                throw invalid(text, "is not a choice here; " + Suggestions.forWord(text, words));
            }
            return type.getEnumConstants()[index];
        };
    }

    static List<String> words(Class<? extends Enum<?>> type) {
        return Arrays.stream(type.getEnumConstants()).map(Scalars::word).toList();
    }

    static String word(Enum<?> choice) {
        return choice.name().toLowerCase(Locale.ROOT);
    }

    /** Returns the name in lower case. */
    static String headerName(String text) {
        if (text.chars().anyMatch(c -> c > '~')) {
            throw new IllegalArgumentException("a header's name has only ASCII letters, digits and dashes");
        }
        return FieldName.of(text).lowerCase();
    }

    /** A {@code *} taken literally would match none of the headers it was meant for, and responses would be shared. */
    static String exactHeaderName(String text) {
        if (text.contains("*")) {
            throw invalid(text, "has a *, which works only in the ignore lists; name each header");
        }
        return headerName(text);
    }

    static <T> List<T> commaSeparated(String text, Function<String, T> parser) {
        return Arrays.stream(text.split(","))
                .map(String::strip)
                .filter(part -> !part.isEmpty())
                .map(parser)
                .toList();
    }

    /** The message quotes the value, so do not use this for one that may be a secret. */
    static IllegalArgumentException invalid(String text, String problem) {
        String shown = text.length() > MAX_QUOTED_LENGTH ? text.substring(0, MAX_QUOTED_LENGTH) + "..." : text;
        return new IllegalArgumentException("\"" + shown + "\" " + problem);
    }
}
