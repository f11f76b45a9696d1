package dev.herdless.policy;

import dev.herdless.http.Syntax;
import dev.herdless.http.Targets;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The ways in which common origins read a path. Express and ASP.NET ignore letter case, servlet containers drop
 * {@code ;parameters}, WSGI and PHP decode {@code %2F}, IIS takes a backslash for a slash, and some leave {@code ..}
 * as it is. If a path reaches a personal page under one of these while it matches a shared route here, that page would
 * be stored for everyone.
 */
final class PathReadings {
    /** No honest path comes near it. */
    private static final int MOST_READINGS = 32;

    private static final Pattern PARAMETERS = Pattern.compile(";[^/]*+");
    private static final Pattern DELIMITERS = Pattern.compile("[\\x00\\r\\n?#]");
    private static final Pattern TRAILING_DOTS = Pattern.compile("(?<=[^/. ])[. ]++(?=/|$)");

    /** In the order in which a server would take them. It may take any of them, or none. */
    private static final List<UnaryOperator<String>> STEPS = List.of(
            path -> path.indexOf(';') < 0 ? path : PARAMETERS.matcher(path).replaceAll(""),
            Targets::decode,
            path -> path.indexOf(';') < 0 ? path : PARAMETERS.matcher(path).replaceAll(""),
            path -> DELIMITERS.split(path, 2)[0],
            path -> path.replace('\\', '/'),
            path -> TRAILING_DOTS.matcher(path).replaceAll(""),
            Targets::withoutDotSegments);

    private PathReadings() {}

    /** False if every origin reads the path alike, but for letter case. It is quick, and true for few paths. */
    static boolean mayDiffer(String target) {
        char before = 0;
        for (int i = 0; i < target.length() && target.charAt(i) != '?'; i++) {
            char c = target.charAt(i);
            if (c == '%' || c == ';' || c == '\\' || (c == '.' && before == '/') || (c == '/' && before == '.')) {
                return true;
            }
            before = c;
        }
        return before == '.';
    }

    /** Each spelled as routes match it. Empty if there are too many. */
    static List<String> of(String target) {
        Set<String> readings = new LinkedHashSet<>(List.of(Targets.withNormalEscapes(Syntax.before(target, '?'))));
        for (UnaryOperator<String> step : STEPS) {
            readings.addAll(readings.stream().map(step).toList());
            if (readings.size() > MOST_READINGS) {
                return List.of();
            }
        }
        return readings.stream().map(PathReadings::escaped).distinct().toList();
    }

    /** The path without a suffix such as {@code .json}, which Rails and Django REST Framework take for a format. */
    static @Nullable String withoutFormat(String path) {
        int dot = path.indexOf('.', path.lastIndexOf('/') + 1);
        return dot < 0 ? null : path.substring(0, dot);
    }

    private static String escaped(String path) {
        return Targets.withNormalEscapes(path).replace(" ", "%20").replaceAll("//+", "/");
    }
}
