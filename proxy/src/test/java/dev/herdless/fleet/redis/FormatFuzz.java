package dev.herdless.fleet.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.fleet.protocol.Notice;
import dev.herdless.fleet.protocol.StoredEnvelope;
import dev.herdless.http.Body;
import dev.herdless.http.Coding;
import dev.herdless.http.EncodedHead;
import dev.herdless.http.Fields;
import dev.herdless.http.ResponseHead;
import dev.herdless.policy.Freshness;
import java.util.List;

/** A target for {@code scripts/fuzz}: what Redis holds is unreadable, or survives being written again. */
public final class FormatFuzz {
    private static final byte[] VALID = EnvelopeCodec.encode(new StoredEnvelope(
            1,
            2,
            new Freshness(-3, 0, 4, 5, 6, 7, false),
            Samples.PROVENANCE,
            Coding.IDENTITY,
            List.of("tag"),
            EncodedHead.of(new ResponseHead(200, new Fields().add("etag", "\"v1\""))),
            4,
            Body.of(new byte[4])));

    private FormatFuzz() {}

    public static void fuzzerTestOneInput(byte[] data) {
        checkEnvelope(data);
        checkEnvelope(damaged(data));
        Notice notice = NoticeCodec.decode(data);
        if (notice != null) {
            assertThat(NoticeCodec.decode(NoticeCodec.encode(notice))).isEqualTo(notice);
        }
    }

    /** Each pair of bytes is an offset in a valid envelope, and what to put there. */
    private static byte[] damaged(byte[] edits) {
        byte[] bytes = VALID.clone();
        for (int at = 0; at + 1 < edits.length; at += 2) {
            bytes[Byte.toUnsignedInt(edits[at]) % bytes.length] = edits[at + 1];
        }
        return bytes;
    }

    private static void checkEnvelope(byte[] bytes) {
        StoredEnvelope envelope = EnvelopeCodec.decode(bytes);
        if (envelope != null) {
            byte[] written = EnvelopeCodec.encode(envelope);
            assertThat(EnvelopeCodec.encode(EnvelopeCodec.decode(written))).isEqualTo(written);
            assertThat(envelope.head().decoded().status()).isBetween(100, 999);
        }
    }
}
