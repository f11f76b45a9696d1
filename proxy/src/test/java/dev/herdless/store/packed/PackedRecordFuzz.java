package dev.herdless.store.packed;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** A target for {@code scripts/fuzz}: a record is read as it was written, and one with a damaged byte is not read at all. */
public final class PackedRecordFuzz {
    /** The length and the slot come before the checksum, which does not cover them. */
    private static final int CHECKED_FROM = 8;

    private PackedRecordFuzz() {}

    public static void fuzzerTestOneInput(byte[] data) {
        ByteBuffer numbers = ByteBuffer.wrap(Arrays.copyOf(data, 32));
        RecordHeader header = new RecordHeader(
                numbers.getLong(), numbers.get() < 0, numbers.get() < 0, numbers.getInt(), numbers.getLong());
        int labelBytes = numbers.getChar() % (data.length + 1);
        PackedRecord record = PackedRecord.plain(
                header,
                Unpooled.wrappedBuffer(data, 0, labelBytes),
                Unpooled.wrappedBuffer(data, labelBytes, data.length - labelBytes),
                numbers.getInt(),
                List.of());
        ByteBuf out = Unpooled.buffer();
        record.write(out, 0);
        byte[] bytes = ByteBufUtil.getBytes(out);

        assertThat(PackedRecord.read(bytes, record.length(), List.of(), List.of()))
                .isEqualTo(record);
        int damaged = CHECKED_FROM + numbers.getChar() % (bytes.length - CHECKED_FROM);
        bytes[damaged] = (byte) (bytes[damaged] ^ (1 + numbers.getChar() % 255));
        assertThat(PackedRecord.read(bytes, record.length(), List.of(), List.of()))
                .isNull();
    }
}
