package dev.herdless.http;

import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A URL, split into the parts that a client would send. Unlike {@code java.net.URI}, it accepts what occurs in real
 * requests: braces, brackets, and underscores in hosts.
 *
 * @param host in lower case and without a default port; empty for a bare path
 */
public record Url(boolean secure, String host, String target) {
    private static final Pattern FORM =
            Pattern.compile("(?:(https?)://([^/?#@\\s]+)|(?=/))([/?][^#]*)?(?:#.*)?", Pattern.CASE_INSENSITIVE);
    private static final Pattern AUTHORITY =
            Pattern.compile("(?:[a-z0-9._~%-]{1,255}|\\[[0-9a-f:.]{2,45}])(?::\\d{0,5})?");

    /** Reusing a host's string also reuses its hash, and shares it among keys. */
    private static final ParseCache<String> AUTHORITIES = new ParseCache<>(sent -> {
        String host = sent.toLowerCase(Locale.ROOT);
        return AUTHORITY.matcher(host).matches() ? host : "";
    });

    /**
     * Parses text that a person typed. Spaces and non-ASCII characters are percent-encoded.
     *
     * @throws IllegalArgumentException if it is neither a path nor an http(s) URL
     */
    public static Url parse(String text) {
        Url url = read(Targets.escape(text.strip()));
        if (url == null) {
            throw new IllegalArgumentException("not a path such as /products/7, nor an http:// or https:// URL");
        }
        return url;
    }

    /** Parses text from an HTTP message, without escaping it. Null if it is neither a path nor an http(s) URL. */
    public static @Nullable Url read(String text) {
        Matcher parts = FORM.matcher(text);
        if (!parts.matches()) {
            return null;
        }
        boolean secure = "https".equalsIgnoreCase(parts.group(1));
        String host = Objects.toString(parts.group(2), "").toLowerCase(Locale.ROOT);
        String target = Objects.toString(parts.group(3), "");
        return new Url(secure, withoutDefaultPort(host, secure), target.startsWith("/") ? target : "/" + target);
    }

    public static String withoutDefaultPort(String authority, boolean secure) {
        String port = secure ? ":443" : ":80";
        return authority.endsWith(port) ? authority.substring(0, authority.length() - port.length()) : authority;
    }

    /** Resolves a reference, such as a {@code Location}, against the request for {@code baseTarget} (RFC 3986 §5.2). */
    public static @Nullable Url resolve(String baseTarget, String reference) {
        if (reference.isEmpty() || reference.startsWith("#")) {
            return read(baseTarget);
        }
        if (reference.startsWith("//")) {
            return read("http:" + reference);
        }
        if (reference.startsWith("/")
                || Syntax.before(Syntax.before(reference, '/'), '?').contains(":")) {
            return read(reference);
        }
        String path = Syntax.before(baseTarget, '?');
        return read((reference.startsWith("?") ? path : path.substring(0, path.lastIndexOf('/') + 1)) + reference);
    }

    /** A {@code Host} in lower case; empty if it is malformed. */
    public static String authority(String sent) {
        return AUTHORITIES.get(sent);
    }

    /** An authority without its port. */
    public static String hostName(String authority) {
        int colon = authority.lastIndexOf(':');
        return colon > authority.lastIndexOf(']') ? authority.substring(0, colon) : authority;
    }
}
