package dev.herdless.fleet.redis;

import dev.herdless.http.Body;
import dev.herdless.http.Coding;
import dev.herdless.http.EncodedHead;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.Key;
import dev.herdless.policy.Provenance;
import dev.herdless.store.Envelope;
import io.netty.buffer.ByteBuf;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An envelope as Redis holds it: without its key, and with nothing that means something on one node only.
 *
 * @param number of the last entry of the broad stream that its node had applied when the fetch began
 * @param freshness on a clock that read zero when it was stored
 * @param inlineBody empty if the body is large, and so lies in keys of its own
 */
record StoredEnvelope(
        long epoch,
        long number,
        Freshness freshness,
        Provenance provenance,
        @Nullable Coding coding,
        List<String> tags,
        EncodedHead head,
        int bodyBytes,
        Body inlineBody) {
    private static final int VERSION = 2;

    /** It had no provenance. Only its pins are read, under the keys that it gave them. */
    private static final int FORMAT_1 = 1;

    private static final Provenance UNKNOWN = new Provenance(List.of(), List.of(), false);

    private static final int MAX_INLINE_BYTES = 64 * 1024;

    /** Far beyond a pinned lifetime, and still safe to add up. */
    private static final long MAX_MILLIS = 1L << 56;

    static StoredEnvelope of(Envelope envelope, long epoch, long number, long nowMillis) {
        Body body = envelope.body();
        return new StoredEnvelope(
                epoch,
                number,
                envelope.freshness().shifted(-nowMillis),
                envelope.provenance(),
                envelope.coding(),
                envelope.tags(),
                envelope.head(),
                body.size(),
                segments(body.size()) == 0 ? body : Body.EMPTY);
    }

    /** How many keys a body of this size takes beside its parcel. */
    static int segments(int bodyBytes) {
        return bodyBytes <= MAX_INLINE_BYTES ? 0 : (bodyBytes - 1) / Body.SEGMENT_BYTES + 1;
    }

    /** Null if the bytes are damaged, or of another version. */
    static @Nullable StoredEnvelope read(byte[] bytes) {
        int version = bytes.length > 0 && bytes[0] == FORMAT_1 ? FORMAT_1 : VERSION;
        return BinaryFormat.read(version, bytes, in -> read(version, in));
    }

    Envelope open(long id, Key key, Body body, long storedMillis, long nonce, long position) {
        return new Envelope(
                id, key, head, body, coding, tags, freshness.shifted(storedMillis), provenance, nonce, position);
    }

    byte[] toBytes() {
        return BinaryFormat.write(VERSION, 256 + head.bytes().length + inlineBody.size(), out -> {
            out.writeLong(epoch)
                    .writeLong(number)
                    .writeLong(freshness.bornMillis())
                    .writeLong(freshness.arrivedMillis())
                    .writeLong(freshness.freshUntilMillis())
                    .writeLong(freshness.staleWhileRevalidateMillis())
                    .writeLong(freshness.staleIfErrorMillis())
                    .writeLong(freshness.deltaMillis());
            BinaryFormat.writeList(out, provenance.servers(), ByteBuf::writeLong);
            BinaryFormat.writeList(out, provenance.relaxations(), BinaryFormat::writeText);
            out.writeBoolean(provenance.warmed());
            BinaryFormat.writeText(out, coding == null ? "" : coding.token());
            BinaryFormat.writeList(out, tags, BinaryFormat::writeText);
            BinaryFormat.writeBytes(out, head.bytes());
            out.writeInt(bodyBytes);
            inlineBody.copyTo(out, 0, inlineBody.size());
        });
    }

    private static StoredEnvelope read(int version, ByteBuf in) {
        long epoch = in.readLong();
        long number = in.readLong();
        Freshness freshness = new Freshness(time(in), time(in), time(in), span(in), span(in), span(in), false);
        Provenance provenance = version == FORMAT_1
                ? UNKNOWN
                : new Provenance(
                        BinaryFormat.readList(in, ByteBuf::readLong), BinaryFormat.readList(in, BinaryFormat::readText), in.readBoolean());
        Coding coding = Coding.named(BinaryFormat.readText(in));
        List<String> tags = BinaryFormat.readList(in, BinaryFormat::readText);
        EncodedHead head = EncodedHead.read(BinaryFormat.readBytes(in));
        int bodyBytes = in.readInt();
        BinaryFormat.require(number >= 0 && bodyBytes >= 0);
        Body inlineBody = segments(bodyBytes) == 0 ? Body.of(in.readSlice(bodyBytes)) : Body.EMPTY;
        return new StoredEnvelope(epoch, number, freshness, provenance, coding, tags, head, bodyBytes, inlineBody);
    }

    private static long time(ByteBuf in) {
        long millis = in.readLong();
        BinaryFormat.require(millis > -MAX_MILLIS && millis < MAX_MILLIS);
        return millis;
    }

    private static long span(ByteBuf in) {
        long millis = time(in);
        BinaryFormat.require(millis >= 0);
        return millis;
    }
}
