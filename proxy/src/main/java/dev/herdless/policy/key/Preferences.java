package dev.herdless.policy.key;

import dev.herdless.http.EncodedHead;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.ParseCache;
import dev.herdless.http.Syntax;
import dev.herdless.http.Vary;
import dev.herdless.policy.route.Provenance;
import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.SharingSettings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The media types and languages that a request prefers, as part of its key.
 *
 * <p>An origin that was not written for a cache may pick its response by {@code Accept} or {@code Accept-Language} and
 * send no {@code Vary}. So on a route with a {@code ttl}, both fields are in the key.
 *
 * <p>That alone would make warming useless, since each browser words these fields differently. So a request that has no
 * entry of its own can still get a <em>general</em> entry, whose key lacks the preference, in two cases: the entry was
 * warmed, or it has exactly the type that the request prefers most.
 *
 * @param types empty if the request accepts any, or if the route does not key on them
 * @param languages likewise
 */
public record Preferences(String types, String languages) {
    public static final Preferences NONE = new Preferences("", "");

    private static final String ANY_TYPE = "*/*";
    private static final long FIELDS = Header.mask(Header.ACCEPT, Header.ACCEPT_LANGUAGE);

    /** A few values make up most traffic. Keys then share their strings, and compare them by reference. */
    private static final ParseCache<String> TYPES = new ParseCache<>(accept -> accept.equals(ANY_TYPE) ? "" : accept);

    private static final ParseCache<String> LANGUAGES =
            new ParseCache<>(preferred -> preferred.equals("*") ? "" : Vary.normalise("accept-language", preferred));

    private static final ParseCache<String> FIRST_CHOICE = new ParseCache<>(Preferences::firstChoice);

    static Preferences of(Route route, Fields request) {
        if (!request.hasAny(FIELDS) || route.lifetimes().ttl() == null) {
            return NONE;
        }
        SharingSettings sharing = route.sharing();
        String types = sharing.ignoresPreference("accept") ? null : request.get(Header.ACCEPT);
        String languages = sharing.ignoresPreference("accept-language") ? null : request.get(Header.ACCEPT_LANGUAGE);
        Preferences preferred = new Preferences(
                types == null ? "" : TYPES.get(types), languages == null ? "" : LANGUAGES.get(languages));
        return preferred.isEmpty() ? NONE : preferred;
    }

    public boolean isEmpty() {
        return types.isEmpty() && languages.isEmpty();
    }

    /** The preferences of the general entries that may serve this request, the closest first. */
    public List<Preferences> moreGeneral() {
        if (isEmpty()) {
            return List.of();
        }
        return types.isEmpty() || languages.isEmpty() ? List.of(NONE) : List.of(new Preferences("", languages), NONE);
    }

    public Preferences withoutLanguages() {
        return types.isEmpty() ? NONE : new Preferences(types, "");
    }

    /**
     * Whether a general entry may serve a request with these preferences.
     *
     * @param general the one of {@link #moreGeneral} that the entry was fetched with
     */
    public boolean areMetBy(Preferences general, Provenance provenance, EncodedHead head) {
        return provenance.warmed()
                || (general.languages.equals(languages) && head.decoded().hasMediaType(FIRST_CHOICE.get(types)));
    }

    /** A copy of the request's fields, without the preferences that are empty here. */
    public Fields appliedTo(Fields request) {
        Fields fields = request.copy();
        if (types.isEmpty() && fields.has(Header.ACCEPT)) {
            fields.set(Header.ACCEPT, ANY_TYPE);
        }
        return languages.isEmpty() ? fields.remove(Header.ACCEPT_LANGUAGE) : fields;
    }

    int weight() {
        return types.length() + languages.length();
    }

    @Override
    public int hashCode() {
        return types.hashCode() * 31 + languages.hashCode();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Preferences preferred
                && types.equals(preferred.types)
                && languages.equals(preferred.languages);
    }

    /**
     * The type that every origin takes for the most preferred: the first, if it has no weight or parameter. Otherwise a
     * text that equals no media type.
     */
    private static String firstChoice(String accept) {
        String first = Syntax.before(accept, ',').strip();
        return first.contains("/") && !first.contains(";") ? first : ";";
    }
}
