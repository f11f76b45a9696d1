package dev.herdless.fleet.redis;

import dev.herdless.fleet.protocol.StoredEnvelope;
import dev.herdless.http.Body;
import dev.herdless.http.Coding;
import dev.herdless.http.EncodedHead;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.route.Provenance;
import dev.herdless.store.BinaryFormat;
import io.netty.buffer.ByteBuf;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The binary format of a {@link StoredEnvelope}, as {@code docs/fleet.md} describes it. */
final class EnvelopeCodec {
    private static final int VERSION = 2;

    /** Format 1 has no provenance. Only its pinned envelopes are read, under the keys that it gave them. */
    private static final int FORMAT_1 = 1;

    private static final Provenance UNKNOWN_PROVENANCE = new Provenance(List.of(), List.of(), false);

    /** Far beyond a pinned lifetime, and small enough that sums cannot overflow. */
    private static final long MAX_MILLIS = 1L << 56;

    private EnvelopeCodec() {}

    static byte[] encode(StoredEnvelope envelope) {
        Freshness freshness = envelope.freshness();
        Coding coding = envelope.coding();
        byte[] head = envelope.head().bytes();
        Body body = envelope.inlineBody();
        return BinaryFormat.write(VERSION, 256 + head.length + body.size(), out -> {
            out.writeLong(envelope.epoch())
                    .writeLong(envelope.number())
                    .writeLong(freshness.bornMillis())
                    .writeLong(freshness.arrivedMillis())
                    .writeLong(freshness.freshUntilMillis())
                    .writeLong(freshness.staleWhileRevalidateMillis())
                    .writeLong(freshness.staleIfErrorMillis())
                    .writeLong(freshness.deltaMillis());
            BinaryFormat.writeProvenance(out, envelope.provenance());
            BinaryFormat.writeText(out, coding == null ? "" : coding.token());
            BinaryFormat.writeList(out, envelope.tags(), BinaryFormat::writeText);
            BinaryFormat.writeBytes(out, head);
            out.writeInt(envelope.bodyBytes());
            body.copyTo(out, 0, body.size());
        });
    }

    /** Null if the bytes are damaged, or of an unknown version. */
    static @Nullable StoredEnvelope decode(byte[] bytes) {
        int version = bytes.length > 0 && bytes[0] == FORMAT_1 ? FORMAT_1 : VERSION;
        return BinaryFormat.read(version, bytes, in -> read(version, in));
    }

    private static StoredEnvelope read(int version, ByteBuf in) {
        long epoch = in.readLong();
        long number = in.readLong();
        Freshness freshness = new Freshness(
                readTime(in), readTime(in), readTime(in), readDuration(in), readDuration(in), readDuration(in), false);
        Provenance provenance = version == FORMAT_1 ? UNKNOWN_PROVENANCE : BinaryFormat.readProvenance(in);
        Coding coding = Coding.named(BinaryFormat.readText(in));
        List<String> tags = BinaryFormat.readList(in, BinaryFormat::readText);
        EncodedHead head = EncodedHead.read(BinaryFormat.readBytes(in));
        int bodyBytes = in.readInt();
        BinaryFormat.require(number >= 0 && bodyBytes >= 0);
        Body inlineBody = StoredEnvelope.segments(bodyBytes) == 0 ? Body.of(in.readSlice(bodyBytes)) : Body.EMPTY;
        return new StoredEnvelope(epoch, number, freshness, provenance, coding, tags, head, bodyBytes, inlineBody);
    }

    private static long readTime(ByteBuf in) {
        long millis = in.readLong();
        BinaryFormat.require(millis > -MAX_MILLIS && millis < MAX_MILLIS);
        return millis;
    }

    private static long readDuration(ByteBuf in) {
        long millis = readTime(in);
        BinaryFormat.require(millis >= 0);
        return millis;
    }
}
