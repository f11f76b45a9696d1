package dev.herdless.http;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The small pieces of grammar that fields share (RFC 9110 §5.6). */
public final class Syntax {
    /** What {@link #number} returns for text that is not a number. */
    public static final long NOT_A_NUMBER = -1;

    /** RFC 9111 §1.2.2: a larger number of seconds is treated as this value. */
    private static final long MAX_SECONDS = 1L << 31;

    private static final long MAX_NUMBER = Long.MAX_VALUE / 16;

    private Syntax() {}

    /** Splits at separators outside quotes, and returns the trimmed, non-empty pieces. */
    public static List<String> split(String text, char separator) {
        List<String> pieces = new ArrayList<>(4);
        boolean quoted = false;
        int start = 0;
        int lastQuote = text.lastIndexOf('"');
        for (int i = 0; i <= text.length(); i++) {
            if (i == text.length() || (text.charAt(i) == separator && !quoted)) {
                String piece = text.substring(start, i).trim();
                if (!piece.isEmpty()) {
                    pieces.add(piece);
                }
                start = i + 1;
            } else if (text.charAt(i) == '"') {
                // A quote that never closes must not hide what follows it, which may be "private".
                quoted = !quoted && lastQuote > i;
            } else if (text.charAt(i) == '\\' && quoted && lastQuote > i + 1) {
                i++;
            }
        }
        return pieces;
    }

    /** The content of a quoted string; any other text as it is. */
    public static String unquote(String text) {
        boolean quoted = text.length() >= 2 && text.startsWith("\"") && text.endsWith("\"");
        return quoted ? text.substring(1, text.length() - 1).replaceAll("\\\\(.)", "$1") : text;
    }

    /** The text before the first of this character; all of it if there is none. */
    public static String before(String text, char mark) {
        int at = text.indexOf(mark);
        return at < 0 ? text : text.substring(0, at);
    }

    /** The text after the first of this character; empty if there is none. */
    public static String after(String text, char mark) {
        int at = text.indexOf(mark);
        return at < 0 ? "" : text.substring(at + 1);
    }

    /**
     * Parses text that has only digits, or returns {@link #NOT_A_NUMBER}. A huge number is capped, and never overflows.
     */
    public static long number(@Nullable String text) {
        if (text == null || text.isEmpty()) {
            return NOT_A_NUMBER;
        }
        long number = 0;
        for (int i = 0; i < text.length(); i++) {
            int digit = text.charAt(i) - '0';
            if (digit < 0 || digit > 9) {
                return NOT_A_NUMBER;
            }
            number = Math.min(number * 10 + digit, MAX_NUMBER);
        }
        return number;
    }

    public static long seconds(@Nullable String text) {
        return Math.min(number(text), MAX_SECONDS);
    }
}
