package dev.herdless.policy.route;

import dev.herdless.http.Globs;
import dev.herdless.http.Syntax;
import dev.herdless.http.Targets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The paths that a route matches. {@code *} matches one segment or part of one, and {@code **} matches any number of
 * segments, including none. {@code {name}} matches as {@code *} does, and names what it matched. A slash at the end of the
 * pattern or the path makes no difference.
 *
 * @param segments without the final {@code **}, and with a star for each parameter
 * @param anyRest whether there is a final {@code **}
 */
public record PathPattern(String text, List<String> segments, boolean anyRest, List<PathParameter> parameters) {
    private static final Pattern WITH_PARAMETER = Pattern.compile("([^{}*]*)\\{([A-Za-z_][\\w-]*)}([^{}*]*)");

    public static final String ANY_SEGMENTS = "**";
    private static final int MAX_ANY_SEGMENTS = 3;
    public static final PathPattern ANY = parse("/**");

    /** @throws IllegalArgumentException with what is wrong and how to fix it */
    public static PathPattern parse(String text) {
        if (!text.startsWith("/")) {
            throw new IllegalArgumentException("a path starts with a slash, as in /products/**");
        }
        if (text.contains("?") || text.contains("#")) {
            throw new IllegalArgumentException(
                    "a route matches the path alone; leave out the ? or # and what follows it");
        }
        List<String> segments = Arrays.stream(
                        Targets.normalPath(Targets.escape(text)).split("/"))
                .filter(segment -> !segment.isEmpty())
                .toList();
        boolean anyRest =
                !segments.isEmpty() && segments.get(segments.size() - 1).equals("**");
        if (Collections.frequency(segments, ANY_SEGMENTS) > MAX_ANY_SEGMENTS) {
            throw new IllegalArgumentException("has ** more than the limit of " + MAX_ANY_SEGMENTS + " times");
        }
        List<String> fixed = new ArrayList<>();
        List<PathParameter> parameters = new ArrayList<>();
        for (String segment : anyRest ? segments.subList(0, segments.size() - 1) : segments) {
            if (segment.contains(ANY_SEGMENTS) && !segment.equals(ANY_SEGMENTS)) {
                throw new IllegalArgumentException(
                        "** must be a whole segment, as in /**/*.css; use * for a part of one");
            }
            if (segment.startsWith(":")) {
                throw new IllegalArgumentException("write {" + segment.substring(1) + "} or * in place of " + segment);
            }
            Matcher named = WITH_PARAMETER.matcher(segment);
            if (named.matches()) {
                parameters.add(new PathParameter(
                        named.group(2),
                        positionOf(fixed.size(), segments),
                        named.end(1),
                        named.group(3).length()));
            } else if (segment.contains("{") && segment.contains("}")) {
                throw new IllegalArgumentException("cannot read " + segment
                        + "; a segment may have one {name} of letters, digits, _ and -, and then no *");
            }
            fixed.add(named.matches() ? named.group(1) + "*" + named.group(3) : segment);
        }
        if (parameters.stream().map(PathParameter::name).distinct().count() < parameters.size()) {
            throw new IllegalArgumentException("has two parameters with one name; give each its own");
        }
        return new PathPattern(text, List.copyOf(fixed), anyRest, List.copyOf(parameters));
    }

    /** See {@link PathParameter#segment}. */
    private static int positionOf(int parameter, List<String> segments) {
        if (!segments.subList(0, parameter).contains(ANY_SEGMENTS)) {
            return parameter;
        }
        if (segments.lastIndexOf(ANY_SEGMENTS) > parameter) {
            throw new IllegalArgumentException(
                    "has a {name} between two **, where it could stand for any segment; use * there");
        }
        return parameter - segments.size();
    }

    /**
     * It backtracks only to the latest {@code **}, as {@link Globs} does to the latest star.
     *
     * @param path as {@code Targets.normalPath} gives it
     */
    public boolean matches(String path) {
        int at = 1;
        int next = 0;
        int afterStars = -1;
        int starsEnd = 0;
        while (next < segments.size() || !(anyRest || at >= path.length())) {
            int end = segmentEnd(path, at);
            if (next < segments.size() && segments.get(next).equals(ANY_SEGMENTS)) {
                afterStars = ++next;
                starsEnd = at;
            } else if (next < segments.size() && at < end && Globs.matches(segments.get(next), path, at, end)) {
                next++;
                at = end + 1;
            } else if (afterStars >= 0 && starsEnd < path.length()) {
                starsEnd = segmentEnd(path, starsEnd) + 1;
                at = starsEnd;
                next = afterStars;
            } else {
                return false;
            }
        }
        return true;
    }

    /** What every path that it matches starts with. */
    public String literalPrefix() {
        return Syntax.before("/" + String.join("/", segments), '*');
    }

    /** Whether it ends in a name with a dot, as {@code /assets/*.js} does. */
    boolean endsInExtension() {
        return !anyRest
                && !segments.isEmpty()
                && segments.get(segments.size() - 1).contains(".");
    }

    PathPattern inLowerCase() {
        return new PathPattern(
                text,
                segments.stream()
                        .map(segment -> segment.toLowerCase(Locale.ROOT))
                        .toList(),
                anyRest,
                parameters);
    }

    static int segmentEnd(String path, int start) {
        int slash = path.indexOf('/', start);
        return slash < 0 ? path.length() : slash;
    }

    @Override
    public String toString() {
        return text;
    }
}
