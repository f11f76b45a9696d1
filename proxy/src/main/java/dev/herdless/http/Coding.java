package dev.herdless.http;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The content codings that Herdless can read and write, from the least preferred to the most. */
public enum Coding {
    IDENTITY("identity"),
    GZIP("gzip"),
    ZSTD("zstd"),
    BROTLI("br");

    private final String token;

    Coding(String token) {
        this.token = token;
    }

    public String token() {
        return token;
    }

    /** Null for any other coding. */
    public static @Nullable Coding named(String token) {
        return switch (token.toLowerCase(Locale.ROOT)) {
            case "identity" -> IDENTITY;
            case "gzip", "x-gzip" -> GZIP;
            case "zstd" -> ZSTD;
            case "br" -> BROTLI;
            default -> null;
        };
    }
}
