package dev.herdless.http;

import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The fields that Herdless reads or writes itself. Each has a bit, so asking whether one is present is one test. */
public enum Header {
    ACCEPT("Accept"),
    ACCEPT_ENCODING("Accept-Encoding"),
    ACCEPT_LANGUAGE("Accept-Language"),
    ACCESS_CONTROL_ALLOW_ORIGIN("Access-Control-Allow-Origin"),
    AGE("Age"),
    AUTHORIZATION("Authorization"),
    CACHE_CONTROL("Cache-Control"),
    CACHE_GROUP_INVALIDATION("Cache-Group-Invalidation"),
    CACHE_STATUS("Cache-Status"),
    CACHE_TAG("Cache-Tag"),
    CDN_CACHE_CONTROL("CDN-Cache-Control"),
    CONNECTION("Connection"),
    CONTENT_ENCODING("Content-Encoding"),
    CONTENT_LANGUAGE("Content-Language"),
    CONTENT_LENGTH("Content-Length"),
    CONTENT_LOCATION("Content-Location"),
    CONTENT_RANGE("Content-Range"),
    CONTENT_TYPE("Content-Type"),
    COOKIE("Cookie"),
    DATE("Date"),
    ETAG("ETag"),
    EXPECT("Expect"),
    EXPIRES("Expires"),
    FORWARDED("Forwarded"),
    HOST("Host"),
    IF_MATCH("If-Match"),
    IF_MODIFIED_SINCE("If-Modified-Since"),
    IF_NONE_MATCH("If-None-Match"),
    IF_RANGE("If-Range"),
    IF_UNMODIFIED_SINCE("If-Unmodified-Since"),
    LAST_MODIFIED("Last-Modified"),
    LINK("Link"),
    LOCATION("Location"),
    MAX_FORWARDS("Max-Forwards"),
    ORIGIN("Origin"),
    PRAGMA("Pragma"),
    PROXY_STATUS("Proxy-Status"),
    RANGE("Range"),
    RETRY_AFTER("Retry-After"),
    SET_COOKIE("Set-Cookie"),
    SURROGATE_CONTROL("Surrogate-Control"),
    TE("TE"),
    TRAILER("Trailer"),
    TRANSFER_ENCODING("Transfer-Encoding"),
    UPGRADE("Upgrade"),
    VARY("Vary"),
    VIA("Via"),
    X_ACCEL_EXPIRES("X-Accel-Expires"),
    X_FORWARDED_FOR("X-Forwarded-For"),
    X_FORWARDED_HOST("X-Forwarded-Host"),
    X_FORWARDED_PROTO("X-Forwarded-Proto");

    private static final Map<String, Header> BY_LOWER_CASE = Arrays.stream(values())
            .collect(Collectors.toMap(header -> header.spelling.toLowerCase(Locale.ROOT), header -> header));

    private final String spelling;

    Header(String spelling) {
        this.spelling = spelling;
    }

    public String spelling() {
        return spelling;
    }

    /** For {@link Fields#hasAny}. */
    public static long mask(Header... headers) {
        return Arrays.stream(headers).mapToLong(Header::bit).sum();
    }

    long bit() {
        return 1L << ordinal();
    }

    static @Nullable Header named(String lowerCase) {
        return BY_LOWER_CASE.get(lowerCase);
    }
}
