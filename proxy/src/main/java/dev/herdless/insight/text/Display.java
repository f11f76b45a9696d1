package dev.herdless.insight.text;

import dev.herdless.http.Request;
import dev.herdless.http.Targets;
import dev.herdless.policy.Key;
import dev.herdless.policy.Route;
import dev.herdless.policy.Routes;
import java.math.BigDecimal;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** How values are written for people. */
public final class Display {
    private static final int MAX_URL_LENGTH = 300;
    private static final Pattern PLAIN_YAML = Pattern.compile("(?!null$)[A-Za-z_][\\w.*-]*", Pattern.CASE_INSENSITIVE);

    private Display() {}

    /** The path and query of a request's key: with no credential and no control character, and of bounded length. */
    public static String url(Route route, Key key, Request request) {
        // Where a purge takes the whole path, the query is in the key but not in its target.
        return url(route.purgesWholePath() ? request.target() : key.target());
    }

    public static String url(String target) {
        String text = Targets.escape(Targets.redact(cut(target, MAX_URL_LENGTH)));
        return target.length() > MAX_URL_LENGTH ? text + "..." : text;
    }

    public static String site(Key key) {
        return (key.secure() ? "https://" : "http://") + key.host();
    }

    /** What to add to the words for a fix, if the obvious place for it would change other routes too. */
    public static String placeOf(String fix, Route route, int routes) {
        return fix.isEmpty() || routes == 1 || !route.name().equals(Routes.FALLBACK_NAME)
                ? ""
                : " Add a last route with path: /** and set it there, because a setting under defaults would"
                        + " apply to every route.";
    }

    public static String cut(String text, int maxLength) {
        return text.length() > maxLength ? text.substring(0, maxLength) : text;
    }

    /** In the largest unit that is exact, as the configuration takes it. */
    public static String duration(long millis) {
        if (millis % 1000 != 0) {
            return millis + "ms";
        }
        long seconds = millis / 1000;
        if (seconds == 0 || seconds % 60 != 0) {
            return seconds + "s";
        }
        return seconds % 3600 == 0 ? seconds / 3600 + "h" : seconds / 60 + "m";
    }

    public static String percent(long part, long whole) {
        return Math.round(100.0 * part / whole) + "%";
    }

    public static String number(double value) {
        return BigDecimal.valueOf(Math.round(value * 100), 2)
                .stripTrailingZeros()
                .toPlainString();
    }

    public static String word(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT);
    }

    /** A YAML list of names, which clients may have made up. */
    public static String yamlList(Iterable<String> names) {
        StringJoiner list = new StringJoiner(", ", "[", "]");
        names.forEach(
                name -> list.add(PLAIN_YAML.matcher(name).matches() ? name : "'" + name.replace("'", "''") + "'"));
        return list.toString();
    }
}
