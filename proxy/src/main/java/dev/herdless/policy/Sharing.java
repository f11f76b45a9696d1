package dev.herdless.policy;

import java.util.List;
import java.util.TreeSet;

/** A route's settings for who may share an answer. Header names are in lower case. */
public record Sharing(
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

    String fingerprint() {
        return String.join(
                "\n",
                credentials.name(),
                sorted(credentialHeaders),
                sorted(ignoreCookies.patterns()),
                Boolean.toString(dropSetCookie),
                sorted(ignoreQuery.patterns()),
                Boolean.toString(sortQuery),
                sorted(keyHeaders),
                sorted(ignoreHeaders.patterns()));
    }

    private static String sorted(List<String> names) {
        return String.join(",", new TreeSet<>(names));
    }
}
