package dev.herdless.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Body;
import dev.herdless.http.Coding;
import dev.herdless.http.Digest;
import dev.herdless.http.EncodedHead;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Syntax;
import dev.herdless.http.Tags;
import dev.herdless.http.Vary;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.Preferences;
import dev.herdless.policy.route.Provenance;
import dev.herdless.store.packed.PackedRecord;
import dev.herdless.testing.Fuzzing;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** A target for {@code scripts/fuzz}: an entry is the same after it has been packed and unpacked. */
public final class PackedEntryFuzz {
    private PackedEntryFuzz() {}

    public static void fuzzerTestOneInput(byte[] data) {
        ByteBuffer numbers = ByteBuffer.wrap(Arrays.copyOf(data, 7 * Long.BYTES));
        // Text from a request has one character per byte, and tags are Unicode.
        List<String> texts = List.of((Fuzzing.headerValue(data) + "|".repeat(6)).split("\\|", 7));
        Key key = new Key(
                "/" + texts.get(0),
                numbers.getLong(),
                data.length % 2 == 0,
                texts.get(1),
                Key.Audience.values()[data.length % 3],
                texts.get(2),
                new Preferences(texts.get(3), texts.get(4)),
                new Vary(Syntax.split(texts.get(5), ',')),
                texts.get(6));
        Envelope envelope = new Envelope(
                1,
                key,
                EncodedHead.of(new ResponseHead(200, new Fields().add(Header.ETAG, texts.get(0)))),
                Body.of(data),
                data.length % 5 == 0 ? null : Coding.values()[data.length % Coding.values().length],
                Syntax.split(Tags.fromText(new String(data, UTF_8)), '|'),
                new Freshness(numbers.getLong(), numbers.getLong(), numbers.getLong(), 1, 2, numbers.getLong(), false),
                new Provenance(List.of(3L), texts.subList(0, data.length % 3), data.length % 2 == 1),
                numbers.getLong(),
                numbers.getLong());
        Digest resource = Digest.of(key.target());

        PackedRecord record =
                ItemCodec.pack(new CacheEntry(envelope, resource), 1, List.of(envelope.body()), Unpooled.buffer());
        Envelope unpacked = ((CacheEntry) ItemCodec.unpack(record, resource)).envelope();

        assertThat(ItemCodec.readLabel(record))
                .isEqualTo(new ItemCodec.Label(key.host(), key.target(), envelope.tags()));
        assertThat(partsOf(unpacked)).isEqualTo(partsOf(envelope));
    }

    private static List<Object> partsOf(Envelope envelope) {
        return Arrays.asList(
                envelope.id(),
                envelope.key(),
                ByteBuffer.wrap(envelope.head().bytes()),
                envelope.body(),
                envelope.coding(),
                envelope.tags(),
                envelope.freshness(),
                envelope.provenance(),
                envelope.nonce(),
                envelope.position());
    }
}
