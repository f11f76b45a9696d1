package dev.herdless.store;

import dev.herdless.policy.key.Key;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The 64 bits by which the packed tier tells keys apart. {@link Key#hashCode} would not do: it leaves out parts of the key,
 * and ordinary strings collide in it. The seed is random, so that clients cannot prepare keys that collide.
 */
final class KeyHash {
    private static final long SEED = ThreadLocalRandom.current().nextLong();
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;
    private static final int CHARS_PER_WORD = 4;

    private KeyHash() {}

    static long of(Key key) {
        long hash = mix(mix(SEED, key.fingerprint()), 2L * key.audience().ordinal() + (key.secure() ? 1 : 0));
        hash = mix(mix(mix(hash, key.target()), key.host()), key.scope());
        hash = mix(mix(hash, key.preferences().types()), key.preferences().languages());
        for (String name : key.vary().names()) {
            hash = mix(hash, name);
        }
        return mix(hash, key.selection());
    }

    private static long mix(long start, String text) {
        long hash = mix(start, text.length());
        long word = 0;
        for (int i = 0; i < text.length(); i++) {
            word = (word << Character.SIZE) | text.charAt(i);
            if (i % CHARS_PER_WORD == CHARS_PER_WORD - 1) {
                hash = mix(hash, word);
            }
        }
        return mix(hash, word);
    }

    /** Folding both halves of the product makes each bit of the result depend on the seed. */
    private static long mix(long hash, long word) {
        return ((hash ^ word) * GOLDEN_RATIO) ^ Math.multiplyHigh(hash ^ word, GOLDEN_RATIO);
    }
}
