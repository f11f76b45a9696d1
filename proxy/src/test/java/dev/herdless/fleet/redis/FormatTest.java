package dev.herdless.fleet.redis;

import static dev.herdless.fleet.redis.Samples.KEY;
import static dev.herdless.fleet.redis.Samples.tag;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.fleet.protocol.Notice;
import dev.herdless.fleet.protocol.StoredEnvelope;
import dev.herdless.http.Coding;
import dev.herdless.policy.Freshness;
import dev.herdless.store.Envelope;
import dev.herdless.testing.Given;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Nodes of different releases share one Redis, so these samples must stay readable as they are. */
class FormatTest {
    private static final String TIMES = "0000000000000009" // epoch
            + "0000000000000004" // entry of the broad stream
            + "ffffffffffffec78" // born
            + "0000000000000000" // arrived
            + "000000000000ea60" // fresh until
            + "0000000000007530" // stale while revalidating
            + "000000000000ea60" // stale if error
            + "0000000000000140"; // delta
    private static final String CONTENT = "000000086964656e74697479" // coding
            + "000000020000000473686f7000000006ec8ba0ebb09c" // tags
            + "0000002b485454502f312e3120323030204f4b0d0a"
            + "436f6e74656e742d547970653a20746578742f706c61696e0d0a" // head
            + "0000000568656c6c6f"; // body
    private static final String PROVENANCE = "000000010000000000000007" // servers
            + "000000010000000a736f72745f7175657279" // relaxations
            + "01"; // warmed

    private static final byte[] ENVELOPE = HexFormat.of().parseHex("02" + TIMES + PROVENANCE + CONTENT);

    private static final byte[] PURGE =
            HexFormat.of().parseHex("0150" + "00000000" + "00000000" + "000000010000000473686f70" + "0000");

    private static final Freshness FRESHNESS = new Freshness(-5_000, 0, 60_000, 30_000, 60_000, 320, false);

    @Test
    void theSampleEnvelopeRoundTrips() {
        Envelope read = EnvelopeCodec.decode(ENVELOPE).toEnvelope(1, KEY, Samples.BODY, 777, 2, 3);

        assertThat(read.freshness()).isEqualTo(FRESHNESS.shifted(777));
        assertThat(read.tags()).containsExactly("shop", "신발");
        assertThat(read.provenance()).isEqualTo(Samples.PROVENANCE);
        assertThat(read.coding()).isEqualTo(Coding.IDENTITY);
        assertThat(read.head().status()).isEqualTo(200);
        assertThat(EnvelopeCodec.decode(ENVELOPE).inlineBody()).isEqualTo(Samples.BODY);
        assertThat(EnvelopeCodec.encode(StoredEnvelope.of(read, 9, 4, 777))).isEqualTo(ENVELOPE);
    }

    @Test
    void anEnvelopeOfFormat1IsDecodedButMatchesNoRoute() {
        StoredEnvelope old = EnvelopeCodec.decode(HexFormat.of().parseHex("01" + TIMES + CONTENT));

        assertThat(old)
                .usingRecursiveComparison()
                .ignoringFields("provenance", "head", "inlineBody")
                .isEqualTo(EnvelopeCodec.decode(ENVELOPE));
        assertThat(old.head().bytes())
                .isEqualTo(EnvelopeCodec.decode(ENVELOPE).head().bytes());
        assertThat(old.inlineBody()).isEqualTo(Samples.BODY);
        assertThat(old.provenance().isValidFor(Given.route(null))).isFalse();
    }

    @Test
    void theSampleNoticeRoundTrips() {
        assertThat(NoticeCodec.decode(PURGE)).isEqualTo(new Notice.Purged(tag("shop")));
        assertThat(NoticeCodec.encode(new Notice.Purged(tag("shop")))).isEqualTo(PURGE);
    }

    @Test
    void truncatedOrOverlongBytesAreUnreadable() {
        for (int length = 0; length < ENVELOPE.length + 3; length++) {
            assertThat(EnvelopeCodec.decode(Arrays.copyOf(ENVELOPE, length)) != null)
                    .isEqualTo(length == ENVELOPE.length);
        }
    }

    @Test
    void damagedBytesAreUnreadableOrNoLargerThanTheyWere() {
        Random random = new Random(1);
        for (int round = 0; round < 20_000; round++) {
            StoredEnvelope envelope = EnvelopeCodec.decode(damaged(ENVELOPE, random));
            Notice notice = NoticeCodec.decode(damaged(PURGE, random));

            assertThat(envelope == null ? 0 : envelope.inlineBody().size()).isLessThan(ENVELOPE.length);
            assertThat(envelope == null ? 200 : envelope.head().status()).isBetween(100, 999);
            assertThat(notice == null || notice.equals(NoticeCodec.decode(NoticeCodec.encode(notice))))
                    .isTrue();
        }
    }

    private static byte[] damaged(byte[] sample, Random random) {
        byte[] bytes = sample.clone();
        if (random.nextBoolean()) {
            bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
        } else {
            ByteBuffer.wrap(bytes).putInt(random.nextInt(bytes.length - 3), Integer.MAX_VALUE - random.nextInt(16));
        }
        return bytes;
    }
}
