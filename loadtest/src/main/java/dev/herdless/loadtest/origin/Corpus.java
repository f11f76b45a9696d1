package dev.herdless.loadtest.origin;

import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;

/**
 * A family of bodies in which each URL has its own, for measuring how much a cache holds. A URL always gives the same
 * bytes. The digit before its last slash, as in {@code /api/2/1234}, is its route, and each route has its own shape.
 */
public enum Corpus {
    /** A shop's API. */
    JSON,
    /** The same routes after a redesign: other field names, other formats and another vocabulary. */
    RESHAPED,
    /** Bytes that do not compress. */
    RANDOM;

    public static final int ROUTES = 4;

    private static final List<DocumentShape> SHOP = DocumentShape.load("shop.txt", new Vocabulary(1));
    private static final List<DocumentShape> REDESIGN = DocumentShape.load("redesign.txt", new Vocabulary(2));

    String contentType() {
        return this == RANDOM ? "application/octet-stream" : "application/json; charset=utf-8";
    }

    byte[] document(String target, int sizeBytes) {
        var random = new SplittableRandom(seed(target));
        return switch (this) {
            case JSON -> SHOP.get(route(target)).write(random, sizeBytes);
            case RESHAPED -> REDESIGN.get(route(target)).write(random, sizeBytes);
            case RANDOM -> {
                var bytes = new byte[sizeBytes];
                random.nextBytes(bytes);
                yield bytes;
            }
        };
    }

    /** Has 64 bits, because millions of URLs would collide in {@link String#hashCode}. */
    static long seed(String target) {
        long hash = 0;
        for (int i = 0; i < target.length(); i++) {
            hash = (hash + target.charAt(i)) * 0x9E3779B97F4A7C15L;
            hash ^= hash >>> 32;
        }
        return hash;
    }

    private static int route(String target) {
        return target.charAt(Math.max(target.lastIndexOf('/') - 1, 0)) % ROUTES;
    }

    /** As a query spells it. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
