package dev.herdless.loadtest.origin;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;

/**
 * A JSON body of an exact size that compresses like a real API's. Its first bytes identify the request, so a client can
 * check every byte. The rest is shared by all bodies of that size, so the origin copies nothing.
 */
public final class SampleBody {
    static final int MIN_BYTES = 64;
    static final int MAX_BYTES = 16 << 20;

    private static final List<String> WORDS =
            List.of("amber", "birch", "copper", "denim", "linen", "maple", "slate", "velvet", "walnut", "wool");
    private static final LoadingCache<Integer, ByteBuffer> ITEMS_BY_SIZE =
            Caffeine.newBuilder().maximumSize(32).build(SampleBody::writeItems);

    private final ByteBuffer opening;
    private final ByteBuffer items;

    SampleBody(String identity, int sizeBytes) {
        var key = HexFormat.of().toHexDigits(identity.hashCode());
        opening = ByteBuffer.wrap(("{\"data\":{\"key\":\"" + key + "\",\"items\":[").getBytes(US_ASCII));
        items = ITEMS_BY_SIZE.get(sizeBytes - opening.remaining());
    }

    /** A body that shares nothing with others. */
    SampleBody(byte[] document) {
        opening = ByteBuffer.wrap(document);
        items = ByteBuffer.allocate(0);
    }

    public boolean matches(ByteBuffer body) {
        return body.remaining() == length() && matchesAt(0, body);
    }

    /** Whether this body has these bytes at this offset. */
    public boolean matchesAt(int offset, ByteBuffer part) {
        if (offset + part.remaining() > length()) {
            return false;
        }
        int position = part.position();
        for (var expected : range(offset, offset + part.remaining())) {
            if (!part.slice(position, expected.remaining()).equals(expected)) {
                return false;
            }
            position += expected.remaining();
        }
        return true;
    }

    public int length() {
        return opening.remaining() + items.remaining();
    }

    public ByteBuffer bytes() {
        return ByteBuffer.allocate(length())
                .put(opening.duplicate())
                .put(items.duplicate())
                .flip();
    }

    /** The bytes from {@code from} up to {@code to}, without copying them. */
    List<ByteBuffer> range(int from, int to) {
        int split = opening.remaining();
        return List.of(
                slice(opening, Math.min(from, split), Math.min(to, split)),
                slice(items, Math.max(from - split, 0), Math.max(to - split, 0)));
    }

    private static ByteBuffer slice(ByteBuffer bytes, int from, int to) {
        return bytes.slice(from, to - from);
    }

    private static ByteBuffer writeItems(int sizeBytes) {
        var closing = "]}}";
        int room = sizeBytes - closing.length();
        var random = new Random(1);
        var json = new StringBuilder(sizeBytes);
        for (var item = item(random); json.length() + item.length() <= room; item = "," + item(random)) {
            json.append(item);
        }
        json.append(" ".repeat(room - json.length())).append(closing);
        return ByteBuffer.allocateDirect(sizeBytes)
                .put(json.toString().getBytes(US_ASCII))
                .flip();
    }

    private static String item(Random random) {
        return "{\"id\":" + random.nextInt(1_000_000) + ",\"name\":\"" + WORDS.get(random.nextInt(WORDS.size()))
                + "\",\"cents\":" + random.nextInt(50_000) + ",\"inStock\":" + random.nextBoolean() + "}";
    }
}
