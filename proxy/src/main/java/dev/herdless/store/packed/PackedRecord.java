package dev.herdless.store.packed;

import dev.herdless.http.Body;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * One record, on its way into a segment or copied out of one.
 *
 * <pre>
 * length | slot | checksum | dictionary | header | plain length | label length | label | payload
 * </pre>
 *
 * <p>The checksum covers all that follows it. The dictionary is a number in the segment's own list, and 0 if the payload
 * is not compressed.
 *
 * @param label never compressed, so that a sweep can read it cheaply
 * @param payload if it is not compressed, it starts with four bytes that name the {@link Compressor}'s group
 * @param plainBytes the length of a compressed payload when it is decompressed. Otherwise, how much of the payload and the
 *     attachments is essential; the rest may be dropped to save room
 * @param dictionary null if the payload is not compressed
 * @param attachments large bodies that continue the payload, and that are held by reference instead of being copied
 */
public record PackedRecord(
        RecordHeader header,
        ByteBuf label,
        ByteBuf payload,
        int plainBytes,
        @Nullable Dictionary dictionary,
        List<Body> attachments) {
    static final int SLOT_AT = 4;
    private static final int CHECKSUM_AT = 8;
    private static final int DICTIONARY_AT = 12;
    static final int HEADER_AT = 13;
    private static final int PLAIN_LENGTH_AT = HEADER_AT + RecordHeader.BYTES;
    private static final int LABEL_LENGTH_AT = PLAIN_LENGTH_AT + Integer.BYTES;
    static final int LABEL_AT = LABEL_LENGTH_AT + Integer.BYTES;

    public static PackedRecord plain(
            RecordHeader header, ByteBuf label, ByteBuf payload, int essentialBytes, List<Body> attachments) {
        return new PackedRecord(header, label, payload, essentialBytes, null, attachments);
    }

    /** Null if the bytes are damaged. The result is a view of them. */
    static @Nullable PackedRecord read(
            byte[] bytes, int length, List<Dictionary> dictionaries, List<Body> attachments) {
        ByteBuf in = Unpooled.wrappedBuffer(bytes, 0, length);
        if (in.getInt(CHECKSUM_AT) != checksum(in, 0, length)) {
            return null;
        }
        int dictionary = in.getUnsignedByte(DICTIONARY_AT);
        int payloadAt = LABEL_AT + in.getInt(LABEL_LENGTH_AT);
        return new PackedRecord(
                RecordHeader.read(in, HEADER_AT),
                in.slice(LABEL_AT, payloadAt - LABEL_AT),
                in.slice(payloadAt, length - payloadAt),
                in.getInt(PLAIN_LENGTH_AT),
                dictionary == 0 ? null : dictionaries.get(dictionary - 1),
                attachments);
    }

    /** Lets the record be decompressed after its shard's lock has been released. */
    public void retainDictionary() {
        if (dictionary != null) {
            dictionary.retain();
        }
    }

    public void releaseDictionary() {
        if (dictionary != null) {
            dictionary.release();
        }
    }

    /** Valid until this thread decompresses another record. Null if this one cannot be decompressed. */
    public @Nullable ByteBuf plainPayload() {
        return dictionary == null ? payload.duplicate() : dictionary.decompress(payload, plainBytes);
    }

    /** The bytes that it takes in a segment. */
    int length() {
        return LABEL_AT + label.readableBytes() + payload.readableBytes();
    }

    long attachedBytes() {
        return attachments.isEmpty()
                ? 0
                : attachments.stream().mapToLong(Body::size).sum();
    }

    /** The slot is filled in when the record is added to the index. */
    void write(ByteBuf out, int dictionaryNumber) {
        int start = out.writerIndex();
        out.writeInt(length()).writeInt(SlotTable.NONE).writeInt(0).writeByte(dictionaryNumber);
        header.write(out);
        out.writeInt(plainBytes)
                .writeInt(label.readableBytes())
                .writeBytes(label, label.readerIndex(), label.readableBytes())
                .writeBytes(payload, payload.readerIndex(), payload.readableBytes());
        out.setInt(start + CHECKSUM_AT, checksum(out, start, length()));
    }

    private static int checksum(ByteBuf bytes, int start, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes.nioBuffer(start + DICTIONARY_AT, length - DICTIONARY_AT));
        return (int) crc.getValue();
    }
}
