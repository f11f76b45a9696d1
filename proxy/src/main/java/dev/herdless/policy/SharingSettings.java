package dev.herdless.policy;

import dev.herdless.http.FieldKind;
import dev.herdless.http.FieldName;
import dev.herdless.http.Syntax;
import java.util.ArrayList;
import java.util.List;

/** A route's settings for who may share an answer. Header names are in lower case. */
public record SharingSettings(
        Credentials credentials,
        List<String> credentialHeaders,
        Globs ignoreCookies,
        boolean dropSetCookie,
        Globs ignoreQuery,
        boolean sortQuery,
        List<String> keyHeaders,
        Globs ignoreHeaders) {

    public enum Credentials {
        BYPASS,
        PER_CREDENTIAL,
        SHARED
    }

    /** These name the settings that make more requests share an entry. They go to Redis, so they must not change. */
    static final String SHARED = "credentials shared";

    static final String DROP_SET_COOKIE = "drop_set_cookie";
    static final String SORT_QUERY = "sort_query";
    static final String IGNORE_QUERY = "ignore_query ";
    static final String IGNORE_HEADER = "ignore_headers ";

    /** Those of these settings that are in force, in a new list. Ignored cookies are not among them, since no fill sends those. */
    List<String> relaxations() {
        List<String> relaxations = new ArrayList<>();
        ignoreQuery.patterns().forEach(pattern -> relaxations.add(IGNORE_QUERY + pattern));
        ignoreHeaders.patterns().forEach(pattern -> relaxations.add(IGNORE_HEADER + pattern));
        for (String relaxation : List.of(SHARED, DROP_SET_COOKIE, SORT_QUERY)) {
            if (has(relaxation)) {
                relaxations.add(relaxation);
            }
        }
        return relaxations;
    }

    boolean has(String relaxation) {
        return switch (relaxation) {
            case SHARED -> credentials == Credentials.SHARED;
            case DROP_SET_COOKIE -> dropSetCookie;
            case SORT_QUERY -> sortQuery;
            default ->
                (relaxation.startsWith(IGNORE_QUERY) ? ignoreQuery : ignoreHeaders)
                        .patterns()
                        .contains(Syntax.after(relaxation, ' '));
        };
    }

    /** A pattern such as {@code *} is meant for non-standard headers, so it must start like these two to cover them. */
    boolean ignoresPreference(String lowerCaseName) {
        for (int i = 0; i < ignoreHeaders.patterns().size(); i++) {
            String pattern = ignoreHeaders.patterns().get(i);
            if (pattern.startsWith("accept") && Globs.matches(pattern, lowerCaseName)) {
                return true;
            }
        }
        return false;
    }

    /** The route's word beats the guess from a name. A pattern does not, since it may match more than was meant. */
    boolean isCredential(FieldName name) {
        return isListed(name, credentialHeaders) || (name.kind() == FieldKind.CREDENTIAL && !ignoresExactly(name));
    }

    boolean ignoresExactly(FieldName name) {
        return ignoreHeaders.patterns().contains(name.lowerCase());
    }

    /** CGI-style servers read {@code X_Who} as {@code X-Who}. */
    static boolean isListed(FieldName name, List<String> names) {
        return !names.isEmpty()
                && (names.contains(name.lowerCase())
                        || names.contains(name.lowerCase().replace('_', '-')));
    }
}
