package dev.herdless.policy;

import dev.herdless.http.EncodedHead;
import dev.herdless.http.Header;
import dev.herdless.http.Syntax;
import dev.herdless.http.Vary;
import dev.herdless.http.Weighted;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * When an answer that varies by {@code Accept-Language} alone also suits a request that words its wishes differently
 * (RFC 9111 §4.1). Both sides are reduced to a wish, and equal wishes match.
 */
public final class Languages {
    private static final Vary BY_LANGUAGE = Vary.of(List.of("accept-language"));
    private static final int LONGEST_READ = 256;

    private Languages() {}

    /**
     * The wish that an answer fulfils, if any. One that names its language suits all who want that language most.
     * One that does not suits those who give the same languages the same weights, in any order.
     */
    public static @Nullable String preferenceMetBy(Key key, EncodedHead head) {
        List<Weighted> asked = asked(key);
        if (asked.isEmpty()) {
            return null;
        }
        String language = head.decoded().fields().get(Header.CONTENT_LANGUAGE);
        if (language == null) {
            return unordered(asked);
        }
        // Some origins name one language whatever they send, so it counts only if it is what was asked for.
        boolean wasWanted = asked.stream()
                .anyMatch(one ->
                        one.weight() == asked.get(0).weight() && one.token().equalsIgnoreCase(language));
        return wasWanted ? language.toLowerCase(Locale.ROOT) : null;
    }

    /** The wishes of the request that has this key. */
    public static List<String> preferencesOf(Key key) {
        List<Weighted> asked = asked(key);
        return asked.isEmpty() ? List.of() : List.of(asked.get(0).token(), unordered(asked));
    }

    /** The most wanted first. */
    private static List<Weighted> asked(Key key) {
        if (!key.vary().equals(BY_LANGUAGE) || key.selection().length() > LONGEST_READ) {
            return List.of();
        }
        List<Weighted> asked = Weighted.parse(Syntax.after(key.selection(), '=')).stream()
                .sorted(Comparator.comparingDouble(Weighted::weight).reversed())
                .toList();
        return asked.isEmpty() || asked.get(0).weight() == 0 ? List.of() : asked;
    }

    private static String unordered(List<Weighted> asked) {
        return asked.stream()
                .map(one -> one.token() + ";" + one.weight() + ",")
                .sorted()
                .collect(Collectors.joining());
    }
}
