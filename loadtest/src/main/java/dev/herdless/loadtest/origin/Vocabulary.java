package dev.herdless.loadtest.origin;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * The words of a made-up language. As in a real one, their frequencies follow Zipf's law, and the frequent ones are
 * short. There are too many for a compression dictionary to hold them all.
 */
final class Vocabulary {
    private static final int WORDS = 10_000;
    private static final int DRAWS = 1 << 16;
    private static final String CONSONANTS = "tttnnnsssrrrhhllddccmmfpgwybvk";
    private static final String VOWELS = "eeeeaaaoooiiu";

    /** Each word is here as often as it should be drawn. */
    private final byte[][] draws = new byte[DRAWS][];

    Vocabulary(long seed) {
        var random = new SplittableRandom(seed);
        var words = new byte[WORDS][];
        Arrays.setAll(words, rank -> spell(random, 2 + ((int) Math.log1p(rank)) * 2 / 3 + random.nextInt(3)));
        // A rank whose logarithm is uniform has Zipf's distribution with exponent 1.
        Arrays.setAll(draws, i -> words[(int) Math.pow(WORDS, (double) i / DRAWS) - 1]);
    }

    byte[] word(SplittableRandom random) {
        return draws[random.nextInt(DRAWS)];
    }

    private static byte[] spell(SplittableRandom random, int length) {
        var word = new StringBuilder();
        for (int i = random.nextInt(2); word.length() < length; i++) {
            var letters = i % 2 == 0 ? CONSONANTS : VOWELS;
            word.append(letters.charAt(random.nextInt(letters.length())));
        }
        return word.toString().getBytes(US_ASCII);
    }
}
