package dev.herdless.policy.key;

import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.herdless.http.CallerNames;
import dev.herdless.http.FieldKind;
import dev.herdless.http.FieldName;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Targets;
import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.SharingSettings;
import dev.herdless.policy.route.VerifierSettings;
import java.io.IOException;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Base64;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the credentials in a request, and the time at which they say that they expire. */
public final class CallerCredentials {
    public static final long NEVER = Long.MAX_VALUE;

    /** The payload of a JWT: a JSON object in base64url, between two dots. */
    private static final Pattern JWT_CLAIMS = Pattern.compile("\\.(e[wy][\\w-]++)(?=={0,2}\\.)");

    /** Seconds or milliseconds since 1970, as CloudFront, S3, nginx's secure links and Akamai write them. */
    private static final Pattern EXPIRES =
            Pattern.compile("[?&~=](?:expires|expiry|exp)=(\\d{10})(?:\\d{3})?(?!\\d)", Pattern.CASE_INSENSITIVE);

    /** AWS and Google Cloud give a start and a duration. */
    private static final Pattern SIGNED_AT =
            Pattern.compile("[?&]x-(?:amz|goog)-date=(\\w+)", Pattern.CASE_INSENSITIVE);

    private static final Pattern SIGNED_FOR =
            Pattern.compile("[?&]x-(?:amz|goog)-expires=(\\d{1,9})", Pattern.CASE_INSENSITIVE);
    private static final DateTimeFormatter SIGNED_AT_FORMAT = DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmssX");

    /** Azure's shared access signatures. */
    private static final Pattern SIGNED_EXPIRY = Pattern.compile("[?&]se=(\\d{4}-\\d\\d-\\d\\d)(T[\\d:.]+Z)?");

    private static final JsonMapper JSON = new JsonMapper();

    private CallerCredentials() {}

    /**
     * The name of a header or query parameter that is a credential; null if the request has none. {@code Cookie} is
     * named only if there is no other, because only then would ignoring cookies make the request cacheable.
     */
    public static @Nullable String first(SharingSettings sharing, String target, Fields fields) {
        FieldName header = firstHeader(sharing, fields);
        if (header != null && !header.is(Header.COOKIE)) {
            return header.toString();
        }
        String parameter = firstParameter(sharing, target);
        return parameter != null || header == null ? parameter : header.toString();
    }

    static @Nullable FieldName firstHeader(SharingSettings sharing, Fields fields) {
        FieldName found = null;
        if (fields.has(FieldKind.CREDENTIAL) || !sharing.credentialHeaders().isEmpty()) {
            for (int i = 0; i < fields.size(); i++) {
                FieldName name = fields.name(i);
                if (sharing.isCredential(name)
                        && (found == null || found.is(Header.COOKIE))
                        && (!name.is(Header.COOKIE) || Cookies.hasCredential(sharing, fields.value(i)))) {
                    found = name;
                }
            }
        }
        return found;
    }

    /**
     * Whether this query parameter is a credential. Only its exact name in {@code ignore_query} exempts it; a wildcard
     * does not.
     */
    static boolean isParameter(SharingSettings sharing, String name) {
        return CallerNames.isSecret(name) && !sharing.ignoreQuery().patterns().contains(name);
    }

    /**
     * When the first of the tokens and signatures in the request's key expires, in milliseconds since 1970. No signature is
     * verified: a forged time can only shorten the life of the caller's own entry.
     */
    public static long expiryMillis(Route route, String target, Fields fields) {
        SharingSettings sharing = route.sharing();
        boolean keyed =
                sharing.credentials() == SharingSettings.Credentials.PER_CREDENTIAL || sharing.verifier() != null;
        if (!keyed || first(sharing, target, fields) == null) {
            return NEVER;
        }
        String url = Targets.decode(target);
        long expiry = Math.min(ofSignedUrl(url), ofTokens(url));
        for (int i = 0; i < fields.size(); i++) {
            String inKey =
                    sharing.isCredential(fields.name(i)) ? partInKey(sharing, fields.name(i), fields.value(i)) : null;
            if (inKey != null) {
                expiry = Math.min(expiry, ofTokens(inKey));
            }
        }
        return expiry;
    }

    /** Equal for requests with the same credentials in their headers. */
    public static int hashOf(SharingSettings sharing, Fields fields) {
        int hash = 0;
        for (int i = 0; i < fields.size(); i++) {
            hash = sharing.isCredential(fields.name(i))
                    ? hash * 31 + fields.value(i).hashCode()
                    : hash;
        }
        return hash;
    }

    private static @Nullable String partInKey(SharingSettings sharing, FieldName name, String credential) {
        if (sharing.verifier() instanceof VerifierSettings.Jwt jwt) {
            return VerifiedCredentials.besidesToken(jwt, name, credential);
        }
        return sharing.verifier() == null ? credential : null;
    }

    /**
     * A semicolon also starts a parameter: in the query for some origins, and in the path, as in {@code ;jsessionid=}.
     */
    private static @Nullable String firstParameter(SharingSettings sharing, String target) {
        for (int end = target.indexOf('='); end >= 0; end = target.indexOf('=', end + 1)) {
            int start = end;
            while (start > 0 && !isDelimiter(target.charAt(start - 1))) {
                start--;
            }
            if (start > 0 && target.charAt(start - 1) != '=') {
                String name = target.substring(start, end);
                if (isParameter(sharing, name) || isExpiry(sharing, name, target, start)) {
                    return name;
                }
            }
        }
        return null;
    }

    private static boolean isDelimiter(char c) {
        return c == '?' || c == '&' || c == ';' || c == '=';
    }

    /** A URL with an expiry time is taken to be a signed URL, whatever its signature parameter is called. */
    private static boolean isExpiry(SharingSettings sharing, String name, String target, int start) {
        return name.regionMatches(true, 0, "exp", 0, 3)
                && EXPIRES.matcher(target).region(start - 1, target.length()).lookingAt()
                && !sharing.ignoreQuery().matches(name);
    }

    private static long ofTokens(String text) {
        return JWT_CLAIMS
                .matcher(text)
                .results()
                .mapToLong(token -> ofClaims(token.group(1)))
                .min()
                .orElse(NEVER);
    }

    private static long ofClaims(String base64) {
        try {
            double seconds = JSON.readTree(Base64.getUrlDecoder().decode(base64))
                    .path("exp")
                    .asDouble(Double.MAX_VALUE);
            return (long) (Math.max(0, seconds) * 1000);
        } catch (IOException | IllegalArgumentException notAToken) {
            return NEVER;
        }
    }

    private static long ofSignedUrl(String url) {
        Matcher expires = EXPIRES.matcher(url);
        Matcher signedAt = SIGNED_AT.matcher(url);
        Matcher signedFor = SIGNED_FOR.matcher(url);
        Matcher signedExpiry = SIGNED_EXPIRY.matcher(url);
        try {
            if (signedAt.find() && signedFor.find()) {
                return millis(OffsetDateTime.parse(signedAt.group(1), SIGNED_AT_FORMAT)
                        .plusSeconds(Long.parseLong(signedFor.group(1))));
            }
            if (signedExpiry.find()) {
                return millis(OffsetDateTime.parse(
                        signedExpiry.group(1) + Objects.toString(signedExpiry.group(2), "T00:00Z")));
            }
        } catch (DateTimeParseException unreadable) {
            return 0;
        }
        return expires.find() ? Long.parseLong(expires.group(1)) * 1000 : NEVER;
    }

    private static long millis(OffsetDateTime time) {
        return time.toInstant().toEpochMilli();
    }
}
