package dev.herdless.policy.key;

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
 * Lets a response that varies only by {@code Accept-Language} serve a request that spells the same preference
 * differently (RFC 9111 §4.1).
 *
 * <p>A stored response is reduced to one string, the preference that it meets. A request is reduced to the preferences
 * that would satisfy it. If one of these equals the response's, the response may serve the request.
 */
public final class Languages {
    private static final Vary BY_LANGUAGE = Vary.of(List.of("accept-language"));
    private static final int MAX_PARSED_LENGTH = 256;

    private Languages() {}

    /**
     * The preference that a response meets, if any. A response with {@code Content-Language} suits every client that
     * prefers that language most. One without it suits clients that give the same languages the same weights, in any
     * order.
     */
    public static @Nullable String preferenceMetBy(Key key, EncodedHead head) {
        List<Weighted> accepted = accepted(key);
        if (accepted.isEmpty()) {
            return null;
        }
        String language = head.decoded().fields().get(Header.CONTENT_LANGUAGE);
        if (language == null) {
            return unordered(accepted);
        }
        // Some origins always send the same Content-Language, so trust it only if it is what the client preferred.
        boolean isMostPreferred = accepted.stream()
                .anyMatch(range -> range.weight() == accepted.get(0).weight()
                        && range.token().equalsIgnoreCase(language));
        return isMostPreferred ? language.toLowerCase(Locale.ROOT) : null;
    }

    /** The preferences that would satisfy the request with this key. */
    public static List<String> preferencesOf(Key key) {
        List<Weighted> accepted = accepted(key);
        return accepted.isEmpty() ? List.of() : List.of(accepted.get(0).token(), unordered(accepted));
    }

    /** The request's languages, the most preferred first. */
    private static List<Weighted> accepted(Key key) {
        if (!key.vary().equals(BY_LANGUAGE) || key.selection().length() > MAX_PARSED_LENGTH) {
            return List.of();
        }
        List<Weighted> accepted = Weighted.parse(Syntax.after(key.selection(), '=')).stream()
                .sorted(Comparator.comparingDouble(Weighted::weight).reversed())
                .toList();
        return accepted.isEmpty() || accepted.get(0).weight() == 0 ? List.of() : accepted;
    }

    private static String unordered(List<Weighted> accepted) {
        return accepted.stream()
                .map(range -> range.token() + ";" + range.weight() + ",")
                .sorted()
                .collect(Collectors.joining());
    }
}
