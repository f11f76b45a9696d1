package dev.herdless.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** JSON documents that resemble each other as one API's do. Each shape has its own field names and words. */
final class Documents {
    private final List<String> words;

    Documents(int shape) {
        Random random = new Random(shape);
        words = Stream.generate(() -> Long.toString(random.nextLong(Long.MAX_VALUE), 36))
                .limit(200)
                .toList();
    }

    static byte[] incompressible(long seed, int size) {
        byte[] bytes = new byte[size];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    byte[] document(long seed, int size) {
        Random random = new Random(seed);
        StringBuilder text = new StringBuilder("{");
        for (int field = 0; text.length() < size; field++) {
            text.append('"').append(words.get(field % 100)).append("\":\"");
            text.append(words.get(100 + random.nextInt(100)))
                    .append(random.nextInt(1000))
                    .append("\",");
        }
        return text.substring(0, size).getBytes(UTF_8);
    }
}
